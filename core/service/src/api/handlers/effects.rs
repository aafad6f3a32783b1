//! The operator's routes for effects that kept failing.

use countersign_domain::names::Name;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::extract::{Body, Path, Query};
use crate::api::reply::{Reply, no_content, ok};
use crate::app::{App, Paging};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryRequest {
    /// With none, all are retried, 5,000 at a time.
    effect_id: Option<Name>,
}

#[derive(Serialize, ToSchema)]
pub struct Retried {
    retried: usize,
}

pub async fn list(app: App, Query(paging): Query<Paging>) -> Reply {
    ok(app.parked_effects(&paging).await?)
}

pub async fn retry(app: App, Body(body): Body<RetryRequest>) -> Reply {
    let retried = match body.effect_id {
        Some(id) => app.retry_parked(id.as_str()).await?,
        None => app.revive(None).await?,
    };
    ok(Retried { retried })
}

pub async fn delete(app: App, Path(id): Path<Name>) -> Reply {
    app.drop_parked(id.as_str()).await?;
    no_content()
}
