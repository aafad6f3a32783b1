//! Finds a verification's plan, which is its own or its policy's.

use countersign_domain::verification::{FetchedPlan, LoadedPlan, PlanLocation, Verification};

use crate::error::{Error, Result};
use crate::policies::Policies;

impl Policies {
    pub(crate) async fn plan_of(&self, verification: &Verification) -> Result<LoadedPlan> {
        Ok(self.fetch_plan(verification).await?.parse()?)
    }

    /// For a verification that has not been deleted.
    pub(crate) async fn fetch_plan(&self, verification: &Verification) -> Result<FetchedPlan> {
        let unreadable =
            || Error::Unreadable(format!("the plan of {} is unreadable", verification.id));
        match verification.plan_location() {
            PlanLocation::Own(payload) => self.storage.fetch(payload).await.map(FetchedPlan::Own),
            PlanLocation::Policy(policy) => {
                let digest = policy.digest.as_ref().ok_or_else(unreadable)?;
                let loaded = self.version(&policy.name, policy.version, digest).await?;
                Ok(FetchedPlan::Policy(loaded.version.clone()))
            }
            PlanLocation::Erased => Err(unreadable()),
        }
    }
}
