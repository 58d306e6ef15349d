use proptest::prelude::*;
use symtrail_documents::{trigrams, words};
use symtrail_query::Plan;

fn plan(pattern: &str) -> Plan {
    Plan::of_regex(&regex_syntax::parse(pattern).unwrap())
}

#[test]
fn a_plan_asks_for_what_every_match_has() {
    for (pattern, shown) in [
        ("Ab'cd", "abc bcd"),
        ("(?i)abcd", "abc bcd"),
        (r"abc\w+def", "abc def"),
        (r"ab[ \t]*c", "abc"),
        ("abc(d|e)", "abc (bcd | bce)"),
        ("abc|de", "every file"),
        ("(abc)?", "every file"),
        ("a{3,}", "aaa"),
        (r"\bab\b", "<ab>"),
        (r"(?i)\w Sk \w", "<sk>"),
        (r"^abcd", "abc bcd <abcd*>"),
        (r"\b(ab|cd)\s*[(=]", "(ab( | ab= | cd( | cd=) (<ab> | <cd>)"),
        (r"(?-u:\b)ab ", "every file"),
    ] {
        assert_eq!(plan(pattern).to_string(), shown, "{pattern}");
    }
}

fn allows(plan: &Plan, text: &str) -> bool {
    let mut tokens = words::tokens(text).map(|(span, _)| words::fold(span.of(text)));
    match plan {
        Plan::Trigram(it) => trigrams::of(text).contains(&trigrams::of(&String::from_iter(it))[0]),
        Plan::Word(word) => tokens.any(|token| token == **word),
        Plan::Prefix(start) => tokens.any(|token| token.starts_with(start)),
        Plan::All(parts) => parts.iter().all(|part| allows(part, text)),
        Plan::Any(parts) => parts.iter().any(|part| allows(part, text)),
    }
}

fn patterns() -> impl Strategy<Value = String> {
    r"[abKé ²1,\x27]{1,4}|\[ab\]|\[\^a\]|\.|\\s|\\b".prop_recursive(4, 16, 4, |inner| {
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
        let matches = regex::Regex::new(&pattern).unwrap().is_match(&text);
        prop_assert!(!matches || allows(&plan(&pattern), &text));
    }
}
