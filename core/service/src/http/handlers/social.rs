//! The routes of social tasks and votes. Their client takes only an enveloped 200 as success.

use countersign_domain::agent::Caller;
use countersign_domain::names::SocialTaskId;
use countersign_domain::social::{TermsRequest, VoteChange, VoteId, VoteRequest};
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::http::extract::{
    Body, Once, Path, Wait, {self},
};
use crate::http::reply::{Reply, enveloped};
use crate::social::query::Query;
use crate::storage::paging::{Page, Paging};

type Task = Path<SocialTaskId>;
type Paged = extract::Query<Paging>;

#[derive(Serialize, ToSchema)]
pub struct Deleted {
    deleted: bool,
}

fn one(data: impl Serialize) -> Reply {
    enveloped(data, None)
}

fn many(page: Page) -> Reply {
    enveloped(page.items, page.next_cursor)
}

pub async fn create_task(
    app: App,
    caller: Caller,
    Once(request, once): Once<TermsRequest>,
) -> Reply {
    one(app
        .social
        .create_social_task(&caller, request, &once)
        .await?
        .value)
}

pub async fn get_task(app: App, caller: Caller, Path(id): Task, Wait(wait): Wait) -> Reply {
    one(app.social.social_task(&caller, &id, wait).await?)
}

pub async fn update_task(
    app: App,
    caller: Caller,
    Path(id): Task,
    Body(request): Body<TermsRequest>,
) -> Reply {
    one(app
        .social
        .change_social_task(&caller, &id, &request)
        .await?)
}

pub async fn delete_task(app: App, caller: Caller, Path(id): Task) -> Reply {
    app.social.delete_social_task(&caller, &id).await?;
    one(Deleted { deleted: true })
}

pub async fn query_tasks(
    app: App,
    caller: Caller,
    paging: Paged,
    Body(query): Body<Query>,
) -> Reply {
    many(
        app.social
            .query_social_tasks(&caller, &query, &paging.0)
            .await?,
    )
}

pub async fn start_evaluation(app: App, caller: Caller, Path(id): Task) -> Reply {
    one(app.social.start_evaluation(&caller, &id).await?)
}

pub async fn cast(app: App, caller: Caller, Once(request, once): Once<VoteRequest>) -> Reply {
    one(app.social.cast_vote(&caller, &request, &once).await?.value)
}

pub async fn get_vote(app: App, caller: Caller, Path(id): Path<VoteId>) -> Reply {
    one(app.social.vote(&caller, &id).await?)
}

pub async fn update_vote(
    app: App,
    caller: Caller,
    Path(id): Path<VoteId>,
    Body(change): Body<VoteChange>,
) -> Reply {
    one(app.social.change_vote(&caller, &id, &change).await?)
}

pub async fn delete_vote(app: App, caller: Caller, Path(id): Path<VoteId>) -> Reply {
    app.social.delete_vote(&caller, &id).await?;
    one(Deleted { deleted: true })
}

pub async fn query_votes(
    app: App,
    caller: Caller,
    paging: Paged,
    Body(query): Body<Query>,
) -> Reply {
    many(app.social.query_votes(&caller, &query, &paging.0).await?)
}

pub async fn list_votes(app: App, caller: Caller, Path(id): Task, paging: Paged) -> Reply {
    many(app.social.votes_of(&caller, &id, &paging.0).await?)
}
