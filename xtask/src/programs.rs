//! Builds symtrail, and runs programs.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wait4::Wait4;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

pub fn target_directory() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

#[derive(Args)]
pub struct Binary {
    /// Use this symtrail instead of building the one that is packaged
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

impl Binary {
    pub fn path(&self) -> Result<PathBuf> {
        if let Some(given) = &self.binary {
            return given
                .canonicalize()
                .with_context(|| format!("cannot find {}", given.display()));
        }
        let mut cargo = Command::new(env!("CARGO"));
        run(cargo.args(["build", "--profile", "packaged", "--locked"]).current_dir(repository()))?;
        Ok(target_directory().join(format!("packaged/symtrail{}", std::env::consts::EXE_SUFFIX)))
    }
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}; is it installed?", command.get_program().display())
}

/// Returns what it prints.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| cannot_run(command))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What a whole process cost, with its children.
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub peak_bytes: u64,
    pub output: Vec<u8>,
}

/// The status 1, with which searches say that they found nothing, is no failure.
pub fn measure(command: &mut Command) -> Result<Cost> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let used = command.spawn().with_context(|| cannot_run(command))?.wait4()?;
    let wall = start.elapsed().as_secs_f64();
    let succeeded = matches!(used.status.code(), Some(0 | 1));
    let (file, mut output) = (if succeeded { &mut stdout } else { &mut stderr }, Vec::new());
    file.rewind().and_then(|()| file.read_to_end(&mut output))?;
    ensure!(succeeded, "{command:?} failed: {}", String::from_utf8_lossy(&output));
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Cost { wall, cpu, peak_bytes: used.rusage.maxrss, output })
}

/// The run with the median wall time, after one that warms the caches.
pub fn median(runs: usize, command: &mut Command) -> Result<Cost> {
    measure(command)?;
    let mut costs = (0..runs.max(1)).map(|_| measure(command)).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    Ok(costs.swap_remove(costs.len() / 2))
}

/// The bytes of a file, or of all files in a directory.
pub fn size_on_disk(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter_map(|it| it.metadata().ok()).filter(|it| it.is_file()).map(|it| it.len()).sum()
}
