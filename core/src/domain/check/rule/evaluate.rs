//! Walks a compiled rule, paying for each step.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::number::Arithmetic;
use super::syntax::{Gives, Loop, Operator, Term};
use super::value::{ITEM_STEPS, Key, Value, mismatch};
use super::{Scope, calendar};
use crate::domain::check::budget::{Budget, Stop};

/// For the message of an error that the rule goes on from.
const ERROR_STEPS: usize = 60;

pub(super) struct Evaluation<'a> {
    scope: &'a Scope,
    budget: &'a mut Budget,
    /// The current item of each enclosing loop.
    items: Vec<Value>,
}

impl<'a> Evaluation<'a> {
    pub fn new(scope: &'a Scope, budget: &'a mut Budget) -> Self {
        Self { scope, budget, items: Vec::new() }
    }

    pub fn value(&mut self, term: &Term) -> Result<Value, Stop> {
        self.budget.spend(4)?;
        match term {
            Term::Constant(value) => Ok(value.clone()),
            Term::Variable(name) => match self.scope.get(name) {
                Some(value) => value.read(self.budget),
                None => Err(format!("{name} has no value here; leave it out of the rule").into()),
            },
            Term::Item(position) => self.items[*position].read(self.budget),
            Term::Field { of, name, path } => match self.fields(of, name, path)?.get(name) {
                Some(value) => value.read(self.budget),
                None => Err(format!("{path} is missing; if it is optional, test has({path}) first").into()),
            },
            Term::Has { of, name, path } => Ok(Value::Bool(self.fields(of, name, path)?.contains_key(name))),
            Term::List(items) => {
                self.budget.spend(ITEM_STEPS * (1 + items.len()))?;
                Ok(Value::List(self.values(items)?.into()))
            }
            Term::Map(entries) => self.map(entries),
            Term::Not(operand) => Ok(Value::Bool(!self.truth(operand)?)),
            Term::Logic { decisive, sides } => self.seek(*decisive, sides.iter(), Self::truth),
            Term::Choice(parts) => {
                let [test, yes, no] = &**parts;
                let chosen = if self.truth(test)? { yes } else { no };
                self.value(chosen)
            }
            Term::Binary(operator, sides) => {
                let (left, right) = (self.value(&sides[0])?, self.value(&sides[1])?);
                binary(*operator, left, right, self.budget)
            }
            Term::Call(function, arguments) => function.call(&self.values(arguments)?, self.budget),
            Term::Loop(comprehension) => self.comprehension(comprehension),
        }
    }

    fn values(&mut self, terms: &[Term]) -> Result<Vec<Value>, Stop> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn truth(&mut self, term: &Term) -> Result<bool, Stop> {
        match self.value(term)? {
            Value::Bool(truth) => Ok(truth),
            other => Err(format!("a condition gave {}, not true or false; compare it", other.kind()).into()),
        }
    }

    /// The map in which `name` is about to be looked up.
    fn fields(&mut self, of: &Term, name: &Key, path: &str) -> Result<Arc<BTreeMap<Key, Value>>, Stop> {
        match self.value(of)? {
            Value::Map(fields) => self.budget.spend(name.price(fields.len())).map(|()| fields),
            other => {
                Err(format!("{path} is read from {}, which has no fields; check the path", other.kind())
                    .into())
            }
        }
    }

    fn map(&mut self, entries: &[[Term; 2]]) -> Result<Value, Stop> {
        // Even one entry takes a whole node of the tree.
        self.budget.spend(ITEM_STEPS * (12 + 2 * entries.len()))?;
        let mut map = BTreeMap::new();
        for [key, value] in entries {
            let key = self.value(key)?;
            let key = key.to_key(self.budget)?.ok_or_else(|| mismatch("a map's key", [&key]))?;
            self.budget.spend(key.price(map.len()))?;
            if map.insert(key.clone(), self.value(value)?).is_some() {
                return Err(format!("the key {} appears twice in a map; keep one", key.quoted()).into());
            }
        }
        Ok(Value::Map(Arc::new(map)))
    }

    /// CEL's logic: one `decisive` answer settles it, even after an error, but never after the budget
    /// has run out.
    fn seek<T>(
        &mut self,
        decisive: bool,
        cases: impl Iterator<Item = T>,
        test: impl Fn(&mut Self, T) -> Result<bool, Stop>,
    ) -> Result<Value, Stop> {
        let mut first_error = None;
        for case in cases {
            match test(self, case) {
                Ok(answer) if answer == decisive => return Ok(Value::Bool(decisive)),
                Ok(_) => {}
                Err(Stop::Spent) => return Err(Stop::Spent),
                Err(error) => {
                    self.budget.spend(ERROR_STEPS)?;
                    first_error.get_or_insert(error);
                }
            }
        }
        first_error.map_or(Ok(Value::Bool(!decisive)), Err)
    }

    fn comprehension(&mut self, Loop { over, test, gives }: &Loop) -> Result<Value, Stop> {
        self.budget.spend(ITEM_STEPS)?;
        let over = self.value(over)?;
        let items: Box<dyn Iterator<Item = Value>> = match &over {
            Value::List(items) => Box::new(items.iter().cloned()),
            Value::Map(entries) => Box::new(entries.keys().map(Key::to_value)),
            other => return Err(format!("cannot loop over {}; give a list or a map", other.kind()).into()),
        };
        let passes = |this: &mut Self, item| this.with_item(item, |this| this.truth(test));
        match gives {
            Gives::All => self.seek(false, items, passes),
            Gives::Exists => self.seek(true, items, passes),
            Gives::ExistsOne => {
                let mut count = 0;
                for item in items {
                    count += usize::from(passes(self, item)?);
                }
                Ok(Value::Bool(count == 1))
            }
            Gives::List(each) => {
                let mut list = Vec::new();
                for item in items {
                    if passes(self, item.clone())? {
                        self.budget.spend(ITEM_STEPS)?;
                        list.push(self.with_item(item, |this| this.value(each))?);
                    }
                }
                Ok(Value::List(list.into()))
            }
        }
    }

    fn with_item<T>(&mut self, item: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        self.items.push(item);
        let result = body(self);
        self.items.pop();
        result
    }
}

fn binary(operator: Operator, left: Value, right: Value, budget: &mut Budget) -> Result<Value, Stop> {
    Ok(match operator {
        Operator::Equal => Value::Bool(left.equals(&right, budget)?),
        Operator::Unequal => Value::Bool(!left.equals(&right, budget)?),
        Operator::Order(accepts) => Value::Bool(accepts(left.compare(&right, budget)?)),
        Operator::In => Value::Bool(contains(&right, &left, budget)?),
        Operator::Index => index(&left, &right, budget)?,
        Operator::Arithmetic(operation) => match (operation, &left, &right) {
            (_, Value::Number(left), Value::Number(right)) => {
                Value::Number(left.calculate(operation, right, budget)?)
            }
            (Arithmetic::Add, Value::Text(left), Value::Text(right)) => {
                budget.spend(ITEM_STEPS + (left.len() + right.len()) / 2)?;
                Value::Text([&**left, &**right].concat().into())
            }
            (Arithmetic::Add, Value::List(left), Value::List(right)) => {
                budget.spend(ITEM_STEPS * (1 + left.len() + right.len()))?;
                Value::List(left.iter().chain(right.iter()).cloned().collect())
            }
            (_, Value::Time(_), Value::Time(_)) => calendar::calculate(operation, &[left, right], budget)?,
            _ => return Err(mismatch(operation.symbol(), [&left, &right])),
        },
    })
}

fn contains(collection: &Value, wanted: &Value, budget: &mut Budget) -> Result<bool, Stop> {
    match collection {
        Value::List(items) => {
            for item in items.iter() {
                if wanted.equals(item, budget)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        Value::Map(entries) => {
            let Some(key) = wanted.to_key(budget)? else { return Ok(false) };
            budget.spend(key.price(entries.len()))?;
            Ok(entries.contains_key(&key))
        }
        other => {
            Err(format!("`in` takes a list or a map, not {}; for text use contains()", other.kind()).into())
        }
    }
}

fn index(collection: &Value, position: &Value, budget: &mut Budget) -> Result<Value, Stop> {
    let found = match (collection, position.to_key(budget)?) {
        (Value::List(items), Some(Key::Whole(index))) => {
            let item = usize::try_from(index).ok().and_then(|index| items.get(index));
            item.ok_or_else(|| format!("no index {index} in a list of {}; test size() first", items.len()))?
        }
        (Value::List(_), _) => {
            return Err("a list's index must be a whole number; round it with int()".into());
        }
        (Value::Map(entries), Some(key)) => {
            budget.spend(key.price(entries.len()))?;
            let missing = || format!("the key {} is missing; test for it with `in` first", key.quoted());
            entries.get(&key).ok_or_else(missing)?
        }
        _ => return Err(mismatch("[]", [collection, position])),
    };
    found.read(budget)
}
