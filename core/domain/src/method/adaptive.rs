//! `adaptive`: verifiers are asked best first, and only until their answers are sure enough.

use serde::{Deserialize, Serialize};

use super::{MethodSpec, Need, NextMove, Staffing};
use crate::answer::Answer;
use crate::ending::Ending;
use crate::names::SubjectId;
use crate::plan::StagePlan;
use crate::seat::{Seat, SeatState};
use crate::selection::Candidate;
use crate::time::{Seconds, Time};
use crate::track::{Estimate, Panel, PanelStep, Pool, StopRule, Weights};

/// Two answers are the fewest that can end the asking, so two are asked at once.
const FIRST_ASKED: usize = 2;

const DEFAULT_MAX_SEATS: usize = 7;

pub(super) const ADAPTIVE: MethodSpec = MethodSpec {
    needs: &[],
    takes: &[
        "confidence",
        "max_seats",
        "best_effort",
        "filter",
        "distinct_families",
        "await_all",
        "timeout_seconds",
        "criteria",
    ],
    seats: |stage| stage.max_seats.unwrap_or(DEFAULT_MAX_SEATS),
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: false,
    picks_by_track_record: true,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adaptive {
    aim: StopRule,
    /// What was known when the panel was chosen. `None` until then.
    pool: Option<Pool>,
    /// Best first.
    panel: Vec<Panelist>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Panelist {
    subject: SubjectId,
    weights: Weights,
    latency: Seconds,
}

impl Adaptive {
    pub fn of(plan: &StagePlan) -> Self {
        let aim = StopRule {
            confidence: plan.confidence.unwrap_or(StopRule::DEFAULT_CONFIDENCE),
            best_effort: plan.best_effort.unwrap_or(false),
            whole_panel: plan.await_all.unwrap_or(false),
        };
        Self {
            aim,
            pool: None,
            panel: Vec::new(),
        }
    }

    /// `draw`, from 0 to 1, decides whether this is one of the items that all are asked about.
    pub fn convene(&mut self, best_first: &[Candidate], pool: Pool, draw: f64) {
        let panelist = |it: &Candidate| Panelist {
            subject: it.subject_id.clone(),
            weights: it.weights,
            latency: it.latency,
        };
        self.panel = best_first.iter().map(panelist).collect();
        self.aim.whole_panel |= pool.explores(draw);
        self.pool = Some(pool);
    }

    /// A stage's seats are its panel's first members, in order.
    fn answers(&self, seats: &[&Seat]) -> Vec<(Weights, bool)> {
        let clear = |(panelist, seat): (&Panelist, &&Seat)| {
            Some((panelist.weights, seat.answer().and_then(Answer::clear)?))
        };
        self.panel.iter().zip(seats).filter_map(clear).collect()
    }

    /// Whether it would reach its confidence in a pass, even if all who have not answered failed the work.
    fn passes_at_worst(&self, seats: &[&Seat], pool: Pool) -> bool {
        let is_silent = |at: &usize| {
            seats
                .get(*at)
                .is_none_or(|seat| seat.state == SeatState::Expired)
        };
        let silent = (0..self.panel.len())
            .filter(is_silent)
            .map(|at| (self.panel[at].weights, false));
        let answers: Vec<_> = self.answers(seats).into_iter().chain(silent).collect();
        let panel = Panel {
            prior: pool.prior(),
            answers: &answers,
            unasked: &[],
        };
        panel.step(StopRule {
            best_effort: false,
            ..self.aim
        }) == PanelStep::Decided { pass: true }
    }

    pub fn reading(&self, seats: &[&Seat]) -> Option<Estimate> {
        Some(
            Panel {
                prior: self.pool?.prior(),
                answers: &self.answers(seats),
                unasked: &[],
            }
            .reading(),
        )
    }

    /// How sure the stage is, but no more than audits have shown that it can be.
    pub fn confidence(&self, seats: &[&Seat]) -> Option<f64> {
        Some(self.pool?.confidence(self.reading(seats)?.certainty()))
    }
}

impl Staffing for Adaptive {
    fn erase(&mut self) {}

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        self.pool
            .is_none()
            .then_some((Need::Panel, Some(opened_at)))
    }

    fn next_move(&self, seats: &[&Seat], may_ask: bool) -> Option<NextMove> {
        let Some(pool) = self.pool else {
            return Some(if may_ask {
                NextMove::Wait
            } else {
                NextMove::GiveUp(None)
            });
        };
        let unasked = self
            .panel
            .get(seats.len()..)
            .filter(|_| may_ask)
            .unwrap_or_default();
        let (answers, open) = (
            self.answers(seats),
            seats.iter().filter(|seat| seat.is_open()).count(),
        );
        let ask = |count: usize| {
            NextMove::Ask(
                unasked
                    .iter()
                    .take(count)
                    .map(|it| (it.subject.clone(), it.latency))
                    .collect(),
            )
        };
        let owed = if self.aim.whole_panel {
            unasked.len()
        } else {
            FIRST_ASKED.saturating_sub(answers.len() + open)
        };
        if owed > 0 && !unasked.is_empty() {
            return Some(ask(owed));
        }
        // Nothing is weighed while an answer is awaited, so the order of answers cannot matter.
        if open > 0 {
            return Some(NextMove::Wait);
        }
        let weights: Vec<Weights> = unasked.iter().map(|it| it.weights).collect();
        let panel = Panel {
            prior: pool.prior(),
            answers: &answers,
            unasked: &weights,
        };
        // The author sets the deadline, so a panel that it cuts short is not settled by best effort.
        Some(match panel.step(StopRule { best_effort: self.aim.best_effort && may_ask, ..self.aim }) {
            PanelStep::AskOn => ask(1),
            PanelStep::Decided { pass: true } if !may_ask && !self.passes_at_worst(seats, pool) => {
                NextMove::GiveUp(Some(
                    "those who were yet to answer at the deadline could have changed the outcome".into(),
                ))
            }
            PanelStep::Decided { pass: true } => NextMove::End(Ending::Passed),
            PanelStep::Decided { pass: false } => NextMove::End(Ending::Failed),
            PanelStep::Undecided if answers.is_empty() => NextMove::GiveUp(None),
            PanelStep::Undecided if !panel.reading().is_supported() => {
                NextMove::GiveUp(Some("the answers point to no outcome".into()))
            }
            PanelStep::Undecided => NextMove::GiveUp(Some(format!(
                "with nobody left to ask, the answers reach a certainty of {:.3}, and the plan asks for {}",
                panel.reading().certainty(),
                self.aim.confidence
            ))),
        })
    }
}
