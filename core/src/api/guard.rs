//! What every request passes through: who is calling, whether the route admits them, and the record of it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::MethodRouter;
use tracing::Instrument;

use super::{Access, Problem, Route, credential};
use crate::app::{App, fresh_id};
use crate::domain::caller::Caller;
use crate::domain::fields;
use crate::domain::refusal::Refusal;

struct Guard {
    app: App,
    name: &'static str,
    access: Access,
    enveloped: bool,
    parameters: Vec<String>,
}

pub fn guarded(app: &App, route: Route) -> MethodRouter<App> {
    let guard = Arc::new(Guard {
        app: app.clone(),
        name: route.name,
        access: route.access,
        enveloped: route.enveloped,
        parameters: route.query.iter().map(|parameter| parameter.name.clone()).collect(),
    });
    route.handler.route_layer(from_fn(move |request, next| guard.clone().serve(request, next)))
}

impl Guard {
    async fn serve(self: Arc<Self>, mut request: Request, next: Next) -> Response {
        let (started, id) = (Instant::now(), fresh_id());
        // At the highest level, so that no filter strips the id from a line that it keeps.
        let span = tracing::error_span!("request", request_id = id, route = self.name);
        let answer = async {
            let waits =
                request.uri().query().is_some_and(|query| query.split('&').any(|it| it.starts_with("wait=")));
            let Some(_place) = self.app.capacity.admit(waits) else {
                let detail = "the server has all the requests that it can take; send it again in a moment";
                return Problem::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", detail).into_response();
            };
            // Only this process can have set it: the NATS bridge does, from a command's subject.
            let known = request.extensions_mut().remove::<Caller>();
            match self.admit(known, request.headers(), request.uri()).await {
                Ok(caller) => {
                    if let Some(caller) = caller {
                        request.extensions_mut().insert(caller);
                    }
                    next.run(request).await
                }
                Err(problem) => problem.into_response(),
            }
        };
        let mut response = answer.instrument(span.clone()).await;
        span.in_scope(
            || tracing::debug!(status = response.status().as_u16(), elapsed = ?started.elapsed(), "answered"),
        );
        if let Some(problem) = response.extensions().get::<Problem>().filter(|_| self.enveloped).cloned() {
            response = problem.enveloped().into_response();
        }
        let status = response.status().as_str().to_owned();
        metrics::counter!("countersign_requests_total", "route" => self.name, "status" => status)
            .increment(1);
        metrics::histogram!("countersign_request_seconds", "route" => self.name).record(started.elapsed());
        let headers = response.headers_mut();
        headers.extend(
            HeaderValue::try_from(id).map(|id| (header::HeaderName::from_static("x-request-id"), id)),
        );
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        response
    }

    async fn admit(
        &self,
        known: Option<Caller>,
        headers: &HeaderMap,
        uri: &Uri,
    ) -> Result<Option<Caller>, Problem> {
        if self.app.is_open() {
            check_local(headers, self.access)?;
        }
        if self.access == Access::Public {
            return Ok(None);
        }
        let caller = match known {
            Some(caller) => caller,
            None => self.app.authenticate(&credential(headers)).await?,
        };
        let only =
            |who: &str| Refusal::forbidden("operator_only", format!("this route is {who}; use another key"));
        match self.access {
            Access::Writer => caller.may_write()?,
            Access::Overseer if !caller.reads_everything() => Err(only("the operator's and observers'"))?,
            Access::Operator if !caller.is_operator() => Err(only("the operator's"))?,
            _ => {}
        }
        let mut given =
            form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).map(|(name, _)| name);
        match given.find(|name| !self.parameters.iter().any(|known| known == name)) {
            Some(name) => {
                Err(fields::unknown(&format!("?{name}"), &name, self.parameters.iter().map(String::as_str)))?
            }
            None => Ok(Some(caller)),
        }
    }
}

/// With no keys, everyone who can connect is the operator. So a web page must not be able to connect
/// through its visitor's browser, whether from its own origin or by rebinding its name to loopback.
fn check_local(headers: &HeaderMap, access: Access) -> Result<(), Refusal> {
    let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    let host = text("host").map(|host| host.parse::<Authority>().ok().filter(is_loopback));
    let port = host.iter().flatten().next().and_then(Authority::port_u16);
    let is_ours = |origin: &str| {
        let origin = origin.parse::<Uri>().ok().and_then(|uri| uri.into_parts().authority);
        origin.is_some_and(|origin| is_loopback(&origin) && origin.port_u16() == port)
    };
    let foreign = if host.is_some_and(|host| host.is_none()) {
        "Host"
    } else if !text("origin").is_none_or(is_ours)
        || (access.writes() && text("sec-fetch-site") == Some("cross-site"))
    {
        "Origin"
    } else {
        return Ok(());
    };
    let detail = format!(
        "{foreign}: a server with no keys answers only this machine's own programs; \
         call it as localhost, or set COUNTERSIGN_ADMIN_KEY"
    );
    Err(Refusal::forbidden("foreign_origin", detail))
}

fn is_loopback(authority: &Authority) -> bool {
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
