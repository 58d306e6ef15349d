//! Runs a version control program and reads what it prints.
//!
//! Invariant: a program never outlives its [`Running`], and never waits for a terminal or on a
//! full pipe that nobody reads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Error, Result};

/// Says when to give up on a program, which can work for minutes without printing anything.
#[derive(Clone, Default)]
pub struct Stop(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Stop {
    pub fn when(is_due: impl Fn() -> bool + Send + Sync + 'static) -> Stop {
        Stop(Some(Arc::new(is_due)))
    }

    fn is_due(&self) -> bool {
        self.0.as_ref().is_some_and(|is_due| is_due())
    }

    /// Ends the program when it is due, for as long as the result lives.
    fn watch(&self, child: &Arc<Mutex<Child>>) -> Option<Sender<()>> {
        let (is_due, child) = (self.0.clone()?, child.clone());
        let (watching, ended) = mpsc::channel();
        let watch = move || {
            while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                if is_due() {
                    return drop(child.lock().kill());
                }
            }
        };
        std::thread::Builder::new().spawn(watch).ok().map(|_| watching)
    }
}

impl std::fmt::Debug for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Stop")
    }
}

/// A command that is still being put together.
pub(crate) struct Program {
    name: &'static str,
    root: PathBuf,
    command: Command,
    stop: Stop,
    /// Why it must not be started.
    refusal: Option<Error>,
    hint: Option<&'static str>,
}

impl Program {
    pub fn new(name: &'static str, root: &Path, stop: &Stop) -> Program {
        let mut command = Command::new(name);
        command.current_dir(root).stdin(Stdio::null()).stdout(Stdio::piped());
        Program {
            name,
            root: root.to_owned(),
            command,
            stop: stop.clone(),
            refusal: None,
            hint: None,
        }
    }

    /// Makes [`Program::start`] fail with the error of a check that has not passed.
    pub fn requiring<T>(mut self, check: Result<T>) -> Program {
        self.refusal = self.refusal.or(check.err());
        self
    }

    /// Adds a likely cause to the program's own words, if it fails.
    pub fn with_hint(self, hint: Option<&'static str>) -> Program {
        Program { hint, ..self }
    }

    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Program {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Program {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Program {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, names: &[&str]) -> Program {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    /// Lets [`Running::send`] write to the program.
    pub fn with_input(mut self) -> Program {
        self.command.stdin(Stdio::piped());
        self
    }

    pub fn io_error(&self, cause: io::Error) -> Error {
        Error::Io { program: self.name, root: self.root.clone(), cause }
    }

    pub fn start(mut self) -> Result<Running> {
        self.refusal.take().map_or(Ok(()), Err)?;
        let errors = tempfile::tempfile().map_err(|cause| self.io_error(cause))?;
        self.command.stderr(errors.try_clone().map_err(|cause| self.io_error(cause))?);
        let mut child = self.command.spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound if self.root.is_dir() => {
                Error::ProgramMissing { program: self.name }
            }
            _ => self.io_error(cause),
        })?;
        let output = BufReader::with_capacity(1 << 16, child.stdout.take().expect("it is piped"));
        let (input, child) = (child.stdin.take(), Arc::new(Mutex::new(child)));
        let Program { name, root, stop, hint, .. } = self;
        Ok(Running {
            name,
            root,
            hint,
            _watch: stop.watch(&child),
            stop,
            child,
            input,
            output,
            errors,
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let mut running = self.start()?;
        let bytes = running.read(u64::MAX)?;
        running.finish().map(|()| bytes)
    }

    pub fn text(self) -> Result<String> {
        self.bytes().map(lossy)
    }

    /// Returns `None` if the program fails without a message, as a look-up does that finds nothing.
    pub fn text_if_found(self) -> Result<Option<String>> {
        let mut running = self.start()?;
        let bytes = running.read(u64::MAX)?;
        match running.wait()? {
            None => Ok(Some(lossy(bytes))),
            Some(stderr) if stderr.is_empty() => Ok(None),
            Some(stderr) => Err(running.failure(stderr)),
        }
    }
}

pub(crate) struct Running {
    name: &'static str,
    root: PathBuf,
    stop: Stop,
    hint: Option<&'static str>,
    _watch: Option<Sender<()>>,
    child: Arc<Mutex<Child>>,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    errors: File,
}

impl Running {
    pub fn send(&mut self, text: &str) -> Result<()> {
        let input = self.input.as_mut().expect("started with input");
        // A program that has stopped reading has a better explanation than "broken pipe".
        input.write_all(text.as_bytes()).or_else(|cause| {
            self.finish()?;
            Err(self.io_error(cause))
        })
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// The output up to the next `end`. At the end of the output, None or the program's failure.
    pub fn until(&mut self, end: u8) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        self.output.read_until(end, &mut bytes).map_err(|cause| self.io_error(cause))?;
        if bytes.pop_if(|last| *last == end).is_none() {
            self.finish()?;
            return Ok((!bytes.is_empty()).then(|| lossy(bytes)));
        }
        Ok(Some(lossy(bytes)))
    }

    /// The next `count` bytes, or fewer at the end of the output.
    pub fn read(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(if count <= 1 << 24 { count as usize } else { 0 });
        let read = self.output.by_ref().take(count).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|cause| self.io_error(cause))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.wait()?.map_or(Ok(()), |stderr| Err(self.failure(stderr)))
    }

    /// None on success, else what the program wrote to stderr, on one line.
    fn wait(&mut self) -> Result<Option<String>> {
        self.close_input();
        if self.child.lock().wait().map_err(|cause| self.io_error(cause))?.success() {
            return Ok(None);
        }
        if self.stop.is_due() {
            return Err(Error::Stopped { program: self.name });
        }
        let mut bytes = Vec::new();
        let read = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut bytes));
        read.map_err(|cause| self.io_error(cause))?;
        let text = lossy(bytes);
        let lines = text.split(char::is_control).map(str::trim).filter(|line| !line.is_empty());
        let lines: Vec<_> = lines.map(|line| line.trim_start_matches("fatal: ")).collect();
        // The last lines hold the cause; a damaged repository can give thousands before them.
        Ok(Some(lines[lines.len().saturating_sub(6)..].join("; ")))
    }

    fn failure(&self, stderr: String) -> Error {
        let message =
            if stderr.is_empty() { "it stopped without a reason".to_owned() } else { stderr };
        let message = self.hint.iter().fold(message, |message, hint| format!("{message}; {hint}"));
        Error::Failed { program: self.name, root: self.root.clone(), message }
    }

    fn io_error(&self, cause: io::Error) -> Error {
        Error::Io { program: self.name, root: self.root.clone(), cause }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the program has already ended.
        let mut child = self.child.lock();
        let _ = child.kill();
        let _ = child.wait();
    }
}

/// All that a program prints as a file's contents, within the limit.
pub(crate) fn contents(program: Program) -> Result<Vec<u8>> {
    let mut running = program.start()?;
    let bytes = running.read(crate::MAX_CONTENTS + 1)?;
    if bytes.len() as u64 > crate::MAX_CONTENTS {
        let rest = io::copy(&mut running.output, &mut io::sink());
        let size = bytes.len() as u64 + rest.map_err(|cause| running.io_error(cause))?;
        return Err(Error::TooLarge { size, limit: crate::MAX_CONTENTS });
    }
    running.finish().map(|()| bytes)
}

fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}
