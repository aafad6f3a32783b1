//! What every deployment must do, as its users see it. docs/testing.md says how to run and write these.

#![expect(clippy::unwrap_used, reason = "a panic is how a scenario fails")]

mod answers;
mod specification;
