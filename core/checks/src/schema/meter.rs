//! The running account of one call into the validator.
//!
//! The validator passes no context to its callbacks, so the budget is lent to the thread for the
//! length of the call.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use super::document::Document;
use crate::STACK_BYTES;
use crate::budget::Budget;
use crate::pattern::Dialect;
use crate::steps::{Stop, abandon, contain};

/// What listing violations may cost beyond finding that there are some.
pub(super) const LISTING_STEPS: usize = 8_000_000;
/// The validator lists all errors or one. After this many, or fewer if they are dear, it is shown no
/// more of the work.
const ERRORS: usize = 2000;

/// What errors made after that report as their value. No work can hold this key.
static LATE: LazyLock<Value> =
    LazyLock::new(|| serde_json::json!({"$serde_json::private::late": null}));

thread_local! {
    static METER: RefCell<Option<Meter>> = const { RefCell::new(None) };
}

/// What the validator may do unseen under one schema, as a surcharge on what it is seen to do.
#[derive(Clone, Default)]
pub(super) struct Prices {
    /// For each look at the work.
    pub look: usize,
    /// For each number read.
    pub number: usize,
    /// For each error made.
    pub error: usize,
    /// For each error made, times the depth of the work.
    pub error_level: usize,
    /// The keys of every `patternProperties`, which the validator matches by itself.
    pub key_patterns: Arc<[String]>,
}

impl Prices {
    /// Each error keeps its path in the work, and the references that led to it.
    pub fn for_listing(&self, work: &Document) -> Self {
        Self {
            error: self.error + work.longest_path / 2 + work.depth * self.error_level,
            ..self.clone()
        }
    }
}

pub(super) struct Meter {
    pub budget: Budget,
    pub prices: Prices,
    errors: usize,
    stack_start: usize,
}

/// Calls the validator, and stops it when `budget` runs out.
pub(super) fn run<T>(
    budget: &mut Budget,
    prices: &Prices,
    call: impl FnOnce() -> T,
) -> Result<T, Stop> {
    let lent = std::mem::take(budget);
    METER.set(Some(Meter {
        budget: lent,
        prices: prices.clone(),
        errors: 0,
        stack_start: stack_position(),
    }));
    let outcome = contain(call);
    if let Some(meter) = METER.take() {
        *budget = meter.budget;
    }
    outcome
}

/// As [`run`], but spends at most `allowance`.
pub(super) fn run_within<T>(
    allowance: usize,
    budget: &mut Budget,
    prices: &Prices,
    call: impl FnOnce() -> T,
) -> Result<T, Stop> {
    let kept = budget.steps.left.saturating_sub(allowance);
    budget.steps.left -= kept;
    let outcome = run(budget, prices, call);
    budget.steps.left += kept;
    outcome
}

/// Does paid work inside a callback, or abandons the validation.
pub(super) fn with<T>(work: impl FnOnce(&mut Meter) -> Result<T, Stop>) -> T {
    METER
        .with_borrow_mut(|meter| meter.as_mut().map_or(Err(Stop::Spent), work))
        .unwrap_or_else(|stop| abandon(stop))
}

/// Pays for one look at the work, and `steps` more.
pub(super) fn look(steps: usize) {
    with(|meter| meter.look(steps));
}

/// Whether an error about `value` was made after the validator stopped seeing all of the work.
pub(super) fn is_late(value: &Value) -> bool {
    *value == *LATE
}

impl Meter {
    fn is_cut_short(&self) -> bool {
        self.errors > ERRORS || self.errors.saturating_mul(self.prices.error) > LISTING_STEPS / 2
    }

    pub fn look(&mut self, steps: usize) -> Result<(), Stop> {
        // The other half is for the references that are followed between two looks.
        if self.stack_start.abs_diff(stack_position()) > STACK_BYTES / 2 {
            return Err(
                "the schema's references nest too deeply on this work; shorten its $ref chains"
                    .into(),
            );
        }
        self.budget.spend(self.prices.look + steps)
    }

    /// Pays for the next element or member, or says that there is to be none.
    pub fn next(&mut self, key: Option<&str>) -> Result<bool, Stop> {
        if self.is_cut_short() {
            return Ok(false);
        }
        self.look(key.map_or(0, |key| 3 + key.len() / 8))?;
        // Matching here first prices the validator's own match, and stops one that would not finish.
        if let Some(key) = key {
            for pattern in self.prices.key_patterns.iter() {
                self.budget.matches(Dialect::Ecma, pattern, key)?;
            }
        }
        Ok(true)
    }

    /// Pays for an error about `value`, and gives the value that it is to report.
    pub fn error<'a>(&mut self, value: &'a Value) -> Result<&'a Value, Stop> {
        self.errors += 1;
        self.look(self.prices.error + value.as_str().map_or(0, str::len))?;
        Ok(if self.is_cut_short() { &LATE } else { value })
    }
}

fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}
