//! `schema` and `assert`. They read only what the request held, so they are run at creation, and
//! their finding waits here for the stage's turn.

use countersign_checks::json::Json;
use countersign_checks::{Budget, Finding, Rule, Schema, Scope};
use serde::{Deserialize, Serialize};

use super::{MethodSpec, Staffing};
use crate::answer::quote;
use crate::ending::Ending;
use crate::plan::StagePlan;

pub(super) const SCHEMA: MethodSpec = MethodSpec {
    needs: &["schema"],
    takes: &["strict", "formats"],
    seats: |_| 0,
    asks_verifiers: false,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

pub(super) const ASSERT: MethodSpec = MethodSpec {
    needs: &["rule"],
    takes: &["reason"],
    seats: |_| 0,
    asks_verifiers: false,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Automatic {
    pub ending: Ending,
    pub reasons: Vec<String>,
}

impl Automatic {
    pub fn schema(schema: &Schema, work: Option<&Json>, budget: &mut Budget) -> Self {
        let missing =
            || Finding::Undecided("there is no work to check; send it in \"work\"".into());
        Self::from(work.map_or_else(missing, |work| schema.check(work, budget)))
    }

    pub fn assert(rule: &Rule, plan: &StagePlan, scope: &Scope, budget: &mut Budget) -> Self {
        let source = plan.rule.as_deref().unwrap_or_default();
        Self::from(match rule.holds(scope, budget) {
            Ok(true) => Finding::Pass,
            Ok(false) => {
                let reason = plan.reason.clone();
                Finding::Fail(vec![
                    reason.unwrap_or_else(|| format!("the rule does not hold: {source}")),
                ])
            }
            Err(fault) => Finding::Undecided(format!("the rule could not be evaluated: {fault}")),
        })
    }

    /// For a stored policy's schema or rule that is no longer accepted.
    pub fn refused(what: &str, fault: &str) -> Self {
        Self::from(Finding::Undecided(format!(
            "the policy's {what} cannot be used: {fault}"
        )))
    }

    /// For a stage that cannot get its turn.
    pub fn not_run() -> Self {
        Self {
            ending: Ending::Undecided,
            reasons: Vec::new(),
        }
    }
}

impl From<Finding> for Automatic {
    fn from(finding: Finding) -> Self {
        let (ending, reasons) = match finding {
            Finding::Pass => (Ending::Passed, Vec::new()),
            Finding::Fail(reasons) => (Ending::Failed, reasons),
            Finding::Undecided(reason) => (Ending::Undecided, vec![reason]),
        };
        Self {
            ending,
            reasons: reasons.iter().map(|reason| quote(reason)).collect(),
        }
    }
}

impl Staffing for Automatic {
    fn erase(&mut self) {
        self.reasons.clear();
    }

    fn immediate_ending(&self) -> Option<(Ending, Vec<String>)> {
        Some((self.ending, self.reasons.clone()))
    }
}
