//! Has `wrk` send a server equal parts of six kinds of request, and reports how it bears them.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Sample;
use crate::programs::run;
use crate::server::Server;

/// So many names are asked for in turn, which is more than the caches hold answers for.
pub const NAMES: usize = 3000;

/// It sends the `requests` that are written before it.
const SCRIPT: &str = r#"
local sent = 0
function request()
  sent = sent + 1
  local path, body = unpack(requests[sent % #requests + 1])
  return wrk.format(body and "POST" or "GET", path, { ["content-type"] = "application/json" }, body)
end
function done(summary, latency)
  local errors = summary.errors
  print(string.format("Under load: %.0f requests a second, %.0f ms at the median, %.0f ms at p99, %d of %d failed.",
    summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    errors.status + errors.timeout + errors.read + errors.write + errors.connect, summary.requests))
end
"#;

pub fn report(server: &Server, samples: &[Sample], seconds: u32) -> Result<()> {
    let projects: Value = serde_json::from_str(&server.request("/api/v2/projects", "{}")?.0)?;
    let project = projects["items"][0]["project"].as_str().context("the index has no project")?;
    let mut script = tempfile::NamedTempFile::new()?;
    writeln!(script, "local requests = {{")?;
    for Sample { words: [word, _], path } in samples {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "/._-".contains(it);
        let file = if path.chars().all(is_plain) { path } else { "" };
        for page in [
            format!("/search?full={word}"),
            format!("/search?refs={word}"),
            format!("/api/v1/search?full={word}&maxresults=25"),
            format!("/xref/{project}/{file}"),
        ] {
            writeln!(script, "{{ {} }},", json!(page))?;
        }
        for (name, body) in [
            ("grep", json!({ "patterns": [word], "word": true, "limit": 100 })),
            ("definitions", json!({ "target": word, "limit": 25 })),
        ] {
            writeln!(script, r#"{{ "/api/v2/{name}", {} }},"#, json!(body.to_string()))?;
        }
    }
    writeln!(script, "}}{SCRIPT}")?;
    let mut wrk = Command::new("wrk");
    wrk.args(["-t1", "-c64", "--timeout", "30s", "-d", &seconds.to_string(), "-s"]);
    let printed = run(wrk.arg(script.path()).arg(server.url()))?;
    let heap = server.heap_bytes()? as f64 / 1e6;
    println!("\n{} The heap is {heap:.0} MB.", printed.lines().last().unwrap_or_default());
    Ok(())
}
