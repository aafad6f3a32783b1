//! An agent's credits and track record, and the requests that move them.

use serde_json::{Value, json};

use crate::{Client, Reply, TestApp, Verification, eventually};

/// An agent's credits, as its record shows them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Account {
    pub balance: u64,
    pub stake: u64,
    pub locked_stake: u64,
    pub held: u64,
}

impl TestApp {
    #[track_caller]
    pub fn credit(&self, agent: &Client, amount: u64) {
        self.operator.transfer("credit", agent, amount).ok();
    }

    #[track_caller]
    pub fn author_with(&self, balance: u64) -> Client {
        let author = self.worker("author");
        self.credit(&author, balance);
        author
    }

    /// Verifiers who have staked all that they own.
    pub fn staked<const N: usize>(&self, stake: u64) -> [Client; N] {
        self.verifiers().map(|verifier| {
            self.credit(&verifier, stake);
            verifier.transfer("stake", &verifier, stake).ok();
            verifier
        })
    }

    /// Gives a `ruling` or an `audit`.
    #[track_caller]
    pub fn find(&self, route: &str, verification: &Verification, pass: bool) -> Reply {
        self.operator
            .post(&verification.route(route), json!({"pass": pass}))
    }
}

impl Client {
    /// Credits, slashes, stakes or unstakes.
    #[track_caller]
    pub fn transfer(&self, kind: &str, agent: &Client, amount: u64) -> Reply {
        self.post(
            &format!("{}/{kind}", agent.path()),
            json!({"amount": amount}),
        )
    }

    #[track_caller]
    pub fn record(&self) -> Value {
        self.get(&self.path()).ok()
    }

    #[track_caller]
    pub fn account(&self) -> Account {
        let record = self.record();
        let [balance, stake, locked_stake, held] = ["balance", "stake", "locked_stake", "held"]
            .map(|field| record[field].as_u64().unwrap());
        Account {
            balance,
            stake,
            locked_stake,
            held,
        }
    }

    /// Waits until nothing of this agent's is held or locked.
    #[track_caller]
    pub fn settled(&self) -> Account {
        let is_free = |account: &Account| account.held == 0 && account.locked_stake == 0;
        eventually(&format!("the credits of {} to be free", self.id), || {
            Some(self.account()).filter(is_free)
        })
    }

    #[track_caller]
    pub fn ledger(&self) -> Vec<Value> {
        self.list(&format!("{}/ledger", self.path()))
    }

    /// Waits until its track record rests on this many panels and audits, and no more. Gives its reputation.
    #[track_caller]
    pub fn has_learned(&self, panels: u64, audits: u64) -> f64 {
        let counts = |it: &Value| {
            ["panels", "audits"].map(|name| it["track_record"][name].as_u64().unwrap())
        };
        let has_enough = |it: &Value| counts(it).iter().sum::<u64>() >= panels + audits;
        let record = eventually("a track record to grow", || {
            Some(self.record()).filter(has_enough)
        });
        assert_eq!(
            counts(&record),
            [panels, audits],
            "the panels and audits of {}",
            self.id
        );
        record["reputation"].as_f64().unwrap()
    }

    /// A pass or a fail.
    #[track_caller]
    pub fn answer(&self, verification: &Verification, pass: bool) -> Reply {
        if pass {
            self.pass(verification)
        } else {
            self.fail(verification, "the amount is wrong")
        }
    }

    #[track_caller]
    pub fn dispute(&self, verification: &Verification) -> Reply {
        self.post(
            &verification.route("dispute"),
            json!({"reason": "see the order"}),
        )
    }

    #[track_caller]
    pub fn support(&self, verification: &Verification, supports_worker: bool) -> Reply {
        self.post(
            &verification.route("dispute/votes"),
            json!({"supports_worker": supports_worker}),
        )
    }
}

/// The request, with these fields beside its plan's `stages`.
pub fn on_terms(mut request: Value, terms: Value) -> Value {
    request["plan"]
        .as_object_mut()
        .unwrap()
        .extend(terms.as_object().unwrap().clone());
    request
}
