//! Runs the built command in a folder of its own, with none of the caller's settings.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

use countersign_tests::{Client, Value, eventually};
use tempfile::{NamedTempFile, TempDir};

pub struct Shell {
    folder: TempDir,
    environment: Vec<(&'static str, String)>,
}

/// It is killed when dropped.
pub struct Running {
    process: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            environment: Vec::new(),
        }
    }

    pub fn of(caller: &Client) -> Self {
        let shell = Self::new().env("COUNTERSIGN_URL", &caller.url());
        shell.env("COUNTERSIGN_KEY", caller.key.as_deref().unwrap_or_default())
    }

    pub fn env(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.folder.path().join(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Ended {
        self.start(arguments).end()
    }

    /// Its standard input is the file `stdin`, if that has been written.
    pub fn start(&self, arguments: &[&str]) -> Running {
        self.spawn(arguments, None)
    }

    /// As in `countersign ... | true`.
    #[track_caller]
    pub fn run_unread(&self, arguments: &[&str]) -> Ended {
        let (_, writer) = std::io::pipe().unwrap();
        self.spawn(arguments, Some(writer.into())).end()
    }

    fn spawn(&self, arguments: &[&str], output: Option<Stdio>) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let process = Command::new(env!("CARGO_BIN_EXE_countersign"))
            .args(arguments)
            .env_clear()
            .envs(self.environment.clone())
            .current_dir(&self.folder)
            .stdin(File::open(self.folder.path().join("stdin")).map_or(Stdio::null(), Stdio::from))
            .stdout(output.unwrap_or_else(|| stdout.reopen().unwrap().into()))
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap();
        Running {
            process,
            stdout,
            stderr,
        }
    }
}

impl Running {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into()
    }

    #[track_caller]
    pub fn until_it_notes(&self, words: &str) {
        eventually(words, || self.stderr().contains(words).then_some(()));
    }

    #[track_caller]
    pub fn end(mut self) -> Ended {
        let status = eventually("the command to end", || self.process.try_wait().unwrap());
        Ended {
            code: status.code().unwrap(),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn printing(self, words: &str) -> Self {
        assert!(self.stdout.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn noting(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The whole lines of `output`, each as JSON.
pub fn json_lines(output: &str) -> Vec<Value> {
    let whole = output
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    whole
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
