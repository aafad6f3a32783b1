//! `countersign export`: a page at a time, so that a store of any size takes little memory.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use countersign_checks::json::Json;
use countersign_domain::limits::PAGE;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::read::{Filter, history};
use super::server::{Connection, Server, read};
use super::summary::Summary;
use crate::terminal;
use crate::text_file::Draft;

/// Where there is no terminal to redraw, progress is a line for each so many.
const NOTE_EVERY: u64 = 10_000;

#[derive(clap::Args)]
pub struct Options {
    /// Write to this file, which appears only once it is whole [default: standard output]
    #[arg(long, short, value_name = "FILE", alias = "output")]
    out: Option<PathBuf>,
    /// Add each verification's events, as "history"
    #[arg(long)]
    history: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    connection: Connection,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let server = self.connection.open()?;
        let path = self.out.as_deref().filter(|path| *path != "-");
        let mut file = path.map(Draft::create).transpose()?;
        let progress = progress(file.is_none() && std::io::stdout().is_terminal())?;
        let mut cursor = None;
        loop {
            let page = server
                .page(&["verifications"], &self.filter, PAGE, cursor.as_deref())
                .await?;
            for mut document in page.items {
                if self.history {
                    document = with_history(&server, &document).await?;
                }
                match &mut file {
                    Some(file) => file.write(format!("{}\n", document.text()).as_bytes())?,
                    None => terminal::json(&document)?,
                }
                progress.inc(1);
                if !std::io::stderr().is_terminal()
                    && progress.position().is_multiple_of(NOTE_EVERY)
                {
                    terminal::note(format_args!("{} so far", progress.position()));
                }
            }
            cursor = page.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        file.map(Draft::finish).transpose()?;
        let count = progress.position();
        progress.finish_and_clear();
        terminal::note(format_args!(
            "exported {count} verification{}",
            if count == 1 { "" } else { "s" }
        ));
        Ok(())
    }
}

/// The total is not known beforehand, so it counts.
fn progress(hidden: bool) -> anyhow::Result<ProgressBar> {
    if hidden {
        return Ok(ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{spinner} {human_pos} verifications in {elapsed}")?;
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    Ok(spinner)
}

/// Joined as text, so that the document stays digit for digit.
async fn with_history(server: &Server, document: &Json) -> anyhow::Result<Json> {
    let events = history(server, &read::<Summary>(document)?.verification_id)
        .await?
        .items;
    let fields = document
        .text()
        .strip_suffix('}')
        .context("a verification is not an object")?;
    Ok(Json::from_text(format!(
        "{fields},\"history\":{}}}",
        Json::of(&events).text()
    ))?)
}
