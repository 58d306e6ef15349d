//! The diff model.

use symtrail_vcs::diff::{Traced, hunks, line_origins, trace_back};

fn check_marks(old: &str, new: &str, expected: &str) {
    let mut shown = String::new();
    for line in &hunks(old, new, 0)[0].lines {
        shown.push(line.sign());
        for (text, is_marked) in line.pieces() {
            shown.extend(if is_marked { ["«", text, "»"] } else { ["", text, ""] });
        }
        shown.push('\n');
    }
    assert_eq!(shown, expected);
}

#[test]
fn marks_show_the_words_that_changed() {
    check_marks(
        "int é = f(a);\n",
        "long é = f(a, b);\n",
        "-«int» é = f(a);\n+«long» é = f(a«, b»);\n",
    );
    check_marks(
        "one thing entirely;\n",
        "another matter;\n",
        "-one thing entirely;\n+another matter;\n",
    );
    check_marks("  x();\n", "\tx();\n", "-«  »x();\n+«\t»x();\n");
}

#[test]
fn hunks_print_as_patch_reads_them() {
    assert_eq!(
        hunks("", "a", 3)[0].to_string(),
        "@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n"
    );
    assert_eq!(hunks("a\nb\nc\n", "a\nc\n", 0)[0].to_string(), "@@ -2,1 +1,0 @@\n-b\n");
    assert_eq!(hunks("a\n", "a\n", u32::MAX), []);
}

#[test]
fn hunks_turn_the_old_text_into_the_new() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let [old, new] = [(); 2].map(|()| -> String {
            (0..random.usize(..40))
                .map(|_| random.choice(['a', 'é', ' ', '\n', '\n']).unwrap())
                .collect()
        });
        let lines: Vec<_> = old.split_inclusive('\n').collect();
        let (mut patched, mut next) = (String::new(), 0);
        for hunk in hunks(&old, &new, random.choice([0, 1, 3, u32::MAX]).unwrap()) {
            let start = (hunk.old_start - u32::from(hunk.old_count > 0)) as usize;
            patched.push_str(&lines[next..start].concat());
            for line in hunk.side_by_side().iter().filter_map(|row| row[1]) {
                patched.extend(line.pieces().iter().map(|piece| piece.0));
                patched.extend(line.has_line_end.then_some('\n'));
            }
            next = start + hunk.old_count as usize;
        }
        assert_eq!(patched + &lines[next..].concat(), new);
        let origins = line_origins(&old, &new);
        assert_eq!(origins.len(), new.split_inclusive('\n').count());
        for (origin, line) in origins.into_iter().zip(new.split_inclusive('\n')) {
            assert!(origin.is_none_or(|origin| lines[origin] == line));
        }
    }
}

#[test]
fn lines_are_traced_to_where_they_were() {
    let check = |new, range, lines, is_changed| {
        assert_eq!(trace_back("a\nb\nc\nd\n", new, range), Traced { lines, is_changed });
    };
    check("x\na\nb\nc\nd\n", 3..=4, Some(2..=3), false);
    check("a\nb\nx\nc\nd\n", 2..=4, Some(2..=3), true);
    check("a\nb\nx\nc\nd\n", 3..=3, None, true);
    check("a\nd\n", 1..=2, Some(1..=4), true);
    check("a\nd\n", 2..=2, Some(4..=4), false);
    check("a\nd\n", 1..=1, Some(1..=1), false);
}
