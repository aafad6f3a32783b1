//! What the operator stores for others to name: policies and rules.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::json::{Json, present};
use super::limits::POLICY_BYTES;
use super::names::Name;
use super::plan::Plan;
use super::refusal::Refusal;
use super::time::Time;

/// A plan under a name. Each change is a new version; a verification keeps the one it ran under.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    pub name: Name,
    pub version: u64,
    pub plan: Plan,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub criteria: Option<Json>,
    pub task_type: Option<Name>,
    pub max_attempts: Option<u32>,
    pub updated_at: Time,
}

/// Replaces the whole policy. One just read can be sent back.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyRequest {
    pub plan: Plan,
    /// Replaces the criteria of every request.
    #[serde(default, deserialize_with = "present")]
    pub criteria: Option<Json>,
    /// Replaces the task type of every request.
    pub task_type: Option<Name>,
    /// Verifications per author, task and sub-task. Deleted ones count.
    pub max_attempts: Option<u32>,
    /// If given, the version that this change is based on.
    version: Option<u64>,
    name: Option<Name>,
    #[expect(dead_code, reason = "read so that a policy can be sent back")]
    updated_at: Option<Time>,
}

impl PolicyRequest {
    /// The version after `last`, which is 0 for a name that was never used.
    pub fn into_policy(self, name: Name, last: u64, now: Time) -> Result<Policy, Refusal> {
        if self.max_attempts == Some(0) {
            return Err(Refusal::invalid("max_attempts: must be 1 or more; leave it out for no limit"));
        }
        if self.name.is_some_and(|given| given != name) {
            return Err(Refusal::invalid("name: differs from the name in the path; leave it out"));
        }
        if last > 0 && self.version.is_some_and(|given| given != last) {
            let detail = format!("version: the policy is now at version {last}; read it again");
            return Err(Refusal::conflict("stale_version", detail));
        }
        let Self { plan, criteria, task_type, max_attempts, .. } = self;
        let policy =
            Policy { name, version: last + 1, plan, criteria, task_type, max_attempts, updated_at: now };
        Refusal::unless_within("the policy", Json::of(&policy).size(), POLICY_BYTES).map(|()| policy)
    }
}

impl Policy {
    pub fn says_the_same(&self, other: &Self) -> bool {
        let terms =
            |it: &Self| (Json::of(&it.plan), it.criteria.clone(), it.task_type.clone(), it.max_attempts);
        terms(self) == terms(other)
    }

    /// Refuses an attempt past the last that is allowed.
    pub fn admits_attempt(&self, made: u32) -> Result<(), Refusal> {
        match self.max_attempts {
            Some(most) if made >= most => Err(Refusal::conflict(
                "too_many_attempts",
                format!(
                    "policy \"{}\" has max_attempts {most} for this author, task and sub-task, \
                     and all are used; ask the operator",
                    self.name
                ),
            )),
            _ => Ok(()),
        }
    }
}

/// A rule under a name, for social tasks.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StoredRule {
    pub id: Name,
    pub expression: String,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleRequest {
    /// CEL over `vote`, `agent` and `task` to qualify a vote; over `tally` and `task` to pick winners.
    pub expression: String,
    pub id: Option<Name>,
}
