//! Reads what people paste: places, compilers' diagnostics, and the frames of stack traces.

use std::sync::LazyLock;

use regex::Regex;

/// At least one of the two is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pasted {
    pub place: Option<PastedPlace>,
    /// A frame's function, qualified if the frame has it so, without a compiler's suffixes.
    pub function: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastedPlace {
    /// With `/`, and with neither `.` nor `..`. It may lie behind any build directory.
    pub path: String,
    pub line: u32,
    pub column: Option<u32>,
}

impl PastedPlace {
    pub fn base_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// How well a file's path fits; more is better, and none is no fit. Paths fit by the last
    /// components that they share, and between equals, one that is used up wins.
    pub fn fit(&self, path: &str) -> Option<usize> {
        let shared =
            self.path.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b).count();
        (shared > 0).then(|| 2 * shared + usize::from(shared == path.split('/').count()))
    }
}

fn compiled<const N: usize>(patterns: [&str; N]) -> [Regex; N] {
    patterns.map(|pattern| Regex::new(pattern).expect("the patterns are constants"))
}

static PLACES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    compiled([
        // Python
        r#"File "([^"]+)", line ([0-9]+)()"#,
        // GCC, Clang, rustc, Java, Go, sanitizers, debuggers and links to lines
        r#"([^ \t\n:()\[\]<>"'`=,]+)(?::|#L)([0-9]+)(?::([0-9]+))?(?:$|[^0-9A-Za-z_])"#,
        // MSVC and TypeScript
        r#"([^ \t\n:()\[\]<>"'`=,]+\.[A-Za-z+]+)\(([0-9]+)(?:, ?([0-9]+))?\) ?:"#,
    ])
});

static FRAMES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    compiled([
        // Debuggers, sanitizers and LLVM's own traces
        r"^#[0-9]+ +(?:0x[0-9a-f]+ +(?:in +)?)?((?:\(anonymous namespace\)|[A-Za-z_])[^\n]*)",
        // Kernels and `backtrace_symbols`
        r"([A-Za-z_][0-9A-Za-z_.]*)\+0x[0-9a-f]+(?:/0x[0-9a-f]+|\)|$| \[)",
        // The clones that compilers make of a function
        r"^([A-Za-z_][0-9A-Za-z_]*)(?:\.(?:isra|constprop|part|cold|lto_priv|llvm|localalias)(?:\.[0-9]+)?)+$",
        r#"", line [0-9]+, in ([A-Za-z_][0-9A-Za-z_]*)"#,
    ])
});

/// None for text that is neither a place nor a frame, such as a plain name.
pub fn parse(text: &str) -> Option<Pasted> {
    // Compiling the patterns takes longer than most searches do.
    let has_mark = text.as_bytes().windows(2).any(|pair| match pair {
        [b':' | b'(' | b'#' | b'L', next] if next.is_ascii_digit() => {
            pair[0] != b'L' || text.contains("#L")
        }
        _ => false,
    });
    let marks = ["+0x", ", line ", ".isra", ".constprop", ".part", ".cold", ".l"];
    if !has_mark && !marks.iter().any(|mark| text.contains(mark)) {
        return None;
    }
    let text = text.trim();
    let pasted = Pasted { place: place(text), function: function(text) };
    (pasted.place.is_some() || pasted.function.is_some()).then_some(pasted)
}

/// Whether a text starts as a compiler's message does: with a place, a colon and a space.
pub fn is_diagnostic(text: &str) -> bool {
    let Some((start, _)) = text.split_once(": ") else { return false };
    let ends_as_place = start.trim_end_matches([')', ' ']).ends_with(|c: char| c.is_ascii_digit());
    ends_as_place
        && start.split_whitespace().count() <= 2
        && place(&text[..start.len() + 2]).is_some()
}

/// A line of a log without what syslog or the kernel puts before its message: the time, the host and
/// the program. Returns `None` if the line has no such prefix.
pub fn after_log_prefix(text: &str) -> Option<&str> {
    fn after_syslog(text: &str) -> Option<&str> {
        let is_time = |it: &str| it.matches(':').count() >= 2 && it.starts_with(char::is_numeric);
        let (prefix, message) = text.split_once(": ")?;
        prefix.split(' ').rev().nth(2).is_some_and(is_time).then_some(message)
    }
    fn after_uptime(text: &str) -> Option<&str> {
        let (seconds, message) = text.strip_prefix('[')?.split_once("] ")?;
        (seconds.contains('.') && seconds.trim().parse::<f64>().is_ok()).then_some(message)
    }
    let message = after_syslog(text);
    after_uptime(message.unwrap_or(text)).or(message).filter(|it| !it.trim().is_empty())
}

fn place(text: &str) -> Option<PastedPlace> {
    PLACES.iter().flat_map(|pattern| pattern.captures_iter(text)).find_map(|found| {
        let path = normalised(&found[1]);
        let name = path.rsplit('/').next()?;
        // Times, addresses and `key:1` have the same shape.
        let has_extension =
            name.rsplit_once('.').is_some_and(|(_, it)| it.starts_with(char::is_alphabetic));
        let stands_alone = found.get(0)?.len() == text.len()
            || text.starts_with(&format!("{}:{}:", &found[1], &found[2]));
        let is_path = has_extension
            || (stands_alone || path.contains('/')) && name.starts_with(char::is_alphabetic);
        let number = |index: usize| found.get(index)?.as_str().parse().ok().filter(|it| *it > 0);
        is_path.then_some(PastedPlace { path: path.clone(), line: number(2)?, column: number(3) })
    })
}

fn normalised(path: &str) -> String {
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components.join("/")
}

fn function(text: &str) -> Option<String> {
    let frame = FRAMES.iter().find_map(|pattern| pattern.captures(text))?;
    let mut depth = 0usize;
    let mut name = String::new();
    for c in frame[1].replace("(anonymous namespace)::", "").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            _ if c.is_alphanumeric() || "_:~".contains(c) => name.push(c),
            _ => break,
        }
    }
    Some(name.trim_matches(':').to_owned()).filter(|name| !name.is_empty())
}
