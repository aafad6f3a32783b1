//! Which deployment the scenarios run on.

use std::env;
use std::io::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deployment {
    Sqlite,
    MongoDb,
    /// One running stack, which all scenarios share.
    Aws,
}

impl Deployment {
    pub fn current() -> Self {
        match env::var("COUNTERSIGN_TEST_DEPLOYMENT").as_deref() {
            Ok("sqlite") | Err(_) => Self::Sqlite,
            Ok("mongodb") => Self::MongoDb,
            Ok("aws") => Self::Aws,
            Ok(other) => {
                panic!("COUNTERSIGN_TEST_DEPLOYMENT is {other:?}; use sqlite, mongodb or aws")
            }
        }
    }

    pub fn is_local(self) -> bool {
        self != Self::Aws
    }
}

pub(crate) fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("this deployment needs {name}, which tests/run sets"))
}

/// Writes past the test runner's capture, which hides what a passing test prints.
pub fn announce_skip(why: &str) {
    let line = format!(
        "SKIPPED {}: {why}\n",
        std::thread::current().name().unwrap_or("a scenario")
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Ends a scenario, and says so, where it cannot have a server of its own.
#[macro_export]
macro_rules! local_only {
    () => {
        if !$crate::Deployment::current().is_local() {
            return $crate::announce_skip("it needs a server of its own");
        }
    };
}

/// Ends a scenario, and says so, on every deployment but one.
#[macro_export]
macro_rules! only_on {
    ($deployment:ident) => {
        if $crate::Deployment::current() != $crate::Deployment::$deployment {
            return $crate::announce_skip(concat!("it is for ", stringify!($deployment), " only"));
        }
    };
}
