use symtrail_query::{Boxes, Query, Reading};

fn check(reading: Reading, rows: &[(&str, &str)]) {
    let shown = |input: &str| match Query::from_boxes(&input.into(), reading) {
        Ok(query) => query.to_string(),
        Err(error) => error.to_string(),
    };
    let wrong: Vec<_> = rows
        .iter()
        .map(|(input, want)| (input, want, shown(input)))
        .filter(|row| *row.1 != row.2)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn check_both(rows: &[(&str, &str)]) {
    check(Reading::Precedence, rows);
    check(Reading::OpenGrok, rows);
}

#[test]
fn words_are_all_required() {
    check_both(&[
        ("Foo Bar", "+full:foo +full:bar"),
        ("a AND b && c", "+full:a +full:b +full:c"),
        ("a and b", "+full:a +full:and +full:b"),
        ("\u{feff}a\r\n\r\n+b\r\n", "+full:a +full:b"),
    ]);
}

#[test]
fn alternatives_and_groups() {
    check_both(&[
        ("a OR b", "full:a full:b"),
        ("a || b", "full:a full:b"),
        ("(a OR b) c", "+(full:a full:b) +full:c"),
        ("a OR NOT b", "full:a -full:b"),
    ]);
}

#[test]
fn opengrok_has_no_precedence() {
    check(
        Reading::OpenGrok,
        &[
            ("a b OR c", "+full:a full:b full:c"),
            ("a AND b OR c", "+full:a full:b full:c"),
            ("a OR b AND c", "full:a +full:b +full:c"),
        ],
    );
}

#[test]
fn and_binds_tighter_than_or() {
    check(
        Reading::Precedence,
        &[
            ("a b OR c", "(+full:a +full:b) full:c"),
            ("a OR b AND c", "full:a (+full:b +full:c)"),
            ("a OR b -c", "full:a (+full:b -full:c)"),
        ],
    );
}

#[test]
fn negation_and_everything() {
    check_both(&[
        ("-a", "-full:a"),
        ("*:*", "*:*"),
        ("*:* !a NOT b", "+*:* -full:a -full:b"),
        ("a - b", "+full:a +full:- +full:b"),
    ]);
}

#[test]
fn unquoted_punctuation_is_an_and_of_tokens() {
    check_both(&[
        ("foo.bar", "+full:foo +full:. +full:bar"),
        ("foo->bar", "+full:foo +full:- +full:> +full:bar"),
        ("std::vector", "+full:std +full:: +full:: +full:vector"),
        ("type::value", "+full:type +full:: +full:: +full:value"),
        ("x 0x1F", "+full:x +(+full:0 +full:x1f)"),
        (r"a\[3.14\]", "+full:a +full:[ +full:3.14 +full:]"),
    ]);
}

#[test]
fn phrases_and_proximity() {
    check_both(&[
        (r#""foo.bar""#, r#"full:"foo . bar""#),
        (r#""a*""#, r#"full:"a *""#),
        (r#""one""#, "full:one"),
        (r#""a b"~3"#, r#"full:"a b"~3"#),
        (r#""see main.c:12""#, r#"full:"see main . c : 12""#),
        (r#"hist:"fix the leak""#, r#"hist:"fix ? leak""#),
    ]);
}

#[test]
fn wildcards() {
    check_both(&[
        ("Fo*", "full:fo*"),
        ("f?o", "full:f?o"),
        ("*oo", "full:*oo"),
        ("foo.b*", "full:foo.b*"),
        (r"a\*", "+full:a +full:*"),
    ]);
}

#[test]
fn fuzzy_words() {
    check_both(&[
        ("foo~", "full:foo~2"),
        ("foo~1", "full:foo~1"),
        ("foo~5", "full:foo~2"),
        ("foo~0.5", "full:foo~1"),
    ]);
}

#[test]
fn token_patterns() {
    check_both(&[
        ("/ab[cd]+/", "full:/ab[cd]+/"),
        (r"/A\S/", r"full:/a\s/"),
        (r"defs:/A\S/", r"defs:/A\S/"),
        ("path:/ma.n/", "path:/ma.n/"),
    ]);
}

#[test]
fn ranges() {
    check_both(&[
        ("[a TO c]", "full:[a TO c]"),
        ("{a TO c}", "full:{a TO c}"),
        ("{A TO c]", "full:{a TO c]"),
        ("[a TO *]", "full:[a TO *]"),
    ]);
}

#[test]
fn boosts() {
    check_both(&[("foo^4", "(full:foo)^4.0"), ("(a b)^0.5 c", "+(+full:a +full:b)^0.5 +full:c")]);
}

#[test]
fn field_prefixes() {
    check_both(&[
        ("defs:Foo", "defs:Foo"),
        ("defs: Foo", "defs:Foo"),
        ("defs:(A OR B)", "defs:A defs:B"),
        (r#"path:"src/main""#, r#"path:"src main""#),
        ("path:src/main.c", r#"path:"src main . c""#),
        ("path:*.c", "path:*.c"),
        ("path:/src/*.c", "path:/src/*.c"),
        ("type:C project:p1", "+type:c +project:p1"),
        ("refs:$foo", "refs:foo"),
        ("defs:operator==", "defs:operator"),
        ("refs:ns::Foo", "refs:ns::Foo"),
        ("refs:a->b", "+refs:a +refs:b"),
    ]);
}

#[test]
fn code_that_happens_to_be_a_query() {
    check_both(&[("foo(x)", "+full:foo +full:x"), ("a/b/c", "+full:a +full:/b/ +full:c")]);
}

#[test]
fn what_opengrok_rejects_is_text() {
    for text in [
        "foo()",
        "foo(x",
        "a[0]",
        "a/b",
        "--flag",
        "if (a[0] && b)",
        "Foo::~Foo",
        "// note",
        "a AND",
        "x ^= y",
        ")",
        "foo:bar",
        "https://example.org/a",
    ] {
        check_both(&[(text, &format!("text:\"{text}\""))]);
    }
}

#[test]
fn fields_and_operators_survive_beside_text() {
    check_both(&[
        ("foo() -path:test", r#"+text:"foo()" -path:test"#),
        ("lang:c a[0] = 1", r#"+lang:c +text:"a[0] = 1""#),
        ("foo() OR bar()", r#"text:"foo()" text:"bar()""#),
        ("(foo() OR b) c", r#"+(text:"foo()" full:b) +full:c"#),
        ("a NOT b[0]", r#"+full:a -text:"b[0]""#),
        ("refs:foo() in:code", "+refs:foo +in:code"),
        ("foo:bar baz", r#"+text:"foo:bar" +full:baz"#),
    ]);
}

#[test]
fn new_fields() {
    check_both(&[
        (r#"text:"a, \"b\"\n""#, r#"text:"a, \"b\"\\n""#),
        ("(text:f(x) OR regex:/a/(b|c) d/)", r#"text:"f(x)" regex:/a\/(b|c) d/"#),
        ("Foo OR bar case:yes", "+(full:Foo full:bar) +case:yes"),
        ("x -in:(comment OR strings)", "+full:x -(in:comment in:string)"),
        ("refs:get scope:A::up role:call", "+refs:get +scope:up +role:call"),
        ("scope:up* kind:Macro lang:c++", "+scope:up* +kind:macro +lang:cxx"),
        ("x rev:release/1.0", "full:x rev:release/1.0"),
        (r#"author:"A B" after:2020"#, r#"+author:"A B" +after:2020-01-01T00:00:00Z"#),
        ("before:2020-03-04T10:00:00+01:00", "before:2020-03-04T09:00:00Z"),
    ]);
}

#[test]
fn pasted_text_also_means_its_place_or_function() {
    check_both(&[
        ("/build/src/a.c:12:3", r#"build/src/a.c:12 text:"/build/src/a.c:12:3""#),
        ("a.c:12 project:p", r#"+(a.c:12 text:"a.c:12") +project:p"#),
        ("foo.isra.0", "defs:foo (+full:foo +full:. +full:isra +full:. +full:0)"),
        ("fill+0x1a/0x3f [ext4]", r#"defs:fill text:"fill+0x1a/0x3f [ext4]""#),
    ]);
}

#[test]
fn boxes_are_parsed_alone_and_all_required() {
    let shown = |full: &str, defs: &str, path: &str, hist: &str| {
        let boxes = Boxes {
            full: full.into(),
            defs: defs.into(),
            path: path.into(),
            hist: hist.into(),
            ..Boxes::default()
        };
        Query::from_boxes(&boxes, Reading::OpenGrok).unwrap().to_string()
    };
    assert_eq!(shown("a b", "", "-test", ""), "+full:a +full:b -path:test");
    assert_eq!(shown("a OR b", "X", "", ""), "+defs:X +(full:a full:b)");
    assert_eq!(shown("a", " ", "", "the"), "full:a");
    assert_eq!(shown("", "", "src/main.c", ""), "+path:src +path:main +path:. +path:c");
    assert_eq!(shown("", "", "/src/main/", ""), "+path:src +path:main");
    assert_eq!(shown("", "", "/ma.n/", ""), "path:/ma.n/");
    assert_eq!(shown("", "path:x", "", ""), "+defs:path +defs:x");
}

#[test]
fn pasted_code_is_text_but_opengroks_queries_keep_their_meaning() {
    for code in [
        "return -ENOMEM;",
        "== -1",
        "->next",
        "if (!inode)",
        "->i_size = ",
        "struct inode *inode",
        "kfree(p->name)",
        "a && !b || c >= 2",
    ] {
        check(Reading::Precedence, &[(code, &format!("text:\"{code}\""))]);
    }
    check(Reading::OpenGrok, &[("return -ENOMEM;", "+full:return -(+full:enomem +full:;)")]);
    check_both(&[
        ("a -b", "+full:a -full:b"),
        ("a->b -c", "+(+full:a +full:- +full:> +full:b) -full:c"),
        (r#""n << 1" -x"#, r#"+full:"n < < 1" -full:x"#),
    ]);
    check(Reading::Precedence, &[("== -1 path:fs", r#"+text:"== -1" +path:fs"#)]);
}

#[test]
fn the_reading_not_taken_is_offered() {
    let other = |text: &str| Query::parse(text).unwrap().other_reading;
    assert_eq!(other("return -ENOMEM").as_deref(), Some(r#"text:"return -ENOMEM""#));
    assert_eq!(other("return -ENOMEM;").as_deref(), Some("full:(return -ENOMEM;)"));
    assert_eq!((other("->next"), other("a b")), (None, None));
    check_both(&[("full:(return -ENOMEM;)", "+full:return -(+full:enomem +full:;)")]);
}

#[test]
fn a_diagnostic_keeps_its_place_whatever_words_it_holds() {
    for prose in ["bad type: x", "do NOT use kind:that", "a OR b"] {
        let query = Query::parse(&format!("src/a.c:12:3: error: {prose}")).unwrap();
        assert!(query.to_string().starts_with("src/a.c:12 "), "{query}");
    }
}

#[test]
fn names_and_words_of_other_scripts() {
    check_both(&[
        ("defs:seal! x", "+defs:seal! +full:x"),
        ("密码", r#"full:"密 码""#),
        ("defs:密码", "defs:密码"),
    ]);
}

#[test]
fn each_limit_is_found_with_the_rest_of_its_query() {
    assert_eq!(
        symtrail_query::limits("defs:a -path:\"x y\" b type:foo"),
        [
            ("-path:\"x y\"", "defs:a b type:foo".into()),
            ("type:foo", "defs:a -path:\"x y\" b".into())
        ]
    );
}
