//! The flags that connect the server to NATS.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use countersign_core::connect::nats;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "NATS")]
#[group(id = "broker")]
pub struct Options {
    /// The broker, as in nats://localhost:4222 or tls://...
    #[arg(
        long,
        env = "COUNTERSIGN_NATS",
        value_name = "URL",
        hide_env_values = true
    )]
    nats: Option<String>,
    /// The first tokens of the JetStream subjects
    #[arg(long, env = "COUNTERSIGN_NATS_PREFIX", value_name = "PREFIX", default_value = nats::DEFAULT_PREFIX)]
    nats_prefix: String,
    /// A .creds file
    #[arg(long, env = "COUNTERSIGN_NATS_CREDENTIALS", value_name = "FILE")]
    nats_credentials: Option<PathBuf>,
    /// A token; prefer the variable, which other users of the machine cannot see
    #[arg(
        long,
        env = "COUNTERSIGN_NATS_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    nats_token: Option<String>,
    /// Root certificates for the broker, in PEM; TLS is then required
    #[arg(long, env = "COUNTERSIGN_NATS_CA", value_name = "FILE")]
    nats_ca: Option<PathBuf>,
    /// With keys on, take commands. The broker must let each agent publish only as itself
    #[arg(long, env = "COUNTERSIGN_NATS_COMMANDS", value_parser = BoolishValueParser::new())]
    nats_commands: bool,
    /// With keys on, also publish on the NAME__ID subjects, which anyone on the bus can read or imitate
    #[arg(long, env = "COUNTERSIGN_NATS_PLAIN_SUBJECTS", value_parser = BoolishValueParser::new())]
    nats_plain_subjects: bool,
}

impl Options {
    /// The bridge, if there is a broker, and what to say of it.
    pub fn bridge(self, is_open: bool) -> anyhow::Result<Option<(nats::Bridge, String)>> {
        let Some(url) = self.nats.filter(|url| !url.is_empty()) else {
            return Ok(None);
        };
        let read = |flag: &str, path: &PathBuf| {
            std::fs::read_to_string(path)
                .with_context(|| format!("cannot read {flag} {}", path.display()))
        };
        self.nats_ca
            .iter()
            .try_for_each(|path| read("--nats-ca", path).map(drop))?;
        let options = nats::Options {
            url,
            prefix: self.nats_prefix,
            credentials: self
                .nats_credentials
                .map(|path| read("--nats-credentials", &path))
                .transpose()?,
            token: self.nats_token,
            ca_file: self.nats_ca,
            commands: is_open || self.nats_commands,
            plain_subjects: is_open || self.nats_plain_subjects,
        };
        options.check().map_err(anyhow::Error::msg)?;
        let state = |on: bool, flag: &str| {
            if on {
                "on".into()
            } else {
                format!("off (see {flag})")
            }
        };
        let words = format!(
            "events on {}.out.>; commands {}; plain subjects {}",
            options.prefix,
            state(options.commands, "--nats-commands"),
            state(options.plain_subjects, "--nats-plain-subjects"),
        );
        Ok(Some((nats::Bridge::new(options), words)))
    }
}
