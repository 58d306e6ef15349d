//! Cuts C and C++ into tokens that know their brackets and how tightly they bind.
//!
//! The parser of these languages builds no tree. In its place each operator has two binding powers,
//! as in a Pratt parser: one for the operand on its left, and one for that on its right. A run of
//! tokens is then one operand if its own operators bind more tightly than the two around it.

use symtrail_cxx::{Lex, Lexeme};
use symtrail_facts::text::Span;

/// The binding power of a side on which a token takes no operand.
pub const NONE: u8 = 0;
pub const SEMICOLON: u8 = 1;
/// Of `return`, and of the type before a declared name: all but a comma binds more tightly.
pub const LOOSE: u8 = 4;
const ASSIGNMENT: u8 = 6;
const PREFIX: u8 = 32;
const POSTFIX: u8 = 34;

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Lex,
    pub span: Span,
    pub left: u8,
    pub right: u8,
    /// The index of the other bracket of its pair. `?` and `:` are a pair, and so are the `<` and
    /// `>` of a template. Any other token has its own index.
    pub partner: usize,
    /// A word or a `*` of the type in a declaration.
    pub is_specifier: bool,
    /// A keyword such as `if`, or a bracket of its condition or of a block. No expression starts so.
    pub is_control: bool,
    /// Whether an operand ends with it, so that a `*` or a `(` after it is no prefix.
    ends_operand: bool,
}

/// The binding powers of a binary operator, in the order of precedence of the standard.
fn binary(kind: Lex, text: &str) -> Option<(u8, u8)> {
    let level = match kind {
        Lex::Assign | Lex::CompoundAssign => return Some((ASSIGNMENT + 1, ASSIGNMENT)),
        Lex::Dot | Lex::Arrow => return Some((POSTFIX, POSTFIX + 3)),
        Lex::Comma => 1,
        Lex::PipePipe => 5,
        Lex::InfixWord if text == "or" => 5,
        Lex::AmpAmp | Lex::InfixWord => 6,
        Lex::Pipe => 7,
        Lex::Caret => 8,
        Lex::Amp => 9,
        Lex::Comparison if text == "==" || text == "!=" => 10,
        Lex::Comparison | Lex::Less | Lex::Greater => 11,
        Lex::ShiftLeft | Lex::ShiftRight => 12,
        Lex::Plus | Lex::Minus => 13,
        Lex::Star | Lex::Slash | Lex::Percent => 14,
        Lex::MemberPointer => 15,
        Lex::Scope | Lex::Paste => 19,
        _ => return None,
    };
    Some((2 * level, 2 * level + 1))
}

fn is_type_keyword(kind: Lex) -> bool {
    use Lex::*;
    matches!(
        kind,
        Builtin | CxxBuiltin | Const | Qualifier | CxxQualifier | Inline | Static | Extern
    ) || matches!(kind, Typedef | Auto | Struct | Union | Enum | Class | Typename | Constexpr)
}

fn is_type_word(kind: Lex) -> bool {
    kind == Lex::Name || is_type_keyword(kind)
}

fn has_condition(kind: Lex) -> bool {
    matches!(kind, Lex::If | Lex::While | Lex::For | Lex::Switch | Lex::Catch)
}

/// The lexemes hold no comments and no directives.
pub fn tokens(text: &str, lexemes: &[Lexeme], is_cxx: bool) -> Vec<Token> {
    let mut tokens = paired(lexemes, is_cxx);
    for index in 0..tokens.len() {
        tokens[index] = classified(text, &tokens, index);
    }
    tokens
}

/// A `<` directly after a name is taken for a template's bracket if a `>` follows before anything
/// that template arguments seldom hold.
fn paired(lexemes: &[Lexeme], is_cxx: bool) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(lexemes.len());
    let mut open: Vec<usize> = Vec::new();
    for &Lexeme { kind, span, .. } in lexemes {
        let kind = if is_cxx { kind } else { kind.in_c() };
        let innermost = |open: &[usize], tokens: &[Token], depth: usize| {
            open.len().checked_sub(depth).map(|at| tokens[open[at]].kind)
        };
        let is_in_template = |depth| innermost(&open, &tokens, depth) == Some(Lex::Less);
        let halves =
            [(Lex::Greater, span.start..span.start + 1), (Lex::Greater, span.start + 1..span.end)];
        let whole = [(kind, span.start..span.end)];
        let closes_two = kind == Lex::ShiftRight && is_in_template(1) && is_in_template(2);
        for (kind, range) in if closes_two { &halves[..] } else { &whole[..] }.iter().cloned() {
            let (index, span) = (tokens.len(), Span { start: range.start, end: range.end });
            let abandoned: &[Lex] = match kind {
                Lex::Semicolon | Lex::CloseParen | Lex::CloseBracket => &[Lex::Less, Lex::Question],
                // An `#if` with two arms may leave any bracket open, up to the end of its block.
                Lex::CloseBrace => &[Lex::Less, Lex::Question, Lex::OpenParen, Lex::OpenBracket],
                Lex::PipePipe | Lex::AmpAmp | Lex::Question | Lex::OpenBrace | Lex::Colon => {
                    &[Lex::Less]
                }
                _ => &[],
            };
            while open.pop_if(|at| abandoned.contains(&tokens[*at].kind)).is_some() {}
            let opener = match kind {
                Lex::CloseParen => Lex::OpenParen,
                Lex::CloseBracket => Lex::OpenBracket,
                Lex::CloseBrace => Lex::OpenBrace,
                Lex::Colon => Lex::Question,
                Lex::Greater => Lex::Less,
                _ => Lex::End,
            };
            let partner = open.pop_if(|at| tokens[*at].kind == opener);
            partner.into_iter().for_each(|at| tokens[at].partner = index);
            let follows_name = tokens.last().is_some_and(|last| {
                last.kind == Lex::Template || last.kind.is_word() && last.span.end == span.start
            });
            if kind.opens() || kind == Lex::Question || kind == Lex::Less && is_cxx && follows_name
            {
                open.push(index);
            }
            tokens.push(Token {
                kind,
                span,
                left: NONE,
                right: NONE,
                partner: partner.unwrap_or(index),
                is_specifier: false,
                is_control: false,
                ends_operand: false,
            });
        }
    }
    tokens
}

/// The tokens before the index are classified already.
fn classified(text: &str, tokens: &[Token], index: usize) -> Token {
    let token = tokens[index];
    let previous = index.checked_sub(1).map(|at| tokens[at]);
    let follows_operand = previous.is_some_and(|it| it.ends_operand);
    let (before, next) =
        (previous.map_or(Lex::Semicolon, |it| it.kind), kind_at(tokens, index + 1));
    let (opener, is_paired) = (tokens[token.partner], token.partner != index);
    let powers = |left, right| Token { left, right, ..token };
    let operand = Token { ends_operand: true, ..token };
    let specifier = Token { is_specifier: true, right: LOOSE, ..token };
    let control = Token { is_control: true, ..token };
    match token.kind {
        Lex::Semicolon => Token { left: SEMICOLON, ..control },
        Lex::OpenParen if has_condition(before) => control,
        Lex::OpenParen | Lex::OpenBracket if follows_operand => powers(POSTFIX, NONE),
        Lex::OpenParen | Lex::OpenBracket => token,
        Lex::OpenBrace => {
            let starts_value = previous.is_some_and(|it| it.right != NONE)
                || matches!(before, Lex::OpenParen | Lex::OpenBracket)
                || before == Lex::OpenBrace && previous.is_some_and(|it| !it.is_control);
            if starts_value { token } else { control }
        }
        Lex::CloseParen | Lex::CloseBrace if opener.is_control => control,
        Lex::CloseParen if opener.left == NONE && is_cast(text, tokens, token.partner, index) => {
            powers(NONE, PREFIX)
        }
        Lex::Question => powers(ASSIGNMENT + 1, NONE),
        Lex::Colon if is_paired => powers(NONE, ASSIGNMENT),
        Lex::Colon => control,
        Lex::Less if is_paired => powers(POSTFIX + 4, NONE),
        Lex::Star | Lex::Amp | Lex::AmpAmp
            if previous.is_some_and(|it| it.is_specifier)
                || matches!(next, Lex::CloseParen | Lex::Comma | Lex::Greater) =>
        {
            specifier
        }
        kind if is_type_word(kind) || kind == Lex::Greater && is_paired => {
            if starts_declarator(tokens, index) { specifier } else { operand }
        }
        Lex::Step if follows_operand => Token { left: POSTFIX, ..operand },
        Lex::Sizeof if next == Lex::OpenParen => operand,
        Lex::Step | Lex::Bang | Lex::Tilde | Lex::Sizeof | Lex::PrefixWord => powers(NONE, PREFIX),
        Lex::New | Lex::Delete => powers(NONE, PREFIX),
        Lex::Return | Lex::Throw | Lex::Case | Lex::Goto => Token { right: LOOSE, ..control },
        Lex::Else | Lex::Do | Lex::Default | Lex::Jump | Lex::Try => control,
        kind if has_condition(kind) => control,
        kind => match binary(kind, token.span.of(text)) {
            Some((left, right)) if follows_operand || kind == Lex::Comma => powers(left, right),
            // A designator, `.field`, and a name from the top level, `::name`.
            Some((_, right)) if right > POSTFIX => powers(NONE, right),
            Some(_) => powers(NONE, PREFIX),
            None => operand,
        },
    }
}

fn kind_at(tokens: &[Token], index: usize) -> Lex {
    tokens.get(index).map_or(Lex::End, |token| token.kind)
}

/// Whether a declared name, or more of its type, follows a word. `a * b` is a product, unless `a`
/// is known to be a type, or the two start a statement and nothing uses their value.
fn starts_declarator(tokens: &[Token], index: usize) -> bool {
    const MAX_STARS: usize = 4;
    let is_star = |at: &usize| matches!(kind_at(tokens, *at), Lex::Star | Lex::Amp | Lex::AmpAmp);
    let stars = (index + 1..).take(MAX_STARS).take_while(is_star).count();
    let name = index + 1 + stars;
    if stars == 0 {
        let is_in_string = index > 0 && tokens[index - 1].kind == Lex::String;
        return is_type_word(kind_at(tokens, name)) && !is_in_string;
    }
    let previous = index.checked_sub(1).map(|at| tokens[at]);
    let kind = tokens[index].kind;
    let is_type = kind != Lex::Name
        || previous.is_some_and(|it| it.is_specifier && it.kind.is_word())
        || matches!(kind_at(tokens, name), Lex::CloseParen | Lex::Comma | Lex::Greater);
    let starts_statement = previous.is_none_or(|it| {
        it.is_control && matches!(it.kind, Lex::Semicolon | Lex::OpenBrace | Lex::CloseBrace)
    });
    let after_name = kind_at(tokens, name + 1);
    is_type
        || kind_at(tokens, name) == Lex::Name
            && (after_name == Lex::Assign
                || starts_statement
                    && matches!(
                        after_name,
                        Lex::Semicolon | Lex::Comma | Lex::OpenBracket | Lex::OpenParen
                    ))
}

/// `(a) - b` is a difference unless the parentheses plainly hold a type.
fn is_cast(text: &str, tokens: &[Token], open: usize, close: usize) -> bool {
    let Some([first, .., last] | [first @ last]) = tokens.get(open + 1..close) else {
        return false;
    };
    let is_type = is_type_keyword(first.kind)
        || last.is_specifier
        || open + 2 == close && last.span.of(text).ends_with("_t");
    match kind_at(tokens, close + 1) {
        Lex::Name | Lex::Number | Lex::String | Lex::Sizeof | Lex::This => true,
        Lex::Bang | Lex::Tilde | Lex::OpenBrace => true,
        Lex::OpenParen | Lex::Star | Lex::Amp | Lex::Minus | Lex::Plus | Lex::Step => is_type,
        _ => false,
    }
}
