//! Reads a stage's wire form. A method takes the fields that it knows, and any that is left is refused.

use countersign_checks::json::{Json, Node};

use crate::plan::StagePlan;

/// The fields of a stage that nobody has taken yet.
pub struct StageFields {
    left: StagePlan,
    taken: Vec<&'static str>,
}

/// `take!(fields.seats)` gives that field of the stage, if it was written.
macro_rules! take {
    ($fields:ident . $field:ident) => {
        $fields.take(stringify!($field), |stage| stage.$field.take())
    };
}

/// As [`take`], but returns an error from the calling function if the field is missing.
macro_rules! need {
    ($fields:ident . $field:ident) => {
        $crate::method::fields::take!($fields.$field)
            .ok_or_else(|| $fields.missing(stringify!($field)))?
    };
}

pub(super) use need;
pub(super) use take;

impl StageFields {
    /// `stage` has already given up the fields that every method takes.
    pub fn new(stage: StagePlan) -> Self {
        Self {
            left: stage,
            taken: Vec::new(),
        }
    }

    pub(super) fn take<T>(
        &mut self,
        name: &'static str,
        take: impl FnOnce(&mut StagePlan) -> Option<T>,
    ) -> Option<T> {
        self.taken.push(name);
        take(&mut self.left)
    }

    pub(super) fn missing(&self, name: &str) -> String {
        format!("{name}: method \"{}\" needs it", self.left.method)
    }

    /// Refuses a field that the method did not take.
    pub fn finish(&self) -> Result<(), String> {
        let left = Json::of(&self.left);
        let Node::Object(fields) = left.tree() else {
            return Ok(());
        };
        match fields.iter().find(|(name, _)| name != "method") {
            Some((name, _)) => Err(format!(
                "{name}: method \"{}\" does not take it; it takes {}, name, when, on_fail and fallback",
                self.left.method,
                self.taken.join(", ")
            )),
            None => Ok(()),
        }
    }
}
