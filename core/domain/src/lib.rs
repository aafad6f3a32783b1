//! The rules. Nothing here does I/O, reads a clock or draws a random number.

pub mod agent;
pub mod answer;
pub mod compile;
pub mod decide;
pub mod ending;
pub mod endpoint;
pub mod fields;
pub mod ledger;
pub mod limits;
pub mod method;
pub mod names;
pub mod parsed_plan;
pub mod payload;
pub mod plan;
pub mod policy;
pub mod refusal;
pub mod seat;
pub mod selection;
pub mod social;
pub mod time;
pub mod track;
pub mod trust;
pub mod verification;
pub mod voting;
