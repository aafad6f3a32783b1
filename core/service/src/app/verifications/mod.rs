//! The use cases of a verification.

mod attend;
mod change;
mod create;
mod erase;
pub(super) mod heads;
mod read;
mod requalify;
mod writes;

pub use change::Action;
pub use read::{Filter, Viewer};
pub(super) use writes::links;
