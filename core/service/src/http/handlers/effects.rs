//! The operator's routes for effects that kept failing.

use countersign_domain::agent::Caller;
use countersign_domain::names::Name;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::app::App;
use crate::effects::parked::ParkedEffect;
use crate::http::extract::{Body, Path, Query};
use crate::http::reply::{NoContent, One, Reply};
use crate::storage::paging::{PageOf, Paging};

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

pub async fn list(
    app: App,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Reply<PageOf<ParkedEffect>> {
    Ok(app
        .parking
        .parked_effects(caller.read_all_right()?, &paging)
        .await?)
}

pub async fn retry(
    app: App,
    caller: Caller,
    Body(body): Body<RetryRequest>,
) -> Reply<One<Retried>> {
    let retried = match body.effect_id {
        Some(id) => {
            app.parking
                .retry_parked(caller.operator_right()?, id.as_str())
                .await?
        }
        None => {
            app.parking
                .retry_all_parked(caller.operator_right()?)
                .await?
        }
    };
    Ok(One(Retried { retried }))
}

pub async fn delete(app: App, caller: Caller, Path(id): Path<Name>) -> Reply<NoContent> {
    app.parking
        .drop_parked(caller.operator_right()?, id.as_str())
        .await?;
    Ok(NoContent)
}
