//! Timestamps and durations, which are left to the `cel` crate: each operation takes a fixed time.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, operators};
use cel::{Context, Env, IdedExpr};

use super::number::Arithmetic;
use super::value::{Value, mismatch};
use crate::domain::check::budget::{Budget, Stop, contain};
use crate::domain::check::message::clip;

const TEXT_BYTES: usize = 100;

static LIBRARY: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// A timestamp or a duration.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub(super) struct Time(Arc<cel::Value>);

impl Time {
    pub fn is_duration(&self) -> bool {
        matches!(*self.0, cel::Value::Duration(_))
    }

    pub fn to_text(&self, budget: &mut Budget) -> Result<Value, Stop> {
        call("string", &[Value::Time(self.clone())], budget)
    }
}

pub(super) fn calculate(operation: Arithmetic, sides: &[Value], budget: &mut Budget) -> Result<Value, Stop> {
    match operation {
        Arithmetic::Add => call(operators::ADD, sides, budget),
        Arithmetic::Subtract => call(operators::SUBSTRACT, sides, budget),
        _ => Err(mismatch(operation.symbol(), sides)),
    }
}

pub(super) fn call(function: &str, arguments: &[Value], budget: &mut Budget) -> Result<Value, Stop> {
    budget.spend(300)?;
    let label = function.trim_matches('_');
    let mut context = Context::with_env(LIBRARY.clone());
    let mut args = Vec::new();
    for (argument, name) in arguments.iter().zip(["a", "b"]) {
        let value = match argument {
            Value::Time(time) => Some(cel::Value::clone(&time.0)),
            Value::Text(text) => Some(clip(text, TEXT_BYTES).into()),
            Value::Number(number) => {
                number.to_whole(budget)?.and_then(|whole| whole.try_into().ok()).map(cel::Value::Int)
            }
            _ => None,
        };
        context.add_variable_from_value(name, value.ok_or_else(|| mismatch(label, arguments))?);
        args.push(IdedExpr { id: 0, expr: Expr::Ident(name.into()) });
    }
    let target = (function.starts_with("get") && !args.is_empty()).then(|| Box::new(args.remove(0)));
    let call = IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: function.into(), target, args }) };
    match contain(|| context.resolve(&call))? {
        Ok(cel::Value::Int(whole)) => Ok(Value::whole(whole)),
        Ok(cel::Value::String(text)) => Ok(Value::Text(text.as_str().into())),
        Ok(time @ (cel::Value::Timestamp(_) | cel::Value::Duration(_))) => {
            Ok(Value::Time(Time(Arc::new(time))))
        }
        Ok(_) => Err(mismatch(label, arguments)),
        Err(error) => Err(format!(
            "{label} failed ({}); write times as timestamp('2030-06-04T11:00:00Z') and duration('1h30m')",
            clip(error, 160)
        )
        .into()),
    }
}
