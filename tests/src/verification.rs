//! The requests that most scenarios make about a verification.

use std::borrow::Borrow;

use serde_json::{Value, json};

use crate::{Client, Reply, eventually, items};

/// A request for some work to be checked by these stages.
pub fn plan<const N: usize>(stages: [Value; N]) -> Value {
    json!({"work": {"amount": 40}, "plan": {"stages": stages.to_vec()}})
}

/// A request that passes as it is created, with these fields.
pub fn instant(fields: Value) -> Value {
    plan([json!({"method": "assert", "rule": "true"})]).with(fields)
}

/// A stage that seats these verifiers.
pub fn direct(verifiers: impl IntoIterator<Item = impl Borrow<Client>>) -> Value {
    let subjects: Vec<_> = verifiers
        .into_iter()
        .map(|verifier| verifier.borrow().id.clone())
        .collect();
    json!({"method": "direct", "subjects": subjects})
}

/// The body of a completed result.
pub fn result(verification_result: Value) -> Value {
    json!({"status": "completed", "result_data": {"verification_result": verification_result}})
}

/// A document's seats, from both of its lists.
#[track_caller]
pub fn seats(document: &Value) -> Vec<Value> {
    [
        items(&document["single_subject_results"]),
        items(&document["multi_agent_results"]),
    ]
    .concat()
}

/// A verifier's latest seat; null if it has none.
#[track_caller]
pub fn seat(document: &Value, verifier: &Client) -> Value {
    seats(document)
        .into_iter()
        .rfind(|seat| seat["target_subject_id"] == verifier.id)
        .unwrap_or_default()
}

pub struct Verification {
    pub id: String,
    pub path: String,
    /// The document as its creation returned it.
    pub created: Value,
    author: Client,
}

impl Verification {
    pub fn route(&self, action: &str) -> String {
        format!("{}/{action}", self.path)
    }

    /// The document as its author sees it now.
    #[track_caller]
    pub fn read(&self) -> Value {
        self.author.get(&self.path).ok()
    }

    #[track_caller]
    pub fn history(&self) -> Vec<Value> {
        self.author.list(&self.route("history"))
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || Some(self.read()).filter(&holds))
    }

    /// Waits until it is no longer pending, and asserts what it became.
    #[track_caller]
    pub fn ends(&self, status: &str) -> Value {
        let document = self.until(status, |document| document["status"] != "pending");
        assert!(
            document["status"] == status,
            "expected {status}, but it is {:.3000}",
            document.to_string()
        );
        document
    }

    #[track_caller]
    pub fn is_pending(&self) {
        assert_eq!(self.read()["status"], "pending");
    }

    /// Waits until a verifier has a seat, and returns the seat.
    #[track_caller]
    pub fn seats(&self, verifier: &Client) -> Value {
        let is_over = |document: &Value| {
            !seat(document, verifier).is_null() || document["status"] != "pending"
        };
        let document = self.until("a seat", is_over);
        let seat = seat(&document, verifier);
        assert!(!seat.is_null(), "{} has no seat in {document}", verifier.id);
        seat
    }
}

impl Client {
    #[track_caller]
    pub fn create(&self, request: Value) -> Verification {
        self.follow(self.post("/verifications", request).created())
    }

    /// The verification of a document that this caller may read.
    pub fn follow(&self, created: Value) -> Verification {
        let id = created["verification_id"].as_str().unwrap().to_owned();
        Verification {
            path: format!("/verifications/{id}"),
            id,
            created,
            author: self.clone(),
        }
    }

    #[track_caller]
    pub fn submit(&self, verification: &Verification, body: Value) -> Reply {
        self.post(&verification.route("submit-result"), body)
    }

    #[track_caller]
    pub fn pass(&self, verification: &Verification) -> Reply {
        self.submit(verification, result(json!({"pass": true})))
    }

    #[track_caller]
    pub fn fail(&self, verification: &Verification, reason: &str) -> Reply {
        self.submit(
            verification,
            result(json!({"pass": false, "reason": reason})),
        )
    }

    /// Claims, declines or cancels.
    #[track_caller]
    pub fn act(&self, action: &str, verification: &Verification) -> Reply {
        self.post(&verification.route(action), json!({}))
    }

    /// Waits until this agent's inbox has an item of this kind about a verification.
    #[track_caller]
    pub fn is_offered(&self, kind: &str, verification: &Verification) -> Value {
        let fits =
            |item: &Value| item["kind"] == kind && item["verification_id"] == verification.id;
        eventually(&format!("a {kind} in the inbox of {}", self.id), || {
            self.inbox().into_iter().find(fits)
        })
    }
}

/// Sets more fields of a request or a stage.
pub trait With {
    fn with(self, fields: Value) -> Value;
}

impl With for Value {
    fn with(mut self, fields: Value) -> Value {
        self.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self
    }
}
