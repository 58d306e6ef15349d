//! Writes results for a terminal, a pipe or a program.
//!
//! Invariant: on a terminal, no control character of a user's text gets through.

mod matches;
mod records;
pub mod styles;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::Style;
use clap::ColorChoice;
use serde::{Deserialize, Serialize};
use serde_json::Serializer;

pub use self::matches::Prefix;
use crate::cli::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Json,
    /// Complete `path:line:column:text` lines.
    Pipe,
    /// Grouped, annotated and cut.
    Terminal,
}

pub struct Output {
    pub layout: Layout,
    /// If one project is in scope, its name. The paths of all others start with their project's.
    pub only_project: Option<String>,
    /// The project and path of each file that has been named, in order, without direct repeats.
    pub named_files: RefCell<Vec<(String, String)>>,
    is_coloured: bool,
    escapes: bool,
    /// The last heading of each level.
    headings: Vec<String>,
    /// The file and the number of the last line that was shown with context.
    last_line: Option<(String, u32)>,
    stream: BufWriter<AutoStream<io::Stdout>>,
}

impl Output {
    pub fn new(options: &Options) -> Output {
        let is_terminal = io::stdout().is_terminal();
        let layout = match options.json {
            true => Layout::Json,
            false if is_terminal || options.pretty => Layout::Terminal,
            false => Layout::Pipe,
        };
        let is_coloured = match options.color {
            ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        let stream = match is_coloured {
            true => AutoStream::always(io::stdout()),
            false => AutoStream::always_ansi(io::stdout()),
        };
        Output {
            named_files: RefCell::default(),
            layout,
            only_project: None,
            is_coloured,
            escapes: is_terminal || options.pretty,
            headings: Vec::new(),
            last_line: None,
            stream: BufWriter::with_capacity(if is_terminal { 1 << 12 } else { 1 << 16 }, stream),
        }
    }

    pub fn json(&mut self, item: &impl Serialize) -> io::Result<()> {
        #[derive(Deserialize)]
        struct InFile {
            project: String,
            path: String,
        }
        let mut text = Vec::with_capacity(512);
        item.serialize(&mut Serializer::with_formatter(&mut text, HarmlessJson))?;
        if let Ok(InFile { project, path }) = serde_json::from_slice(&text) {
            self.remember(&project, &path);
        }
        self.stream.write_all(&text)?;
        self.end_line()
    }

    /// Writes part of a line.
    pub fn put(&mut self, style: Style, text: &str) -> io::Result<()> {
        let text = if self.escapes { harmless(text) } else { text.into() };
        match self.is_coloured && !style.is_plain() {
            true => write!(self.stream, "{style}{text}{style:#}"),
            false => self.stream.write_all(text.as_bytes()),
        }
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        self.stream.write_all(b"\n")
    }

    pub fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.put(style, text)?;
        self.end_line()
    }

    /// For what is not text for a reader, such as a script.
    pub fn raw(&mut self) -> &mut impl Write {
        &mut self.stream
    }

    /// Writes a heading, unless it stands already. Levels count from 0, and may be left out.
    pub fn heading(&mut self, level: usize, style: Style, text: &str) -> io::Result<()> {
        if self.headings.get(level).is_some_and(|last| last == text) {
            return Ok(());
        }
        if self.headings.len() > level {
            self.end_line()?;
        }
        self.headings.resize(level, String::new());
        self.headings.push(text.to_owned());
        self.line(style, text)
    }

    /// A path as commands take it.
    pub fn label<'a>(&self, project: &str, path: &'a str) -> Cow<'a, str> {
        self.remember(project, path);
        if self.only_project.as_deref() == Some(project) {
            path.into()
        } else {
            format!("{project}/{path}").into()
        }
    }

    fn remember(&self, project: &str, path: &str) {
        let mut named = self.named_files.borrow_mut();
        if named.last().is_none_or(|last| (&*last.0, &*last.1) != (project, path)) {
            named.push((project.to_owned(), path.to_owned()));
        }
    }

    /// Writes to stderr, after the results so far.
    pub fn note(&mut self, text: &str) -> io::Result<()> {
        self.flush()?;
        tell(styles::FAINT, "", text);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

pub fn complain(error: &anyhow::Error) {
    // Our own errors name their causes themselves.
    let causes = error.chain().map(ToString::to_string);
    let message = causes
        .reduce(|all, cause| if all.contains(&cause) { all } else { format!("{all}: {cause}") });
    tell(styles::ERROR, "error: ", &message.unwrap_or_default());
}

pub fn warn(text: &str) {
    tell(styles::GUESS, "warning: ", text);
}

fn tell(style: Style, label: &str, text: &str) {
    let text = itertools::join(text.lines().map(harmless), "\n");
    let (label, text) = if label.is_empty() { (&*text, "") } else { (label, &*text) };
    writeln!(anstream::stderr(), "{style}{label}{style:#}{text}").ok();
}

/// Makes `--color` hold for stderr too. It reads the raw arguments, since errors in parsing them
/// are coloured as well.
pub fn choose_colours(arguments: impl Iterator<Item = OsString>) {
    let mut arguments = arguments.take_while(|argument| argument != "--");
    while let Some(argument) = arguments.next() {
        let value = match argument.to_str().and_then(|it| it.strip_prefix("--color")) {
            Some("") => arguments.next(),
            rest => rest.and_then(|rest| rest.strip_prefix('=')).map(OsString::from),
        };
        match value.as_ref().and_then(|value| value.to_str()) {
            Some("never") => anstream::ColorChoice::Never.write_global(),
            Some("always") => anstream::ColorChoice::Always.write_global(),
            _ => {}
        }
    }
}

/// JSON must escape only the control characters below U+0020. This escapes the others too.
struct HarmlessJson;

impl serde_json::ser::Formatter for HarmlessJson {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        if !text.is_ascii() || text.contains('\x7f') {
            for (at, character) in text.char_indices().filter(|(_, it)| is_harmful(*it)) {
                write!(out, "{}\\u{:04x}", &text[written..at], u32::from(character))?;
                written = at + character.len_utf8();
            }
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// Control characters, and those that change the direction of text.
fn is_harmful(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces harmful characters with visible escapes.
fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_harmful(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
