//! The `countersign` command: the local server, and a client for any server.

mod server;
mod store;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Checks an AI agent's work before anyone acts on it.
#[derive(Parser)]
#[command(name = "countersign", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(server::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    countersign_core::connect::use_ring();
    let outcome = match Arguments::parse().command {
        Command::Serve(options) => server::serve(options).await.map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("countersign: {error:#}");
        ExitCode::from(2)
    })
}
