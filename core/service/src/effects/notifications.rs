//! What the effects that notify agents hold.
//!
//! A notice names what changed and who is to hear. What they hear is read when it is sent, so an
//! effect never holds work, and nobody is sent what they may no longer read.

use countersign_checks::json::{Json, sha256_hex};
use countersign_domain::names::{SocialTaskId, SubjectId, VerificationId};
use countersign_domain::time::Time;
use countersign_domain::verification::Notification;
use serde::{Deserialize, Serialize};

use crate::effects::{Effect, Lane};

pub const NATS: &str = "nats";

pub const WEBHOOK: &str = "webhook";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum About {
    Verification(VerificationId),
    SocialTask(SocialTaskId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Notice {
    pub about: About,
    pub version: u64,
    /// Named agents, and what each is told.
    pub to: Vec<(SubjectId, Notification)>,
    /// What is told to those who are found when it is sent: the qualified, the voters, the parties.
    pub to_all: Option<Notification>,
}

/// One event for one agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub about: About,
    pub version: u64,
    pub to: SubjectId,
    #[serde(rename = "news")]
    pub notification: Notification,
}

/// The data of a NATS outbound call.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Publication {
    Notice(Notice),
    /// A social task's result again, on the plain subjects alone.
    Echo(Notice),
    /// Make or remove the agent's consumer, to match its record.
    Consumer(SubjectId),
}

impl Publication {
    pub fn effect(&self, now: Time) -> Effect {
        Effect::outbound_call(now, NATS, Lane::Nats, NATS.into(), self)
    }
}

impl Delivery {
    /// The same for every attempt, so that a receiver can drop repeats.
    pub fn id(&self) -> String {
        format!("msg_{:.32}", sha256_hex(Json::of(self).text().as_bytes()))
    }
}

pub fn webhook_destination(subject: &SubjectId) -> String {
    format!("webhook of {subject}")
}
