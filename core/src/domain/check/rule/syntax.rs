//! From a rule's source to a tree in which every name is known.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};

use super::functions::Function;
use super::number::{Arithmetic, Number};
use super::value::{Key, Value};
use crate::domain::check::budget::{Budget, Stop, contain};
use crate::domain::check::message::{clip, quote};
use crate::domain::check::pattern::Dialect;

const SOURCE_BYTES: usize = 4096;
const BRACKET_DEPTH: usize = 32;
const TYPES: [&str; 7] = ["bool", "double", "int", "list", "map", "null_type", "string"];

#[derive(Debug)]
pub(super) enum Term {
    Constant(Value),
    Variable(String),
    /// The variable of an enclosing loop, counted from the outermost.
    Item(usize),
    /// `path` is how the rule spells it, for messages.
    Field {
        of: Box<Term>,
        name: Key,
        path: String,
    },
    Has {
        of: Box<Term>,
        name: Key,
        path: String,
    },
    List(Vec<Term>),
    Map(Vec<[Term; 2]>),
    Not(Box<Term>),
    /// `||` when `decisive` is true, `&&` when it is false.
    Logic {
        decisive: bool,
        sides: Box<[Term; 2]>,
    },
    Choice(Box<[Term; 3]>),
    Binary(Operator, Box<[Term; 2]>),
    /// A method's receiver is its first argument.
    Call(Function, Vec<Term>),
    Loop(Box<Loop>),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Operator {
    Arithmetic(Arithmetic),
    Equal,
    Unequal,
    Order(fn(std::cmp::Ordering) -> bool),
    In,
    Index,
}

#[derive(Debug)]
pub(super) struct Loop {
    pub over: Term,
    pub test: Term,
    pub gives: Gives,
}

#[derive(Debug)]
pub(super) enum Gives {
    All,
    Exists,
    ExistsOne,
    /// This term, for each item that passes the test.
    List(Term),
}

/// The rule, and those of `variables` that it reads.
pub(super) fn compile(source: &str, variables: &[&str]) -> Result<(Term, BTreeSet<String>), Stop> {
    let tree = parse(source)?;
    let mut names =
        Names { variables, items: Vec::new(), mentioned: BTreeSet::new(), budget: Budget::for_compiling() };
    Ok((names.term(&tree)?, names.mentioned))
}

fn parse(source: &str) -> Result<IdedExpr, Stop> {
    if source.trim().is_empty() {
        return Err("the rule is empty; write a CEL expression, such as work.amount <= 100".into());
    }
    if source.len() > SOURCE_BYTES {
        return Err(format!("the rule is over {SOURCE_BYTES} bytes; split it, or move data out of it").into());
    }
    if bracket_depth(source) > BRACKET_DEPTH {
        return Err(format!("the rule nests brackets more than {BRACKET_DEPTH} deep; flatten it").into());
    }
    // This environment has no macros, so `all`, `map` and the rest stay calls.
    let parser = cel::Env::default().with_optional_support(false).parser().error_recovery_limit(1);
    contain(|| parser.parse(source))?.map_err(|errors| {
        let Some(error) = errors.errors.first() else { return "the rule is not valid CEL".into() };
        let hint = if error.msg.contains("invalid int literal") {
            "; end an integer above 9223372036854775807 in u, and keep it within 64 bits"
        } else if error.msg.contains("Recursion limit") {
            "; split the rule into shorter chains"
        } else {
            ""
        };
        let ((line, column), problem) = (error.pos, clip(&error.msg, 200));
        format!("the rule is not valid CEL at line {line}, column {column}: {problem}{hint}").into()
    })
}

/// The deepest nesting of brackets outside strings and comments.
fn bracket_depth(source: &str) -> usize {
    let bytes = source.as_bytes();
    let (mut at, mut depth, mut deepest) = (0, 0_usize, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'/' if bytes.get(at + 1) == Some(&b'/') => {
                at += bytes[at..].iter().take_while(|byte| **byte != b'\n').count();
            }
            b'"' | b'\'' => {
                let is_raw = at > 0 && bytes[at - 1].eq_ignore_ascii_case(&b'r');
                let triple = [byte; 3];
                let end = if bytes[at..].starts_with(&triple) { &triple[..] } else { &triple[..1] };
                at += end.len();
                while at < bytes.len() && !bytes[at..].starts_with(end) {
                    at += if bytes[at] == b'\\' && !is_raw { 2 } else { 1 };
                }
                at += end.len() - 1;
            }
            _ => {}
        }
        deepest = deepest.max(depth);
        at += 1;
    }
    deepest
}

struct Names<'a> {
    variables: &'a [&'a str],
    /// The variables of the enclosing loops.
    items: Vec<String>,
    mentioned: BTreeSet<String>,
    /// For the numbers and patterns that are written in the rule.
    budget: Budget,
}

impl Names<'_> {
    fn term(&mut self, tree: &IdedExpr) -> Result<Term, Stop> {
        Ok(match &tree.expr {
            Expr::Literal(literal) => Term::Constant(self.constant(literal)?),
            Expr::Ident(name) => self.name(name)?,
            Expr::Select(select) => Term::Field {
                of: Box::new(self.term(&select.operand)?),
                name: Key::Text(select.field.as_str().into()),
                path: clip(spelling(tree), 100),
            },
            Expr::List(list) => {
                let items = self.terms(&list.elements)?;
                let constants = items.iter().map(|item| match item {
                    Term::Constant(value) => Some(value.clone()),
                    _ => None,
                });
                match constants.collect() {
                    Some(values) => Term::Constant(Value::List(values)),
                    None => Term::List(items),
                }
            }
            Expr::Map(map) => {
                let entries = map.entries.iter().map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => Ok([self.term(&entry.key)?, self.term(&entry.value)?]),
                    EntryExpr::StructField(_) => Err(no_messages()),
                });
                Term::Map(entries.collect::<Result<_, _>>()?)
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Struct(_) | Expr::Comprehension(_) | Expr::Unspecified => return Err(no_messages()),
        })
    }

    fn terms<'t>(&mut self, trees: impl IntoIterator<Item = &'t IdedExpr>) -> Result<Vec<Term>, Stop> {
        trees.into_iter().map(|tree| self.term(tree)).collect()
    }

    fn constant(&mut self, literal: &LiteralValue) -> Result<Value, Stop> {
        Ok(match literal {
            LiteralValue::Null => Value::Null,
            LiteralValue::Boolean(value) => Value::Bool(**value),
            LiteralValue::Int(value) => Value::whole(**value),
            LiteralValue::UInt(value) => Value::whole(**value),
            // The shortest spelling of the float is the decimal that was written, up to 15 digits.
            LiteralValue::Double(value) => {
                Value::Number(Number::parse(&format!("{:e}", **value), &mut self.budget)?)
            }
            LiteralValue::String(text) => Value::Text(text.inner().into()),
            LiteralValue::Bytes(_) => return Err("JSON has no bytes; use a string".into()),
        })
    }

    fn name(&mut self, name: &str) -> Result<Term, Stop> {
        if let Some(position) = self.items.iter().rposition(|item| item == name) {
            Ok(Term::Item(position))
        } else if self.variables.contains(&name) {
            self.mentioned.insert(name.to_owned());
            Ok(Term::Variable(name.to_owned()))
        } else if let Some(name) = TYPES.into_iter().find(|known| *known == name) {
            Ok(Term::Constant(Value::Type(name)))
        } else {
            let known = if self.variables.is_empty() { "none".into() } else { self.variables.join(", ") };
            Err(format!("unknown variable {}; the variables here are: {known}", quote(name)).into())
        }
    }

    fn call(&mut self, call: &CallExpr) -> Result<Term, Stop> {
        let name = call.func_name.as_str();
        match (call.target.as_deref(), name, call.args.as_slice()) {
            (Some(over), "all" | "exists" | "exists_one" | "existsOne" | "filter" | "map", arguments) => {
                self.comprehension(over, name, arguments)
            }
            (None, "has", arguments) => match self.terms(arguments)?.pop().filter(|_| arguments.len() == 1) {
                Some(Term::Field { of, name, path }) => Ok(Term::Has { of, name, path }),
                _ => Err("has takes one field, as in has(work.amount); for other keys use `in`".into()),
            },
            (None, operators::LOGICAL_NOT, [operand]) => Ok(Term::Not(Box::new(self.term(operand)?))),
            (None, operators::NEGATE, [operand]) => {
                let sides = [Term::Constant(Value::whole(0)), self.term(operand)?];
                Ok(Term::Binary(Operator::Arithmetic(Arithmetic::Subtract), Box::new(sides)))
            }
            (None, operators::CONDITIONAL, [test, yes, no]) => {
                Ok(Term::Choice(Box::new([self.term(test)?, self.term(yes)?, self.term(no)?])))
            }
            (None, operators::LOGICAL_OR | operators::LOGICAL_AND, [left, right]) => Ok(Term::Logic {
                decisive: name == operators::LOGICAL_OR,
                sides: Box::new([self.term(left)?, self.term(right)?]),
            }),
            (None, _, [left, right]) if let Some(operator) = operator(name) => {
                Ok(Term::Binary(operator, Box::new([self.term(left)?, self.term(right)?])))
            }
            (Some(IdedExpr { expr: Expr::Ident(space), .. }), _, arguments)
                if space == "math" && !self.items.contains(space) =>
            {
                self.function(&format!("math.{name}"), arguments)
            }
            (receiver, _, arguments) => self.function(name, receiver.into_iter().chain(arguments)),
        }
    }

    fn function<'t>(
        &mut self,
        name: &str,
        arguments: impl IntoIterator<Item = &'t IdedExpr>,
    ) -> Result<Term, Stop> {
        let arguments = self.terms(arguments)?;
        let function = Function::find(name, arguments.len())?;
        if let ("matches", [_, Term::Constant(Value::Text(pattern))]) = (name, arguments.as_slice()) {
            // Matching compiles it, so a pattern that cannot work refuses the rule.
            self.budget.matches(Dialect::Re2, pattern, "")?;
        }
        Ok(Term::Call(function, arguments))
    }

    fn comprehension(&mut self, over: &IdedExpr, name: &str, arguments: &[IdedExpr]) -> Result<Term, Stop> {
        let misuse = || format!("{name} takes a name and an expression, as in items.{name}(x, x > 0)").into();
        let [IdedExpr { expr: Expr::Ident(item), .. }, body @ ..] = arguments else { return Err(misuse()) };
        let over = self.term(over)?;
        let position = self.items.len();
        self.items.push(item.clone());
        let (test, gives) = match (name, body) {
            ("all", [test]) => (self.term(test)?, Gives::All),
            ("exists", [test]) => (self.term(test)?, Gives::Exists),
            ("exists_one" | "existsOne", [test]) => (self.term(test)?, Gives::ExistsOne),
            ("filter", [test]) => (self.term(test)?, Gives::List(Term::Item(position))),
            ("map", [each]) => (Term::Constant(Value::Bool(true)), Gives::List(self.term(each)?)),
            ("map", [test, each]) => (self.term(test)?, Gives::List(self.term(each)?)),
            _ => return Err(misuse()),
        };
        self.items.pop();
        Ok(Term::Loop(Box::new(Loop { over, test, gives })))
    }
}

fn operator(name: &str) -> Option<Operator> {
    use std::cmp::Ordering;
    Some(match name {
        operators::ADD => Operator::Arithmetic(Arithmetic::Add),
        operators::SUBSTRACT => Operator::Arithmetic(Arithmetic::Subtract),
        operators::MULTIPLY => Operator::Arithmetic(Arithmetic::Multiply),
        operators::DIVIDE => Operator::Arithmetic(Arithmetic::Divide),
        operators::MODULO => Operator::Arithmetic(Arithmetic::Remainder),
        operators::EQUALS => Operator::Equal,
        operators::NOT_EQUALS => Operator::Unequal,
        operators::LESS => Operator::Order(Ordering::is_lt),
        operators::LESS_EQUALS => Operator::Order(Ordering::is_le),
        operators::GREATER => Operator::Order(Ordering::is_gt),
        operators::GREATER_EQUALS => Operator::Order(Ordering::is_ge),
        operators::IN => Operator::In,
        operators::INDEX => Operator::Index,
        _ => return None,
    })
}

fn spelling(tree: &IdedExpr) -> String {
    match &tree.expr {
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) => format!("{}.{}", spelling(&select.operand), select.field),
        Expr::Call(CallExpr { func_name, args, .. }) if func_name == operators::INDEX => {
            format!("{}[...]", args.first().map(spelling).unwrap_or_default())
        }
        _ => "(...)".into(),
    }
}

fn no_messages() -> Stop {
    "a rule cannot build a message; use a map, as in {'key': 1}".into()
}
