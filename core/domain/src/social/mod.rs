//! Social tasks: a question put to invited voters, and their ballots.

mod count;
mod task;
mod vote;

pub use count::{CHOICE_VARIABLES, RULE_VARIABLES, RuleLookup, VOTE_VARIABLES};
pub use task::{Phase, SocialTask, SocialTaskDocument, Terms, TermsRequest};
pub use vote::{Vote, VoteChange, VoteId, VoteRequest};
