//! Bad addresses, and servers that are no sound cluster. None of this needs a real one.

use std::path::Path;

use roaring::RoaringBitmap;
use serde_json::{Value, json};
use symtrail_opensearch::{Access, OpenSearchStore, Timing, is_address};
use symtrail_store::{Error, Part, Store, TrigramPlan};

use crate::model::{self, EVERY_KEY};
use crate::server::{Answer, serve};
use crate::{assert_fails, impatient, open};

fn store_at(host: &str) -> OpenSearchStore {
    open(&format!("opensearch+http://{host}/code"), impatient())
}

/// The answer for a root whose one segment has document 1.
fn root(format: u32) -> Answer {
    let segment = json!({"id": 2, "documents": "OjAAAAEAAAAAAAAAEAAAAAEA", "bytes": 1});
    let root = json!({
        "format": format, "identity": "x", "stamp": "y", "catalogue": {"projects": {}},
        "holdings": {"one": {"owner": 0, "stamp": "", "segments": [segment], "retired": []}},
    });
    (200, json!({"_seq_no": 0, "_primary_term": 1, "_source": root}).to_string())
}

#[test]
fn a_bad_address_is_refused_without_showing_a_password() {
    let new = |url| OpenSearchStore::new(url, Access::default(), impatient(), Path::new(""));
    for (url, words) in [
        ("opensearch://host/code", "expected opensearch+http://"),
        ("opensearch+http://host:9200", "expected"),
        ("opensearch+http://host:9200/", "expected"),
        ("opensearch+http://host:port/code", "expected"),
        ("opensearch+http://host,/code", "expected"),
        ("opensearch+http://:9200/code", "expected"),
        ("opensearch+http://host/Code", "a name is"),
        ("opensearch+http://host/_all", "a name is"),
        ("opensearch+http://host/code*", "a name is"),
        ("opensearch+http://host/a/../b", "a name is"),
        ("opensearch+https://ida:sec/ret@host/code", "the address of the index: credentials"),
    ] {
        assert!(is_address(url));
        assert_fails(new(url), words);
    }
    let store = new("OpenSearch+HTTPS://[::1]:9200,host/code-1/").unwrap();
    assert_eq!(store.location(), "OpenSearch+HTTPS://[::1]:9200,host/code-1");
    assert!(!is_address("opensearch/index"));
}

#[test]
fn credentials_come_from_a_variable_or_a_file() {
    let host = serve(|request| match request.authorization.as_str() {
        "Basic aWRhOnA6dw==" => Some(root(1)),
        _ => Some((401, "Unauthorized".into())),
    });
    let read = |suffix: &str, value: &str| {
        let wanted = format!("SYMTRAIL_OPENSEARCH_{suffix}");
        let access = Access::from_variables(|name| (name == wanted).then(|| value.into()))?;
        let url = format!("opensearch+http://{host}/code");
        OpenSearchStore::new(&url, access, Timing::default(), Path::new(""))?.read()
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    std::fs::write(path, "\u{feff}ida:p:w\r\n\r\n").unwrap();
    read("CREDENTIALS", "ida:p:w").unwrap();
    read("CREDENTIALS_FILE", path).unwrap();
    assert_fails(read("CREDENTIALS", "ida:wrong"), "refuses access");
    assert_fails(read("CREDENTIALS", ""), "check SYMTRAIL_OPENSEARCH_CREDENTIALS");
    assert_fails(read("CREDENTIALS", "ida"), "USER:PASSWORD");
    assert_fails(read("CREDENTIALS_FILE", &format!("{path}.none")), "cannot read");
    assert_fails(read("CA_FILE", path), "no certificate");
}

#[test]
fn a_silent_host_is_passed_over_and_a_silent_cluster_is_named() {
    let (silent, sound) = (serve(|_| None), serve(|_| Some(root(1))));
    for _ in 0..10 {
        store_at(&format!("{silent},{sound}")).read().unwrap();
    }
    let store = open(&format!("opensearch+http://{silent}/code"), Timing::default());
    assert_fails(store.write("one", &|| {}), &format!("cannot reach the cluster (http://{silent}"));
}

#[test]
fn another_kind_of_server_or_a_newer_format_is_not_written_to() {
    for (answer, words) in [
        ((404, "<html>".to_owned()), "no OpenSearch cluster"),
        ((302, String::new()), "no OpenSearch cluster"),
        ((200, "<html>".to_owned()), "not one that OpenSearch gives"),
        (root(99), "index format 99"),
    ] {
        let host = serve(move |request| (request.method == "GET").then(|| answer.clone()));
        assert_fails(store_at(&host).write("one", &|| {}), words);
    }
}

#[test]
fn a_partial_answer_is_an_error_and_not_a_short_list() {
    let found = |timed_out: bool, successful: u32| {
        let shards = json!({"total": 2, "successful": successful});
        let words = json!({"words": {"buckets": []}});
        json!({"timed_out": timed_out, "_shards": shards, "hits": {"hits": []}, "aggregations": words})
    };
    let error = |kind: &str| json!({"error": {"type": kind, "reason": "why"}});
    let answers: [(u16, Value, &str); 6] = [
        (200, found(false, 1), "only 1 of 2 shards"),
        (200, found(true, 2), "cut a search short"),
        (503, error("search_phase_execution_exception"), "_cluster/health"),
        (403, json!("Request throttled due to too many requests"), "too busy"),
        (429, error("rejected_execution_exception"), "too busy"),
        (404, error("index_not_found_exception"), "index_not_found_exception: why"),
    ];
    for (status, body, words) in answers {
        let host = serve(move |request| {
            Some(if request.method == "GET" { root(1) } else { (status, body.to_string()) })
        });
        let (reader, within) = (store_at(&host).read().unwrap(), RoaringBitmap::from([1]));
        assert_fails(reader.postings(&[b"a"], &within), words);
        assert_fails(model::terms(&*reader, EVERY_KEY, &within), words);
        assert_fails(reader.trigrams(&TrigramPlan::Trigram(1), &within), words);
        assert!(matches!(reader.part(1, Part::Header), Err(Error::Remote { .. })));
    }
}

#[test]
fn settings_that_a_cluster_forbids_are_relaxed() {
    let refusal =
        |reason: &str| (400, json!({"error": {"type": "refused", "reason": reason}}).to_string());
    let host = serve(move |request| {
        Some(match request.body.as_str() {
            _ if request.method == "GET" => {
                (404, json!({"error": {"type": "index_not_found_exception"}}).to_string())
            }
            body if body.contains("DOCUMENT") => {
                refusal("index.replication.type should be SEGMENT")
            }
            body if body.contains("0-2") => {
                refusal("expected a multiple of total awareness attributes")
            }
            body => refusal(if body.contains("0-all") { "both were relaxed" } else { body }),
        })
    });
    assert_fails(store_at(&host).write("one", &|| {}), "both were relaxed");
}

#[test]
fn replicas_that_copy_segments_are_not_searched() {
    for (kind, is_primary) in [("DOCUMENT", false), ("SEGMENT", true)] {
        let host = serve(move |request| {
            let settings =
                json!({"code.x": {"settings": {"index": {"replication": {"type": kind}}}}});
            let reason = format!("primary: {}", request.path.ends_with("preference=_primary"));
            Some(match request.method.as_str() {
                "GET" if request.path.ends_with("/_settings") => (200, settings.to_string()),
                "GET" => root(1),
                _ => (400, json!({"error": {"type": "seen", "reason": reason}}).to_string()),
            })
        });
        let reader = store_at(&host).read().unwrap();
        assert_fails(
            reader.postings(&[b"a"], &RoaringBitmap::from([1])),
            &format!("primary: {is_primary}"),
        );
    }
}
