//! The `countersign` command: the local server, and a client for any server.

mod backup;
mod client;
mod demo;
mod replay;
mod server;
mod store;
mod terminal;
mod text_file;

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
    /// See it work on a few refunds; needs no account, key or model
    Demo(demo::Options),
    #[command(flatten)]
    Client(client::Command),
    /// Copy a SQLite store, even while its server runs
    Backup(backup::Options),
    /// See what adaptive panels would make of past labels; needs no server
    Replay(replay::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    countersign_core::connect::use_ring();
    let outcome = match Arguments::parse().command {
        Command::Serve(options) => server::serve(options).await.map(|()| ExitCode::SUCCESS),
        Command::Demo(options) => options.run().await.map(|()| ExitCode::SUCCESS),
        Command::Client(command) => command.run().await,
        Command::Backup(options) => options.run().map(|()| ExitCode::SUCCESS),
        Command::Replay(options) => options.run().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        if error.is::<terminal::ReaderGone>() {
            return ExitCode::SUCCESS;
        }
        format!("countersign: {error:#}").lines().for_each(terminal::note);
        ExitCode::from(2)
    })
}
