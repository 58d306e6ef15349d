//! A running `symtrail serve`, and plain requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// It is killed when it is dropped.
pub struct Server {
    process: Child,
    /// Its host and port.
    address: String,
}

impl Server {
    /// `command` must be `symtrail serve` with all but the address to listen on.
    pub fn start(command: &mut Command) -> Result<Server> {
        let process = command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
        let mut server = Server { process, address: String::new() };
        let log = server.process.stderr.take().context("the server has no stderr")?;
        let mut lines = BufReader::new(log).lines().map_while(Result::ok);
        let address =
            lines.find_map(|line| Some(line.split_once("Serving on http://")?.1.to_owned()));
        server.address = address.context("the server did not start")?.trim_end_matches('/').into();
        let warnings = lines.filter(|line| line.contains("WARN") || line.contains("ERROR"));
        std::thread::spawn(move || warnings.for_each(|line| eprintln!("{line}")));
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Sends a GET, or with a body a POST of JSON. Returns the answer's body, and the seconds from
    /// sending to its end. Any status but 200 is an error.
    pub fn request(&self, path: &str, body: &str) -> Result<(String, f64)> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address)?, Vec::new());
        let (method, host) = (if body.is_empty() { "GET" } else { "POST" }, &self.address);
        let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        let request =
            format!("{method} {path} HTTP/1.0\r\nhost: {host}\r\n{headers}\r\n\r\n{body}");
        let start = Instant::now();
        stream.write_all(request.as_bytes())?;
        stream.read_to_end(&mut answer)?;
        let (seconds, answer) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&answer));
        let (head, body) = answer.split_once("\r\n\r\n").unwrap_or((&answer, ""));
        ensure!(head.split(' ').nth(1) == Some("200"), "{path} was answered with {answer:.400}");
        Ok((body.to_owned(), seconds))
    }

    /// Asks for the first 25 files of a search, with 10 lines each.
    pub fn search(&self, query: &str) -> Result<(String, f64)> {
        let body = serde_json::json!({ "query": query, "limit": 25, "lines_per_file": 10 });
        self.request("/api/v2/search", &body.to_string())
    }

    /// Returns its resident memory without mapped files. Only Linux tells that.
    pub fn heap_bytes(&self) -> Result<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        Ok(line.context("no RssAnon")?.trim_end_matches("kB").trim().parse::<u64>()? * 1024)
    }

    /// Returns the CPU seconds that it has used.
    pub fn stop(mut self) -> Result<f64> {
        self.process.kill()?;
        let used = self.process.wait4()?.rusage;
        // Its id may now be given to another process, which dropping it would kill.
        std::mem::forget(self);
        Ok((used.utime + used.stime).as_secs_f64())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
