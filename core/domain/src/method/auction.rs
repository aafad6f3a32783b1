//! `auction`: sealed bids. The lowest wins, and the next when the winner gives no answer.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MethodSpec, Need, Staffing};
use crate::limits::SEATS;
use crate::names::SubjectId;
use crate::plan::StagePlan;
use crate::refusal::Refusal;
use crate::seat::Seat;
use crate::selection::Candidate;
use crate::time::{Seconds, Time};

pub(super) const AUCTION: MethodSpec = MethodSpec {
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
        "max_price",
        "bidding_seconds",
    ],
    seats: |stage| stage.seats.unwrap_or(1),
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Auction {
    max_price: Option<u64>,
    bidding_seconds: Seconds,
    /// Best first. No more are kept than could ever be seated.
    pub bids: Vec<Bid>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bid {
    pub subject_id: SubjectId,
    pub price: u64,
    /// The bidder's selection score, which breaks ties.
    pub score: f64,
}

impl Auction {
    /// Where bids are paid, they are bounded by what was held for them.
    pub fn of(plan: &StagePlan, fee: Option<u64>) -> Self {
        let bidding_seconds = plan.bidding_seconds.unwrap_or(Seconds::whole(30));
        Self {
            max_price: plan.max_price.or(fee),
            bidding_seconds,
            bids: Vec::new(),
        }
    }

    pub fn closes_at(&self, opened_at: Time) -> Time {
        opened_at.after(self.bidding_seconds)
    }

    pub fn bid_of(&self, subject: &SubjectId) -> Option<&Bid> {
        self.bids.iter().find(|bid| bid.subject_id == *subject)
    }

    /// Takes a bid, and says whether it is new.
    pub fn take(&mut self, bidder: &Candidate, price: u64) -> Result<bool, Refusal> {
        if let Some(most) = self.max_price.filter(|most| price > *most) {
            return Err(Refusal::invalid(format!(
                "price: is over this auction's max_price; bid {most} or less"
            )));
        }
        match self.bid_of(&bidder.subject_id) {
            Some(earlier) if earlier.price == price => return Ok(false),
            Some(_) => {
                let detail = format!(
                    "\"{}\" has bid already, and a sealed bid stands",
                    bidder.subject_id
                );
                return Err(Refusal::conflict("already_bid", detail));
            }
            None => {}
        }
        self.bids.push(Bid {
            subject_id: bidder.subject_id.clone(),
            price,
            score: bidder.score,
        });
        self.bids
            .sort_by(|a, b| a.price.cmp(&b.price).then(b.score.total_cmp(&a.score)));
        self.bids.truncate(SEATS);
        Ok(true)
    }
}

impl Staffing for Auction {
    fn erase(&mut self) {}

    fn replaces(&self, seat: &Seat) -> bool {
        !seat.has_checked()
    }

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        Some((
            Need::Bidders(self.bids.clone()),
            Some(self.closes_at(opened_at)),
        ))
    }
}
