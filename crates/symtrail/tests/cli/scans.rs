//! The index finds what a scan of every file finds, for patterns and for queries.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use symtrail_documents::words;
use symtrail_engine::grep::{Case, Grep};
use symtrail_engine::search::{Facet, FacetField, Facets, Form, Search, Sort};
use symtrail_engine::{Engine, OpenFile, Opened, Page, View};
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Role, function_at};
use symtrail_query::{Clause, Field, Filter, Node, Occur, Region, Term, TokenMatcher};
use symtrail_store::embedded::EmbeddedStore;

use crate::project::Project;

const NAMES: &[&str] =
    &["ab", "Ab", "abc", "abcd_e", "kelp", "KELP", "x1", "lock", "unlock", "été"];
const PROSE: &[&str] =
    &[" ", " ", "\n", "->", ".", "(", "'", "12", "3.5", "²", "\u{212a}elp", "ÉTÉ", "\t", "—"];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn prose() -> impl Strategy<Value = String> {
    let piece = prop_oneof![2 => select(NAMES), 3 => select(PROSE)];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

fn code() -> impl Strategy<Value = String> {
    let name = || select(&NAMES[..9]);
    let function = (name(), name(), name(), name(), prose()).prop_map(|(f, a, b, c, prose)| {
        format!("int {f}(int {a}) {{\n  /* {prose} */\n  return {b}->{c} + {c}(\"{a}\");\n}}\n")
    });
    let line = prop_oneof![3 => function, 1 => name().prop_map(|it| format!("int {it}(void);\n"))];
    prop::collection::vec(line, 1..3).prop_map(|lines| lines.concat())
}

/// An indexed tree of generated files, with their paths.
static TREE: LazyLock<(View, Vec<String>)> = LazyLock::new(|| {
    let (project, mut runner) = (Project::unindexed(""), TestRunner::deterministic());
    let paths = (0..48).map(|number| {
        let (extension, text) =
            if number % 2 == 0 { ("c", code().boxed()) } else { ("txt", prose().boxed()) };
        let path = format!("{}/f{number}.{extension}", ["ab", "test", "lock/ab"][number % 3]);
        project.write(&path, text.new_tree(&mut runner).unwrap().current());
        // Several updates leave several segments.
        if number % 16 == 15 {
            project.index();
        }
        path
    });
    let paths = paths.sorted().collect();
    let store = EmbeddedStore::new(project.path("../index"));
    (Engine::new(Arc::new(store)).view_all().unwrap(), paths)
});

fn patterns() -> impl Strategy<Value = String> {
    let atoms =
        [" ", "->", r"\.", r"\(", r"\b", r"\w", r"\s", "[a-k]", "[^a]", ".", "^", "$", "1", "el"];
    let atom = prop_oneof![select(NAMES), select(atoms.to_vec())].prop_map(String::from);
    atom.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
            1 => (inner, "[*+?]").prop_map(|(a, times)| format!("({a}){times}")),
        ]
    })
}

fn queries() -> impl Strategy<Value = String> {
    let name = || select(NAMES);
    let term = prop_oneof![
        4 => name().prop_map(String::from),
        2 => (name(), select(&[" ", "->", "("][..]), name(), select(&["", "", "~1", "~3"][..]))
            .prop_map(|(a, between, b, slop)| format!("\"{a}{between}{b}\"{slop}")),
        2 => select(&["ab*", "*lock", "?b", "*el*", "kelq~1", "/a[bc]+/", "[k TO m}", "1?"][..])
            .prop_map(String::from),
    ];
    let placed = prop_oneof![
        6 => (select(&["", "", "defs:", "refs:"][..]), term).prop_map(|(field, term)| format!("{field}{term}")),
        1 => (name(), name()).prop_map(|(a, b)| format!("{a}->{b}")),
        1 => (name(), select(&["(", ")", " ", "."][..])).prop_map(|(a, b)| format!("text:\"{a}{b}\"")),
        1 => patterns().prop_map(|pattern| format!("regex:/ab{pattern}/")),
    ]
    .boxed();
    let filter = select(vec![
        "in:code",
        "in:comment",
        "-in:string",
        "(in:comment OR in:string)",
        "scope:ab*",
        "-scope:lock",
        "role:call",
        "-role:definition",
        "case:yes",
        "case:no",
    ]);
    let whole =
        ["path:ab", "path:\"lock/ab\"", "path:f1*", "type:c", "lang:plain", "project:tree", "*:*"];
    let leaf = prop_oneof![
        4 => placed.clone(),
        2 => (placed, filter).prop_map(|(term, filter)| format!("({term} {filter})")),
        1 => select(whole.to_vec()).prop_map(String::from),
    ];
    leaf.prop_recursive(3, 6, 2, |inner| {
        let operator = select(&[" ", " AND ", " OR ", " OR ", " -", " NOT "][..]);
        (inner.clone(), operator, inner, select(&["", "", "^2"][..]))
            .prop_map(|(a, operator, b, boost)| format!("({a}{operator}{b}){boost}"))
    })
}

/// The obvious way to answer a query about one file, from its text and a fresh parse.
#[derive(Clone)]
struct Scan<'a> {
    file: &'a Opened<'a>,
    keeps_case: Option<bool>,
    filters: Vec<&'a Clause>,
}

impl<'a> Scan<'a> {
    /// The offsets to show, or None if the file does not match.
    fn node(&self, node: &'a Node) -> Option<Vec<u32>> {
        let (text, header) = (&**self.file.text, &self.file.file.header);
        let whole = |holds: bool| holds.then(Vec::new);
        match node {
            Node::Everything | Node::Term(Field::Project, _) => whole(true),
            Node::Boost(node, _) => self.node(node),
            Node::Group(clauses) => self.group(clauses),
            Node::Language(language) => whole(header.language == *language),
            Node::Term(Field::Type, term) => whole(term.to_string() == header.language.type_name()),
            Node::Term(Field::Path, term) => {
                let tokens = words::path_tokens(&header.path).collect_vec();
                whole(!self.among(&tokens, Field::Path, term).is_empty())
            }
            Node::Term(field, term) => self.term(*field, term),
            Node::Tokens(field, tokens) => {
                let each =
                    tokens.iter().map(|it| Some((it, self.term(*field, &Term::Word(it.clone()))?)));
                let each = each.collect::<Option<Vec<_>>>();
                let shown = each.map(|each| {
                    let words =
                        each.into_iter().filter(|it| it.0.starts_with(char::is_alphanumeric));
                    words.flat_map(|it| it.1).collect()
                });
                let phrase = Term::Phrase { tokens: tokens.clone(), slop: 0 };
                shown.map(|shown| {
                    self.term(*field, &phrase).filter(|_| *field == Field::Full).unwrap_or(shown)
                })
            }
            Node::Text(pattern) | Node::Regex(pattern) => {
                let source = if matches!(node, Node::Text(_)) {
                    regex::escape(pattern)
                } else {
                    pattern.clone()
                };
                let flags = if self.keeps_case == Some(false) { "(?mi)" } else { "(?m)" };
                let regex = regex::Regex::new(&format!("{flags}{source}")).unwrap();
                self.passing(regex.find_iter(text).map(|it| it.start() as u32))
            }
            other => panic!("no query is drawn with {other}"),
        }
    }

    fn group(&self, clauses: &'a [Clause]) -> Option<Vec<u32>> {
        let (mut inner, mut found) = (self.clone(), Vec::new());
        let mut rest = Vec::new();
        for clause in clauses {
            match clause.node {
                Node::Case(counts) => inner.keeps_case = Some(counts),
                _ if clause.node.is_filter() => inner.filters.push(clause),
                _ => rest.push(clause),
            }
        }
        for clause in rest {
            match (clause.occur, inner.node(&clause.node)) {
                (Occur::Required, None) | (Occur::Forbidden, Some(_)) => return None,
                (_, offsets) => found.extend(offsets),
            }
        }
        (!found.is_empty()).then(|| found.concat())
    }

    fn term(&self, field: Field, term: &Term) -> Option<Vec<u32>> {
        let text = &**self.file.text;
        let names = self.file.analysis.occurrences.iter();
        let spans: Vec<Span> = match field {
            Field::Full => words::tokens(text).map(|(span, _)| span).collect(),
            Field::Refs => names.map(|it| it.span).collect(),
            _ => names.filter(|it| it.role == Role::Definition).map(|it| it.span).collect(),
        };
        let starts = self.among(&spans.iter().map(|span| span.of(text)).collect_vec(), field, term);
        self.passing(starts.into_iter().map(|index| spans[index].start))
    }

    /// The indexes at which a term starts.
    fn among(&self, tokens: &[&str], field: Field, term: &Term) -> Vec<usize> {
        let folds = self.keeps_case.map_or(field.folds(), |keeps| !keeps);
        let indexes = |term: &Term| {
            let matcher = TokenMatcher::new(term, folds).unwrap();
            tokens.iter().positions(|token| matcher.matches(token)).collect_vec()
        };
        let Term::Phrase { tokens: words, slop } = term else { return indexes(term) };
        let each = words.iter().map(|word| indexes(&Term::Word(word.clone()))).collect_vec();
        let positions = each.iter().map(Vec::as_slice).enumerate().collect_vec();
        symtrail_query::phrase_places(&positions, *slop).into_iter().map(|it| it.start).collect()
    }

    fn passing(&self, offsets: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
        let passes = |at: &u32| self.filters.iter().all(|it| self.passes(it, *at));
        Some(offsets.filter(passes).collect_vec()).filter(|it| !it.is_empty())
    }

    fn passes(&self, clause: &Clause, at: u32) -> bool {
        let analysis = &self.file.analysis;
        let class = analysis.tokens.iter().find(|it| it.span.contains(at)).map(|it| it.class);
        let holds = match &clause.node {
            Node::Group(choices) => choices.iter().any(|choice| self.passes(choice, at)),
            Node::Filter(Filter::In(Region::Comment)) => class == Some(Class::Comment),
            Node::Filter(Filter::In(Region::String)) => class == Some(Class::String),
            Node::Filter(Filter::In(Region::Code)) => {
                !matches!(class, Some(Class::Comment | Class::String))
            }
            Node::Filter(Filter::Scope(term)) => function_at(&analysis.functions, at)
                .is_some_and(|it| !self.among(&[&it.name], Field::Defs, term).is_empty()),
            Node::Filter(Filter::Role(role)) => {
                analysis.occurrence_at(at).is_some_and(|it| analysis.occurrences[it].role == *role)
            }
            other => panic!("no query is drawn with {other}"),
        };
        holds != (clause.occur == Occur::Forbidden)
    }
}

#[test]
fn a_facet_counts_the_files_that_its_clause_leaves() {
    let view = &TREE.0;
    let facets = view.collect(&Facets { form: "lock".into(), limit: None }).unwrap().0;
    let fields = facets.iter().map(|facet| facet.field).dedup().collect_vec();
    assert_eq!(
        fields,
        [FacetField::Directory, FacetField::Language, FacetField::Kind, FacetField::Role]
    );
    for facet in facets {
        let form = Form::from(&*format!("lock {}", facet.clause));
        let files = view.collect(&Search { form, ..Search::default() }).unwrap().0.len() as u64;
        assert!(
            files == facet.files || !facet.exact && files < facet.files,
            "{files} for {facet:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn grep_finds_what_a_scan_finds(pattern in patterns(), [folds, word, multiline, invert]: [bool; 4]) {
        let ((view, paths), invert) = (&*TREE, invert && !multiline && word);
        let bounded = if word { format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}") } else { pattern.clone() };
        let regex = regex::RegexBuilder::new(&bounded).multi_line(true).case_insensitive(folds).build().unwrap();
        let mut expected = Vec::new();
        for path in paths {
            let text = view.file(path).unwrap().text().unwrap();
            let (index, count) = (text.line_index(), text.line_index().count());
            let starts: BTreeSet<u32> = regex.find_iter(&text).map(|it| index.position(it.start() as u32).line).collect();
            let matches = |line: &u32| if multiline { starts.contains(line) } else { regex.is_match(text.line(*line)) != invert };
            expected.extend((1..=count).filter(matches).map(|line| (path.clone(), line)));
        }
        let case = if folds { Case::Insensitive } else { Case::Sensitive };
        let grep = Grep { patterns: vec![pattern], case, word, multiline, invert, ..Grep::default() };
        let found = view.collect(&grep).unwrap().0.into_iter().map(|it| (it.record.path, it.record.line));
        prop_assert_eq!(found.collect_vec(), expected);
    }

    #[test]
    fn search_finds_what_a_scan_finds(query in queries(), opengrok_operators: bool) {
        let (view, paths) = &*TREE;
        let form = Form { query, opengrok_operators, ..Form::default() };
        let root = form.parse().unwrap().root;
        let expected = paths.iter().filter_map(|path| {
            let file = &view.file(path).unwrap().open().unwrap();
            let offsets = Scan { file, keeps_case: None, filters: Vec::new() }.node(&root)?;
            let lines = offsets.into_iter().map(|at| file.text.line_index().position(at).line);
            Some((path.clone(), lines.sorted().dedup().collect_vec()))
        });
        let found = view.collect(&Search { form, sort: Sort::Path, ..Search::default() }).unwrap().0;
        let found = found.into_iter().map(|it| (it.path, it.lines.iter().map(|it| it.record.line).collect_vec()));
        prop_assert_eq!(found.collect_vec(), expected.collect_vec());
    }

    #[test]
    fn every_facet_counts_or_bounds_what_a_click_gives(query in queries(), first_click: prop::sample::Index) {
        let view = &TREE.0;
        let mut form = Form::from(&*query);
        for _ in 0..2 {
            let facets = view.collect(&Facets { form: form.clone(), limit: None }).unwrap().0;
            let clicked = |facet: &Facet| Form { filters: [form.filters.clone(), vec![facet.clause.clone()]].concat(), ..form.clone() };
            for facet in &facets {
                let search = Search { form: clicked(facet), lines_per_file: Some(0), ..Search::default() };
                let files = view.collect(&search).unwrap().0.len() as u64;
                prop_assert!(files == facet.files || !facet.exact && files < facet.files, "{} for {:?} in {:?}", files, facet, form);
                prop_assert!(files > 0, "nothing for {:?} in {:?}", facet, form);
            }
            if !facets.is_empty() {
                form = clicked(first_click.get(&facets));
            }
        }
    }

    #[test]
    fn a_page_is_a_part_of_the_whole(query in queries(), offset in 0..12usize, limit in 0..9usize, exact_total: bool) {
        let (view, search) = (&TREE.0, Search { form: Form::from(&*query), ..Search::default() });
        let whole = view.collect(&search).unwrap().0;
        let page = Page { offset, limit: Some(limit) };
        let (part, summary) = view.collect(&Search { page, exact_total, ..search }).unwrap();
        prop_assert_eq!(&part, &whole.iter().skip(offset).take(limit).cloned().collect_vec());
        let (total, count) = (summary.total.unwrap(), whole.len() as u64);
        prop_assert!(total == count || total > count && !summary.total_is_exact && !exact_total);
    }
}
