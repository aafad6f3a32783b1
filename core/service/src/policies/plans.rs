//! Finds a verification's plan, which is its own or its policy's.

use countersign_domain::parsed_plan::ParsedPlan;
use countersign_domain::verification::{LoadedPlan, PlanLocation, Verification};

use crate::error::{Error, Result};
use crate::policies::Policies;

impl Policies {
    /// For a verification that has not been deleted.
    pub(crate) async fn plan_of(&self, verification: &Verification) -> Result<LoadedPlan> {
        let unreadable =
            || Error::Unreadable(format!("the plan of {} is unreadable", verification.id));
        match verification.plan_location() {
            PlanLocation::Own(payload) => {
                let plan = self.storage.fetch(payload).await?.read();
                let plan = ParsedPlan::parse(plan.map_err(|_| unreadable())?);
                plan.map(LoadedPlan::Own).map_err(|_| unreadable())
            }
            PlanLocation::Policy(policy) => {
                let digest = policy.digest.as_ref().ok_or_else(unreadable)?;
                let loaded = self.version(&policy.name, policy.version, digest).await?;
                Ok(LoadedPlan::Policy(loaded.version.clone()))
            }
            PlanLocation::Erased => Err(unreadable()),
        }
    }
}
