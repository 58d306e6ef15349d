//! Looks ahead to tell what tokens are by their form alone, since no header says what a name is.
//!
//! Nothing here takes a token, and each look is short or bounded.

use super::Parser;
use super::words::{is_attribute_name, is_capitals};
use crate::Lex;

/// How many tokens the arguments of a template may have, not counting those in brackets.
const MAX_TEMPLATE_TOKENS: usize = 600;

/// How many words may stand together in one declaration.
pub const MAX_WORDS_IN_A_ROW: usize = 16;

/// Whether a keyword can only be part of a type.
pub fn is_type_word(kind: Lex) -> bool {
    use Lex::*;
    matches!(
        kind,
        Builtin | CxxBuiltin | Const | Struct | Union | Enum | Class | Typename | Typeof | Auto
    )
}

/// Whether a keyword can only be among the specifiers of a declaration.
pub fn is_specifier(kind: Lex) -> bool {
    use Lex::*;
    is_type_word(kind)
        || matches!(kind, Qualifier | CxxQualifier | Inline | Static | Extern | Typedef)
        || matches!(kind, Constexpr | Explicit | Virtual | Friend)
}

pub fn is_pointer(kind: Lex) -> bool {
    matches!(kind, Lex::Star | Lex::Amp | Lex::AmpAmp)
}

pub fn starts_statement(kind: Lex) -> bool {
    use Lex::*;
    matches!(kind, If | Else | For | While | Do | Switch | Case | Default | Return | Goto | Jump)
}

impl Parser<'_> {
    /// The index after the `>` that closes the `<` at an index, if it can open template arguments.
    pub(super) fn template_end(&self, open: usize, in_expression: bool) -> Option<usize> {
        let mut depth = 0;
        let mut index = open;
        for _ in 0..MAX_TEMPLATE_TOKENS {
            let next = self.kind_at(index + 1);
            match self.kind_at(index) {
                // In `enable_if<N < 2>`, the inner `<` compares and opens nothing.
                Lex::Less if depth > 0 && next == Lex::Number && self.compares(index) => {}
                Lex::Less if depth == 0 || self.kind_at(index - 1).is_word() => depth += 1,
                Lex::Greater if depth == 1 => return Some(index + 1),
                Lex::Greater => depth -= 1,
                Lex::AmpAmp if matches!(next, Lex::Greater | Lex::Comma | Lex::Ellipsis) => {}
                Lex::AmpAmp | Lex::PipePipe | Lex::Question if in_expression && depth == 1 => break,
                Lex::Semicolon | Lex::Assign | Lex::CompoundAssign => break,
                kind if kind.closes() => break,
                _ => {}
            }
            index = self.after(index);
        }
        None
    }

    fn compares(&self, less: usize) -> bool {
        self.tokens[less - 1].span.end < self.offset_at(less)
    }

    /// As `template_end`, for what follows a name. In an expression, `a < b, c > d` compares.
    #[inline]
    pub(super) fn template_end_after(
        &self,
        name: usize,
        next: usize,
        in_expression: bool,
        may_be_local: bool,
    ) -> Option<usize> {
        if self.kind_at(next) != Lex::Less || !self.is_cxx {
            return None;
        }
        if !in_expression {
            return self.template_end(next, false);
        }
        if may_be_local && self.is_variable(name) {
            return None;
        }
        let end = self.template_end(next, true)?;
        let is_operand = match self.kind_at(end) {
            Lex::Greater => !self.in_angles,
            Lex::Name | Lex::Number | Lex::String | Lex::Sizeof | Lex::This | Lex::Cast => true,
            Lex::Minus | Lex::Bang | Lex::Tilde => true,
            _ => false,
        };
        (!is_operand).then_some(end)
    }

    /// Whether a `::` at an index leads to another segment.
    #[inline]
    pub(super) fn continues_path(&self, index: usize) -> bool {
        self.kind_at(index) == Lex::Scope
            && matches!(
                self.kind_at(index + 1),
                Lex::Name | Lex::Template | Lex::Operator | Lex::Tilde
            )
    }

    pub(super) fn starts_path(&self, index: usize) -> bool {
        self.kind_at(index) == Lex::Name || self.continues_path(index)
    }

    /// The index after the name of a type that starts at an index. In a path that ends with an
    /// operator or a destructor, the index of that `operator` or `~`.
    #[inline]
    pub(super) fn path_end(&self, start: usize) -> usize {
        self.path_end_in(start, false)
    }

    /// With `maybe_expression`, `a < b && c > d` is read as comparisons, and not as one name.
    #[inline]
    fn path_end_in(&self, start: usize, maybe_expression: bool) -> usize {
        let mut index = start + usize::from(self.kind_at(start) == Lex::Scope);
        loop {
            index += usize::from(self.kind_at(index) == Lex::Template);
            if self.kind_at(index) != Lex::Name {
                return index;
            }
            index += 1;
            if self.is_cxx && self.kind_at(index) == Lex::Less {
                index = self.template_end(index, maybe_expression).unwrap_or(index);
            }
            if !self.continues_path(index) {
                return index;
            }
            index += 1;
        }
    }

    /// The index after the symbol of an operator, or after the word if it converts to a type.
    pub(super) fn operator_end(&self, word: usize) -> usize {
        let first = word + 1;
        let is_empty_pair = |open| self.kind_at(open).opens() && self.after(open) == open + 2;
        match self.kind_at(first) {
            Lex::OpenParen | Lex::OpenBracket if is_empty_pair(first) => first + 2,
            Lex::New | Lex::Delete
                if self.kind_at(first + 1) == Lex::OpenBracket && is_empty_pair(first + 1) =>
            {
                first + 3
            }
            Lex::Greater if self.kind_at(first + 1) == Lex::Greater => first + 2,
            Lex::String if self.kind_at(first + 1) == Lex::Name => first + 2,
            Lex::New | Lex::Delete | Lex::PrefixWord | Lex::InfixWord => first + 1,
            kind if kind.is_word() || kind.opens() || kind.closes() || kind == Lex::Scope => first,
            _ => first + 1,
        }
    }

    /// The index after any `*`, `&` and qualifiers.
    fn pointers_end(&self, mut index: usize) -> usize {
        loop {
            match self.kind_at(index) {
                Lex::Star | Lex::Amp | Lex::AmpAmp | Lex::Const | Lex::Qualifier => index += 1,
                _ => return index,
            }
        }
    }

    /// Whether parentheses hold a declarator, as in `int (*f)(void)`, and not parameters.
    pub(super) fn is_nested_declarator(&self, open: usize) -> bool {
        let has_suffix =
            matches!(self.kind_at(self.after(open)), Lex::OpenParen | Lex::OpenBracket);
        let first = open + 1;
        has_suffix
            && (matches!(self.kind_at(first), Lex::Star | Lex::Amp | Lex::AmpAmp | Lex::Caret)
                || self.kind_at(first) == Lex::Name && {
                    let end = self.path_end(first);
                    self.kind_at(end) == Lex::Scope
                        || self.kind_at(end) == Lex::Star && is_attribute_name(self.text_at(first))
                        || self.kind_at(end) == Lex::Star && is_capitals(self.text_at(first))
                })
    }

    /// Whether a statement, or with `in_condition` the condition of one, declares something.
    pub(super) fn is_declaration(&self, start: usize, in_condition: bool) -> bool {
        let kind = self.kind_at(start);
        if kind != Lex::Name && kind != Lex::Scope {
            let converts = matches!(kind, Lex::Builtin | Lex::CxxBuiltin)
                && self.kind_at(start + 1) == Lex::OpenParen
                && self.kind_at(start + 2) != Lex::Star
                && !self.is_nested_declarator(start + 1);
            let is_expression = kind == Lex::Qualifier && self.kind_at(start + 1) == Lex::OpenParen;
            return is_specifier(kind) && !converts && !is_expression;
        }
        let end = self.path_end_in(start, true);
        let next = self.kind_at(end);
        let is_variable = || self.kind_at(start + 1) != Lex::Scope && self.hides_type(start);
        match next {
            Lex::Name if self.kind_at(end - 1) == Lex::Greater => {
                !is_variable()
                    && !matches!(self.kind_at(end + 1), Lex::CloseParen | Lex::Dot | Lex::Arrow)
            }
            Lex::Name => true,
            Lex::Star | Lex::Amp | Lex::AmpAmp => {
                let name = self.pointers_end(end);
                let after = self.kind_at(name + 1);
                let declares = match self.kind_at(name) {
                    Lex::Name if in_condition => {
                        matches!(after, Lex::Assign | Lex::OpenBrace | Lex::Colon)
                    }
                    Lex::Name if after == Lex::OpenParen => next != Lex::AmpAmp,
                    Lex::Name => {
                        matches!(after, Lex::Assign | Lex::Semicolon | Lex::Comma | Lex::Colon)
                            || matches!(after, Lex::OpenBrace | Lex::OpenBracket | Lex::Name)
                            || after == Lex::Attribute
                    }
                    Lex::OpenParen => !in_condition && self.is_nested_declarator(name),
                    _ => false,
                };
                declares && !is_variable()
            }
            Lex::OpenParen if in_condition => false,
            Lex::OpenParen => {
                let after = self.after(end);
                if self.is_nested_declarator(end) {
                    // `f(*p)[i] = 0` and `f(&a)(b)` are calls, unless no variable has the inner name.
                    let name = after.saturating_sub(2);
                    return self.kind_at(name) != Lex::Name
                        || self.kind_at(name - 1) == Lex::Star && !self.is_variable(name)
                        || self.kind_at(self.after(after)) == Lex::Assign
                            && self.kind_at(after) == Lex::OpenParen;
                }
                // A macro that stands for a type or an attribute.
                let name = self.pointers_end(after);
                !self.tokens[after].starts_line
                    && (is_specifier(self.kind_at(after))
                        || self.kind_at(name) == Lex::Name
                            && matches!(self.kind_at(name + 1), Lex::Assign | Lex::Semicolon)
                            && is_capitals(self.text_at(start))
                            && !self.is_variable(name))
            }
            _ => is_specifier(next) || next == Lex::Attribute,
        }
    }

    /// In a macro, a parameter may be a type as well as a variable.
    pub(super) fn hides_type(&self, name: usize) -> bool {
        !self.body.is_macro && self.is_variable(name)
    }

    /// If what starts at an index could be a type with no name after it: the index after it, and
    /// whether it could be nothing else.
    pub(super) fn type_shape(&self, start: usize) -> Option<(usize, bool)> {
        let mut index = start;
        let mut is_sure = false;
        for words in 0..MAX_WORDS_IN_A_ROW {
            let kind = self.kind_at(index);
            index = match kind {
                Lex::Name
                    if words == 0
                        && self.kind_at(index + 1) != Lex::Scope
                        && self.hides_type(index) =>
                {
                    return None;
                }
                Lex::Name | Lex::Scope if self.starts_path(index) => {
                    if self.kind_at(index.wrapping_sub(1)) == Lex::Star && words > 0 {
                        // `a * b` multiplies, but `a * __user` does not.
                        if !is_sure && !self.text_at(index).starts_with("__") {
                            return None;
                        }
                    } else {
                        is_sure |= words > 0 && self.kind_at(index - 1) != Lex::Greater;
                    }
                    self.path_end_in(index, !self.in_angles)
                }
                Lex::Typeof | Lex::Attribute if self.kind_at(index + 1) == Lex::OpenParen => {
                    is_sure = true;
                    self.after(index + 1)
                }
                _ if is_type_word(kind) || kind == Lex::Qualifier => {
                    is_sure = true;
                    index + 1
                }
                _ if words == 0 => return None,
                Lex::Star => index + 1,
                Lex::Amp | Lex::AmpAmp => return Some((index + 1, true)),
                Lex::OpenParen
                    if self.kind_at(index + 1) == Lex::Star
                        && self.kind_at(index + 2) == Lex::CloseParen =>
                {
                    is_sure = true;
                    self.after(self.after(index))
                }
                Lex::OpenBracket if is_sure || self.kind_at(index + 1) == Lex::CloseBracket => {
                    is_sure = true;
                    self.after(index)
                }
                Lex::OpenBrace if self.has_record_word(start, index) => self.after(index),
                _ => return Some((index, is_sure || self.kind_at(index - 1) == Lex::Star)),
            };
        }
        None
    }

    fn has_record_word(&self, start: usize, end: usize) -> bool {
        (start..end)
            .any(|index| matches!(self.kind_at(index), Lex::Struct | Lex::Union | Lex::Enum))
    }

    /// Whether parentheses hold a type, as in a cast.
    pub(super) fn is_cast(&self, open: usize) -> bool {
        let Some((end, is_sure)) = self.type_shape(open + 1) else { return false };
        if self.kind_at(end) != Lex::CloseParen {
            return false;
        }
        is_sure || {
            use Lex::*;
            let next = self.kind_at(end + 1);
            matches!(next, Name | Number | String | Tilde | Bang | OpenBrace | Sizeof | This)
                || matches!(next, Cast | New | Null | Boolean)
                || next == OpenParen && self.kind_at(end + 2) != CloseParen && !self.body.is_macro
        }
    }

    pub(super) fn is_type_argument(&self, start: usize) -> bool {
        let Some((end, is_sure)) = self.type_shape(start) else { return false };
        let ends = |index| matches!(self.kind_at(index), Lex::Comma | Lex::Greater | Lex::Ellipsis);
        match self.kind_at(end) {
            // The type of a function, as in `function<Result (int)>`.
            Lex::OpenParen => is_sure || ends(self.after(end)) && self.parameter_odds(end) >= 0,
            Lex::Scope => true,
            kind => ends(end) || kind == Lex::Semicolon || is_type_word(self.kind_at(start)),
        }
    }

    /// Above zero if parentheses must hold parameters, below if they must hold arguments, and zero
    /// for plain names such as `(a, b)`.
    pub(super) fn parameter_odds(&self, open: usize) -> i8 {
        let mut index = open + 1;
        if self.kind_at(index) == Lex::CloseParen {
            return 1;
        }
        loop {
            let kind = self.kind_at(index);
            let next = self.kind_at(index + 1);
            if is_specifier(kind) || matches!(kind, Lex::Ellipsis | Lex::Attribute) {
                let converts = next == Lex::OpenParen
                    && matches!(kind, Lex::Builtin | Lex::CxxBuiltin)
                    && !self.is_nested_declarator(index + 1);
                return if converts { -1 } else { 1 };
            }
            if !self.starts_path(index) {
                let is_attribute = (kind, next) == (Lex::OpenBracket, Lex::OpenBracket);
                return if is_attribute { 1 } else { -1 };
            }
            if next != Lex::Scope && next != Lex::Name && self.is_variable(index) {
                return -1;
            }
            let end = self.path_end(index);
            match self.kind_at(end) {
                Lex::Comma => index = end + 1,
                Lex::CloseParen => return 0,
                Lex::Name | Lex::Ellipsis | Lex::Assign | Lex::Scope => return 1,
                Lex::OpenParen => {
                    let is_macro = self.kind_at(self.pointers_end(self.after(end))) == Lex::Name;
                    return if is_macro || self.is_nested_declarator(end) { 1 } else { -1 };
                }
                Lex::OpenBracket if self.kind_at(end + 1) == Lex::CloseBracket => return 1,
                kind if is_pointer(kind) => {
                    let name = self.pointers_end(end);
                    let is_operand = matches!(self.kind_at(name), Lex::Number | Lex::Sizeof);
                    return if is_operand { -1 } else { 1 };
                }
                kind => return if is_specifier(kind) { 1 } else { -1 },
            }
        }
    }
}
