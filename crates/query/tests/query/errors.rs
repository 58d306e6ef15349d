use proptest::prelude::*;
use symtrail_query::{Boxes, MAX_CLAUSES, MAX_LENGTH, MAX_NESTING, Query, Reading};

#[test]
fn an_error_shows_the_place_and_a_fix() {
    let shown = "this `(` is not closed, at column 6 of the query\n  defs:(a OR b\n       ^\n\
        Add a `)`, or write `\\(` for the character itself.";
    assert_eq!(Query::parse("defs:(a OR b").unwrap_err().to_string(), shown);
}

#[test]
fn each_error_names_its_cause() {
    let deep = format!("{}a{}", "(".repeat(MAX_NESTING + 1), ")".repeat(MAX_NESTING + 1));
    for (query, cause) in [
        (" ", "empty"),
        ("regex:/(a/", "unclosed group"),
        ("regex:/a", "not closed"),
        ("text:\"a", "not closed"),
        ("kind:fn", "`fn` is not a kind"),
        ("x in:docs", "not a value of `in:`"),
        ("lang:klingon", "not a language"),
        ("after:yesterday", "not a date"),
        ("x -rev:a", "negated"),
        ("rev:a rev:b", "two revisions"),
        ("defs:/a{2,1}/", "pattern is not valid"),
        ("defs:a OR", "missing"),
        (&deep, "nest"),
        (&"a ".repeat(MAX_CLAUSES + 1), "clauses"),
        (&"é".repeat(MAX_LENGTH), "longer"),
    ] {
        let error = Query::parse(query).expect_err(query);
        assert!(error.problem.contains(cause), "{error}");
    }
}

#[test]
fn doubtful_queries_get_a_hint() {
    for (query, hint) in [
        ("file:a.c", "Did you mean `path:`?"),
        ("-a", "`*:*`"),
        ("foo.b*", "one token"),
        ("foo()", "exact text"),
        ("a AND", "As a query"),
    ] {
        let hints = Query::parse(query).unwrap().hints;
        assert!(hints.iter().any(|it| it.contains(hint)), "{query}: {hints:?}");
    }
    assert!(Query::parse("a -in:comment -b").unwrap().hints.is_empty());
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn any_text_is_a_query_or_a_printable_error(
        text in r#"([a-cé1 ()\[\]{}"/\\:*?~^!+.<>&|-]|  | OR | AND |NOT | TO |defs:|path:|text:|regex:|in:code|scope:|case:yes|a\.c:1){0,12}"#
    ) {
        for boxes in [Boxes::from(&*text), Boxes { path: text.clone(), ..Boxes::default() }] {
            match Query::from_boxes(&boxes, Reading::Precedence) {
                Ok(query) => drop(query.to_string()),
                Err(error) => prop_assert!(error.to_string().contains('^') && !error.fix.is_empty()),
            }
        }
    }
}
