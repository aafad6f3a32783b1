//! Credits. Every posting takes from one account what it gives to another, so none is made or lost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::agent::Agent;
use crate::limits::{CREDITS, REASON_BYTES};
use crate::names::{SubjectId, VerificationId};
use crate::refusal::Refusal;
use crate::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Movement {
    Credit,
    Slash,
    Stake,
    Unstake,
    /// Reserved from the author's balance, to cover the most that its plan can cost.
    Hold,
    Fee,
    /// What is left of a hold.
    Refund,
    Bond,
    BondReturn,
    /// A verifier's part of the bond of a dispute that failed.
    BondShare,
}

/// A change to one agent's account.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Posting {
    pub subject: SubjectId,
    pub change: Change,
    pub amount: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Move(Movement),
    /// Credits that the agent put up have all been paid out.
    Settled,
    Lock,
    Unlock,
}

/// A line of an agent's ledger.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LedgerEntry {
    /// From 1, with no gaps.
    pub sequence: u64,
    pub kind: Movement,
    pub amount: u64,
    /// `balance` and `stake` are the agent's, `held` is the verification's, and `issued` and `slashed`
    /// are the operator's.
    pub from: Account,
    pub to: Account,
    pub verification_id: Option<VerificationId>,
    pub reason: Option<String>,
    /// The agent's, after this entry.
    pub balance: u64,
    pub stake: u64,
    pub at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Account {
    Issued,
    Balance,
    Stake,
    Held,
    Slashed,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AmountRequest {
    /// Whole credits, above zero.
    pub amount: u64,
    pub reason: Option<String>,
}

/// The part of an account that no reply shows: the count of its ledger entries, and its stake's locks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Books {
    entries: u64,
    /// How many open verifications need each amount of stake. One stake backs them all.
    locks: BTreeMap<u64, u64>,
}

impl Movement {
    pub fn accounts(self) -> (Account, Account) {
        match self {
            Self::Credit => (Account::Issued, Account::Balance),
            Self::Slash => (Account::Stake, Account::Slashed),
            Self::Stake => (Account::Balance, Account::Stake),
            Self::Unstake => (Account::Stake, Account::Balance),
            Self::Hold | Self::Bond => (Account::Balance, Account::Held),
            Self::Fee | Self::Refund | Self::BondReturn | Self::BondShare => {
                (Account::Held, Account::Balance)
            }
        }
    }
}

impl Posting {
    pub fn new(subject: &SubjectId, change: Change, amount: u64) -> Self {
        Self {
            subject: subject.clone(),
            change,
            amount,
        }
    }
}

impl AmountRequest {
    pub fn check(&self) -> Result<(), Refusal> {
        if !(1..=CREDITS).contains(&self.amount) {
            return Err(Refusal::invalid(format!(
                "amount: must be a whole number from 1 to {CREDITS}"
            )));
        }
        Refusal::unless_within(
            "reason",
            self.reason.as_ref().map_or(0, String::len),
            REASON_BYTES,
        )
    }
}

impl Agent {
    pub fn check_stake(&self, min_stake: u64) -> Result<(), Refusal> {
        if self.stake >= min_stake {
            return Ok(());
        }
        let Self {
            subject_id, stake, ..
        } = self;
        let detail = format!(
            "\"{subject_id}\" has a stake of {stake}, and this plan asks for {min_stake}; stake more"
        );
        Err(Refusal::forbidden("not_qualified", detail))
    }
}

impl Books {
    /// Applies `posting` to `agent`, and gives its line if credits moved.
    pub fn post(
        &mut self,
        agent: &mut Agent,
        posting: &Posting,
        at: Time,
    ) -> Result<Option<LedgerEntry>, Refusal> {
        let amount = posting.amount;
        match posting.change {
            Change::Move(kind) => return self.transfer(agent, kind, amount, at).map(Some),
            Change::Settled => agent.held = agent.held.saturating_sub(amount),
            Change::Lock => {
                agent.check_stake(amount)?;
                *self.locks.entry(amount).or_default() += 1;
            }
            Change::Unlock => {
                self.locks.entry(amount).and_modify(|count| *count -= 1);
                self.locks.retain(|_, count| *count > 0);
            }
        }
        agent.locked_stake = self.locked(agent);
        Ok(None)
    }

    fn locked(&self, agent: &Agent) -> u64 {
        self.locks
            .last_key_value()
            .map_or(0, |(most, _)| agent.stake.min(*most))
    }

    fn transfer(
        &mut self,
        agent: &mut Agent,
        kind: Movement,
        amount: u64,
        at: Time,
    ) -> Result<LedgerEntry, Refusal> {
        let (from, to) = kind.accounts();
        let subject = &agent.subject_id;
        let short =
            |code, what: String| Refusal::conflict(code, format!("\"{subject}\" has {what}"));
        match from {
            Account::Balance if agent.balance < amount => {
                let what = format!(
                    "a balance of {}, and this takes {amount}; ask the operator for credit",
                    agent.balance
                );
                return Err(short("insufficient_balance", what));
            }
            Account::Stake if agent.stake < amount => {
                return Err(short(
                    "insufficient_stake",
                    format!("a stake of {}; name that much or less", agent.stake),
                ));
            }
            Account::Stake
                if kind == Movement::Unstake && agent.stake - agent.locked_stake < amount =>
            {
                let what = format!(
                    "{} of its stake locked by its answers; wait until they are final",
                    agent.locked_stake
                );
                return Err(short("stake_locked", what));
            }
            Account::Issued if agent.balance + agent.stake + agent.held + amount > CREDITS => {
                return Err(short(
                    "too_many_credits",
                    format!("no room for so many; an agent has at most {CREDITS}"),
                ));
            }
            Account::Balance => agent.balance -= amount,
            Account::Stake => agent.stake -= amount,
            _ => {}
        }
        match to {
            Account::Balance => agent.balance = agent.balance.saturating_add(amount),
            Account::Stake => agent.stake += amount,
            Account::Held => agent.held += amount,
            _ => {}
        }
        agent.locked_stake = self.locked(agent);
        self.entries += 1;
        let (sequence, balance, stake) = (self.entries, agent.balance, agent.stake);
        Ok(LedgerEntry {
            sequence,
            kind,
            amount,
            from,
            to,
            verification_id: None,
            reason: None,
            balance,
            stake,
            at,
        })
    }
}
