//! What a change of a verification does to accounts. It follows from the two states, so each hold,
//! lock and bond is taken once and given back once, by whatever way the verification ends.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Verification;
use super::review::Round;
use crate::answer::Answer;
use crate::ledger::{Change, Movement, Posting};
use crate::seat::Seat;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Credits {
    /// Paid for each clear answer. In an auction, the winning bid is paid instead.
    pub fee: Option<u64>,
    pub min_stake: u64,
    /// What creation took from the author's balance.
    pub hold: u64,
}

#[derive(Debug, Default)]
pub struct Postings {
    /// Made in the change's own commit, which they can refuse.
    pub now: Vec<Posting>,
    /// Made by an effect. None can be refused.
    pub later: Vec<Posting>,
}

impl Verification {
    pub(super) fn postings_since(&self, before: Option<&Self>) -> Postings {
        let mut postings = Postings::default();
        if let Some(credits) = self
            .credits
            .filter(|_| !before.is_some_and(|before| before.status.is_final()))
        {
            if before.is_none() {
                postings.now.push(Posting::new(
                    &self.author,
                    Change::Move(Movement::Hold),
                    credits.hold,
                ));
            }
            let had_checked = |index| {
                before
                    .and_then(|before| before.seats.get(index))
                    .is_some_and(Seat::has_checked)
            };
            let checked = self
                .seats
                .iter()
                .enumerate()
                .filter(|(index, seat)| seat.has_checked() && !had_checked(*index));
            postings.now.extend(
                checked
                    .map(|(_, seat)| Posting::new(&seat.subject, Change::Lock, credits.min_stake)),
            );
            if self.status.is_final() {
                postings.later = self.settlement(credits);
            }
        }
        for (number, round) in self.rounds.iter().enumerate() {
            let Some(dispute) = &round.dispute else {
                continue;
            };
            let was = before.and_then(|before| before.rounds.get(number));
            if was.is_none_or(|was| was.dispute.is_none()) {
                postings.now.push(Posting::new(
                    &dispute.by,
                    Change::Move(Movement::Bond),
                    dispute.bond,
                ));
            }
            if round.resolution.is_some() && was.is_none_or(|was| was.resolution.is_none()) {
                postings.later.extend(self.bond_settlement(round));
            }
        }
        postings.now.retain(|posting| posting.amount > 0);
        postings.later.retain(|posting| posting.amount > 0);
        postings
    }

    fn settlement(
        &self,
        Credits {
            fee,
            min_stake,
            hold,
        }: Credits,
    ) -> Vec<Posting> {
        let (mut postings, mut left) = (Vec::new(), hold);
        for seat in self.seats.iter().filter(|seat| seat.has_checked()) {
            let earned = fee
                .filter(|_| seat.answer().and_then(Answer::clear).is_some())
                .map(|fee| seat.price.unwrap_or(fee));
            let paid = earned.unwrap_or(0).min(left);
            left -= paid;
            postings.push(Posting::new(
                &seat.subject,
                Change::Move(Movement::Fee),
                paid,
            ));
            postings.push(Posting::new(&seat.subject, Change::Unlock, min_stake));
        }
        postings.push(Posting::new(
            &self.author,
            Change::Move(Movement::Refund),
            left,
        ));
        postings.push(Posting::new(&self.author, Change::Settled, hold));
        postings
    }

    /// A verdict that is upheld gives the bond to those who gave it. Otherwise the bond returns.
    fn bond_settlement(&self, round: &Round) -> Vec<Posting> {
        let Some(dispute) = &round.dispute else {
            return Vec::new();
        };
        let upheld = round.resolution.as_ref().and_then(|it| it.finding()) == Some(round.pass);
        let answers = self.answers_behind(round).into_iter();
        let right: Vec<_> = answers
            .filter(|(subject, pass)| upheld && *pass == round.pass && *subject != dispute.by)
            .collect();
        let count = right.len() as u64;
        let share = |(number, (subject, _)): (u64, _)| {
            let amount = dispute.bond / count + u64::from(number < dispute.bond % count);
            Posting::new(&subject, Change::Move(Movement::BondShare), amount)
        };
        let mut postings: Vec<Posting> = (0..).zip(right).map(share).collect();
        if postings.is_empty() {
            postings.push(Posting::new(
                &dispute.by,
                Change::Move(Movement::BondReturn),
                dispute.bond,
            ));
        }
        postings.push(Posting::new(&dispute.by, Change::Settled, dispute.bond));
        postings
    }
}
