use symtrail_query::{Field, Node, Query, TokenMatcher, field_tokens, path_glob, phrase_places};

#[test]
fn a_term_fits_whole_tokens() {
    for (query, fitting, others) in [
        ("Éclair", "éclair ÉCLAIR", "eclair"),
        ("defs:Foo", "Foo", "foo"),
        ("fo*", "fo FOO", "afo"),
        ("*o?", "oo xyOz", "o oxx"),
        ("form~1", "form from for forms farm", "fr mfor"),
        ("{a TO c]", "aa b C", "a ca"),
        ("/ab?[c-e]+/", "ac ABDE", "ab xac"),
        (r#"/"a."@|#/"#, "a. a.bc", "ab"),
        ("/r<8-120>/", "r8 r99 r100 r120 r009", "r7 r121"),
        ("/r<01-20>/", "r01 r10 r20", "r1 r21"),
        ("/a.*&~(.*z)|q/", "ab q", "az b"),
    ] {
        let Node::Term(field, term) = Query::parse(query).unwrap().root else { panic!("{query}") };
        let matcher = TokenMatcher::new(&term, field.folds()).unwrap();
        for token in fitting.split(' ') {
            let cased = if field.folds() { token.to_lowercase() } else { token.into() };
            assert!(
                matcher.matches(token) && cased.starts_with(matcher.prefix()),
                "{query} {token}"
            );
        }
        assert!(!others.split(' ').any(|token| matcher.matches(token)), "{query}");
    }
}

#[test]
fn a_glob_fits_whole_components() {
    for (glob, fitting, others) in [
        ("*.c", "a.c src/A.C", "a.cc"),
        ("src/*.c", "src/a.c p/src/a.c", "src/x/a.c mysrc/a.c"),
        ("/src/**/a.?", "src/a.c src/x/y/a.h", "p/src/a.c"),
        ("lib*/", "libc/a.c", "glib/a.c"),
    ] {
        let regex = path_glob(glob, true).unwrap();
        assert!(fitting.split(' ').all(|path| regex.is_match(path)), "{glob}");
        assert!(!others.split(' ').any(|path| regex.is_match(path)), "{glob}");
    }
}

#[test]
fn each_field_has_its_tokens() {
    assert_eq!(
        field_tokens(Field::Full, "2ab 0x1F 3.14 a_b1+'c'").join(" "),
        "2 ab 0 x1F 3.14 a_b1 + c"
    );
    assert_eq!(
        field_tokens(Field::Path, "/p/my-dir/A_b.test.c .git.x").join(" "),
        "p my-dir A_b . test . c .git . x"
    );
}

#[test]
fn swapping_neighbours_costs_two_moves() {
    let swapped: [(usize, &[usize]); 2] = [(0, &[5]), (1, &[4])];
    assert!(phrase_places(&swapped, 1).is_empty());
    assert_eq!(phrase_places(&swapped, 2).first(), Some(&(4..6)));
    let repeated: [(usize, &[usize]); 2] = [(0, &[3]), (1, &[3])];
    assert!(phrase_places(&repeated, 9).is_empty());
}
