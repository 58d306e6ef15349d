use proptest::prelude::*;
use symtrail_query::trigrams::Plan;

fn plan(pattern: &str) -> Plan {
    Plan::of_regex(&regex_syntax::parse(pattern).unwrap())
}

#[test]
fn a_plan_asks_for_what_every_match_has() {
    for (pattern, shown) in [
        ("Ab cd", "abc bcd"),
        ("(?i)abcd", "abc bcd"),
        (r"abc\w+def", "abc def"),
        (r"ab[ \t]*c", "abc"),
        ("abc(d|e)", "abc (bcd | bce)"),
        ("abc|de", "every file"),
        ("(abc)?", "every file"),
        ("a{3,}", "aaa"),
    ] {
        assert_eq!(plan(pattern).to_string(), shown, "{pattern}");
    }
}

fn patterns() -> impl Strategy<Value = String> {
    r"[abKé ]{1,4}|\[ab\]|\[\^a\]|\.|\\s|\\b".prop_recursive(4, 16, 4, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
            1 => (inner.clone(), r"[*+?]|\{2\}|\{4\}|\{1,2\}").prop_map(|(a, times)| format!("({a}){times}")),
            1 => inner.prop_map(|a| format!("(?i:{a})")),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn a_text_that_matches_satisfies_the_plan(
        (pattern, text) in patterns().prop_flat_map(|pattern| {
            let texts = prop::string::string_regex(&pattern.replace(r"\b", "")).unwrap();
            (Just(pattern), texts)
        })
    ) {
        let folded: Vec<u8> = text.to_ascii_lowercase().bytes().filter(|it| !it.is_ascii_whitespace()).collect();
        prop_assert!(plan(&pattern).allows(&|trigram| folded.windows(3).any(|it| it == trigram)));
    }
}
