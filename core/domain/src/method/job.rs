//! `job`: qualified verifiers claim the seats, and a claim that is dropped frees its seat.

use serde::{Deserialize, Serialize};

use super::Staffing;
use crate::plan::StagePlan;
use crate::seat::Seat;
use crate::time::Seconds;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lease_seconds: Seconds,
}

impl Job {
    pub fn of(plan: &StagePlan) -> Self {
        Self { lease_seconds: plan.lease_seconds.unwrap_or(Seconds::whole(900)) }
    }
}

impl Staffing for Job {
    fn replaces(&self, seat: &Seat) -> bool {
        seat.answer().is_none()
    }
}
