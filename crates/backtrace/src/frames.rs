//! Finds the frames among the lines of a pasted text.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use symtrail_query::pasted::{self, PastedPlace};

use crate::names::{self, Function};

/// At least one of the function and the place is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The line of the pasted text that starts it.
    pub written: String,
    pub function: Option<Function>,
    pub place: Option<PastedPlace>,
    /// Whether the tool that printed it doubted it, as a kernel does with `?`.
    pub is_doubtful: bool,
}

/// Reads a frame from what a pattern has captured in its line, and from the line after that.
type Reader = fn(&Captures, &str) -> (Option<Function>, Option<PastedPlace>);

static FORMS: LazyLock<Vec<(Regex, Reader)>> = LazyLock::new(|| {
    let forms: [(&str, Reader); 9] = [
        (r#"File "[^"]+", line [0-9]+(?:, in (\S+))?"#, |found, _| {
            let name = found.get(1).map(|it| it.as_str()).filter(|it| !it.starts_with('<'));
            (name.and_then(plain), place(&found[0]))
        }),
        (r"\bat (?:[^\s(]*/)?([\w$.]+)\.([\w$<>-]+)\((?:([\w$-]+\.\w+):([0-9]+))?[\w .]*\)", java),
        // JavaScript
        (
            r"^\s*at (?:async |new )?(?:(\S+)(?: \[as \S+\])? \()?(\S+:[0-9]+:[0-9]+)\)?$",
            |found, _| {
                let name = found.get(1).map(|it| it.as_str()).filter(|it| !it.contains('<'));
                (name.and_then(|it| plain(it.trim_start_matches("Object."))), place(&found[2]))
            },
        ),
        // Debuggers, sanitizers and LLVM's own traces
        (
            r"^(?:\[[^\]]*\]|[\s*])*(?:frame )?#[0-9]+:? +(?:0x[0-9a-f]+ +(?:in +)?)?(?:\S+`)?(.+)",
            debugger,
        ),
        // Kernels and `backtrace_symbols`
        (
            r"(?:^|[\s(:])([A-Za-z_][\w.$]*)\+0x[0-9a-f]+(?:/0x[0-9a-f]+|\)|$| \[)(.*)",
            |found, _| (names::native(&found[1]), place(&found[2])),
        ),
        // A kernel's trace once its addresses have been decoded
        (
            r"^(?:\[[^\]]*\])*\s*(?:\? |RIP: \w+:)?([A-Za-z_]\w*) \(?([\w./-]+\.[chS]:[0-9]+)",
            |found, _| (plain(&found[1]), place(&found[2])),
        ),
        // Rust, with the place on the next line
        (r"^\s*[0-9]+: +(?:0x[0-9a-f]+ - )?([<A-Za-z_]\S*(?: as .*)?)$", |found, next| {
            (names::native(&found[1]), next.trim_start().strip_prefix("at ").and_then(place))
        }),
        (r"^(?:created by )?(?:\S*/)?([\w-]+\.\S+?)(?:\([^()]*\)| in goroutine [0-9]+)?$", go),
        (r"panicked at (\S+:[0-9]+:[0-9]+)", |found, _| (None, place(&found[1]))),
    ];
    forms
        .into_iter()
        .map(|(pattern, read)| (Regex::new(pattern).expect("it is a constant"), read))
        .collect()
});

fn plain(name: &str) -> Option<Function> {
    Some(Function { name: name.to_owned(), parameters: None })
}

fn place(text: &str) -> Option<PastedPlace> {
    pasted::parse(text)?.place
}

fn java(found: &Captures, _: &str) -> (Option<Function>, Option<PastedPlace>) {
    // `Outer$1` is a class with no name, and `lambda$run$0` a lambda in `run`.
    let classes = found[1]
        .split('$')
        .take_while(|it| !it.is_empty() && !it.starts_with(|it: char| it.is_ascii_digit()));
    let class = classes.collect::<Vec<_>>().join(".");
    let method = match found[2].trim_start_matches("lambda$").split('$').next().unwrap_or_default()
    {
        "<init>" => class.rsplit('.').next().unwrap_or_default(),
        method => method,
    };
    let package = found[1].rsplit_once('.').map(|(package, _)| package.replace('.', "/") + "/");
    let place = found.get(3).zip(found.get(4)).and_then(|(file, line)| {
        let path = package.unwrap_or_default() + file.as_str();
        Some(PastedPlace { path, line: line.as_str().parse().ok()?, column: None })
    });
    (plain(&format!("{class}.{method}")).filter(|_| !method.starts_with('<')), place)
}

fn debugger(found: &Captures, next: &str) -> (Option<Function>, Option<PastedPlace>) {
    let rest = &found[1];
    // A debugger prints the values of arguments after a space, where a signature has their types.
    let function = names::native(rest).map(|it| Function {
        parameters: it.parameters.filter(|all| !all.iter().any(|it| it.contains('='))),
        ..it
    });
    let last = rest.split_whitespace().rev().take(3).find_map(place);
    (function, last.or_else(|| next.trim_start().strip_prefix("at ").and_then(place)))
}

/// A function's line counts only if the line of its place follows.
fn go(found: &Captures, next: &str) -> (Option<Function>, Option<PastedPlace>) {
    let place = place(next).filter(|it| it.path.ends_with(".go") && next.starts_with(['\t', ' ']));
    let name = found[1].replace("[...]", "").replace(['(', ')', '*'], "");
    let is_closure = |part: &str| part.strip_prefix("func").unwrap_or(part).parse::<u32>().is_ok();
    let parts: Vec<&str> = name.split('.').skip(1).take_while(|part| !is_closure(part)).collect();
    (plain(&parts.join(".")).filter(|_| place.is_some() && !parts.is_empty()), place)
}

/// The frames of a text, in order. Every other line is passed over.
pub fn frames(text: &str) -> Vec<Frame> {
    // A serial console may end its lines with a carriage return alone.
    let lines = text.lines().flat_map(|it| it.trim_end().split('\r'));
    let (mut frames, mut lines) = (Vec::<Frame>::new(), lines.map(str::trim_end).peekable());
    while let Some(line) = lines.next() {
        let next = lines.peek().copied().unwrap_or_default();
        let read =
            FORMS.iter().filter_map(|(pattern, read)| Some(read(&pattern.captures(line)?, next)));
        let Some((function, place)) = read.into_iter().find(|it| it.0.is_some() || it.1.is_some())
        else {
            continue;
        };
        // The next line is no frame of its own if it has given this one its place.
        if place.is_some() && !line.contains(place.as_ref().map_or("", PastedPlace::base_name)) {
            lines.next();
        }
        let is_doubtful = line.split_whitespace().any(|word| word == "?");
        frames.push(Frame { written: line.trim().to_owned(), function, place, is_doubtful });
    }
    frames
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let described = super::frames(text).into_iter().map(|frame| {
            let function = frame.function.map_or(String::new(), |it| {
                it.name + &it.parameters.map_or(String::new(), |it| format!("/{}", it.len()))
            });
            let place = frame.place.map_or(String::new(), |it| format!("@{}:{}", it.path, it.line));
            format!("{}{function}{place}", if frame.is_doubtful { "?" } else { "" })
        });
        assert_eq!(described.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn an_oops_gives_every_frame() {
        check(
            "[ 1.5] Oops: 0000 [#1] SMP\r\n[ 1.5] CPU: 0 PID: 1 Comm: init Not tainted 6.1.0 #1 Debian\r\n[ 1.5] RIP: 0010:fill+0x1a/0x40 [notefs]\r\n[ 1.5] Call Trace:\r\n\
             [ 1.5]  ? warn.cold+0x1/0x2\r\n[ 1.5]  read_all.isra.0+0x9/0x20 fs/read.c:7\r\n[ 1.5]  copy (mm/copy.c:12)",
            &["fill", "?warn", "read_all@fs/read.c:7", "copy@mm/copy.c:12"],
        );
        check("Call Trace:\r fill+0x1a/0x40\r copy+0x2/0x9\r", &["fill", "copy"]);
    }

    #[test]
    fn debuggers_and_sanitizers_give_names_without_their_types() {
        check(
            "#0  0x1 in shop::Cart<int>::add (this=0x1, n=2) at ../cart.h:3\n#1  main ()\n    at main.cpp:9\n\
                 #2 0x4f in void (anonymous namespace)::run<a::B>(int, std::pair<int, int>) const /src/run.cpp:5:3\n\
                 #3 0x4f in a::B::operator()(int)::{lambda()#1}::operator()() const b.cpp:8\n\
             ./till(_ZN4shop4Cart3addEi+0x1c)[0x40]",
            &[
                "shop::Cart::add@cart.h:3",
                "main@main.cpp:9",
                "run/2@src/run.cpp:5",
                "a::B::operator()/1@b.cpp:8",
                "shop::Cart::add/1",
            ],
        );
    }

    #[test]
    fn managed_languages_give_their_frames() {
        check(
            "  File \"/srv/a.py\", line 2, in <module>\n    f()\n  File \"b.py\", line 3, in f",
            &["@srv/a.py:2", "f@b.py:3"],
        );
        check(
            "\tat app//org.a.B$C.lambda$run$0(B.java:4)\n\tat org.a.B.<init>(Native Method)",
            &["org.a.B.C.run@org/a/B.java:4", "org.a.B.B"],
        );
        check(
            "goroutine 1 [running]:\ncorp.test/a/b.(*T).Run.func1(0x1, {0x2})\n\t/src/b/t.go:7 +0x1d\nmain.main()\n\t/src/main.go:3 +0x2\nexit.status",
            &["T.Run@src/b/t.go:7", "main@src/main.go:3"],
        );
        check(
            "thread 'main' panicked at src/a.rs:2:5:\n   0: <a::T as b::U>::run::{{closure}}\n             at ./src/a.rs:2:5\n   1: a::main::h0123456789abcdef",
            &["@src/a.rs:2", "a::T::run@src/a.rs:2", "a::main"],
        );
        check(
            "    at Cart.add (/app/cart.js:3:9)\n    at /app/main.js:1:1",
            &["Cart.add@app/cart.js:3", "@app/main.js:1"],
        );
    }
}
