//! Who is told of a change, and what they are told.

use serde::{Deserialize, Serialize};

use super::{Offer, Status, Verification};
use crate::names::SubjectId;
use crate::time::Time;

/// The type of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notification {
    Seat,
    Job,
    Auction,
    Vote,
    Dispute,
    Status,
    Verdict,
}

impl std::fmt::Display for Notification {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Verification {
    /// What the parties learn from the change. One who may still answer hears of the verdict only after.
    pub(super) fn notifications_since(
        &self,
        before: Option<&Self>,
    ) -> Vec<(SubjectId, Notification)> {
        let known = before.map_or(0, |before| before.seats.len());
        let seated = self.seats.iter().skip(known).filter(|seat| seat.is_open());
        let mut notification: Vec<_> = seated
            .map(|seat| (seat.subject.clone(), Notification::Seat))
            .collect();

        let seen = |state: &Self, subject| {
            state
                .visibility_for(subject, None)
                .map_or(Status::Pending, |it| it.status_of(state))
        };
        for party in self.parties() {
            let (was, is) = (
                before.map_or(Status::Pending, |before| seen(before, party)),
                seen(self, party),
            );
            let is_author = *party == self.author;
            if is != was && is.is_final() {
                notification.push((party.clone(), Notification::Verdict));
            } else if is != was || (is_author && (before.is_none() || self.deleted)) {
                notification.push((party.clone(), Notification::Status));
            }
        }
        notification
    }

    /// What the change newly offers to all who qualify.
    pub(super) fn offer_since(&self, before: Option<&Self>, at: Time) -> Option<Notification> {
        let notification = |offer| match offer {
            Offer::Job { .. } => Notification::Job,
            Offer::Auction { .. } => Notification::Auction,
            Offer::Dispute { .. } => Notification::Dispute,
        };
        // Using `created_at` ignores expiry, so this finds whatever `before` had on the board.
        let earlier = before.and_then(|before| {
            Some((
                before.current,
                notification(before.offer(before.created_at)?),
            ))
        });
        self.offer(at)
            .map(notification)
            .filter(|offered| earlier != Some((self.current, *offered)))
    }
}
