//! The contract on a real cluster, and what only a cluster can go through.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use symtrail_opensearch::{OpenSearchStore, Timing};
use symtrail_store::{Effort, Part, Store, TrigramPlan, live};

use crate::contract::Site;
use crate::model::{self, EVERY_KEY, Model};
use crate::server::{Answer, Request, serve};
use crate::{assert_fails, impatient, open};

struct Name {
    host: String,
    name: String,
}

impl Default for Name {
    fn default() -> Name {
        let url = std::env::var("SYMTRAIL_TEST_OPENSEARCH").expect("see main.rs for the command");
        let host = url.trim_start_matches("opensearch+http://").split(',').next().unwrap();
        Name { host: host.into(), name: format!("test-{}", fastrand::u64(..)) }
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        self.ask("DELETE", "*", Value::Null);
    }
}

impl Site for Name {
    fn open(&self) -> Box<dyn Store> {
        Box::new(self.with(Timing::default()))
    }

    fn open_eager(&self) -> Box<dyn Store> {
        Box::new(self.with(Timing { grace: Duration::ZERO, ..Timing::default() }))
    }

    fn stored(&self) -> u64 {
        self.ask("POST", "*/_refresh", Value::Null);
        let rows = json!({"query": {"exists": {"field": "place"}}});
        self.ask("POST", "*/_count", rows)["count"].as_u64().unwrap()
    }
}

impl Name {
    fn with(&self, timing: Timing) -> OpenSearchStore {
        open(&format!("opensearch+http://{}/{}", self.host, self.name), timing)
    }

    /// A store whose requests go to `relay`, with the cluster's host.
    fn through(
        &self,
        timing: Timing,
        mut relay: impl FnMut(Request, &str) -> Option<Answer> + Send + 'static,
    ) -> OpenSearchStore {
        let host = self.host.clone();
        let proxy = serve(move |request| relay(request, &host));
        open(&format!("opensearch+http://{proxy}/{}", self.name), timing)
    }

    /// The path follows the name and a dot.
    fn ask(&self, method: &str, path: &str, body: Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let path = format!("/{}.{path}", self.name);
        let (status, text) =
            Request { method: method.into(), path, body, ..Request::default() }.send(&self.host);
        assert!(status < 300, "{text}");
        serde_json::from_str(&text).unwrap()
    }
}

contract_tests!(
    #[ignore = "needs a cluster"]
    Name
);

#[test]
#[ignore = "needs a cluster"]
fn a_writer_that_was_given_up_cannot_publish_what_was_swept() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(2));
    let old = Model::published(&*site.open(), "one", 10, rng);
    site.open_eager().sweep(Effort::Thorough).unwrap();
    let stored = site.stored();
    let stalled = site.open().write("one", &|| {}).unwrap();
    let mut new = old.clone();
    new.add(&*stalled, vec![model::document(rng)]).unwrap();
    stalled.read().unwrap();

    site.with(Timing { lease: Duration::ZERO, ..Timing::default() })
        .sweep(Effort::Thorough)
        .unwrap();
    assert_eq!(site.stored(), stored);
    assert_fails(new.publish(&*stalled), "another indexer has changed one");
    old.assert_answers(&*site.open().read().unwrap(), 1, rng);
}

#[test]
#[ignore = "needs a cluster"]
fn a_reader_that_outlives_the_grace_fails_and_gives_no_short_list() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(3));
    let store = site.open_eager();
    let old = Model::published(&*store, "one", 10, rng);
    store.sweep(Effort::Thorough).unwrap();
    let (reader, ids) = (site.open_eager().read().unwrap(), old.ids());
    Model::published(&*store, "one", 1, rng);
    store.sweep(Effort::Thorough).unwrap();

    assert_fails(reader.postings(&[b"a"], &ids), "is gone");
    assert_fails(model::terms(&*reader, EVERY_KEY, &ids), "is gone");
    assert_fails(reader.trigrams(&TrigramPlan::Trigram(0), &ids), "is gone");
    assert_fails(reader.part(ids.min().unwrap(), Part::Facts), "is gone");
}

#[test]
#[ignore = "needs a cluster"]
fn lost_answers_and_refused_rows_are_asked_again() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(4));
    let (mut chance, mut refused) = (rng.fork(), HashSet::new());
    let store = site.through(Timing::default(), move |mut request, host| {
        if request.path.contains("_bulk") {
            let lines: Vec<String> = request.body.split_inclusive('\n').map(String::from).collect();
            let (mut items, mut taken) = (Vec::new(), String::new());
            for row in lines.chunks(2) {
                let is_refused =
                    !taken.is_empty() && refused.len() < 20 && refused.insert(row[0].clone());
                items.push(json!({"index": {"status": if is_refused { 429 } else { 201 }}}));
                taken.extend((!is_refused).then(|| row.concat()));
            }
            request.body = taken;
            request.send(host);
            return Some((200, json!({"items": items}).to_string()));
        }
        let answer = request.send(host);
        // The first answer of all must arrive, or the address counts as wrong.
        (answer.0 == 404 || chance.u32(..4) > 0).then_some(answer)
    });
    let mut model = Model::default();
    for _ in 0..4 {
        model.update(&store, "one", 12, rng).unwrap();
    }
    store.sweep(Effort::Thorough).unwrap();
    model.assert_answers(&*store.read().unwrap(), 1, rng);
    assert_eq!(site.open().check().unwrap(), [""; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn an_indexer_cut_off_at_any_request_leaves_the_old_state_or_the_new() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(5));
    let mut model = Model::published(&*site.open(), "one", 6, rng);
    let timing = Timing { lease: Duration::ZERO, grace: Duration::ZERO, ..impatient() };
    for allowed in 0.. {
        let mut writes = 0;
        let store = site.through(timing, move |request, host| {
            let is_read = request.method == "GET" || request.path.contains("_search");
            writes += usize::from(!is_read && !request.path.contains("lease"));
            (writes <= allowed).then(|| request.send(host))
        });
        let mut new = model.clone();
        new.0.pop_first();
        let result = new.update(&store, "one", 1, rng).and_then(|()| {
            model = new;
            store.sweep(Effort::Thorough)
        });
        let reader = site.open().read().unwrap();
        assert_eq!(live(&*reader).unwrap().difference_len(&model.ids()), 1, "all but the root");
        model.assert_answers(&*reader, 1, rng);
        if result.is_ok() {
            return assert!(allowed > 10, "only {allowed} writes were tried");
        }
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_rejected_or_vanished_row_stops_the_publishing() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(6));
    type Edit = fn(&str) -> String;
    let edits: [(Edit, _); 2] = [
        (|body| body.replacen("\"owner\"", "\"unknown\"", 1), "strict_dynamic_mapping_exception"),
        (|body| body.replacen("\"_id\":\"", "\"_id\":\"same\",\"routing\":\"", 2), "are gone"),
    ];
    for (edit, words) in edits {
        let store = site.through(Timing::default(), move |request, host| {
            let body =
                if request.path.contains("_bulk") { edit(&request.body) } else { request.body };
            Some(Request { body, ..request }.send(host))
        });
        assert_fails(Model::default().update(&store, "one", 5, rng), words);
        assert!(site.open().read().unwrap().catalogue().projects.is_empty());
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_check_finds_lost_rows_and_a_sweep_does_not_hide_them() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(7));
    Model::published(&*site.open(), "one", 200, rng);
    let last_piece = json!({"exists": {"field": "pieces"}});
    let page = json!({"bool": {"filter": {"exists": {"field": "page"}}, "must_not": last_piece}});
    site.ask("POST", "*/_delete_by_query?refresh=true", json!({"query": page, "max_docs": 1}));
    assert_fails(site.open().sweep(Effort::Thorough), "damaged");
    let found = site.open().check().unwrap();
    assert!(
        matches!(&found[..], [only] if only.starts_with("the cluster has lost rows")),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_foreign_index_is_left_untouched() {
    let site = Name::default();
    site.ask("PUT", "root/_doc/1?refresh=true", json!({"theirs": 1}));
    assert_fails(site.open().write("one", &|| {}), "is not symtrail's");
    assert_eq!(site.ask("GET", "*/_count", Value::Null)["count"], 1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_store_that_is_made_anew_shares_nothing_with_the_old() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(8));
    let store = site.open();
    Model::published(&*store, "one", 5, rng).assert_answers(&*store.read().unwrap(), 1, rng);
    site.ask("DELETE", "*", Value::Null);
    Model::published(&*site.open(), "one", 5, rng).assert_answers(&*store.read().unwrap(), 1, rng);
}

#[test]
#[ignore = "needs a cluster"]
fn reading_one_at_a_time_takes_few_requests() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(9));
    let model = Model::published(&*site.open(), "one", 400, rng);
    let (sender, requests) = mpsc::channel();
    let store = site.through(Timing::default(), move |request, host| {
        sender.send(()).unwrap();
        Some(request.send(host))
    });
    let (reader, all) = (store.read().unwrap(), model.ids());
    for (part, most) in [(Part::Header, 10), (Part::Facts, 40)] {
        all.iter().for_each(|id| drop(reader.part(id, part).unwrap()));
        assert!(requests.try_iter().count() < most);
    }
    for number in 0..1000 {
        reader.postings(&[format!("a{number}").as_bytes()], &all).unwrap();
    }
    assert!(requests.try_iter().count() < 40);
}

#[test]
#[ignore = "needs a cluster"]
fn a_root_of_format_1_is_read_and_then_migrated_by_its_first_write() {
    let (site, rng) = (Name::default(), &mut Rng::with_seed(10));
    let old = Model::published(&*site.open(), "one", 20, rng);
    let root =
        |field: &str| site.ask("GET", "root/_doc/root", Value::Null)["_source"][field].take();
    let rows = json!({"owner": 0, "stamp": "", "segments": root("segments"), "retired": []});
    let first = json!({
        "format": 1, "identity": root("identity"), "stamp": "old",
        "catalogue": {"projects": root("catalogue")["projects"]}, "holdings": {"one": rows},
    });
    site.ask("PUT", "root/_doc/root", first);
    old.assert_answers(&*site.open().read().unwrap(), 1, rng);
    assert_eq!(root("format"), 1);

    Model::published(&*site.open(), "two", 5, rng);
    site.open_eager().sweep(Effort::Thorough).unwrap();
    old.assert_answers(&*site.open().read().unwrap(), 1, rng);
    assert_eq!(root("format"), 2);
}
