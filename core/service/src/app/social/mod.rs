//! The use cases of social tasks and their votes.

mod closing;
mod query;
mod tasks;
mod votes;

pub use query::Query;
