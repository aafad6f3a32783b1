//! Agents' standing and credits: `agents`, `ledger`, `credit`, `slash`, `stake` and `unstake`.

use countersign_domain::names::{Name, SubjectId};
use countersign_domain::time::Time;
use countersign_domain::track::TrackRecord;
use serde::Deserialize;
use serde_json::json;

use super::read::{Paging, print_page};
use super::server::{Connection, Page, Server, read};
use super::summary::to_the_second;
use crate::terminal;

#[derive(clap::Args)]
pub struct List {
    /// Only this one
    agent: Option<SubjectId>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Ledger {
    agent: SubjectId,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Transfer {
    agent: SubjectId,
    /// Whole credits
    amount: u64,
    /// Kept in the ledger
    #[arg(long)]
    reason: Option<String>,
    /// Running again with the same key moves nothing more
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<Name>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Deserialize)]
struct Standing {
    subject_id: String,
    role: String,
    reputation: f64,
    track_record: TrackRecord,
    balance: u64,
    stake: u64,
    locked_stake: u64,
    held: u64,
}

#[derive(Deserialize)]
struct Entry {
    sequence: u64,
    at: Time,
    kind: String,
    amount: u64,
    balance: u64,
    stake: u64,
    verification_id: Option<String>,
    reason: Option<String>,
}

/// One agent, or all.
pub async fn fetch(server: &Server, agent: Option<SubjectId>) -> anyhow::Result<Page> {
    match agent {
        Some(agent) => Ok(Page {
            items: vec![server.get(&["agents", agent.as_str()]).await?],
            next_cursor: None,
        }),
        None => server.items(&["agents"], &(), usize::MAX, None).await,
    }
}

impl List {
    pub async fn run(self) -> anyhow::Result<()> {
        let page = fetch(&self.connection.open()?, self.agent).await?;
        let row = |it: Standing| {
            let TrackRecord { panels, audits, .. } = it.track_record;
            let counts = [panels, audits, it.balance, it.stake].map(|count| count.to_string());
            let [panels, audits, balance, stake] = counts;
            [
                it.subject_id,
                it.role,
                format!("{:.2}", it.reputation),
                panels,
                audits,
                balance,
                stake,
            ]
        };
        let headings = [
            "AGENT",
            "ROLE",
            "REPUTATION",
            "PANELS",
            "AUDITS",
            "BALANCE",
            "STAKE",
        ];
        print_page(&page, self.connection.json, headings, row, "no agents")
    }
}

impl Ledger {
    pub async fn run(self) -> anyhow::Result<()> {
        let path = ["agents", self.agent.as_str(), "ledger"];
        let page = self
            .paging
            .fetch(&self.connection.open()?, &path, &())
            .await?;
        let row = |it: Entry| {
            let numbers =
                [it.sequence, it.amount, it.balance, it.stake].map(|number| number.to_string());
            let [sequence, amount, balance, stake] = numbers;
            let cause: Vec<String> = it.verification_id.into_iter().chain(it.reason).collect();
            [
                sequence,
                to_the_second(it.at),
                it.kind,
                amount,
                balance,
                stake,
                cause.join(" "),
            ]
        };
        let headings = ["NO.", "AT", "KIND", "AMOUNT", "BALANCE", "STAKE", "FOR"];
        print_page(&page, self.connection.json, headings, row, "no entries")
    }
}

impl Transfer {
    pub async fn by_operator(self, route: &str) -> anyhow::Result<()> {
        self.run(self.connection.open_as_operator()?, route).await
    }

    pub async fn by_agent(self, route: &str) -> anyhow::Result<()> {
        self.run(self.connection.open()?, route).await
    }

    async fn run(&self, server: Server, route: &str) -> anyhow::Result<()> {
        let body = json!({ "amount": self.amount, "reason": self.reason });
        let key = self.idempotency_key.as_ref().map(Name::as_str);
        let agent = server
            .post(&["agents", self.agent.as_str(), route], &body, key)
            .await?;
        let Standing {
            subject_id,
            balance,
            stake,
            locked_stake,
            held,
            ..
        } = read(&agent)?;
        let words = format!(
            "{subject_id}: balance {balance}, stake {stake} ({locked_stake} locked), held {held}"
        );
        terminal::result(self.connection.json, &agent, words)
    }
}
