//! Everything that Countersign's deployments share. Imports point one way: `domain`, `app`, then
//! `api` and `connect`.

pub mod api;
pub mod app;
pub mod connect;
