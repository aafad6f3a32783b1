//! `countersign effects`: what the service kept failing to do, and has parked.

use countersign_domain::names::Name;
use countersign_domain::time::Time;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::read::{Paging, print_page};
use super::server::{Connection, read};
use super::summary::to_the_second;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List parked effects
    List(Paging),
    /// Try a parked effect again now, or all of them
    Retry { effect_id: Option<Name> },
    /// Give up a parked call to the outside
    Drop { effect_id: Name },
}

#[derive(Deserialize)]
struct Parked {
    effect_id: String,
    kind: String,
    destination: Option<String>,
    failures: u32,
    last_error: Option<String>,
    due: Time,
}

#[derive(Deserialize)]
struct Retried {
    retried: usize,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let (server, as_json) = (self.connection.open_as_operator()?, self.connection.json);
        match self.action {
            Action::List(paging) => {
                let page = paging.fetch(&server, &["effects", "parked"], &()).await?;
                let row = |it: Parked| {
                    let [destination, error] =
                        [it.destination, it.last_error].map(Option::unwrap_or_default);
                    [
                        it.effect_id,
                        it.kind,
                        destination,
                        it.failures.to_string(),
                        to_the_second(it.due),
                        error,
                    ]
                };
                let headings = [
                    "ID",
                    "KIND",
                    "DESTINATION",
                    "FAILURES",
                    "NEXT TRY",
                    "LAST ERROR",
                ];
                print_page(&page, as_json, headings, row, "no parked effects")
            }
            Action::Retry { effect_id } => {
                let body = json!({ "effect_id": effect_id });
                let reply = server
                    .post(&["effects", "parked", "retry"], &body, None)
                    .await?;
                let Retried { retried } = read(&reply)?;
                terminal::result(as_json, &reply, format_args!("retrying {retried}"))
            }
            Action::Drop { effect_id } => {
                server
                    .call(
                        server.request(Method::DELETE, &["effects", "parked", effect_id.as_str()]),
                    )
                    .await?;
                let dropped = json!({ "effect_id": effect_id, "dropped": true });
                terminal::result(as_json, &dropped, format_args!("dropped {effect_id}"))
            }
        }
    }
}
