//! A user's value inside a record: in place while it is small, and a reference once it is not.

use countersign_checks::json::Json;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    Inline(Json),
    Blob(Blob),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub id: String,
    pub chunks: usize,
    pub bytes: usize,
}

impl Payload {
    /// The value, if it is in place or has been fetched.
    pub fn json(&self) -> Option<&Json> {
        match self {
            Self::Inline(json) => Some(json),
            Self::Blob(_) => None,
        }
    }

    pub fn blob(&self) -> Option<&Blob> {
        match self {
            Self::Inline(_) => None,
            Self::Blob(blob) => Some(blob),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Inline(json) => json.size(),
            Self::Blob(blob) => blob.bytes,
        }
    }
}

/// A record that holds payloads.
pub trait Payloads {
    fn payloads(&mut self) -> Vec<&mut Payload>;
}
