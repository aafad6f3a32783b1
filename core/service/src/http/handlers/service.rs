//! The routes about the service itself.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use countersign_checks::json::Json;
use countersign_domain::agent::Caller;
use countersign_domain::limits;
use countersign_domain::names::SubjectId;
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::http::reply::{One, Reply};
use crate::http::signature::{Describe, Description, Returns};

#[derive(Serialize, ToSchema)]
pub struct Health {
    /// `ok`
    status: &'static str,
}

#[derive(Serialize, ToSchema)]
pub struct Info {
    version: &'static str,
    websocket_url: String,
    limits: BTreeMap<&'static str, usize>,
    caller: CallerInfo,
}

#[derive(Serialize, ToSchema)]
struct CallerInfo {
    subject_id: SubjectId,
    /// `operator`, or the agent's role.
    #[schema(value_type = String)]
    role: Json,
    /// False on a server with no keys, where everyone is the operator.
    authenticated: bool,
}

pub async fn health(app: App) -> Reply<One<Health>> {
    app.storage.check_health().await?;
    Ok(One(Health { status: "ok" }))
}

pub async fn info(app: App, caller: Caller, headers: HeaderMap) -> Reply<One<Info>> {
    let text = |name| {
        headers
            .get(name)
            .and_then(|value: &header::HeaderValue| value.to_str().ok())
    };
    let scheme = if text("x-forwarded-proto") == Some("https") {
        "wss"
    } else {
        "ws"
    };
    let here = || format!("{scheme}://{}/ws", text("host").unwrap_or("localhost"));
    Ok(One(Info {
        version: env!("CARGO_PKG_VERSION"),
        websocket_url: app.websocket_url.clone().unwrap_or_else(here),
        limits: BTreeMap::from([
            ("request_bytes", limits::REQUEST_BYTES),
            ("result_bytes", limits::RESULT_BYTES),
            ("metadata_bytes", limits::METADATA_BYTES),
            ("json_depth", limits::JSON_DEPTH),
            ("name_bytes", limits::NAME_BYTES),
            ("voters", limits::VOTERS),
            ("wait_seconds", limits::WAIT_SECONDS as usize),
            ("stages", limits::STAGES),
            ("rules", limits::RULES),
            ("seats", limits::SEATS),
            ("changes", limits::EDITS as usize),
            ("reason_bytes", limits::REASON_BYTES),
            ("push_bytes", limits::PUSH_BYTES),
            ("page_items", limits::PAGE),
        ]),
        caller: CallerInfo {
            subject_id: caller.name(),
            role: caller
                .agent()
                .map_or_else(|| Json::of(&"operator"), |agent| Json::of(&agent.role)),
            authenticated: !app.agents.is_open(),
        },
    }))
}

pub struct OpenApi;

pub async fn openapi() -> OpenApi {
    OpenApi
}

impl IntoResponse for OpenApi {
    fn into_response(self) -> Response {
        static DOCUMENT: LazyLock<Json> =
            LazyLock::new(|| Json::of(&crate::http::openapi::document()));
        One(&*DOCUMENT).into_response()
    }
}

impl Describe for OpenApi {
    fn describe(description: &mut Description) {
        description.returns = Returns::Other("application/json");
    }
}
