//! Rules: CEL expressions over users' JSON.
//!
//! The `cel` crate parses them. They are evaluated here, because its
//! interpreter has no budget, walks maps in hash order, and keeps three kinds of number that do not mix.

#[cfg(test)]
mod cases;
mod compare;
mod evaluate;
mod format;
mod functions;
mod number;
mod source;
mod strings;
mod syntax;
#[cfg(test)]
mod tests;
mod text_order;
mod time;
mod value;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use evaluate::Evaluation;
pub use source::fields_read;
use syntax::Term;
use value::Value;

use super::budget::Budget;
use super::message::clip;
use super::steps::Stop;
use crate::json::Json;

const MESSAGE_BYTES: usize = 900;

/// The values of a rule's variables. Cloning shares them.
#[derive(Clone, Default)]
pub struct Scope(Vec<Arc<Binding>>);

struct Binding {
    name: String,
    json: Json,
    /// Made when a rule first reads the variable.
    value: OnceLock<Value>,
}

impl Scope {
    /// Gives `name` a value, in place of any that it had.
    pub fn bind(&mut self, name: &str, value: &Json) {
        self.0.retain(|binding| binding.name != name);
        self.0.push(Arc::new(Binding {
            name: name.to_owned(),
            json: value.clone(),
            value: OnceLock::new(),
        }));
    }

    /// Gives `name` a timestamp, in microseconds since 1970.
    pub fn bind_time(&mut self, name: &str, micros: i64) {
        self.0.retain(|binding| binding.name != name);
        self.0.push(Arc::new(Binding {
            name: name.to_owned(),
            json: Json::of(&micros),
            value: Value::Timestamp(time::Timestamp::from_micros(micros)).into(),
        }));
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let binding = self.0.iter().find(|binding| binding.name == name)?;
        Some(binding.value.get_or_init(|| Value::of(binding.json.tree())))
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_set()
            .entries(self.0.iter().map(|binding| &binding.name))
            .finish()
    }
}

/// A compiled rule. Cloning shares it.
#[derive(Debug, Clone)]
pub struct Rule {
    term: Arc<Term>,
    mentioned: BTreeSet<String>,
}

impl Rule {
    /// Compiles a rule that may read `variables`.
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self, String> {
        let (term, mentioned) = syntax::compile(source, variables).map_err(explain)?;
        Ok(Self {
            term: Arc::new(term),
            mentioned,
        })
    }

    pub fn mentions(&self, variable: &str) -> bool {
        self.mentioned.contains(variable)
    }

    pub fn holds(&self, scope: &Scope, budget: &mut Budget) -> Result<bool, String> {
        match self.evaluate(scope, budget)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(format!(
                "the rule gave {}, not true or false; end it in a comparison",
                other.kind()
            )),
        }
    }

    /// The result as the nearest float, which is always finite.
    pub fn number(&self, scope: &Scope, budget: &mut Budget) -> Result<f64, String> {
        match self.evaluate(scope, budget)? {
            Value::Number(number) => number.to_float(budget).map_err(explain),
            other => Err(format!(
                "the rule gave {}, not a number; make it calculate one",
                other.kind()
            )),
        }
    }

    pub fn value(&self, scope: &Scope, budget: &mut Budget) -> Result<Json, String> {
        self.evaluate(scope, budget)?
            .to_json(budget)
            .map_err(explain)
    }

    fn evaluate(&self, scope: &Scope, budget: &mut Budget) -> Result<Value, String> {
        Evaluation::new(scope, budget)
            .value(&self.term)
            .map_err(explain)
    }
}

fn explain(stop: Stop) -> String {
    clip(stop, MESSAGE_BYTES)
}
