use symtrail_query::pasted::parse;

#[test]
fn places_and_frames_are_recognised() {
    for (text, place, function) in [
        ("src/a.c:12", "src/a.c:12", ""),
        ("Makefile:3:1", "Makefile:3:1", ""),
        ("/tmp/b/../src/./a.c:12:5: error: no `x`", "tmp/src/a.c:12:5", ""),
        ("In file included from inc/a.h:7,", "inc/a.h:7", ""),
        (r"C:\work\a.cpp(12,3): warning C4100", "work/a.cpp:12:3", ""),
        ("  --> src/lib.rs:4:9", "src/lib.rs:4:9", ""),
        (r#"  File "/srv/my app/x.py", line 8, in run"#, "srv/my app/x.py:8", "run"),
        ("at org.shop.Cart.add(Cart.java:41)", "Cart.java:41", ""),
        ("https://example.org/blob/main/a.c#L9", "example.org/blob/main/a.c:9", ""),
        ("[ 12.5] ? ext4_fill_super+0x1a2/0x3f0 [ext4]", "", "ext4_fill_super"),
        ("RIP: 0010:step.part.0+0x1/0x2", "", "step"),
        ("WARNING: CPU: 0 PID: 1 at fs/a.c:5 put+0x1/0x2", "fs/a.c:5", "put"),
        ("foo.isra.0", "", "foo"),
        ("foo.constprop.0.cold", "", "foo"),
        ("#3 0x55d0 in ns::Box<a::b>::get(int) /b/box.h:3:1", "b/box.h:3:1", "ns::Box::get"),
        ("#5 0x7f (anonymous namespace)::run() (/bin/x+0x12)", "", "run"),
    ] {
        let pasted = parse(text).expect(text);
        let found = pasted.place.map(|it| {
            format!(
                "{}:{}{}",
                it.path,
                it.line,
                it.column.map(|column| format!(":{column}")).unwrap_or_default()
            )
        });
        assert_eq!(
            (&*found.unwrap_or_default(), &*pasted.function.unwrap_or_default()),
            (place, function)
        );
    }
}

#[test]
fn names_times_and_addresses_are_not() {
    for text in
        ["main", "A::b", "a.b", "list.parts", "at 12:30:01", "127.0.0.1:8080", "a.c:0", "f(1)"]
    {
        assert_eq!(parse(text), None, "{text}");
    }
}

#[test]
fn the_longest_shared_tail_fits_best() {
    let place = parse("/build/fs/ext4/super.c:1").unwrap().place.unwrap();
    assert!(place.fit("fs/ext4/super.c") > place.fit("old/fs/ext4/super.c"));
    assert!(place.fit("old/fs/ext4/super.c") > place.fit("fs/super.c"));
    assert_eq!(place.fit("fs/ext4/mysuper.c"), None);
}
