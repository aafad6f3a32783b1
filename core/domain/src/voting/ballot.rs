//! What a voter sends, and the names that it may hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Names on one ballot, among a task's choices, and in a result.
pub const MAX_CHOICES: usize = 100;
pub const MAX_CHOICE_BYTES: usize = 256;

/// How many of the choices an error quotes.
const CHOICES_SHOWN: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ballot {
    Choice(String),
    Approve(Vec<String>),
    /// Best first.
    Ranking(Vec<String>),
}

impl Ballot {
    pub fn names(&self) -> &[String] {
        match self {
            Self::Choice(name) => std::slice::from_ref(name),
            Self::Approve(names) | Self::Ranking(names) => names,
        }
    }

    pub(super) fn field(&self) -> &'static str {
        match self {
            Self::Choice(_) => "choice",
            Self::Approve(_) => "approve",
            Self::Ranking(_) => "ranking",
        }
    }

    /// Refuses a malformed list of names, or a name that is not in `choices`. With no choices, any name will do.
    pub(super) fn check_names(&self, choices: &[String]) -> Result<(), String> {
        check_list(self.field(), self.names())?;
        if choices.is_empty() {
            return Ok(());
        }
        let Some(unlisted) = self.names().iter().find(|name| !choices.contains(name)) else {
            return Ok(());
        };
        let shown: Vec<_> = choices
            .iter()
            .take(CHOICES_SHOWN)
            .map(|choice| format!("{choice:?}"))
            .collect();
        let more = if choices.len() > CHOICES_SHOWN {
            " and the task's other `choices`"
        } else {
            ""
        };
        Err(format!(
            "{unlisted:?} is not a choice in this vote; pick from {}{more}",
            shown.join(", ")
        ))
    }
}

/// Whether every one of a task's `choices` could be put on a ballot. An empty list means write-ins.
pub fn check_choices(choices: &[String]) -> Result<(), String> {
    if choices.is_empty() {
        Ok(())
    } else {
        check_list("choices", choices)
    }
}

fn check_list(field: &str, names: &[String]) -> Result<(), String> {
    if !(1..=MAX_CHOICES).contains(&names.len()) {
        return Err(format!(
            "`{field}` has {} names; give 1 to {MAX_CHOICES}",
            names.len()
        ));
    }
    let mut seen = BTreeSet::new();
    for name in names {
        if !(1..=MAX_CHOICE_BYTES).contains(&name.len()) {
            return Err(format!(
                "`{field}` has a name of {} bytes; use 1 to {MAX_CHOICE_BYTES}",
                name.len()
            ));
        }
        if name.chars().any(char::is_control) {
            return Err(format!(
                "`{field}` has a control character in {name:?}; use printable text"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("`{field}` repeats {name:?}; give each name once"));
        }
    }
    Ok(())
}
