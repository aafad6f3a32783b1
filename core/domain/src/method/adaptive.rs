//! `adaptive`: verifiers are asked best first, and only until their answers are sure enough.

use serde::{Deserialize, Serialize};

use super::fields::{StageFields, take};
use super::{
    Asking, Method, MethodSpec, Need, NextMove, ParsedMethod, Qualifying, Settings, Staffing,
    Start, State,
};
use crate::answer::Answer;
use crate::ending::Ending;
use crate::names::SubjectId;
use crate::seat::{Seat, SeatState};
use crate::selection::Candidate;
use crate::time::{Seconds, Time};
use crate::track::{Estimate, Panel, PanelStep, Pool, StopRule, Weights};

/// Two answers are the fewest that can end the asking, so two are asked at once.
const FIRST_ASKED: usize = 2;

const DEFAULT_MAX_SEATS: usize = 7;

pub(super) const ADAPTIVE: MethodSpec = MethodSpec {
    parse,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: true,
    needs_full_panel: false,
    picks_by_track_record: true,
    has_voters: false,
    votes_on_work: false,
};

fn parse(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let settings = AdaptiveSettings {
        max_seats: take!(fields.max_seats).unwrap_or(DEFAULT_MAX_SEATS),
        stop_rule: StopRule {
            confidence: take!(fields.confidence).unwrap_or(StopRule::DEFAULT_CONFIDENCE),
            best_effort: take!(fields.best_effort).unwrap_or(false),
            whole_panel: take!(fields.await_all).unwrap_or(false),
        },
    };
    Ok(ParsedMethod {
        seats: settings.max_seats,
        qualifying: Qualifying::take(fields),
        asking: Asking::take(fields),
        settings: Box::new(settings),
    })
}

#[derive(Debug)]
struct AdaptiveSettings {
    max_seats: usize,
    stop_rule: StopRule,
}

impl Settings for AdaptiveSettings {
    fn start(&self, _: Start) -> Method {
        Method(State::Adaptive(Adaptive {
            stop_rule: self.stop_rule,
            pool: None,
            panel: Vec::new(),
        }))
    }

    fn check(&self) -> Result<(), String> {
        if self.max_seats == 0 {
            return Err("max_seats: a stage needs at least one".into());
        }
        if !(0.5..=1.0).contains(&self.stop_rule.confidence) {
            return Err("confidence: must be from 0.5 to 1".into());
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adaptive {
    #[serde(rename = "aim")]
    stop_rule: StopRule,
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
    /// `draw`, from 0 to 1, decides whether this is one of the items that all are asked about.
    pub fn convene(&mut self, best_first: &[Candidate], pool: Pool, draw: f64) {
        let panelist = |it: &Candidate| Panelist {
            subject: it.subject_id.clone(),
            weights: it.weights,
            latency: it.latency,
        };
        self.panel = best_first.iter().map(panelist).collect();
        self.stop_rule.whole_panel |= pool.explores(draw);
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
            ..self.stop_rule
        }) == PanelStep::Decided { pass: true }
    }

    pub fn estimate(&self, seats: &[&Seat]) -> Option<Estimate> {
        Some(
            Panel {
                prior: self.pool?.prior(),
                answers: &self.answers(seats),
                unasked: &[],
            }
            .estimate(),
        )
    }

    /// How sure the stage is, but no more than audits have shown that it can be.
    pub fn confidence(&self, seats: &[&Seat]) -> Option<f64> {
        Some(self.pool?.confidence(self.estimate(seats)?.certainty()))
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
        let to_ask = if self.stop_rule.whole_panel {
            unasked.len()
        } else {
            FIRST_ASKED.saturating_sub(answers.len() + open)
        };
        if to_ask > 0 && !unasked.is_empty() {
            return Some(ask(to_ask));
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
        Some(match panel.step(StopRule { best_effort: self.stop_rule.best_effort && may_ask, ..self.stop_rule }) {
            PanelStep::AskOn => ask(1),
            PanelStep::Decided { pass: true } if !may_ask && !self.passes_at_worst(seats, pool) => {
                NextMove::GiveUp(Some(
                    "those who were yet to answer at the deadline could have changed the outcome".into(),
                ))
            }
            PanelStep::Decided { pass: true } => NextMove::End(Ending::Passed),
            PanelStep::Decided { pass: false } => NextMove::End(Ending::Failed),
            PanelStep::Undecided if answers.is_empty() => NextMove::GiveUp(None),
            PanelStep::Undecided if !panel.estimate().is_supported() => {
                NextMove::GiveUp(Some("the answers point to no outcome".into()))
            }
            PanelStep::Undecided => NextMove::GiveUp(Some(format!(
                "with nobody left to ask, the answers reach a certainty of {:.3}, and the plan asks for {}",
                panel.estimate().certainty(),
                self.stop_rule.confidence
            ))),
        })
    }
}
