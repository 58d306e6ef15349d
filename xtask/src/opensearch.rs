//! Runs a command beside a throwaway OpenSearch cluster on loopback.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};

const VERSION: &str = "2.19";
/// OpenSearch refuses to run as root.
const NOBODY: u32 = 65534;
const START_TIMEOUT: Duration = Duration::from_secs(300);

/// Starts an OpenSearch cluster, runs a command, and removes the cluster
///
/// The command finds the address of the cluster in SYMTRAIL_TEST_OPENSEARCH, and the process ids of
/// its nodes in SYMTRAIL_TEST_NODES. It needs Java, and OPENSEARCH_HOME or micromamba.
/// For a measurement, set OPENSEARCH_JAVA_OPTS=-XX:TieredStopAtLevel=4.
#[derive(clap::Args)]
pub struct Cluster {
    /// Two data nodes and a small third that keeps the quorum, instead of one node
    #[arg(long)]
    replicated: bool,
    /// The heap of each data node, in MB
    #[arg(long, default_value_t = 768)]
    heap: u32,
    /// The first node's HTTP port; its transport port is 100 higher
    #[arg(long, default_value_t = 9250)]
    port: u16,
    #[arg(required = true, last = true)]
    command: Vec<String>,
}

struct Node {
    process: Child,
    log: PathBuf,
}

impl Drop for Node {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Cluster {
    pub fn run(&self) -> Result<()> {
        let (home, scratch) = (home()?, tempfile::tempdir()?);
        let (count, with_data) = if self.replicated { (3, 2) } else { (1, 1) };
        let start = |number| self.start(&home, scratch.path(), number, count, number < with_data);
        let mut nodes = (0..count).map(start).collect::<Result<Vec<_>>>()?;
        let began = Instant::now();
        while !(0..count).all(|number| is_ready(self.port + number, count)) {
            for node in &mut nodes {
                if node.process.try_wait()?.is_some() || began.elapsed() > START_TIMEOUT {
                    bail!("OpenSearch did not start:\n{}", fs::read_to_string(&node.log)?);
                }
            }
            thread::sleep(Duration::from_millis(500));
        }
        let ids: Vec<_> = nodes.iter().map(|node| node.process.id().to_string()).collect();
        let address = format!("opensearch+http://{}", hosts(self.port, with_data));
        let status = Command::new(&self.command[0])
            .args(&self.command[1..])
            .env("SYMTRAIL_TEST_OPENSEARCH", address)
            .env("SYMTRAIL_TEST_NODES", ids.join(" "))
            .status()
            .with_context(|| format!("cannot run {}", self.command[0]))?;
        ensure!(status.success(), "{} ended with {status}", self.command[0]);
        Ok(())
    }

    fn start(
        &self,
        home: &Path,
        scratch: &Path,
        number: u16,
        count: u16,
        has_data: bool,
    ) -> Result<Node> {
        let (http, transport) = (self.port + number, self.port + 100 + number);
        // Or the command would be run against whatever listens there.
        TcpListener::bind(("127.0.0.1", http)).with_context(|| format!("port {http} is taken"))?;
        let directory = scratch.join(number.to_string());
        fs::create_dir(&directory)?;
        let (path, seeds) = (directory.display(), hosts(self.port + 100, count));
        let (roles, heap) = if has_data { (", data", self.heap) } else { ("", 256) };
        let settings = [
            format!("node.roles: [cluster_manager{roles}]"),
            format!("path: {{data: {path}/data, logs: {path}/logs}}"),
            "network.host: 127.0.0.1".into(),
            format!("http.port: {http}\ntransport.port: {transport}"),
            format!("node.name: node-{number}\ndiscovery.seed_hosts: {seeds}"),
            "cluster.initial_cluster_manager_nodes: [node-0]".into(),
            "cluster.routing.allocation.disk.threshold_enabled: false".into(),
            // Or garbage that the serial collector has not reached yet would refuse every request.
            "indices.breaker.total.use_real_memory: false".into(),
        ];
        fs::write(directory.join("opensearch.yml"), settings.join("\n"))?;
        // In a run of minutes, the optimising compiler costs more than it saves.
        let options = format!(
            "-Xms{heap}m\n-Xmx{heap}m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n\
             -Djava.io.tmpdir={path}\n18-23:-Djava.security.manager=allow\n"
        );
        fs::write(directory.join("jvm.options"), options)?;
        let logging = "appender.out.type = Console\nappender.out.name = out\n\
                       rootLogger.level = warn\nrootLogger.appenderRef.out.ref = out\n";
        fs::write(directory.join("log4j2.properties"), logging)?;

        let log = directory.join("output");
        let output = File::create(&log)?;
        let mut command = Command::new(home.join("bin/opensearch"));
        command.env("OPENSEARCH_PATH_CONF", &directory).env("OPENSEARCH_TMPDIR", &directory);
        command.env("OPENSEARCH_JAVA_HOME", java_home()?).current_dir(&directory);
        if output.metadata()?.uid() == 0 {
            for path in [scratch, &directory] {
                chown(path, Some(NOBODY), Some(NOBODY))?;
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        command.stdin(Stdio::null()).stderr(output.try_clone()?).stdout(output);
        let process = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
        Ok(Node { process, log })
    }
}

fn hosts(first_port: u16, count: u16) -> String {
    Vec::from_iter((0..count).map(|number| format!("127.0.0.1:{}", first_port + number))).join(",")
}

fn is_ready(port: u16, nodes: u16) -> bool {
    let mut answer = String::new();
    let asked = TcpStream::connect(("127.0.0.1", port)).and_then(|mut stream| {
        let query = format!("wait_for_nodes={nodes}&wait_for_status=green&timeout=1s");
        write!(stream, "GET /_cluster/health?{query} HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut answer)
    });
    asked.is_ok() && answer.split(' ').nth(1) == Some("200")
}

/// Unless the user has one, conda-forge's package is put where any user can read it.
fn home() -> Result<PathBuf> {
    if let Some(home) = env::var_os("OPENSEARCH_HOME") {
        return Ok(home.into());
    }
    let prefix = PathBuf::from(format!("/var/tmp/symtrail-opensearch-{VERSION}"));
    let home = prefix.join("libexec/opensearch");
    // The package lacks this directory, so it also marks a finished installation.
    let plugins = home.join("plugins");
    if !plugins.is_dir() {
        let status = Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "-p"])
            .arg(&prefix)
            .arg(format!("opensearch={VERSION}"))
            .status()
            .context("install micromamba, or set OPENSEARCH_HOME")?;
        ensure!(status.success(), "micromamba could not install OpenSearch");
        fs::create_dir(plugins)?;
    }
    Ok(home)
}

fn java_home() -> Result<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let java = env::split_paths(&search_path).find_map(|it| it.join("java").canonicalize().ok());
    java.and_then(|java| Some(java.parent()?.parent()?.to_owned())).context("install Java 17")
}
