//! The routes under `/agents` and `/selections`.

use countersign_domain::agent::{AgentChange, Caller};
use countersign_domain::names::{Name, SubjectId};
use countersign_domain::selection::SelectionRequest;
use serde::Deserialize;

use crate::app::App;
use crate::http::extract::{Body, Once, Path, Query, Wait};
use crate::http::reply::{Reply, created, no_content, ok};
use crate::storage::paging::Paging;

type Subject = Path<SubjectId>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFields {}

pub async fn list(app: App, caller: Caller, Query(paging): Query<Paging>) -> Reply {
    ok(app.agents.agents(&caller, &paging).await?)
}

pub async fn get(app: App, caller: Caller, Path(subject): Subject) -> Reply {
    ok(app.agents.agent(&caller, &subject).await?)
}

pub async fn put(
    app: App,
    caller: Caller,
    Path(subject): Subject,
    Body(change): Body<AgentChange>,
) -> Reply {
    let agent = app.agents.put_agent(&caller, &subject, &change).await?;
    app.free_lost_seats(&subject).await;
    ok(agent)
}

pub async fn delete(app: App, caller: Caller, Path(subject): Subject) -> Reply {
    app.agents
        .delete_agent(caller.operator_right()?, &subject)
        .await?;
    app.free_lost_seats(&subject).await;
    no_content()
}

pub async fn create_key(
    app: App,
    caller: Caller,
    Path(subject): Subject,
    Once(NoFields {}, once): Once<NoFields>,
) -> Reply {
    let issued = app
        .agents
        .issue_key(caller.operator_right()?, &subject, &once)
        .await?;
    created(issued.value, issued.is_repeat)
}

pub async fn revoke_key(
    app: App,
    caller: Caller,
    Path(subject): Subject,
    Path(key_id): Path<Name, 1>,
) -> Reply {
    app.agents
        .revoke_key(caller.operator_right()?, &subject, key_id.as_str())
        .await?;
    no_content()
}

pub async fn inbox(
    app: App,
    caller: Caller,
    Path(subject): Subject,
    Wait(wait): Wait,
    Query(paging): Query<Paging>,
) -> Reply {
    ok(app
        .deliveries
        .inbox(&caller, &subject, &paging, wait)
        .await?)
}

pub async fn select(
    app: App,
    caller: Caller,
    Once(request, once): Once<SelectionRequest>,
) -> Reply {
    ok(app
        .eligibility
        .select(&caller, &request, &once)
        .await?
        .value)
}

pub async fn selections(app: App, caller: Caller, Query(paging): Query<Paging>) -> Reply {
    ok(app
        .eligibility
        .selections(caller.read_all_right()?, &paging)
        .await?)
}
