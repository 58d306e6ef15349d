//! Finds the C++ names in a `[{ }]` block. A block of prose, such as documentation, is a string.

use memchr::memmem;
use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Binding, Class, Depth, Occurrence, Role, Token};

use crate::lexer::{is_word_byte, line_length, string_length, word_length};

/// So many names with only spaces between them are a sentence, and never C++.
const SENTENCE: usize = 4;

pub fn analyse(text: &str, block: Span, depth: Depth, analysis: &mut Analysis) {
    let (tokens, occurrences) = (analysis.tokens.len(), analysis.occurrences.len());
    let bytes = &text.as_bytes()[..block.end as usize];
    let (mut at, mut names_in_a_row) = (block.start as usize + 2, 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let (class, length) = match rest {
            [b' ' | b'\t' | b'\n', ..] => {
                at += 1;
                continue;
            }
            [b'/', b'/', ..] => (Some(Class::Comment), line_length(rest)),
            [b'/', b'*', inside @ ..] => (
                Some(Class::Comment),
                memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4),
            ),
            [b'"', ..] => (Some(Class::String), string_length(rest)),
            [b'\'', b'\\', _, b'\'', ..] => (Some(Class::String), 4),
            [b'\'', _, b'\'', ..] => (Some(Class::String), 3),
            // A placeholder that the generator fills in.
            [b'$', name @ ..] => (Some(Class::Directive), 1 + word_length(name)),
            [b'0'..=b'9', ..] => (Some(Class::Number), word_length(rest)),
            [first, ..] if is_word_byte(*first) => {
                let span = Span::new(at, at + word_length(rest));
                at = span.end as usize;
                if !is_keyword(span.of(text)) {
                    let role = if bytes.get(at) == Some(&b'(') { Role::Call } else { Role::Use };
                    let binding = Binding::Free;
                    analysis.occurrences.push(Occurrence { span, role, kind: None, binding });
                    names_in_a_row += 1;
                } else if depth == Depth::Full {
                    analysis.tokens.push(Token { span, class: Class::Keyword });
                }
                if names_in_a_row == SENTENCE {
                    analysis.tokens.truncate(tokens);
                    analysis.occurrences.truncate(occurrences);
                    return analysis.tokens.push(Token { span: block, class: Class::String });
                }
                continue;
            }
            _ => (None, 1),
        };
        if let Some(class) = class
            && (depth == Depth::Full || matches!(class, Class::Comment | Class::String))
        {
            analysis.tokens.push(Token { span: Span::new(at, at + length), class });
        }
        names_in_a_row = 0;
        at += length;
    }
}

/// The keywords of C++ that are met in such fragments.
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "auto"
            | "bool"
            | "break"
            | "case"
            | "char"
            | "class"
            | "const"
            | "const_cast"
            | "constexpr"
            | "continue"
            | "decltype"
            | "default"
            | "delete"
            | "do"
            | "double"
            | "else"
            | "enum"
            | "explicit"
            | "false"
            | "final"
            | "float"
            | "for"
            | "friend"
            | "if"
            | "inline"
            | "int"
            | "long"
            | "mutable"
            | "namespace"
            | "new"
            | "noexcept"
            | "nullptr"
            | "operator"
            | "override"
            | "private"
            | "protected"
            | "public"
            | "reinterpret_cast"
            | "return"
            | "short"
            | "signed"
            | "sizeof"
            | "static"
            | "static_assert"
            | "static_cast"
            | "struct"
            | "switch"
            | "template"
            | "this"
            | "true"
            | "typedef"
            | "typename"
            | "union"
            | "unsigned"
            | "using"
            | "virtual"
            | "void"
            | "volatile"
            | "while"
    )
}
