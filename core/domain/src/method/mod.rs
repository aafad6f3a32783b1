//! Methods: how a stage gets its answers. Each is a file that implements [`Staffing`].

mod adaptive;
mod auction;
mod automatic;
mod direct;
mod job;
mod poll;
mod ranked;

pub use adaptive::Adaptive;
pub use auction::{Auction, Bid};
pub use automatic::Automatic;
pub use direct::{Direct, Named};
pub use job::Job;
pub use poll::{Count, Poll};
pub use ranked::Ranked;
use serde::{Deserialize, Serialize};

use super::names::{SocialTaskId, SubjectId};
use super::plan::MethodName;
use super::time::{Seconds, Time};
use crate::ending::Ending;
use crate::seat::Seat;

/// A method, with what it has to remember.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Schema(Automatic),
    Assert(Automatic),
    Direct(Direct),
    Ranked(Ranked),
    Auction(Auction),
    Elect(Poll),
    Job(Job),
    Vote(Poll),
    Adaptive(Adaptive),
}

/// What the service must look up or do before a stage can go on.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    /// The best qualified verifiers.
    Verifiers,
    /// The best qualified of those who bid.
    Bidders(Vec<Bid>),
    /// The qualified with the best track records.
    Panel,
    /// A social task for the stage's voters.
    Poll,
    /// The result of that social task, which reports itself when it closes.
    Count(SocialTaskId),
}

/// The next move of a method that reads its answers by itself.
#[derive(Debug, Clone, PartialEq)]
pub enum NextMove {
    Wait,
    /// Seat these, each with its usual time to answer.
    Ask(Vec<(SubjectId, Seconds)>),
    End(Ending),
    /// It is undecided, for this reason if the seats do not tell it.
    GiveUp(Option<String>),
}

pub trait Staffing {
    /// The verifiers who are seated as the stage opens.
    fn named(&self) -> &[Named] {
        &[]
    }

    /// How the stage ends as soon as it opens, for a method that asks nobody.
    fn immediate_ending(&self) -> Option<(Ending, Vec<String>)> {
        None
    }

    /// For a method that has no use for a decision rule. `may_ask` is false once time is up.
    fn next_move(&self, _seats: &[&Seat], _may_ask: bool) -> Option<NextMove> {
        None
    }

    /// Whether a seat that has just closed goes to another verifier.
    fn replaces(&self, _seat: &Seat) -> bool {
        false
    }

    /// What the stage needs while it has a free seat, and from when. `None` for a time that the
    /// method does not set.
    fn need(&self, _opened_at: Time) -> Option<(Need, Option<Time>)> {
        None
    }
}

impl Method {
    pub fn name(&self) -> MethodName {
        match self {
            Self::Schema(_) => MethodName::Schema,
            Self::Assert(_) => MethodName::Assert,
            Self::Direct(_) => MethodName::Direct,
            Self::Ranked(_) => MethodName::Ranked,
            Self::Auction(_) => MethodName::Auction,
            Self::Elect(_) => MethodName::Elect,
            Self::Job(_) => MethodName::Job,
            Self::Vote(_) => MethodName::Vote,
            Self::Adaptive(_) => MethodName::Adaptive,
        }
    }

    pub fn staffing(&self) -> &dyn Staffing {
        match self {
            Self::Schema(method) | Self::Assert(method) => method,
            Self::Direct(method) => method,
            Self::Ranked(method) => method,
            Self::Auction(method) => method,
            Self::Elect(method) | Self::Vote(method) => method,
            Self::Job(method) => method,
            Self::Adaptive(method) => method,
        }
    }

    pub fn social_task(&self) -> Option<&SocialTaskId> {
        match self {
            Self::Elect(poll) | Self::Vote(poll) => poll.social_task_id.as_ref(),
            _ => None,
        }
    }
}
