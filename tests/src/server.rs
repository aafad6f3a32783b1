//! A `countersign serve` process.

use std::fs::{
    File, {self},
};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use tempfile::TempDir;

use crate::eventually;

/// The flags and environment of a server. It inherits no `COUNTERSIGN_*` variable.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
}

impl Launch {
    pub fn args<const N: usize>(mut self, arguments: [&str; N]) -> Self {
        self.arguments.extend(arguments.map(String::from));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Returns once the server says where it listens.
    #[track_caller]
    pub fn start(&self) -> Server {
        let mut server = self.spawn();
        server.urls = eventually("the server to listen", || {
            assert!(
                server.process.try_wait().unwrap().is_none(),
                "the server stopped as it started"
            );
            let greeting = server.stdout();
            let (urls, _) = greeting.split_once("listening")?.1.split_once('\n')?;
            Some(urls.split_whitespace().map(String::from).collect())
        });
        server
    }

    /// For a server that should refuse to start.
    #[track_caller]
    pub fn run_to_exit(&self) -> Exit {
        self.spawn().exit()
    }

    fn spawn(&self) -> Server {
        let folder = TempDir::new().unwrap();
        let output = |name| File::create(folder.path().join(name)).unwrap();
        let mut command = Command::new(program());
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("COUNTERSIGN_") {
                command.env_remove(name);
            }
        }
        command
            .arg("serve")
            .args(&self.arguments)
            .env("COUNTERSIGN_TEST_CLOCK_AHEAD", crate::clock::micros_ahead())
            .envs(self.environment.clone())
            .current_dir(&folder);
        command
            .stdin(Stdio::null())
            .stdout(output("stdout"))
            .stderr(output("stderr"));
        let process = command
            .spawn()
            .expect("the server must be built; or set COUNTERSIGN_TEST_BIN");
        Server {
            process,
            folder,
            has_exited: false,
            urls: Vec::new(),
        }
    }
}

pub fn program() -> PathBuf {
    let beside_the_tests = || {
        env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .join("countersign")
    };
    env::var_os("COUNTERSIGN_TEST_BIN")
        .map_or_else(beside_the_tests, |path| std::path::absolute(path).unwrap())
}

/// It is killed when dropped, and its log is shown if the scenario failed. A panic in it fails the scenario.
pub struct Server {
    process: Child,
    folder: TempDir,
    has_exited: bool,
    pub urls: Vec<String>,
}

#[derive(Debug)]
pub struct Exit {
    /// None if a signal ended the process.
    pub code: Option<i32>,
    pub stderr: String,
}

impl Server {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn is_running(&self) -> bool {
        !self.has_exited
    }

    pub fn stdout(&self) -> String {
        self.output("stdout")
    }

    pub fn log(&self) -> String {
        self.output("stderr")
    }

    /// Sends a signal, named as `INT`, `TERM` or `KILL`, and waits for the process to end.
    #[track_caller]
    pub fn stop(&mut self, signal: &str) -> Exit {
        let kill = format!("kill -s {signal} {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        self.exit()
    }

    #[track_caller]
    fn exit(&mut self) -> Exit {
        let status = eventually("the server to stop", || self.process.try_wait().unwrap());
        self.has_exited = true;
        Exit {
            code: status.code(),
            stderr: self.log(),
        }
    }

    fn output(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap_or_default()).into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        let log = self.log();
        if thread::panicking() {
            eprintln!("the server's log:\n{log}");
        } else {
            assert!(!log.contains("panicked at"), "the server panicked:\n{log}");
        }
    }
}
