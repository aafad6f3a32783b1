//! The routes under `/policies` and `/rules`.

use countersign_domain::names::Name;
use countersign_domain::policy::{PolicyRequest, RuleRequest};

use crate::app::App;
use crate::http::extract::{Body, Path, Query};
use crate::http::reply::{Reply, no_content, ok};
use crate::storage::paging::Paging;

pub async fn list_policies(app: App, Query(paging): Query<Paging>) -> Reply {
    ok(app.policies.policies(&paging).await?)
}

pub async fn get_policy(app: App, Path(name): Path<Name>) -> Reply {
    ok(app.policies.policy(&name).await?)
}

pub async fn put_policy(app: App, Path(name): Path<Name>, Body(request): Body<PolicyRequest>) -> Reply {
    ok(app.policies.put_policy(&name, &request).await?)
}

pub async fn delete_policy(app: App, Path(name): Path<Name>) -> Reply {
    app.policies.delete_policy(&name).await?;
    no_content()
}

pub async fn list_rules(app: App, Query(paging): Query<Paging>) -> Reply {
    ok(app.policies.rules(&paging).await?)
}

pub async fn get_rule(app: App, Path(id): Path<Name>) -> Reply {
    ok(app.policies.rule(&id).await?)
}

pub async fn put_rule(app: App, Path(id): Path<Name>, Body(request): Body<RuleRequest>) -> Reply {
    ok(app.policies.put_rule(id, request).await?)
}

pub async fn delete_rule(app: App, Path(id): Path<Name>) -> Reply {
    app.policies.delete_rule(&id).await?;
    no_content()
}
