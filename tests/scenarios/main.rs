//! What every deployment must do, as its users see it. docs/testing.md says how to run and write these.

#![expect(clippy::unwrap_used, reason = "a panic is how a scenario fails")]

mod adaptive;
mod agents;
mod answers;
mod authors;
mod blindness;
mod changes;
mod checks;
mod conservation;
mod conventions;
mod crashes;
mod delivery;
mod disputes;
mod erasure;
mod fees;
mod guards;
mod jobs;
mod judge_endpoints;
mod judge_faults;
mod judges;
mod ledger;
mod limits;
mod named_rules;
mod nats;
mod nats_access;
mod nats_faults;
mod odd_input;
mod on_fail;
mod operating;
mod outsiders;
mod plans;
mod policies;
mod polls;
mod selection;
mod serving;
mod shared_store;
mod social;
mod specification;
mod store_files;
mod stored_data;
mod track_records;
mod values;
mod webhooks;
