//! The use cases of a verification.

mod attend;
mod change;
mod create;
pub(super) mod heads;
mod read;
mod writes;

pub use change::Action;
pub use read::{Filter, Viewer};
pub(super) use writes::links;
