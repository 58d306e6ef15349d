//! Builds the analysis of one text.

use std::ops::Range;

use symtrail_facts::text::{LineIndex, Position, Span};
use symtrail_facts::{
    Analysis, Binding, Class, Declaration, Depth, Flags, Function, Import, ImportKind, Kind, Name,
    Occurrence, Role, Token,
};

pub struct AnalysisBuilder<'a> {
    pub text: &'a str,
    pub depth: Depth,
    pub analysis: Analysis,
}

impl<'a> AnalysisBuilder<'a> {
    pub fn new(text: &'a str, depth: Depth) -> AnalysisBuilder<'a> {
        AnalysisBuilder { text, depth, analysis: Analysis::default() }
    }

    #[inline]
    pub fn token(&mut self, span: Span, class: Class) {
        let wanted = self.depth == Depth::Full || matches!(class, Class::Comment | Class::String);
        if wanted && span.start < span.end {
            self.analysis.tokens.push(Token { span, class });
        }
    }

    #[inline]
    pub fn name(&mut self, span: Span, role: Role) {
        let occurrence = Occurrence { span, role, kind: None, binding: Binding::Free };
        self.analysis.occurrences.push(occurrence);
    }

    pub fn count(&self) -> usize {
        self.analysis.occurrences.len()
    }

    pub fn span(&self, occurrence: usize) -> Span {
        self.analysis.occurrences[occurrence].span
    }

    pub fn word(&self, occurrence: usize) -> &'a str {
        self.span(occurrence).of(self.text)
    }

    /// The occurrences that start in a span.
    pub fn names_in(&self, span: Span) -> Range<usize> {
        let from = |at| self.analysis.occurrences.partition_point(|it| it.span.start < at);
        from(span.start)..from(span.end)
    }

    /// The text after an occurrence, from the first byte that is no space or tab.
    pub fn after(&self, occurrence: usize) -> &'a str {
        self.text[self.span(occurrence).end as usize..].trim_start_matches([' ', '\t'])
    }

    /// The text before an occurrence, up to the last byte that is no space or tab.
    pub fn before(&self, occurrence: usize) -> &'a str {
        self.text[..self.span(occurrence).start as usize].trim_end_matches([' ', '\t'])
    }

    pub fn starts_line(&self, occurrence: usize) -> bool {
        matches!(self.before(occurrence).as_bytes().last(), None | Some(b'\n'))
    }

    /// The text between an occurrence and the next, if there is a next.
    pub fn gap(&self, occurrence: usize) -> Option<&'a str> {
        let next = self.analysis.occurrences.get(occurrence + 1)?;
        Some(&self.text[self.span(occurrence).end as usize..next.span.start as usize])
    }

    /// Makes an occurrence the definition of a name at the top level, spanning only that name.
    pub fn define(&mut self, occurrence: usize, kind: Kind) -> &mut Declaration {
        let name = self.word(occurrence).into();
        let index = self.analysis.declarations.len();
        let found = &mut self.analysis.occurrences[occurrence];
        found.role = Role::Definition;
        found.kind = Some(kind);
        found.binding = Binding::Declares(index as u32);
        self.analysis.declarations.push(Declaration {
            name,
            container: Name::default(),
            kind,
            flags: Flags::DEFINITION,
            position: Position::default(),
            span: found.span,
            detail: None,
        });
        &mut self.analysis.declarations[index]
    }

    /// The declaration whose name an occurrence is.
    pub fn declared(&mut self, occurrence: usize) -> Option<&mut Declaration> {
        match self.analysis.occurrences[occurrence].binding {
            Binding::Declares(index) => self.analysis.declarations.get_mut(index as usize),
            _ => None,
        }
    }

    /// Says how far the function that an occurrence names reaches. Inner ones are dropped later.
    pub fn function(&mut self, occurrence: usize, span: Span) {
        if let Some(declaration) = self.declared(occurrence) {
            declaration.span = span;
        }
        let (name, at) = (self.word(occurrence).into(), self.span(occurrence).start);
        self.analysis.functions.push(Function { name, at, span });
    }

    pub fn include(&mut self, span: Span, quoted: bool) {
        let (kind, path) = (ImportKind::Include { quoted }, span.of(self.text).into());
        self.analysis.imports.push(Import {
            kind,
            path,
            container: Name::default(),
            span,
            condition: Name::default(),
        });
    }

    /// Takes each string that directly follows one of these words as the path of an include.
    pub fn include_strings_after(&mut self, words: &[&str]) {
        for index in 0..self.analysis.tokens.len() {
            let Token { span, class } = self.analysis.tokens[index];
            let before = self.text[..span.start as usize].trim_end_matches([' ', '\t']);
            if class == Class::String
                && words.iter().any(|word| before.ends_with(word))
                && let Some(path) = inside_quotes(self.text, span)
            {
                self.include(path, true);
            }
        }
    }

    /// Turns names that proved to be the language's own words into tokens.
    pub fn reclassify(&mut self, class: Class, mut is_one: impl FnMut(&Occurrence) -> bool) {
        let mut occurrences = std::mem::take(&mut self.analysis.occurrences);
        occurrences.retain(|occurrence| {
            let is_one = is_one(occurrence);
            if is_one {
                self.token(occurrence.span, class);
            }
            !is_one
        });
        self.analysis.occurrences = occurrences;
    }

    /// Puts everything in the order that [`Analysis`] promises, and gives declarations their lines.
    pub fn finish(mut self) -> Analysis {
        let Analysis { tokens, occurrences, declarations, functions, imports, .. } =
            &mut self.analysis;
        tokens.sort_by_key(|token| token.span.start);
        imports.sort_by_key(|import| import.span.start);
        functions.sort_by_key(|function| (function.span.start, !function.span.end));
        functions.dedup_by(|inner, outer| inner.span.start < outer.span.end);
        if declarations.is_empty() {
            return self.analysis;
        }
        let lines = LineIndex::new(self.text);
        let mut unordered: Vec<_> = std::mem::take(declarations).into_iter().map(Some).collect();
        for occurrence in occurrences {
            if let Binding::Declares(index) = &mut occurrence.binding
                && let Some(declaration) = unordered[*index as usize].take()
            {
                *index = declarations.len() as u32;
                let position = lines.position(occurrence.span.start);
                declarations.push(Declaration { position, ..declaration });
            }
        }
        self.analysis
    }
}

/// The offset of the next line end, or the end of the text.
pub fn line_end(text: &str, from: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |step| from + step)
}

/// Like [`line_end`], but a backslash continues the line.
pub fn logical_line_end(text: &str, from: usize) -> usize {
    let mut end = line_end(text, from);
    while end < text.len() && text[..end].ends_with('\\') {
        end = line_end(text, end + 1);
    }
    end
}

/// What a closed string literal holds, unless that is nothing.
pub fn inside_quotes(text: &str, literal: Span) -> Option<Span> {
    match literal.of(text).as_bytes() {
        [open @ (b'"' | b'\'' | b'`'), _, .., close] if open == close => {
            Some(Span { start: literal.start + 1, end: literal.end - 1 })
        }
        _ => None,
    }
}
