//! The commands that talk to a server.

mod export;
mod keys;
mod read;
mod server;
mod summary;
mod verify;
mod watch;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Hand in work and wait for its verdict: exits 0 for passed, 1 for failed, 2 for anything else
    Verify(verify::Options),
    /// Show a verification
    Get(read::Get),
    /// List verifications, newest first
    List(read::List),
    /// Print verifications as they change
    Watch(watch::Options),
    /// Write verifications as JSON Lines
    Export(export::Options),
    /// Issue, list and revoke agents' keys
    Keys(keys::Options),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Verify(options) => return options.run().await,
            Self::Get(options) => return options.run().await,
            Self::Watch(options) => return options.run().await,
            Self::List(options) => options.run().await?,
            Self::Export(options) => options.run().await?,
            Self::Keys(options) => options.run().await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
