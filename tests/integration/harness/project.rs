//! A temporary folder of files, and the binary run in it.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::assert_contains;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_dryscale");

pub(crate) struct Project(TempDir);

/// The exit status of a command, and what it printed.
#[derive(Debug, PartialEq)]
pub(crate) struct Output {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A project that holds only `scenario.yaml`.
    pub(crate) fn with_scenario(yaml: &str) -> Self {
        Self::new().with("scenario.yaml", yaml)
    }

    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    /// Adds a file of zeros, which take no room on the disk.
    pub(crate) fn with_blank(self, name: &str, bytes: u64) -> Self {
        File::create(self.path(name)).unwrap().set_len(bytes).unwrap();
        self
    }

    /// Adds a folder of this repository, at the same path.
    pub(crate) fn with_copy(self, folder: &str) -> Self {
        for (name, bytes) in files(folder) {
            self.write(&format!("{folder}/{name}"), bytes);
        }
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn yaml(&self, name: &str) -> Value {
        serde_yaml::from_str(&self.read(name)).unwrap()
    }

    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files(self.path(folder))
    }

    /// The binary with these arguments, which are quoted as in a shell and may end in `< FILE`.
    #[track_caller]
    pub(crate) fn command(&self, line: &str) -> Command {
        let (arguments, input) = line.split_once(" < ").map_or((line, None), |(a, b)| (a, Some(b)));
        let mut command = Command::new(BINARY);
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap());
        if let Some(name) = input {
            command.stdin(File::open(self.path(name)).unwrap());
        }
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Output {
        self.run_in("", line)
    }

    #[track_caller]
    pub(crate) fn run_in(&self, folder: &str, line: &str) -> Output {
        self.command(line).current_dir(self.path(folder)).output().unwrap().into()
    }

    /// Runs the binary with `input` in a pipe.
    #[track_caller]
    pub(crate) fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Output {
        let mut command = self.command(line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Runs a script in a bare environment, with the project's `bin/` and then the binary on its path.
    #[cfg(unix)]
    pub(crate) fn shell(&self, script: &str) -> Output {
        let first = [self.path("bin"), Path::new(BINARY).parent().unwrap().into()];
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited)));
        let mut command = Command::new("sh");
        command.env_clear().env("PATH", path.unwrap()).env("HOME", self.0.path());
        command.args(["-c", script]).current_dir(&self.0).output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(&self, status: i32, line: &str) -> Output {
        let output = self.run(line);
        assert_eq!(output.status, Some(status), "{line}\n{output}");
        output
    }

    #[track_caller]
    pub(crate) fn says(&self, status: i32, line: &str, words: &[&str]) {
        assert_contains(self.exits(status, line), words);
    }
}

/// The files under `folder`, by their paths from there. An empty folder counts as an empty file.
pub(crate) fn files(folder: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let paths = WalkDir::new(&folder).min_depth(1).into_iter().map(|it| it.unwrap().into_path());
    let leaves = paths.filter(|path| !path.read_dir().is_ok_and(|mut it| it.next().is_some()));
    let file = |path: PathBuf| {
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap().replace('\\', "/");
        (name, if path.is_dir() { Vec::new() } else { fs::read(path).unwrap() })
    };
    leaves.map(file).collect()
}

impl Output {
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{:.2000}", self.to_string());
        self
    }

    /// The message of a command that must have refused its input, and printed nothing else.
    #[track_caller]
    pub(crate) fn refusal(self) -> String {
        assert_eq!(self.stdout, "");
        self.exits(2).stderr
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    pub(crate) fn contains(&self, words: &str) -> bool {
        self.stdout.contains(words) || self.stderr.contains(words)
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.stderr, self.stdout)
    }
}
