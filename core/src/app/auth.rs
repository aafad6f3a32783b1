//! Keys. An agent's key holds its name, so one read finds its record and the key's digest.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::{App, Result};
use crate::domain::caller::Caller;
use crate::domain::json::sha256_hex;
use crate::domain::names::SubjectId;
use crate::domain::refusal::{Kind, Refusal};

const PREFIX: &str = "cs_";

/// What a key claims, without the key. It can be kept, to check later that the key still holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Credential {
    subject: Option<SubjectId>,
    digest: Option<String>,
}

impl Credential {
    /// Reads the value of an `Authorization` header.
    pub fn of_header(authorization: Option<&str>) -> Self {
        let parts = authorization.and_then(|value| value.trim().split_once(' '));
        let key =
            parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key.trim());
        Self { subject: key.and_then(subject_in), digest: key.map(|key| sha256_hex(key.as_bytes())) }
    }
}

fn subject_in(key: &str) -> Option<SubjectId> {
    let (name, _) = key.strip_prefix(PREFIX)?.rsplit_once('_')?;
    String::from_utf8(URL_SAFE_NO_PAD.decode(name).ok()?).ok()?.parse().ok()
}

pub(super) fn new_key(subject: &SubjectId) -> String {
    format!(
        "{PREFIX}{}_{}",
        URL_SAFE_NO_PAD.encode(subject.as_str()),
        hex::encode(rand::random::<[u8; 24]>())
    )
}

impl App {
    /// Digests are compared, never keys, so the time that it takes tells nothing.
    pub async fn authenticate(&self, credential: &Credential) -> Result<Caller> {
        if self.is_open() || credential.digest == self.admin_digest {
            return Ok(Caller::Operator);
        }
        let refused = |code, detail: &str| Err(Refusal::new(Kind::Unauthenticated, code, detail).into());
        let Some(digest) = &credential.digest else {
            return refused("missing_key", "this server needs a key; send Authorization: Bearer KEY");
        };
        if let Some(subject) = &credential.subject
            && let Some(record) = self.agent_record(subject).await?
            && record.key_digests.values().any(|known| known == digest)
        {
            return Ok(Caller::Agent(Arc::new(record.agent)));
        }
        refused("invalid_key", "the key is unknown or was revoked; ask the operator for a new one")
    }
}
