//! `countersign watch`: each version once and whole, across broken connections.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use countersign_checks::json::Json;
use countersign_core::clock::system_time;
use countersign_domain::names::VerificationId;
use futures_util::{SinkExt, StreamExt};
use reqwest::Url;
use reqwest::header::AUTHORIZATION;
use serde::Deserialize;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::read::Channel;
use super::server::{CONNECT_LIMIT, Connection, Outage, Server, read};
use super::summary::{Summary, to_the_second};
use crate::terminal::{self, ReaderGone};

/// After this much silence the server is pinged, and after as much again it counts as gone.
const QUIET: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

#[derive(clap::Args)]
pub struct Options {
    /// Follow this one until its status is final, and exit as verify does
    #[arg(conflicts_with_all = ["subject_id", "task_id", "sub_task_id"])]
    id: Option<VerificationId>,
    #[command(flatten)]
    channel: Channel,
    #[command(flatten)]
    connection: Connection,
}

struct Watcher {
    server: Server,
    channel: Channel,
    only: Option<VerificationId>,
    as_json: bool,
    versions: HashMap<VerificationId, u64>,
}

/// What every message has, a deletion too.
#[derive(Deserialize)]
struct Header {
    verification_id: VerificationId,
    version: u64,
    #[serde(default)]
    deleted: bool,
    #[serde(default)]
    partial: bool,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let Self {
            id,
            mut channel,
            connection,
        } = self;
        let server = connection.open()?;
        if let Some(id) = &id {
            let summary: Summary = read(&server.get(&["verifications", id.as_str()]).await?)?;
            channel.task_id = summary.task_id.parse().ok();
        }
        Watcher {
            server,
            channel,
            only: id,
            as_json: connection.json,
            versions: HashMap::new(),
        }
        .run()
        .await
    }
}

impl Watcher {
    async fn run(mut self) -> anyhow::Result<ExitCode> {
        let mut socket = self.connect().await?;
        terminal::note(format_args!("watching {}", self.server.base));
        loop {
            match self.follow(&mut socket).await {
                Err(error) if error.is::<Outage>() => {
                    terminal::note(format_args!("{error}; reconnecting"))
                }
                outcome => return outcome,
            }
            socket = self.reconnect().await?;
        }
    }

    async fn reconnect(&self) -> anyhow::Result<Socket> {
        let mut pause = FIRST_PAUSE;
        loop {
            tokio::time::sleep(pause).await;
            match self.connect().await {
                Err(error) if error.is::<Outage>() => pause = LONGEST_PAUSE.min(pause * 2),
                outcome => return outcome,
            }
        }
    }

    async fn connect(&self) -> anyhow::Result<Socket> {
        let mut request = self.address().await?.as_str().into_client_request()?;
        request.headers_mut().extend(
            self.server
                .authorization
                .clone()
                .map(|key| (AUTHORIZATION, key)),
        );
        match timeout(CONNECT_LIMIT, connect_async(request)).await {
            Ok(Ok((socket, _))) => Ok(socket),
            Ok(Err(Error::Http(reply))) => Err(self
                .server
                .refusal(reply.status(), reply.body().as_deref().unwrap_or_default())),
            Ok(Err(error)) => Err(Outage(format!("cannot open the WebSocket: {error}")).into()),
            Err(_) => Err(Outage("the WebSocket does not answer".into()).into()),
        }
    }

    async fn address(&self) -> anyhow::Result<Url> {
        #[derive(Deserialize)]
        struct Info {
            websocket_url: String,
        }
        let Info { mut websocket_url } = read(&self.server.get(&["info"]).await?)?;
        // A server behind a proxy may not know that it is reached by TLS, and the key must not go without.
        if let Some(rest) = websocket_url
            .strip_prefix("ws:")
            .filter(|_| self.server.base.scheme() == "https")
        {
            websocket_url = format!("wss:{rest}");
        }
        let mut url =
            Url::parse(&websocket_url).context("the server's websocket_url is not a URL")?;
        url.set_query(
            Some(serde_urlencoded::to_string(&self.channel)?.as_str()).filter(|it| !it.is_empty()),
        );
        Ok(url)
    }

    /// Returns only when the one verification that it follows has ended, or with an error.
    async fn follow(&mut self, socket: &mut Socket) -> anyhow::Result<ExitCode> {
        let mut pinged = false;
        loop {
            match timeout(QUIET, socket.next()).await {
                Ok(Some(Ok(Message::Text(text)))) => {
                    if let Some(code) = self.hear(Json::from_text(text.as_str().into())?).await? {
                        return Ok(code);
                    }
                    pinged = false;
                }
                Ok(Some(Ok(_))) => pinged = false,
                Err(_) if !pinged => {
                    pinged = socket.send(Message::Ping(Default::default())).await.is_ok()
                }
                _ => return Err(Outage("the connection was lost".into()).into()),
            }
        }
    }

    async fn hear(&mut self, mut message: Json) -> anyhow::Result<Option<ExitCode>> {
        let mut header: Header = read(&message)?;
        let id = header.verification_id.clone();
        let is_new = self
            .versions
            .get(&id)
            .is_none_or(|seen| *seen < header.version);
        if !is_new || self.only.as_ref().is_some_and(|only| *only != id) {
            return Ok(None);
        }
        if header.partial {
            match self.server.get(&["verifications", id.as_str()]).await {
                Ok(whole) => (header, message) = (read(&whole)?, whole),
                Err(error) if error.is::<Outage>() => return Err(error),
                // It was deleted meanwhile, or is no longer ours to read. What was pushed is still true.
                Err(_) => {}
            }
        }
        self.versions.insert(id, header.version);

        let summary = (!header.deleted)
            .then(|| read::<Summary>(&message))
            .transpose()?;
        let printed = if self.as_json {
            terminal::json(&message)
        } else {
            print(&header, summary.as_ref())
        };
        match printed {
            // The exit code of a single verification is its verdict, whoever reads the output.
            Err(error) if self.only.is_none() || !error.is::<ReaderGone>() => return Err(error),
            _ => {}
        }
        Ok(self.only.as_ref().and(match summary {
            Some(summary) => summary.status.is_final().then(|| summary.exit_code()),
            None => Some(ExitCode::from(2)),
        }))
    }
}

fn print(header: &Header, summary: Option<&Summary>) -> anyhow::Result<()> {
    let state = summary.map_or("deleted".into(), |it| {
        format!(
            "{:<12}  {:<5}  {}  {}",
            it.status.to_string(),
            it.answers(),
            it.subject_id,
            it.task()
        )
    });
    terminal::line(format_args!(
        "{}  {}  {state}",
        to_the_second(system_time()),
        header.verification_id
    ))
}
