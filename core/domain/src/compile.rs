//! A plan's schemas and rules, compiled. Compiling, running and dropping them needs a large stack.

use countersign_checks::Rule;

use crate::method::{Check, CheckSettings};
use crate::parsed_plan::{ParsedPlan, ParsedStage, at};
use crate::plan::{AGENT_VARIABLES, WORK_VARIABLES};
use crate::refusal::Refusal;

/// One for each stage of its [`ParsedPlan`].
pub struct CompiledPlan(pub(crate) Vec<CompiledStage>);

pub(crate) struct CompiledStage {
    /// An error is why it did not compile.
    pub when: Option<Result<Rule, String>>,
    pub check: Option<Check>,
}

impl CompiledPlan {
    /// Refuses a plan with a schema or a rule that does not compile.
    pub fn of(plan: &ParsedPlan) -> Result<Self, Refusal> {
        let compiled = Self::of_stored(plan);
        for (stage, compiled) in plan.stages.iter().zip(&compiled.0) {
            compiled.check(stage).map_err(at(stage.path))?;
        }
        check_agent_rule("plan.dispute.filter", plan.dispute_filter())
            .map_err(Refusal::invalid_plan)?;
        Ok(compiled)
    }

    /// For a policy's plan, whose schemas and rules were accepted when it was stored. One that is no
    /// longer accepted leaves its stage undecided.
    pub fn of_stored(plan: &ParsedPlan) -> Self {
        Self(plan.stages.iter().map(CompiledStage::of).collect())
    }

    /// Whether a `when` or an asserted rule reads the variable that has this name.
    pub(crate) fn reads(&self, variable: &str) -> bool {
        self.0.iter().any(|stage| {
            matches!(&stage.when, Some(Ok(when)) if when.mentions(variable))
                || stage.check.as_ref().is_some_and(|it| it.reads(variable))
        })
    }
}

impl CompiledStage {
    fn of(stage: &ParsedStage) -> Self {
        let when = stage.when.as_deref();
        Self {
            when: when.map(|source| Rule::compile(source, WORK_VARIABLES)),
            check: stage
                .method
                .settings
                .automatic()
                .map(CheckSettings::compile),
        }
    }

    fn check(&self, stage: &ParsedStage) -> Result<(), String> {
        check_agent_rule("filter", stage.method.qualifying.filter.as_ref())?;
        check_agent_rule("rank", stage.method.qualifying.rank.as_ref())?;
        if let Some(Err(fault)) = &self.when {
            return Err(format!("when: {fault}"));
        }
        if let Some(Check::Broken { field, fault }) = &self.check {
            return Err(format!("{field}: {fault}"));
        }
        Ok(())
    }
}

fn check_agent_rule(field: &str, source: Option<&String>) -> Result<(), String> {
    match source.map(|source| Rule::compile(source, AGENT_VARIABLES)) {
        Some(Err(fault)) => Err(format!("{field}: {fault}")),
        _ => Ok(()),
    }
}
