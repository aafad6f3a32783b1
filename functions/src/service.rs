//! The core as a function runs it, put together from the template's variables and its secrets.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, ensure};
use aws_config::SdkConfig;
use countersign_core::app::effects::Errand;
use countersign_core::app::sockets::Sockets;
use countersign_core::app::{App, Settings};
use tokio::sync::Mutex;

use crate::aws::{describe, setting};
use crate::dynamo::Dynamo;
use crate::gateway::ApiGateway;

/// A warm function goes on with a secret for this long after it was changed.
const SECRETS_KEPT: Duration = Duration::from_secs(300);

#[derive(PartialEq)]
struct Secrets {
    admin_key: String,
}

struct Current {
    app: App,
    secrets: Secrets,
    /// By the wall clock, which also runs while the function is frozen.
    read_at: SystemTime,
}

pub struct Service {
    pub config: SdkConfig,
    pub store: Arc<Dynamo>,
    current: Mutex<Option<Current>>,
}

/// AWS is never open, so there is no going on without a key.
pub fn admin_key(secret: &str) -> anyhow::Result<String> {
    let key = secret.trim();
    ensure!(
        !key.is_empty() && key.is_ascii(),
        "the operator key must be ASCII and not empty; put a long random text in its secret"
    );
    Ok(key.into())
}

impl Service {
    pub fn new(config: SdkConfig) -> anyhow::Result<Self> {
        let shards = setting("COUNTERSIGN_INDEX_SHARDS")?.parse().context("COUNTERSIGN_INDEX_SHARDS")?;
        let store = Arc::new(Dynamo::new(&config, setting("COUNTERSIGN_TABLE")?, shards));
        Ok(Self { config, store, current: Mutex::default() })
    }

    pub fn sockets(&self) -> anyhow::Result<Sockets> {
        Ok(Sockets(Arc::new(ApiGateway::new(&self.config, &setting("COUNTERSIGN_WEBSOCKET_URL")?))))
    }

    /// The same app from call to call, until a secret changes.
    pub async fn app(&self) -> anyhow::Result<App> {
        let mut slot = self.current.lock().await;
        let Some(current) = slot.as_mut() else {
            return Ok(slot.insert(self.assemble(self.secrets().await?)?).app.clone());
        };
        if !current.read_at.elapsed().is_ok_and(|age| age < SECRETS_KEPT) {
            match self.secrets().await {
                Ok(secrets) if secrets != current.secrets => *current = self.assemble(secrets)?,
                Ok(_) => {}
                Err(error) => tracing::error!(%error, "the secrets could not be read again"),
            }
            current.read_at = SystemTime::now();
        }
        Ok(current.app.clone())
    }

    fn assemble(&self, secrets: Secrets) -> anyhow::Result<Current> {
        let push: Arc<dyn Errand> = Arc::new(self.sockets()?);
        let settings = Settings {
            admin_key: Some(secrets.admin_key.clone()),
            websocket_url: Some(setting("COUNTERSIGN_WEBSOCKET_URL")?),
            errands: HashMap::from([(Sockets::ERRAND, push)]),
        };
        Ok(Current { app: App::new(self.store.clone(), settings), secrets, read_at: SystemTime::now() })
    }

    async fn secrets(&self) -> anyhow::Result<Secrets> {
        Ok(Secrets { admin_key: admin_key(&self.secret(&setting("COUNTERSIGN_ADMIN_KEY_SECRET")?).await?)? })
    }

    async fn secret(&self, id: &str) -> anyhow::Result<String> {
        let read = aws_sdk_secretsmanager::Client::new(&self.config).get_secret_value().secret_id(id);
        let reply = read.send().await.map_err(|error| anyhow!("secret {id}: {}", describe(&error)))?;
        Ok(reply.secret_string.unwrap_or_default())
    }
}
