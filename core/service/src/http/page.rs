//! The review page: one document, since on AWS each route is a function of its own.
//!
//! There is no build step. The scripts are joined into one module, so they share a scope, in this order.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::{Html, IntoResponse};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};

const STYLE: &str = concat!(
    include_str!("../../../../page/styles/base.css"),
    include_str!("../../../../page/styles/controls.css"),
    include_str!("../../../../page/styles/values.css"),
    include_str!("../../../../page/styles/inbox.css"),
    include_str!("../../../../page/styles/records.css"),
);

const SCRIPT: &str = concat!(
    include_str!("../../../../page/scripts/dom.js"),
    include_str!("../../../../page/scripts/json.js"),
    include_str!("../../../../page/scripts/api.js"),
    include_str!("../../../../page/scripts/words.js"),
    include_str!("../../../../page/scripts/values.js"),
    include_str!("../../../../page/scripts/live.js"),
    include_str!("../../../../page/scripts/dialogs.js"),
    include_str!("../../../../page/scripts/answers.js"),
    include_str!("../../../../page/scripts/inbox.js"),
    include_str!("../../../../page/scripts/charts.js"),
    include_str!("../../../../page/scripts/list.js"),
    include_str!("../../../../page/scripts/timeline.js"),
    include_str!("../../../../page/scripts/disputes.js"),
    include_str!("../../../../page/scripts/verification.js"),
    include_str!("../../../../page/scripts/agents.js"),
    include_str!("../../../../page/scripts/session.js"),
    include_str!("../../../../page/scripts/main.js"),
);

struct Page {
    html: String,
    policy: String,
}

static PAGE: LazyLock<Page> = LazyLock::new(|| {
    // A browser hashes the text as it parsed it, with no carriage returns, whatever the checkout has.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let hash = |source: &str| STANDARD.encode(digest(&SHA256, source.as_bytes()));
    Page {
        html: include_str!("../../../../page/index.html")
            .replace("<style></style>", &format!("<style>{style}</style>"))
            .replace("</script>", &format!("{script}</script>")),
        // With Trusted Types required and no policy allowed, the browser refuses to read any text as markup.
        policy: format!(
            "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; connect-src 'self'; \
             img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
             require-trusted-types-for 'script'; trusted-types 'none'",
            hash(&script),
            hash(&style),
        ),
    }
});

pub async fn serve() -> impl IntoResponse {
    let headers =
        [(header::CONTENT_SECURITY_POLICY, PAGE.policy.as_str()), (header::REFERRER_POLICY, "same-origin")];
    (headers, Html(PAGE.html.as_str()))
}
