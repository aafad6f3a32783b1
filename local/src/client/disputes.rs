//! Second looks at a verdict: `dispute`, `jury-vote`, `rule` and `audit`.

use countersign_domain::names::{SubjectId, VerificationId};
use serde_json::{Value, json};

use super::server::{Connection, Server};
use super::summary::{Summary, conclude};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum PassOrFail {
    /// The work is good
    Pass,
    /// The work is bad
    Fail,
}

#[derive(clap::Args)]
struct Target {
    id: VerificationId,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Dispute {
    /// What is wrong with the verdict; the jury reads it
    #[arg(long)]
    reason: String,
    /// Who disputes [default: the key's agent]
    #[arg(long, value_name = "ID")]
    subject: Option<SubjectId>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct JuryVote {
    #[command(flatten)]
    target: Target,
    finding: PassOrFail,
    /// The juror [default: the key's agent]
    #[arg(long, value_name = "ID")]
    subject: Option<SubjectId>,
}

#[derive(clap::Args)]
pub struct Ruling {
    #[command(flatten)]
    target: Target,
    finding: PassOrFail,
    /// Why; it is kept with the ruling
    #[arg(long)]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Audit {
    #[command(flatten)]
    target: Target,
    finding: PassOrFail,
}

impl Target {
    async fn send(&self, server: Server, route: &[&str], body: Value) -> anyhow::Result<()> {
        let document = server
            .post(
                &[&["verifications", self.id.as_str()], route].concat(),
                &body,
                None,
            )
            .await?;
        conclude(&document, self.connection.json, Summary::print).map(drop)
    }
}

impl Dispute {
    pub async fn run(self) -> anyhow::Result<()> {
        let body = json!({ "subject_id": self.subject, "reason": self.reason });
        self.target
            .send(self.target.connection.open()?, &["dispute"], body)
            .await
    }
}

impl JuryVote {
    pub async fn run(self) -> anyhow::Result<()> {
        let body = json!({ "subject_id": self.subject, "supports_worker": self.finding == PassOrFail::Pass });
        self.target
            .send(self.target.connection.open()?, &["dispute", "votes"], body)
            .await
    }
}

impl Ruling {
    pub async fn run(self) -> anyhow::Result<()> {
        let body = json!({ "pass": self.finding == PassOrFail::Pass, "reason": self.reason });
        self.target
            .send(
                self.target.connection.open_as_operator()?,
                &["ruling"],
                body,
            )
            .await
    }
}

impl Audit {
    pub async fn run(self) -> anyhow::Result<()> {
        let body = json!({ "pass": self.finding == PassOrFail::Pass });
        self.target
            .send(self.target.connection.open_as_operator()?, &["audit"], body)
            .await
    }
}
