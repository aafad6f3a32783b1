//! `ranked`: the service seats the best qualified verifiers, and the next when one gives no answer.

use serde::{Deserialize, Serialize};

use super::{Need, Staffing};
use crate::seat::Seat;
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranked {}

impl Staffing for Ranked {
    fn replaces(&self, seat: &Seat) -> bool {
        !seat.has_checked()
    }

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        Some((Need::Verifiers, Some(opened_at)))
    }
}
