//! Analyses LLVM IR in one pass over its bytes.
//!
//! A name's span leaves out its sigil and its quotes. Numbered values such as `%0` are names only
//! at [`Depth::Full`]: a reader follows them, but nobody searches for them.

use memchr::{memchr, memchr2};
use rustc_hash::FxHashMap;
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{
    Analysis, Binding, Class, Declaration, Depth, Flags, Function, Kind, Occurrence, Role, Token,
};

const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] =
            (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// Where the scan stands in a `define` or a `declare`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Outside,
    BeforeName,
    Parameters,
    /// Between the parameters and the body.
    Attributes,
    Body,
}

struct Scanner<'a> {
    text: &'a str,
    full: bool,
    at: usize,
    line: u32,
    line_start: usize,
    part: Part,
    /// Open parentheses in the parameters, or open braces in the body.
    nesting: u32,
    function_start: usize,
    function_flags: Flags,
    /// The index of the open function's declaration, and the offset of its name.
    function: Option<(usize, u32)>,
    /// The occurrences with a `%` in the open function. They are bound at its end, because a use
    /// may come before its definition.
    local_uses: Vec<usize>,
    locals: FxHashMap<&'a str, (u32, Kind)>,
    analysis: Analysis,
}

pub fn analyse(text: &str, depth: Depth) -> Analysis {
    let mut scanner = Scanner {
        text,
        full: depth == Depth::Full,
        at: 0,
        line: 1,
        line_start: 0,
        part: Part::Outside,
        nesting: 0,
        function_start: 0,
        function_flags: Flags::empty(),
        function: None,
        local_uses: Vec::new(),
        locals: FxHashMap::default(),
        analysis: Analysis::default(),
    };
    scanner.run();
    scanner.analysis
}

impl<'a> Scanner<'a> {
    fn run(&mut self) {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            let start = self.at;
            self.at += 1;
            match byte {
                b' ' => {}
                b'\n' => {
                    if self.part == Part::Attributes && !self.is_definition() {
                        self.close_function(start);
                    }
                    self.line += 1;
                    self.line_start = self.at;
                }
                b';' => {
                    self.at = self.line_end();
                    self.token(start, Class::Comment);
                }
                b'"' => {
                    let inside = self.quoted();
                    if !self.label(inside) {
                        self.token(start, Class::String);
                    }
                }
                b'@' | b'%' => self.sigil(start, byte),
                b'!' | b'#' | b'^' => {
                    self.skip_name();
                    if self.full {
                        self.token(start, Class::Directive);
                    }
                }
                b'(' | b')' | b'{' | b'}' => self.bracket(byte),
                _ if IS_NAME_BYTE[byte as usize] => self.word(start),
                _ => {}
            }
        }
        self.close_function(bytes.len());
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.text.len(), |length| self.at + length)
    }

    fn is_definition(&self) -> bool {
        self.function_flags.contains(Flags::DEFINITION)
    }

    fn token(&mut self, start: usize, class: Class) {
        self.analysis.tokens.push(Token { span: Span::new(start, self.at), class });
    }

    fn skip_name(&mut self) {
        self.at += self.rest().iter().take_while(|&&byte| IS_NAME_BYTE[byte as usize]).count();
    }

    /// Passes the rest of a string, which ends with its line at the latest, and gives its inside.
    fn quoted(&mut self) -> Span {
        let start = self.at;
        self.at += memchr2(b'"', b'\n', self.rest()).unwrap_or(self.rest().len());
        let inside = Span::new(start, self.at);
        self.at += usize::from(self.peek() == Some(b'"'));
        inside
    }

    fn word(&mut self, start: usize) {
        self.skip_name();
        let span = Span::new(start, self.at);
        if self.label(span) {
            return;
        }
        let word = &self.text.as_bytes()[span.range()];
        match word {
            b"define" | b"declare" => {
                self.close_function(start);
                self.part = Part::BeforeName;
                self.function_start = start;
                self.function_flags =
                    if word == b"define" { Flags::DEFINITION } else { Flags::empty() };
            }
            b"internal" | b"private" if self.part == Part::BeforeName => {
                self.function_flags |= Flags::INTERNAL;
            }
            _ => {}
        }
        if self.full {
            let is_number = matches!(word[0], b'0'..=b'9' | b'-');
            self.token(start, if is_number { Class::Number } else { Class::Keyword });
        }
    }

    /// Takes the word just passed as a label, if it is one.
    fn label(&mut self, span: Span) -> bool {
        if self.part != Part::Body || self.peek() != Some(b':') {
            return false;
        }
        // The fields of inline metadata, as in `!DILocation(line: 1)`, look like labels.
        let before = self.text.as_bytes()[self.line_start..span.start as usize].trim_ascii_end();
        let is_label = !matches!(before.last(), Some(b'(' | b','));
        if is_label && self.is_name(span) {
            self.define_local(span, Kind::Label);
        }
        is_label
    }

    fn is_name(&self, span: Span) -> bool {
        let name = &self.text.as_bytes()[span.range()];
        !name.is_empty() && (self.full || !name.iter().all(u8::is_ascii_digit))
    }

    fn sigil(&mut self, start: usize, sigil: u8) {
        let span = if self.peek() == Some(b'"') {
            self.at += 1;
            self.quoted()
        } else {
            self.skip_name();
            Span::new(start + 1, self.at)
        };
        if sigil == b'@' && self.part == Part::BeforeName && span.start < span.end {
            self.function = Some((self.analysis.declarations.len(), span.start));
            let whole = Span::new(self.function_start, self.at);
            self.declare(span, Kind::Function, self.function_flags, whole);
            self.part = Part::Parameters;
            self.nesting = 0;
            return;
        }
        let next = self.rest().iter().copied().find(|byte| !matches!(byte, b' ' | b'\t'));
        if self.part == Part::Outside && next == Some(b'=') && span.start < span.end {
            return self.global(start, span, sigil);
        }
        if !self.is_name(span) {
            return;
        }
        match (sigil, self.part, next) {
            (b'%', Part::Body, Some(b'=')) => self.define_local(span, Kind::Local),
            (b'%', Part::Parameters, Some(b',' | b')')) if self.follows_type(start) => {
                self.define_local(span, Kind::Argument);
            }
            _ => {
                if sigil == b'%' && self.part == Part::Body {
                    self.local_uses.push(self.analysis.occurrences.len());
                }
                let role = if next == Some(b'(') { Role::Call } else { Role::Use };
                self.occur(span, role, None, Binding::Free);
            }
        }
    }

    /// Tells a parameter's name from a named type that stands alone, as in `byval(%pair)`.
    fn follows_type(&self, start: usize) -> bool {
        let before = self.text.as_bytes()[..start].trim_ascii_end();
        !matches!(before.last(), Some(b'(' | b',' | b'{'))
    }

    fn global(&mut self, start: usize, span: Span, sigil: u8) {
        /// The linkage comes first, and the initialiser after it may be huge.
        const HEAD: usize = 24;
        let head = self.rest()[..self.rest().len().min(HEAD)].trim_ascii_start();
        let head = head[head.len().min(1)..].trim_ascii_start();
        let flags = if head.starts_with(b"extern") || head.starts_with(b"type opaque") {
            Flags::empty()
        } else if sigil == b'%' || head.starts_with(b"internal") || head.starts_with(b"private") {
            Flags::DEFINITION | Flags::INTERNAL
        } else {
            Flags::DEFINITION
        };
        // Stopping at a second definition keeps a line that is full of them linear.
        let after_sign = self.at + memchr(b'=', self.rest()).map_or(0, |sign| sign + 1);
        let rest = &self.text.as_bytes()[after_sign..];
        let end = after_sign + memchr2(b'\n', b'=', rest).unwrap_or(rest.len());
        let kind = if sigil == b'%' { Kind::Struct } else { Kind::Variable };
        self.declare(span, kind, flags, Span::new(start, end));
    }

    fn declare(&mut self, name: Span, kind: Kind, flags: Flags, whole: Span) {
        let declaration = Declaration {
            name: name.of(self.text).into(),
            container: Default::default(),
            kind,
            flags,
            position: Position { line: self.line, column: name.start - self.line_start as u32 + 1 },
            span: whole,
            detail: None,
        };
        let index = self.analysis.declarations.len() as u32;
        self.occur(name, declaration.role(), Some(kind), Binding::Declares(index));
        self.analysis.declarations.push(declaration);
    }

    fn define_local(&mut self, span: Span, kind: Kind) {
        self.locals.entry(span.of(self.text)).or_insert((span.start, kind));
        self.occur(span, Role::Definition, Some(kind), Binding::Local(span.start));
    }

    fn occur(&mut self, span: Span, role: Role, kind: Option<Kind>, binding: Binding) {
        self.analysis.occurrences.push(Occurrence { span, role, kind, binding });
    }

    fn bracket(&mut self, bracket: u8) {
        match (self.part, bracket) {
            (Part::Parameters, b'(') | (Part::Body, b'{') => self.nesting += 1,
            (Part::Parameters, b')') | (Part::Body, b'}') if self.nesting > 1 => self.nesting -= 1,
            (Part::Parameters, b')') => self.part = Part::Attributes,
            (Part::Attributes, b'{') if self.is_definition() => {
                self.part = Part::Body;
                self.nesting = 1;
            }
            (Part::Body, b'}') => self.close_function(self.at),
            _ => {}
        }
    }

    fn close_function(&mut self, end: usize) {
        self.part = Part::Outside;
        let Some((index, at)) = self.function.take() else { return };
        for used in self.local_uses.drain(..) {
            let occurrence = &mut self.analysis.occurrences[used];
            if let Some(&(at, kind)) = self.locals.get(occurrence.span.of(self.text)) {
                occurrence.binding = Binding::Local(at);
                occurrence.kind = Some(kind);
            }
        }
        // Clearing costs the table's capacity, which one huge function would charge to all others.
        self.locals.clear();
        self.locals.shrink_to(256);
        let declaration = &mut self.analysis.declarations[index];
        declaration.span.end = end as u32;
        if declaration.flags.contains(Flags::DEFINITION) {
            let (name, span) = (declaration.name.clone(), declaration.span);
            self.analysis.functions.push(Function { name, at, span });
        }
    }
}
