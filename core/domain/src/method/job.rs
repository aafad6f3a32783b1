//! `job`: qualified verifiers claim the seats, and a claim that is dropped frees its seat.

use serde::{Deserialize, Serialize};

use super::fields::{StageFields, take};
use super::{
    Asking, Method, MethodSpec, ParsedMethod, Qualifying, Settings, Staffing, Start, State,
};
use crate::seat::Seat;
use crate::time::Seconds;

pub(super) const JOB: MethodSpec = MethodSpec {
    parse,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

const DEFAULT_LEASE: Seconds = Seconds::whole(900);

fn parse(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let asking = Asking::take_with_decision_rule(fields);
    Ok(ParsedMethod {
        seats: asking.seats.unwrap_or(1),
        asking,
        qualifying: Qualifying::take(fields),
        settings: Box::new(Job {
            lease_seconds: take!(fields.lease_seconds).unwrap_or(DEFAULT_LEASE),
        }),
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lease_seconds: Seconds,
}

impl Settings for Job {
    fn start(&self, _: Start) -> Method {
        Method(State::Job(self.clone()))
    }
}

impl Staffing for Job {
    fn erase(&mut self) {}

    fn replaces(&self, seat: &Seat) -> bool {
        seat.answer().is_none()
    }
}
