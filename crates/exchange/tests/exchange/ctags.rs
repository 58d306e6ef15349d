use symtrail_exchange::ctags::Tags;
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{Declaration, Flags, Kind};

fn declaration(container: &str, name: &str, kind: Kind, flags: Flags) -> Declaration {
    let (name, container) = (name.into(), container.into());
    let (position, span) = (Position { line: 7, column: 1 }, Span::default());
    Declaration { name, container, kind, flags, position, span, detail: None }
}

#[test]
fn tags_are_sorted_by_bytes_and_written_once() {
    let mut tags = Tags::default();
    let helper = declaration("", "add_one", Kind::Function, Flags::DEFINITION | Flags::INTERNAL);
    tags.add("a.c", &helper, None);
    tags.add("a.c", &helper, None);
    tags.add("a.h", &helper, None);
    tags.add("b c.cpp", &declaration("Cart", "add", Kind::Method, Flags::empty()), Some("::"));
    tags.add("a.mk", &declaration("", "tab\tname", Kind::Target, Flags::DEFINITION), None);
    let mut out = Vec::new();
    assert_eq!(tags.write(&mut out).unwrap(), 4);
    let text = String::from_utf8(out).unwrap();
    assert!(text.lines().is_sorted());
    assert_eq!(
        text.lines().filter(|line| !line.starts_with("!_")).collect::<Vec<_>>(),
        [
            "Cart::add\tb c.cpp\t7;\"\tkind:prototype\tline:7\tclass:Cart",
            "add\tb c.cpp\t7;\"\tkind:prototype\tline:7\tclass:Cart",
            "add_one\ta.c\t7;\"\tkind:function\tline:7\tfile:",
            "add_one\ta.h\t7;\"\tkind:function\tline:7",
        ]
    );
}
