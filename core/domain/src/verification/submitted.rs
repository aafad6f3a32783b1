//! What the author sent. A check rests on it, so it can be erased but never changed.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::names::Name;
use crate::payload::Payload;

/// Gives its values to be read, and has no way to replace one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Submitted(SubmittedValues);

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SubmittedValues {
    pub input: Option<Payload>,
    pub work: Option<Payload>,
    /// `None` too where the policy's criteria replace the author's.
    pub criteria: Option<Payload>,
    pub metadata: Option<Payload>,
    pub sub_task_data_ptr: Option<String>,
    pub task_type: Option<Name>,
    pub digests: Digests,
}

/// One for each value that was sent. A verification of format 1 has only its work's.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests {
    pub input: Option<String>,
    pub work: Option<String>,
    pub criteria: Option<String>,
    pub metadata: Option<String>,
    pub plan: Option<String>,
}

/// What a PUT can change.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    pub workflow_level: Option<Name>,
    pub verification_type: Option<Name>,
    /// Shown in place of the submitted metadata. Rules go on reading that.
    pub metadata: Option<Payload>,
}

impl Submitted {
    pub(super) fn new(values: SubmittedValues) -> Self {
        Self(values)
    }

    /// Keeps only the digests.
    pub(super) fn erase(&mut self) {
        self.0 = SubmittedValues {
            digests: std::mem::take(&mut self.0.digests),
            ..SubmittedValues::default()
        };
    }

    /// For moving a value out to a blob.
    pub(super) fn payloads_mut(&mut self) -> [&mut Option<Payload>; 4] {
        let it = &mut self.0;
        [
            &mut it.metadata,
            &mut it.criteria,
            &mut it.input,
            &mut it.work,
        ]
    }
}

impl Deref for Submitted {
    type Target = SubmittedValues;

    fn deref(&self) -> &SubmittedValues {
        &self.0
    }
}
