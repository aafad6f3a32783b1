//! The routes of social tasks and votes. Their client takes only an enveloped 200 as success.

use countersign_domain::agent::Caller;
use countersign_domain::names::SocialTaskId;
use countersign_domain::social::{
    SocialTaskDocument, TermsRequest, Vote, VoteChange, VoteId, VoteRequest,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::http::envelope::Enveloped;
use crate::http::extract::{self, Body, IdempotentBody, Path, Wait};
use crate::http::reply::{One, Reply};
use crate::social::query::Query;
use crate::storage::paging::{PageOf, Paging};

type Task = Path<SocialTaskId>;
type Single<T> = Enveloped<One<T>>;
type Paged = extract::Query<Paging>;

#[derive(Serialize, ToSchema)]
pub struct Deleted {
    deleted: bool,
}

pub async fn create_task(
    app: App,
    caller: Caller,
    IdempotentBody(request, once): IdempotentBody<TermsRequest>,
) -> Reply<Single<SocialTaskDocument>> {
    Ok(Enveloped(One(app
        .social
        .create_social_task(&caller, request, &once)
        .await?
        .value)))
}

pub async fn get_task(
    app: App,
    caller: Caller,
    Path(id): Task,
    Wait(wait): Wait,
) -> Reply<Single<SocialTaskDocument>> {
    Ok(Enveloped(One(app
        .social
        .social_task(&caller, &id, wait)
        .await?)))
}

pub async fn update_task(
    app: App,
    caller: Caller,
    Path(id): Task,
    Body(request): Body<TermsRequest>,
) -> Reply<Single<SocialTaskDocument>> {
    Ok(Enveloped(One(app
        .social
        .change_social_task(&caller, &id, &request)
        .await?)))
}

pub async fn delete_task(app: App, caller: Caller, Path(id): Task) -> Reply<Single<Deleted>> {
    app.social.delete_social_task(&caller, &id).await?;
    Ok(Enveloped(One(Deleted { deleted: true })))
}

pub async fn query_tasks(
    app: App,
    caller: Caller,
    paging: Paged,
    Body(query): Body<Query>,
) -> Reply<Enveloped<PageOf<SocialTaskDocument>>> {
    Ok(Enveloped(
        app.social
            .query_social_tasks(&caller, &query, &paging.0)
            .await?,
    ))
}

pub async fn start_evaluation(
    app: App,
    caller: Caller,
    Path(id): Task,
) -> Reply<Single<SocialTaskDocument>> {
    Ok(Enveloped(One(app
        .social
        .start_evaluation(&caller, &id)
        .await?)))
}

pub async fn cast(
    app: App,
    caller: Caller,
    IdempotentBody(request, once): IdempotentBody<VoteRequest>,
) -> Reply<Single<Vote>> {
    Ok(Enveloped(One(app
        .social
        .cast_vote(&caller, &request, &once)
        .await?
        .value)))
}

pub async fn get_vote(app: App, caller: Caller, Path(id): Path<VoteId>) -> Reply<Single<Vote>> {
    Ok(Enveloped(One(app.social.vote(&caller, &id).await?)))
}

pub async fn update_vote(
    app: App,
    caller: Caller,
    Path(id): Path<VoteId>,
    Body(change): Body<VoteChange>,
) -> Reply<Single<Vote>> {
    Ok(Enveloped(One(app
        .social
        .change_vote(&caller, &id, &change)
        .await?)))
}

pub async fn delete_vote(
    app: App,
    caller: Caller,
    Path(id): Path<VoteId>,
) -> Reply<Single<Deleted>> {
    app.social.delete_vote(&caller, &id).await?;
    Ok(Enveloped(One(Deleted { deleted: true })))
}

pub async fn query_votes(
    app: App,
    caller: Caller,
    paging: Paged,
    Body(query): Body<Query>,
) -> Reply<Enveloped<PageOf<Vote>>> {
    Ok(Enveloped(
        app.social.query_votes(&caller, &query, &paging.0).await?,
    ))
}

pub async fn list_votes(
    app: App,
    caller: Caller,
    Path(id): Task,
    paging: Paged,
) -> Reply<Enveloped<PageOf<Vote>>> {
    Ok(Enveloped(
        app.social.votes_of(&caller, &id, &paging.0).await?,
    ))
}
