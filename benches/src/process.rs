//! Runs one child at a time, under a time limit.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The running child's process group, or 0.
static RUNNING: AtomicI32 = AtomicI32::new(0);

/// What a child that succeeded left behind.
#[derive(Debug)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// By the wall clock.
    pub seconds: f64,
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    NotFound,
    TimedOut,
    /// How it ended, and the most telling line that it wrote.
    Failed(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::NotFound => Failure::NotFound,
            _ => Failure::Failed(error.to_string()),
        }
    }
}

/// Runs `command` to its end. At `timeout` its whole process group is killed: a compiler's
/// surviving subprocess would disturb every later measurement.
pub fn run(command: &mut Command, timeout: Duration) -> Result<Output, Failure> {
    // Files, unlike pipes, need no reader running beside the program that is being timed.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let mut child = command.process_group(0).spawn()?;
    let group = Pid::from_child(&child).as_raw_nonzero().get();
    RUNNING.store(group, Ordering::SeqCst);

    let (finished, wait_for_finish) = mpsc::channel();
    let watchdog = thread::spawn(move || {
        let expired = wait_for_finish.recv_timeout(timeout).is_err();
        if expired {
            kill(group);
        }
        expired
    });
    let status = child.wait();
    let seconds = start.elapsed().as_secs_f64();
    RUNNING.store(0, Ordering::SeqCst);
    // This fails only when the watchdog has already fired.
    let _ = finished.send(());
    if watchdog.join().expect("the watchdog does not panic") {
        return Err(Failure::TimedOut);
    }

    let (status, stderr) = (status?, contents(stderr)?);
    if status.success() {
        return Ok(Output { stdout: contents(stdout)?, stderr, seconds });
    }
    let text = String::from_utf8_lossy(&stderr);
    let line = text.lines().find(|line| line.contains("error")).or(text.lines().next());
    Err(Failure::Failed(line.map_or(status.to_string(), |line| format!("{status}: {line}"))))
}

/// Makes the running child end with us. In a group of its own, it does not see Ctrl-C.
pub fn forward_signals() -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    thread::spawn(move || {
        for signal in &mut signals {
            kill(RUNNING.load(Ordering::SeqCst));
            let _ = emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// The file that running `program` would start.
pub fn locate(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return program.is_file().then(|| program.into());
    }
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(program)).find(|path| path.is_file())
}

fn kill(group: i32) {
    if let Some(group) = Pid::from_raw(group) {
        // The group may have ended by itself.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, milliseconds: u64) -> Result<Output, Failure> {
        run(Command::new("sh").args(["-c", script]), Duration::from_millis(milliseconds))
    }

    #[test]
    fn both_streams_are_captured() {
        let output = shell("echo out; echo err >&2", 60_000).unwrap();
        assert_eq!((&*output.stdout, &*output.stderr), (&b"out\n"[..], &b"err\n"[..]));
    }

    #[test]
    fn a_failure_quotes_the_first_error() {
        let failure = shell("echo warning >&2; echo 'error: no' >&2; exit 3", 60_000).unwrap_err();
        assert_eq!(failure, Failure::Failed("exit status: 3: error: no".into()));
    }

    #[test]
    fn a_missing_program_is_told_apart() {
        let failure = run(&mut Command::new("/no/such/cc"), Duration::from_secs(60)).unwrap_err();
        assert_eq!(failure, Failure::NotFound);
    }

    #[test]
    fn a_timeout_ends_the_grandchildren_too() {
        let dir = tempfile::tempdir().unwrap();
        let trace = dir.path().join("survived");
        let script = format!("(sleep 1; touch '{}') & wait", trace.display());
        assert_eq!(shell(&script, 50).unwrap_err(), Failure::TimedOut);
        thread::sleep(Duration::from_millis(1500));
        assert!(!trace.exists());
    }
}
