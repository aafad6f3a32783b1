//! `ranked`: the service seats the best qualified verifiers, and the next when one gives no answer.

use serde::{Deserialize, Serialize};

use super::{MethodSpec, Need, Staffing};
use crate::seat::Seat;
use crate::time::Time;

pub(super) const RANKED: MethodSpec = MethodSpec {
    needs: &[],
    takes: &[
        "decide",
        "await_all",
        "timeout_seconds",
        "criteria",
        "seats",
        "filter",
        "distinct_families",
        "trust_bias",
        "rank",
    ],
    seats: |stage| stage.seats.unwrap_or(1),
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: true,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranked {}

impl Staffing for Ranked {
    fn erase(&mut self) {}

    fn replaces(&self, seat: &Seat) -> bool {
        !seat.has_checked()
    }

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        Some((Need::Verifiers, Some(opened_at)))
    }
}
