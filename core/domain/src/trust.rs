//! Trust keys, and the score by which verifiers are chosen.
//!
//! The Python SDK reads keys too; `tests/vectors/trust_keys.json` holds both to the same answers.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

pub const DEFAULT_TRUST_BIAS: f64 = 0.7;
pub const STARTING_REPUTATION: f64 = 0.5;

const CLASSES: [&str; 12] = [
    "Se", "Op", "An", "Ar", "Co", "Ad", "St", "Sc", "Sa", "So", "Br", "Fo",
];
const HANDLE_BYTES: usize = 64;
const MODEL_BYTES: usize = 32;
const FORM: &str = "VG:NAME-SUFFIX:TIER-CLASS[[-MODEL]-YYMMDD].SCORES";
const EXAMPLE: &str = "VG:JARVIS-0A:V3-ARCH.Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6";

/// An agent's tier and its twelve class scores. Keys are unsigned, so only the operator sets them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TrustKey {
    text: String,
    tier: u8,
    /// In the order of `CLASSES`.
    digits: [u8; 12],
}

impl TrustKey {
    /// Reads a string that is one key and nothing else.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::read(text)
            .map_err(|fault| format!("{fault}; a trust key has the form {FORM}, as in {EXAMPLE}"))
    }

    fn read(text: &str) -> Result<Self, String> {
        let rest = text
            .strip_prefix("VG:")
            .ok_or("the key does not start with `VG:`")?;
        let (handle, rest) = rest
            .split_once(':')
            .ok_or("the key has no `:` after its name")?;
        if !is_token(handle, HANDLE_BYTES, b"-_.") {
            return Err(format!(
                "the name must be 1 to {HANDLE_BYTES} ASCII letters, digits, `-`, `_` or `.`"
            ));
        }
        // From the right, because a model's name may hold a dot.
        let (grade, scores) = rest
            .rsplit_once(['.', '·'])
            .ok_or("the key has no `.` or `·` before its scores")?;
        Ok(Self {
            tier: read_tier(grade)?,
            digits: read_digits(scores)?,
            text: text.to_owned(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The key score, from 0 to 1: 40% tier, 60% the classes that matter to the task type.
    pub fn score(&self, task_type: Option<&str>) -> f64 {
        let classes = classes_for(task_type);
        let relevant = CLASSES
            .iter()
            .zip(self.digits)
            .filter(|(class, _)| classes.contains(class));
        let sum: f64 = relevant.map(|(_, digit)| f64::from(digit)).sum();
        let count = classes.len() as f64;
        // 0.4 * tier / 6 + 0.6 * mean / 9 as one division, so that equal scores are equal floats.
        (f64::from(self.tier) * count + sum) / (15.0 * count)
    }
}

/// Blends what an agent's key claims with its record here. `reputation` and `trust_bias` run from 0 to 1.
pub fn selection_score(
    key: Option<&TrustKey>,
    task_type: Option<&str>,
    reputation: f64,
    trust_bias: f64,
) -> f64 {
    let key_score = key.map_or(0.0, |key| key.score(task_type));
    trust_bias * key_score + (1.0 - trust_bias) * reputation
}

fn classes_for(task_type: Option<&str>) -> &'static [&'static str] {
    match task_type {
        Some("code") => &["Ar", "Fo", "An"],
        Some("analysis") => &["An", "Sa", "Sc"],
        Some("communication") => &["Co", "Br", "Ad"],
        Some("security") => &["Se", "St", "Sc"],
        Some("research") => &["Sc", "Sa", "An"],
        Some("coordination") => &["Co", "St", "So"],
        Some("creative") => &["Fo", "Ad", "Sa"],
        Some("operations") => &["Op", "St", "Se"],
        Some("strategy") => &["So", "Ar", "Sa"],
        Some("execution") => &["Op", "Fo", "Se"],
        _ => &CLASSES,
    }
}

/// Checks `TIER-CLASS[[-MODEL]-YYMMDD]`, of which only the tier is scored.
fn read_tier(grade: &str) -> Result<u8, String> {
    let fields: Vec<&str> = grade.splitn(5, '-').collect();
    let (tier, class, model, date) = match fields[..] {
        [tier, class] => (tier, class, None, None),
        [tier, class, date] => (tier, class, None, Some(date)),
        [tier, class, model, date] => (tier, class, Some(model), Some(date)),
        _ => {
            return Err(
                "between the name and the scores come two to four fields, joined by `-`".into(),
            );
        }
    };
    let [b'V', tier @ b'0'..=b'6'] = tier.as_bytes() else {
        return Err("the tier must be V0 to V6".into());
    };
    if class.len() != 4 || !class.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return Err("the primary class must be four capital letters".into());
    }
    if model.is_some_and(|model| !is_token(model, MODEL_BYTES, b".")) {
        return Err(format!(
            "the model must be 1 to {MODEL_BYTES} ASCII letters, digits or `.`"
        ));
    }
    if date.is_some_and(|date| date.len() != 6 || !date.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err("the date must be six digits".into());
    }
    Ok(tier - b'0')
}

fn read_digits(scores: &str) -> Result<[u8; 12], String> {
    let mut found = [None; 12];
    for score in scores.as_bytes().chunks(3) {
        let [first, second, digit @ b'0'..=b'9'] = *score else {
            return Err(
                "each score must be a two-letter class and one digit, with nothing after the last"
                    .into(),
            );
        };
        let written = [first, second];
        let code = if &written == b"Tr" { b"Br" } else { &written };
        let Some(place) = CLASSES.iter().position(|class| class.as_bytes() == code) else {
            return Err(format!(
                "`{}` is not one of the classes {}",
                written.escape_ascii(),
                CLASSES.join(" ")
            ));
        };
        if found[place].replace(digit - b'0').is_some() {
            return Err(format!("class `{}` is scored twice", CLASSES[place]));
        }
    }
    let mut digits = [0; 12];
    for (place, class) in CLASSES.iter().enumerate() {
        digits[place] = found[place].ok_or_else(|| format!("class `{class}` has no score"))?;
    }
    Ok(digits)
}

fn is_token(text: &str, max_bytes: usize, punctuation: &[u8]) -> bool {
    (1..=max_bytes).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

impl fmt::Display for TrustKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl TryFrom<String> for TrustKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl From<TrustKey> for String {
    fn from(key: TrustKey) -> Self {
        key.text
    }
}

impl PartialSchema for TrustKey {
    fn schema() -> RefOr<Schema> {
        String::schema()
    }
}

impl ToSchema for TrustKey {}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const CODER: &str = "VG:CODER-01:V4-ARCH·Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6";

    fn vectors(group: &str) -> Vec<Value> {
        let all: Value =
            serde_json::from_str(include_str!("../../../tests/vectors/trust_keys.json")).unwrap();
        let vectors = all[group].as_array().unwrap().clone();
        assert!(!vectors.is_empty());
        vectors
    }

    #[test]
    fn keys_in_every_format_score_as_the_vectors_say() {
        for vector in vectors("valid") {
            let key = TrustKey::parse(vector["key"].as_str().unwrap()).unwrap();
            let scores = vector["scores"].as_object().unwrap();
            for (task_type, expected) in scores {
                let score = key.score(Some(task_type));
                assert!(
                    (score - expected.as_f64().unwrap()).abs() < 1e-6,
                    "{key} for {task_type}: {score}"
                );
            }
            assert_eq!(key.score(None), key.score(Some("other")));
        }
    }

    #[test]
    fn a_malformed_key_is_told_its_fault_and_the_form() {
        for vector in vectors("invalid") {
            let error = TrustKey::parse(vector["text"].as_str().unwrap()).unwrap_err();
            assert!(
                error.contains(vector["fault"].as_str().unwrap()),
                "{vector}: {error}"
            );
            assert!(error.contains(FORM));
        }
    }

    #[test]
    fn a_key_with_text_around_it_is_refused() {
        for vector in vectors("embedded") {
            assert!(
                TrustKey::parse(vector["text"].as_str().unwrap()).is_err(),
                "{vector}"
            );
        }
    }

    #[test]
    fn the_example_in_the_error_is_a_key() {
        assert!(TrustKey::parse(EXAMPLE).is_ok());
    }

    #[test]
    fn the_bias_moves_the_score_from_reputation_to_the_key() {
        let key = TrustKey::parse(CODER).unwrap();
        let at = |bias| {
            format!(
                "{:.3}",
                selection_score(Some(&key), Some("code"), STARTING_REPUTATION, bias)
            )
        };
        assert_eq!(
            [at(0.0), at(DEFAULT_TRUST_BIAS), at(1.0)],
            ["0.500", "0.648", "0.711"]
        );
    }

    #[test]
    fn an_agent_without_a_key_has_only_its_reputation() {
        assert_eq!(selection_score(None, Some("code"), 0.5, 0.75), 0.125);
    }

    #[test]
    fn keys_that_trade_tier_for_class_scores_tie_exactly() {
        let score = |tier: u8| {
            let digit = 7 - tier;
            let text = format!(
                "VG:A-1:V{tier}-ARCH.Se0Op0An{digit}Ar{digit}Co0Ad0St0Sc0Sa0So0Br0Fo{digit}"
            );
            TrustKey::parse(&text).unwrap().score(Some("code"))
        };
        assert!((1..=6).all(|tier| score(tier) == score(0)));
    }

    #[test]
    fn on_the_wire_a_key_is_the_text_it_came_as() {
        let key: TrustKey = serde_json::from_value(json!(CODER)).unwrap();
        assert_eq!(json!(key), CODER);
        assert_eq!(json!(TrustKey::schema())["type"], "string");
        assert!(serde_json::from_value::<TrustKey>(json!("VG:")).is_err());
    }
}
