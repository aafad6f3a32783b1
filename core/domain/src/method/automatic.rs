//! `schema` and `assert`. They read only what the request held, so they are run at creation, and
//! their finding waits here for the stage's turn.

use countersign_checks::json::Json;
use countersign_checks::{Budget, Finding, Rule, Schema, SchemaOptions, Scope};
use serde::{Deserialize, Serialize};

use super::fields::{StageFields, need, take};
use super::{
    Asking, Method, MethodSpec, ParsedMethod, Qualifying, Settings, Staffing, Start, State,
};
use crate::answer::quote;
use crate::ending::Ending;
use crate::plan::WORK_VARIABLES;

pub(super) const SCHEMA: MethodSpec = MethodSpec {
    parse: parse_schema,
    asks_verifiers: false,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

pub(super) const ASSERT: MethodSpec = MethodSpec {
    parse: parse_assert,
    asks_verifiers: false,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

fn parse_schema(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let schema = need!(fields.schema);
    let strict = take!(fields.strict).unwrap_or(true);
    let formats = take!(fields.formats).unwrap_or(strict);
    let options = SchemaOptions { strict, formats };
    Ok(asking_nobody(CheckSettings::Schema { schema, options }))
}

fn parse_assert(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let (rule, reason) = (need!(fields.rule), take!(fields.reason));
    Ok(asking_nobody(CheckSettings::Assert { rule, reason }))
}

fn asking_nobody(settings: CheckSettings) -> ParsedMethod {
    ParsedMethod {
        seats: 0,
        asking: Asking::default(),
        qualifying: Qualifying::default(),
        settings: Box::new(settings),
    }
}

#[derive(Debug)]
pub enum CheckSettings {
    Schema {
        schema: Json,
        options: SchemaOptions,
    },
    Assert {
        rule: String,
        reason: Option<String>,
    },
}

/// A stage's schema or rule, compiled.
pub enum Check {
    Schema(Schema),
    Assert {
        rule: Rule,
        reason: String,
    },
    /// It did not compile. Only a policy that an earlier release accepted gets to run like this.
    Broken {
        field: &'static str,
        fault: String,
    },
}

impl Settings for CheckSettings {
    fn start(&self, start: Start) -> Method {
        Method(match self {
            Self::Schema { .. } => State::Schema(start.finding),
            Self::Assert { .. } => State::Assert(start.finding),
        })
    }

    fn automatic(&self) -> Option<&CheckSettings> {
        Some(self)
    }
}

impl CheckSettings {
    pub fn rule(&self) -> Option<&String> {
        match self {
            Self::Schema { .. } => None,
            Self::Assert { rule, .. } => Some(rule),
        }
    }

    pub fn compile(&self) -> Check {
        let broken = |field| move |fault| Check::Broken { field, fault };
        match self {
            Self::Schema { schema, options } => {
                Schema::compile(schema, *options).map_or_else(broken("schema"), Check::Schema)
            }
            Self::Assert { rule, reason } => {
                let usual = || format!("the rule does not hold: {rule}");
                let reason = reason.clone().unwrap_or_else(usual);
                Rule::compile(rule, WORK_VARIABLES)
                    .map_or_else(broken("rule"), |rule| Check::Assert { rule, reason })
            }
        }
    }
}

impl Check {
    /// Whether it reads the variable of `scope` that has this name.
    pub fn reads(&self, variable: &str) -> bool {
        matches!(self, Self::Assert { rule, .. } if rule.mentions(variable))
    }

    pub fn run(&self, work: Option<&Json>, scope: &Scope, budget: &mut Budget) -> Automatic {
        Automatic::from(match self {
            Self::Schema(schema) => match work {
                Some(work) => schema.check(work, budget),
                None => Finding::Undecided("there is no work to check; send it in \"work\"".into()),
            },
            Self::Assert { rule, reason } => match rule.holds(scope, budget) {
                Ok(true) => Finding::Pass,
                Ok(false) => Finding::Fail(vec![reason.clone()]),
                Err(fault) => {
                    Finding::Undecided(format!("the rule could not be evaluated: {fault}"))
                }
            },
            Self::Broken { field, fault } => {
                Finding::Undecided(format!("the policy's {field} cannot be used: {fault}"))
            }
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Automatic {
    pub ending: Ending,
    pub reasons: Vec<String>,
}

impl Automatic {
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
