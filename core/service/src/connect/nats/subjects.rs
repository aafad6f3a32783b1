//! Subjects. A name goes in as one token, so it can never be a wildcard or reach another's subject.

use countersign_checks::json::sha256_hex;
use countersign_domain::names::SubjectId;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub struct Subjects {
    prefix: String,
}

pub fn token(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// The name of an agent's consumer, which is also a file's name on the broker. It has `~` for
/// `%`, with which nats-server 2.9 garbles the subject of each acknowledgement.
pub fn consumer(agent: &SubjectId) -> String {
    Some(token(agent.as_str()).replace('%', "~"))
        .filter(|name| name.len() <= 200)
        .unwrap_or_else(|| sha256_hex(agent.as_str().as_bytes()))
}

/// The specification's subject for a verdict or a social task's result: the agent's name, `__` and the id.
pub fn plain(agent: &SubjectId, id: &str) -> String {
    format!("{}__{id}", token(agent.as_str()))
}

impl Subjects {
    pub fn new(prefix: &str) -> Self {
        Self {
            prefix: if prefix.is_empty() {
                super::DEFAULT_PREFIX
            } else {
                prefix
            }
            .into(),
        }
    }

    /// `direction` is `in` or `out`.
    pub fn stream(&self, direction: &str) -> String {
        format!("{}_{direction}", self.prefix.replace('.', "_")).to_uppercase()
    }

    pub fn all(&self, direction: &str) -> String {
        format!("{}.{direction}.>", self.prefix)
    }

    pub fn out(&self, agent: &SubjectId, event_type: &str) -> String {
        format!("{}.out.{}.{event_type}", self.prefix, token(agent.as_str()))
    }

    /// The sender and the command of an inbound subject. Only a name's one spelling is read, since
    /// that is the one that the broker's permissions guard.
    pub fn parse_in<'a>(&self, subject: &'a str) -> Option<(SubjectId, &'a str)> {
        let rest = subject.strip_prefix(&self.prefix)?.strip_prefix(".in.")?;
        let (sender, command) = rest.split_once('.').unwrap_or((rest, ""));
        let name = percent_decode_str(sender)
            .decode_utf8()
            .ok()
            .filter(|name| token(name) == sender)?;
        Some((name.parse().ok()?, command))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_consumer_has_no_percent_sign_and_is_one_agents() {
        assert_eq!(consumer(&"gpt-4.1".parse().unwrap()), "gpt-4~2E1");
        assert_eq!(consumer(&"gpt-4~2E1".parse().unwrap()), "gpt-4~7E2E1");
    }

    #[test]
    fn a_name_has_one_spelling() {
        let subjects = Subjects::new("acme.cs");
        assert_eq!(token("gpt-4.1 é_*>$%"), "gpt-4%2E1%20%C3%A9_%2A%3E%24%25");
        assert_eq!(
            subjects.parse_in("acme.cs.in.gpt-4%2E1.claim"),
            Some(("gpt-4.1".parse().unwrap(), "claim"))
        );
        for respelled in ["%61lice", "gpt-4%2e1", "a%2Fb", "%FF"] {
            assert_eq!(
                subjects.parse_in(&format!("acme.cs.in.{respelled}.claim")),
                None,
                "{respelled}"
            );
        }
    }
}
