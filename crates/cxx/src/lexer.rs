//! Splits C and C++ text into lexemes.
//!
//! Every byte is white space or belongs to one lexeme, and no input is an error. Keywords of both
//! languages are told apart here; [`Lex::in_c`] turns those that C lacks back into names.

use logos::Logos;
use symtrail_facts::text::Span;

/// The kinds of lexeme, as finely as the grammar needs them. Keywords come last.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[logos(utf8 = false)]
#[logos(skip br"[ \t\r\x0b\x0c]+")]
#[rustfmt::skip]
pub enum Lex {
    #[regex(br"(?-u)[A-Za-z_$\x80-\xff][A-Za-z0-9_$\x80-\xff]*")] Name,
    #[regex(br"\.?[0-9]", number)] Number,
    /// A string or character literal.
    #[regex(br#"(u8|u|U|L)?["']"#, quoted)]
    #[regex(br#"(u8|u|U|L)?R""#, raw_string)] String,
    #[token("//", line_comment)] #[token("/*", block_comment)] Comment,
    /// Never yielded: see [`Lexeme::starts_line`].
    #[regex(br"\n[ \t\n]*")] Newline,
    /// A backslash that joins two lines. Never yielded.
    #[regex(br"\\[ \t]*\n")] Splice,
    #[token("#")] Hash,
    #[token("##")] Paste,
    #[token("(")] OpenParen,
    #[token("[")] OpenBracket,
    #[token("{")] OpenBrace,
    #[token(")")] CloseParen,
    #[token("]")] CloseBracket,
    #[token("}")] CloseBrace,
    /// What a parser finds after the last lexeme. Never yielded.
    End,
    #[token(";")] Semicolon,
    #[token(",")] Comma,
    #[token(":")] Colon,
    #[token("::")] Scope,
    #[token(".")] Dot,
    #[token("->")] Arrow,
    #[token("...")] Ellipsis,
    #[token("?")] Question,
    #[token("*")] Star,
    #[token("&")] Amp,
    #[token("&&")] AmpAmp,
    #[token("||")] PipePipe,
    #[token("|")] Pipe,
    #[token("^")] Caret,
    #[token("~")] Tilde,
    #[token("!")] Bang,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token(".*")] #[token("->*")] MemberPointer,
    #[token("++")] #[token("--")] Step,
    #[token("<")] Less,
    #[token(">")] Greater,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("<=")] #[token(">=")] #[token("==")] #[token("!=")] #[token("<=>")] Comparison,
    #[token("=")] Assign,
    #[regex(br"([-+*/%&|^]|<<|>>)=")] CompoundAssign,
    /// A byte that the languages do not use, or a quote that its line does not close.
    Other,

    #[token("void")] #[token("char")] #[token("short")] #[token("int")] #[token("long")]
    #[token("float")] #[token("double")] #[token("signed")] #[token("unsigned")] #[token("_Bool")]
    #[token("_Complex")] #[token("__int128")] #[token("__signed__")] Builtin,
    #[token("const")] Const,
    /// A specifier that changes nothing about names.
    #[token("volatile")] #[token("__volatile__")] #[token("register")] #[token("__restrict")]
    #[token("__restrict__")] #[token("_Noreturn")] #[token("_Thread_local")] #[token("__thread")]
    #[token("__extension__")] Qualifier,
    #[token("inline")] #[token("__inline")] #[token("__inline__")] Inline,
    #[token("static")] Static,
    #[token("extern")] Extern,
    #[token("typedef")] Typedef,
    #[token("auto")] #[token("__auto_type")] Auto,
    #[token("struct")] Struct,
    #[token("union")] Union,
    #[token("enum")] Enum,
    #[token("typeof")] #[token("__typeof")] #[token("__typeof__")] #[token("decltype")]
    #[token("_Atomic")] Typeof,
    #[token("__attribute__")] #[token("__attribute")] #[token("__declspec")] #[token("alignas")]
    #[token("_Alignas")] #[token("_Pragma")] Attribute,
    #[token("asm")] #[token("__asm")] #[token("__asm__")] Asm,
    #[token("sizeof")] #[token("alignof")] #[token("_Alignof")] #[token("__alignof__")] Sizeof,
    #[token("static_assert")] #[token("_Static_assert")] StaticAssert,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("while")] While,
    #[token("do")] Do,
    #[token("switch")] Switch,
    #[token("case")] Case,
    #[token("default")] Default,
    #[token("return")] #[token("co_return")] Return,
    #[token("goto")] Goto,
    #[token("break")] #[token("continue")] Jump,

    #[token("bool")] #[token("wchar_t")] #[token("char8_t")] #[token("char16_t")]
    #[token("char32_t")] CxxBuiltin,
    #[token("mutable")] #[token("thread_local")] #[token("constinit")]
    #[token("consteval")] CxxQualifier,
    #[token("constexpr")] Constexpr,
    #[token("explicit")] Explicit,
    #[token("virtual")] Virtual,
    #[token("friend")] Friend,
    #[token("class")] Class,
    #[token("typename")] Typename,
    #[token("namespace")] Namespace,
    #[token("using")] Using,
    #[token("template")] Template,
    #[token("concept")] Concept,
    #[token("requires")] Requires,
    #[token("operator")] Operator,
    #[token("this")] This,
    #[token("new")] New,
    #[token("delete")] Delete,
    #[token("try")] Try,
    #[token("catch")] Catch,
    #[token("throw")] Throw,
    #[token("noexcept")] Noexcept,
    #[token("public")] #[token("protected")] #[token("private")] Access,
    #[token("static_cast")] #[token("dynamic_cast")] #[token("const_cast")]
    #[token("reinterpret_cast")] Cast,
    #[token("true")] #[token("false")] Boolean,
    #[token("nullptr")] Null,
    #[token("not")] #[token("co_await")] #[token("co_yield")] #[token("typeid")] PrefixWord,
    #[token("and")] #[token("or")] InfixWord,
}

impl Lex {
    pub fn is_keyword(self) -> bool {
        self >= Lex::Builtin
    }

    /// Whether the preprocessor sees an identifier.
    pub fn is_word(self) -> bool {
        self == Lex::Name || self.is_keyword()
    }

    /// The kind in C, where `class` and `new` are names, and headers define `bool` and `true`.
    pub fn in_c(self) -> Lex {
        if self >= Lex::CxxBuiltin { Lex::Name } else { self }
    }

    pub fn opens(self) -> bool {
        matches!(self, Lex::OpenParen | Lex::OpenBracket | Lex::OpenBrace)
    }

    pub fn closes(self) -> bool {
        matches!(self, Lex::CloseParen | Lex::CloseBracket | Lex::CloseBrace | Lex::End)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub kind: Lex,
    pub span: Span,
    /// Whether only comments come before it on its line. A backslash joins lines, so a directive
    /// runs from a `#` that starts a line up to the next lexeme that does.
    pub starts_line: bool,
}

/// The lexemes of a text, comments included.
#[derive(Clone)]
pub struct Lexer<'a> {
    inner: logos::Lexer<'a, Lex>,
    starts_line: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { inner: Lex::lexer(text.as_bytes()), starts_line: true }
    }

    /// The text that is not yet lexed.
    pub(crate) fn remainder(&self) -> &'a [u8] {
        self.inner.remainder()
    }

    pub(crate) fn pass(&mut self, bytes: usize) {
        self.inner.bump(bytes);
    }
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    #[inline]
    fn next(&mut self) -> Option<Lexeme> {
        loop {
            match self.inner.next()?.unwrap_or(Lex::Other) {
                Lex::Newline => self.starts_line = true,
                Lex::Splice => {}
                kind => {
                    let starts_line = self.starts_line;
                    self.starts_line &= kind == Lex::Comment;
                    return Some(Lexeme { kind, span: self.inner.span().into(), starts_line });
                }
            }
        }
    }
}

/// A preprocessing number, which takes in suffixes, exponents and digit separators.
fn number(lexer: &mut logos::Lexer<Lex>) {
    let rest = lexer.remainder();
    let mut length = 0;
    while let Some(&byte) = rest.get(length) {
        let next = rest.get(length + 1);
        length += match byte {
            b'e' | b'E' | b'p' | b'P' if matches!(next, Some(b'+' | b'-')) => 2,
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => 1,
            b'\'' if next.is_some_and(u8::is_ascii_hexdigit) => 2,
            _ => break,
        };
    }
    lexer.bump(length);
}

/// Fails if the line ends first, as it does after an apostrophe in the prose of an `#if 0`.
fn quoted(lexer: &mut logos::Lexer<Lex>) -> bool {
    let quote = lexer.slice()[lexer.slice().len() - 1];
    // An escaped quote outside a literal opens none. Else a line of them would be read once each.
    if lexer.source()[..lexer.span().start].ends_with(b"\\") {
        return false;
    }
    let rest = lexer.remainder();
    let mut from = 0;
    while let Some(found) = rest.get(from..).and_then(|at| memchr::memchr3(quote, b'\\', b'\n', at))
    {
        match rest[from + found] {
            b'\\' => from += found + 2,
            b'\n' => break,
            _ => {
                lexer.bump(from + found + 1);
                return true;
            }
        }
    }
    false
}

fn raw_string(lexer: &mut logos::Lexer<Lex>) -> bool {
    const MAX_DELIMITER_BYTES: usize = 16;
    let rest = lexer.remainder();
    let stop =
        rest.iter().take(MAX_DELIMITER_BYTES + 1).position(|byte| b"()\\ \"\n".contains(byte));
    let Some(open) = stop.filter(|&stop| rest[stop] == b'(') else { return quoted(lexer) };
    let close = [b")", &rest[..open], b"\""].concat();
    lexer.bump(memchr::memmem::find(rest, &close).map_or(rest.len(), |at| at + close.len()));
    true
}

fn line_comment(lexer: &mut logos::Lexer<Lex>) {
    let rest = lexer.remainder();
    let end = memchr::memchr_iter(b'\n', rest).find(|&end| !rest[..end].ends_with(b"\\"));
    lexer.bump(end.unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut logos::Lexer<Lex>) {
    let rest = lexer.remainder();
    let end = memchr::memchr_iter(b'/', rest).find(|&end| rest[..end].ends_with(b"*"));
    lexer.bump(end.map_or(rest.len(), |end| end + 1));
}
