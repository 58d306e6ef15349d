//! The ignored tests need a cluster:
//! `cargo xtask opensearch -- cargo test -p symtrail-opensearch -- --ignored`.

#[macro_use]
#[path = "../../../store/tests/store/contract.rs"]
mod contract;
mod cluster;
mod faults;
#[path = "../../../store/tests/store/model.rs"]
mod model;
mod server;

use std::time::Duration;

use symtrail_opensearch::{Access, OpenSearchStore, Timing};

fn open(url: &str, timing: Timing) -> OpenSearchStore {
    OpenSearchStore::new(url, Access::default(), timing, &std::env::temp_dir()).unwrap()
}

fn impatient() -> Timing {
    Timing { read_patience: Duration::ZERO, write_patience: Duration::ZERO, ..Timing::default() }
}

#[track_caller]
fn assert_fails<T>(result: symtrail_store::Result<T>, words: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(words), "{message}");
}
