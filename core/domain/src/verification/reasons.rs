//! The verdict, and the reasons that its author can act on.

use countersign_checks::json::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::review::{Resolution, Round};
use super::{Status, Verification};
use crate::answer::{Answer, quote};
use crate::ending::Ending;
use crate::names::SubjectId;
use crate::seat::{Seat, SeatState};
use crate::time::Time;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub outcome: Status,
    pub decided_at: Time,
    pub reasons: Vec<Reason>,
    /// From an adaptive stage: how sure it is, and no more than audits have shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// A verifier, or the service: `countersign`, or `countersign/` and the stage's method.
    pub subject_id: String,
    pub reason: String,
}

impl Reason {
    fn of_service(reason: String) -> Self {
        Self {
            subject_id: SubjectId::service().to_string(),
            reason,
        }
    }
}

impl Verification {
    pub fn verdict(&self) -> Option<Verdict> {
        let provisional = self.open_round().map(|round| {
            if round.pass {
                Status::Passed
            } else {
                Status::Failed
            }
        });
        let (outcome, decided_at) = (provisional.unwrap_or(self.status), self.decided_at?);
        let last = self.stages.get(self.current)?.place.stage;
        let ran = self
            .stages
            .iter()
            .enumerate()
            .filter_map(|(at, stage)| Some((at, stage, stage.ending?)));
        let telling = ran.filter(|(_, stage, ending)| match outcome {
            Status::Passed => *ending == Ending::Passed,
            Status::Failed => *ending == Ending::Failed,
            Status::Cancelled => false,
            _ => stage.place.stage == last,
        });
        let (mut reasons, mut confidence) = (Vec::new(), None);
        for (position, stage, ending) in telling {
            confidence = self.confidence_at(position).or(confidence);
            let speaker = format!(
                "{}/{}",
                SubjectId::service(),
                Json::of(&stage.method.name()).text().trim_matches('"')
            );
            reasons.extend(stage.notes.iter().map(|note| Reason {
                subject_id: speaker.clone(),
                reason: note.clone(),
            }));
            reasons.extend(self.seats_at(position).filter_map(|seat| {
                Some(Reason {
                    subject_id: seat.subject.to_string(),
                    reason: explain(seat, ending)?,
                })
            }));
        }
        reasons.extend(
            self.rounds
                .iter()
                .flat_map(review_reasons)
                .filter(|_| outcome != Status::Cancelled),
        );
        let late = self.deadline.filter(|deadline| *deadline <= decided_at);
        match (outcome, late) {
            (Status::Passed | Status::Failed, _) => {}
            (Status::Cancelled, _) => reasons.push(Reason::of_service("it was cancelled".into())),
            _ if self
                .rounds
                .last()
                .is_some_and(|round| round.resolution == Some(Resolution::Nobody)) => {}
            (_, Some(at)) => reasons.push(Reason::of_service(format!(
                "its deadline, {at}, came first"
            ))),
            _ if !reasons.is_empty() => {}
            _ if self.stages[self.current].ending == Some(Ending::Skipped) && self.none_ran() => {
                reasons.push(Reason::of_service(
                    "every stage was skipped, so nothing was checked".into(),
                ));
            }
            _ => reasons.push(Reason::of_service("no verifier answered in time".into())),
        }
        Some(Verdict {
            outcome,
            decided_at,
            reasons,
            confidence,
        })
    }

    /// How sure an adaptive stage is of the pass or fail that it gave, unless a review found otherwise.
    pub(super) fn confidence_at(&self, position: usize) -> Option<f64> {
        let stage = &self.stages[position];
        let adaptive = stage.method.adaptive()?;
        let stands = matches!(stage.ending?, Ending::Passed | Ending::Failed)
            && !self.rounds.iter().any(Round::is_overturned);
        adaptive
            .confidence(&self.seats_at(position).collect::<Vec<_>>())
            .filter(|_| stands)
    }

    fn none_ran(&self) -> bool {
        self.stages
            .iter()
            .all(|stage| stage.ending.is_none_or(|ending| ending == Ending::Skipped))
    }
}

fn review_reasons(round: &Round) -> Vec<Reason> {
    let verdict = if round.pass { "pass" } else { "fail" };
    let done = if round.is_overturned() {
        "overturned"
    } else {
        "upheld"
    };
    let told = match &round.resolution {
        None | Some(Resolution::Window) => return Vec::new(),
        Some(Resolution::Nobody) => {
            format!("the {verdict} was disputed, and neither a jury nor a ruling decided it")
        }
        Some(Resolution::Jury { .. }) => format!("a jury {done} the {verdict}"),
        Some(Resolution::Ruling { reason, .. }) => {
            let reason: String = reason.iter().map(|reason| format!(": {reason}")).collect();
            quote(&format!("the operator {done} the {verdict}{reason}"))
        }
    };
    let won = round.dispute.iter().filter(|_| round.is_overturned());
    let won = won.map(|dispute| Reason {
        subject_id: dispute.by.to_string(),
        reason: dispute.reason.clone(),
    });
    won.chain([Reason::of_service(told)]).collect()
}

/// What `seat` has to do with how its stage ended. Nothing that happened later is told.
fn explain(seat: &Seat, ending: Ending) -> Option<String> {
    let decided = matches!(ending, Ending::Passed | Ending::Failed);
    let (answer, reason) = match &seat.state {
        _ if seat.late => return None,
        SeatState::Answered { answer, reason } => (*answer, reason.clone()),
        SeatState::Declined if !decided => return Some("declined".into()),
        SeatState::Expired if !decided => return Some("did not answer in time".into()),
        _ => return None,
    };
    let said = |fallback: &str| Some(reason.clone().unwrap_or_else(|| fallback.into()));
    match (answer, ending) {
        (Answer::Pass, Ending::Passed) => reason,
        (Answer::Fail, Ending::Failed) => said("failed the work, and gave no reason"),
        _ if decided => None,
        (Answer::Pass, _) => said("passed the work, but too few others did"),
        (Answer::Fail, _) => said("failed the work, and gave no reason"),
        (Answer::Unclear, _) => {
            said("gave no clear answer: verification_result needs a boolean \"pass\"")
        }
        (Answer::CouldNotCheck, _) => said("could not check the work"),
    }
}
