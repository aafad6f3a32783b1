//! The NATS bridge in a function that is frozen between calls, and the `nats-inbound` function.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::anyhow;
use async_trait::async_trait;
use aws_config::SdkConfig;
use countersign_checks::json::Json;
use countersign_core::app::App;
use countersign_core::app::outbound_call::{CallError, OutboundCall};
use countersign_core::connect::nats::{Bridge, Options};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::aws::{optional_setting, setting};
use crate::secret::{KEPT, Secret, is_within};

/// A frozen client answers no pings, so after this long the broker may have dropped it without its knowing.
const TRUSTED_IDLE: Duration = Duration::from_secs(90);
/// A little over the schedule's minute, so that one run takes over from another with no gap.
const LISTENING: Duration = Duration::from_secs(62);
/// With commands off, a run only sees whether the broker is back for the events that were parked.
const LOOKING: Duration = Duration::from_millis(200);

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Login {
    credentials: Option<String>,
    token: Option<String>,
    user: Option<String>,
    password: Option<String>,
    /// Root certificates, as PEM.
    ca: Option<String>,
}

struct Connection {
    bridge: Arc<Bridge>,
    login: Login,
    used_at: SystemTime,
}

pub struct Broker {
    options: Options,
    secret: Secret,
    connection: Mutex<Option<Connection>>,
}

impl Broker {
    /// `None` in a function that the template does not let reach NATS.
    pub fn of_settings(config: &SdkConfig) -> anyhow::Result<Option<Self>> {
        let Some(secret) = optional_setting("COUNTERSIGN_NATS_SECRET") else {
            return Ok(None);
        };
        let options = Options {
            url: setting("COUNTERSIGN_NATS")?,
            prefix: setting("COUNTERSIGN_NATS_PREFIX")?,
            commands: setting("COUNTERSIGN_NATS_COMMANDS")? == "true",
            plain_subjects: setting("COUNTERSIGN_NATS_PLAIN_SUBJECTS")? == "true",
            ..Options::default()
        };
        Ok(Some(Self {
            options,
            secret: Secret::new(config, secret),
            connection: Mutex::default(),
        }))
    }

    /// One run of `nats-inbound`.
    pub async fn drain(&self, app: &App) -> anyhow::Result<()> {
        self.bridge()
            .await?
            .drain(
                app,
                if self.options.commands {
                    LISTENING
                } else {
                    LOOKING
                },
            )
            .await;
        Ok(())
    }

    async fn bridge(&self) -> anyhow::Result<Arc<Bridge>> {
        let shape = "a JSON object with no fields but credentials, token, user, password and ca";
        let login: Login = self.secret.json(KEPT, shape).await?;
        let mut connection = self.connection.lock().await;
        let bridge = match connection.take() {
            Some(last) if last.login == login && is_within(TRUSTED_IDLE, last.used_at) => {
                last.bridge
            }
            _ => Arc::new(Bridge::new(self.options_with(login.clone())?)),
        };
        *connection = Some(Connection {
            bridge: bridge.clone(),
            login,
            used_at: SystemTime::now(),
        });
        Ok(bridge)
    }

    fn options_with(&self, login: Login) -> anyhow::Result<Options> {
        let mut options = Options {
            credentials: login.credentials,
            token: login.token,
            ..self.options.clone()
        };
        if let Some(user) = login.user {
            let password = login.password.unwrap_or_default();
            let [user, password] =
                [&user, &password].map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC));
            options.url = options
                .url
                .replacen("://", &format!("://{user}:{password}@"), 1);
        }
        if let Some(roots) = login.ca {
            let file = std::env::temp_dir().join(format!("nats-roots-{}.pem", std::process::id()));
            std::fs::write(options.ca_file.insert(file), roots)?;
        }
        options.check().map_err(|fault| anyhow!(fault))?;
        Ok(options)
    }
}

#[async_trait]
impl OutboundCall for Broker {
    async fn run(&self, app: &App, data: &Json) -> Result<(), CallError> {
        self.bridge()
            .await
            .map_err(|error| error.to_string())?
            .run(app, data)
            .await
    }
}
