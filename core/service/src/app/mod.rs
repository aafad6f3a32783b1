//! The use cases. Each loads records, lets the domain decide, and makes one atomic commit.

mod accounts;
mod agents;
mod auth;
mod blobs;
mod bookkeeping;
mod capacity;
mod checks;
pub mod effects;
mod error;
mod features;
mod hub;
mod idempotency;
mod inbox;
pub mod judging;
pub mod keys;
pub mod notices;
mod page;
mod policies;
pub mod records;
mod retention;
mod retry;
mod roster;
mod selections;
mod social;
pub mod sockets;
pub mod store;
mod subscriptions;
mod turns;
mod verifications;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

pub use agents::IssuedKey;
pub use auth::{Credential, parse_admin_key};
pub use capacity::Capacity;
use countersign_checks::json::sha256_hex;
use countersign_domain::time::Time;
use effects::Errand;
pub use error::{Error, Result};
use hub::Hub;
pub use hub::{Listening, Topic, Wake};
pub use idempotency::{Created, Idempotency};
pub use inbox::{InboxItem, InboxKind};
pub use page::{Page, Paging};
pub use retention::parse_retention;
pub use retry::{PATIENCE as RETRIES_FOR, retry};
pub use social::Query;
use store::Store;
pub use subscriptions::{Channel, Push};
use tokio_util::sync::CancellationToken;
pub use verifications::{Action, Filter, Viewer};

/// What a deployment gives the core, besides a store.
#[derive(Default)]
pub struct Settings {
    /// With none the server is open: everyone is the operator.
    pub admin_key: Option<String>,
    /// For `/info`. By default `/ws` on the host that was asked.
    pub websocket_url: Option<String>,
    /// Who does each kind of effect that calls outside.
    pub errands: HashMap<&'static str, Arc<dyn Errand>>,
    /// Whether changes are announced on NATS. Every process of a deployment says the same.
    pub nats: bool,
    /// By default [`effects::FAILURES_BEFORE_PARKING`].
    pub failures_before_parking: Option<u32>,
    pub capacity: Capacity,
}

/// The service. Clones share everything.
#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    pub store: Arc<dyn Store>,
    pub capacity: Capacity,
    pub websocket_url: Option<String>,
    /// Cancelled when the process is to stop: waits return, and the runner ends.
    pub closing: CancellationToken,
    admin_digest: Option<String>,
    wrong_keys: auth::WrongKeys,
    errands: HashMap<&'static str, Arc<dyn Errand>>,
    nats: bool,
    failures_before_parking: u32,
    hub: Arc<Hub>,
    /// Whether the store tells the hub of changes. If not, a wait reads again with backoff.
    has_feed: bool,
    turns: turns::Turns,
    heads: verifications::heads::Heads,
    roster: roster::Cache,
    features: features::Cache,
    revivals: effects::Revivals,
}

impl App {
    pub fn new(store: Arc<dyn Store>, settings: Settings) -> Self {
        let hub = Arc::new(Hub::default());
        Self(Arc::new(Shared {
            has_feed: store.feed(hub.clone()),
            store,
            capacity: settings.capacity,
            websocket_url: settings.websocket_url,
            closing: CancellationToken::new(),
            admin_digest: settings.admin_key.map(|key| sha256_hex(key.as_bytes())),
            wrong_keys: auth::WrongKeys::default(),
            errands: settings.errands,
            nats: settings.nats,
            failures_before_parking: settings
                .failures_before_parking
                .unwrap_or(effects::FAILURES_BEFORE_PARKING),
            hub,
            turns: turns::Turns::default(),
            heads: Default::default(),
            roster: roster::Cache::default(),
            features: features::Cache::default(),
            revivals: effects::Revivals::default(),
        }))
    }

    /// Whether the server runs with no keys.
    pub fn is_open(&self) -> bool {
        self.admin_digest.is_none()
    }

    /// Fails if the store cannot be read.
    pub async fn check_health(&self) -> Result<()> {
        self.store.get(&keys::health()).await?;
        Ok(())
    }
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

pub fn now() -> Time {
    Time::from_micros(jiff::Timestamp::now().as_microsecond())
}

/// By the wall clock, since a monotonic one may stand still while a Lambda function is frozen.
fn is_recent(at: Time, span: std::time::Duration) -> bool {
    (at..at.after(span)).contains(&now())
}

/// 24 hex digits that sort by time.
pub fn fresh_id() -> String {
    countersign_domain::names::new_id(now(), rand::random())
}
