//! Which deployment the scenarios run on.

use std::env;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deployment {
    Sqlite,
    MongoDb,
    /// One running stack, which all scenarios share.
    Aws,
}

impl Deployment {
    /// By nextest's profile, which also leaves out the scenarios that cannot run there.
    pub fn current() -> Self {
        match env::var("NEXTEST_PROFILE").as_deref() {
            Ok("mongodb") => Self::MongoDb,
            Ok("aws") => Self::Aws,
            _ => Self::Sqlite,
        }
    }

    pub fn is_local(self) -> bool {
        self != Self::Aws
    }
}

/// The value of a variable that names a server or a program for the tests.
pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("this test needs {name}, which tests/run sets"))
}
