//! `auction`: sealed bids. The lowest wins, and the next when the winner gives no answer.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{StageFields, take};
use super::{
    Asking, Method, MethodSpec, Need, ParsedMethod, Qualifying, Settings, Staffing, Start, State,
};
use crate::limits::SEATS;
use crate::names::SubjectId;
use crate::refusal::Refusal;
use crate::seat::Seat;
use crate::selection::Candidate;
use crate::time::{Seconds, Time};

pub(super) const AUCTION: MethodSpec = MethodSpec {
    parse,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

const DEFAULT_BIDDING: Seconds = Seconds::whole(30);

fn parse(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let asking = Asking::take_with_decision_rule(fields);
    Ok(ParsedMethod {
        seats: asking.seats.unwrap_or(1),
        asking,
        qualifying: Qualifying::take_with_trust_bias(fields),
        settings: Box::new(AuctionSettings {
            max_price: take!(fields.max_price),
            bidding_seconds: take!(fields.bidding_seconds).unwrap_or(DEFAULT_BIDDING),
        }),
    })
}

#[derive(Debug)]
struct AuctionSettings {
    max_price: Option<u64>,
    bidding_seconds: Seconds,
}

impl Settings for AuctionSettings {
    fn start(&self, start: Start) -> Method {
        Method(State::Auction(Auction {
            // Where bids are paid, they are bounded by what was held for them.
            max_price: self.max_price.or(start.fee),
            bidding_seconds: self.bidding_seconds,
            bids: Vec::new(),
        }))
    }

    fn max_price(&self) -> Option<u64> {
        self.max_price
    }
}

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
