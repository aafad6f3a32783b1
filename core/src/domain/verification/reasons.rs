//! The verdict, and the reasons that its author can act on.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Ending, Seat, SeatState, Status, Verification};
use crate::domain::answer::Answer;
use crate::domain::json::Json;
use crate::domain::names::SubjectId;
use crate::domain::time::Time;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub outcome: Status,
    pub decided_at: Time,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// A verifier, or the service: `countersign`, or `countersign/` and the stage's method.
    pub subject_id: String,
    pub reason: String,
}

impl Reason {
    fn of_service(reason: String) -> Self {
        Self { subject_id: SubjectId::service().to_string(), reason }
    }
}

impl Verification {
    pub fn verdict(&self) -> Option<Verdict> {
        let (outcome, decided_at) = (self.status, self.decided_at?);
        let last = self.stages.get(self.current)?.place.stage;
        let ran = self.stages.iter().enumerate().filter_map(|(at, stage)| Some((at, stage, stage.ending?)));
        let telling = ran.filter(|(_, stage, ending)| match outcome {
            Status::Passed => *ending == Ending::Passed,
            Status::Failed => *ending == Ending::Failed,
            Status::Cancelled => false,
            _ => stage.place.stage == last,
        });
        let mut reasons = Vec::new();
        for (position, stage, ending) in telling {
            let speaker = format!(
                "{}/{}",
                SubjectId::service(),
                Json::of(&stage.method.name()).text().trim_matches('"')
            );
            reasons.extend(
                stage.notes.iter().map(|note| Reason { subject_id: speaker.clone(), reason: note.clone() }),
            );
            reasons.extend(self.seats_at(position).filter_map(|seat| {
                Some(Reason { subject_id: seat.subject.to_string(), reason: explain(seat, ending)? })
            }));
        }
        let late = self.deadline.filter(|deadline| *deadline <= decided_at);
        match (outcome, late) {
            (Status::Passed | Status::Failed, _) => {}
            (Status::Cancelled, _) => reasons.push(Reason::of_service("it was cancelled".into())),
            (_, Some(at)) => reasons.push(Reason::of_service(format!("its deadline, {at}, came first"))),
            _ if !reasons.is_empty() => {}
            _ if self.stages[self.current].ending == Some(Ending::Skipped) && self.none_ran() => {
                reasons.push(Reason::of_service("every stage was skipped, so nothing was checked".into()));
            }
            _ => reasons.push(Reason::of_service("no verifier answered in time".into())),
        }
        Some(Verdict { outcome, decided_at, reasons })
    }

    fn none_ran(&self) -> bool {
        self.stages.iter().all(|stage| stage.ending.is_none_or(|ending| ending == Ending::Skipped))
    }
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
        (Answer::Unclear, _) => said("gave no clear answer: verification_result needs a boolean \"pass\""),
        (Answer::CouldNotCheck, _) => said("could not check the work"),
    }
}
