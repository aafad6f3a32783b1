//! `ranked`: the service seats the best qualified verifiers, and the next when one gives no answer.

use serde::{Deserialize, Serialize};

use super::fields::{StageFields, take};
use super::{
    Asking, Method, MethodSpec, Need, ParsedMethod, Qualifying, Settings, Staffing, Start, State,
};
use crate::seat::Seat;
use crate::time::Time;

pub(super) const RANKED: MethodSpec = MethodSpec {
    parse,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: true,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

fn parse(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let asking = Asking::take_with_decision_rule(fields);
    let mut qualifying = Qualifying::take_with_trust_bias(fields);
    qualifying.rank = take!(fields.rank);
    Ok(ParsedMethod {
        seats: asking.seats.unwrap_or(1),
        asking,
        qualifying,
        settings: Box::new(Ranked {}),
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranked {}

impl Settings for Ranked {
    fn start(&self, _: Start) -> Method {
        Method(State::Ranked(Self {}))
    }
}

impl Staffing for Ranked {
    fn erase(&mut self) {}

    fn replaces(&self, seat: &Seat) -> bool {
        !seat.has_checked()
    }

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        Some((Need::Verifiers, Some(opened_at)))
    }
}
