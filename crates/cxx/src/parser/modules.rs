//! C++20 modules: `module`, `import` and `export`, which are keywords only at a declaration's start.

use symtrail_facts::{Detail, Flags, Import, ImportKind, Kind, Name};

use super::Parser;
use crate::{IMPORTED_MODULE, Level, Lex, OWN_MODULE};

impl Parser<'_> {
    /// Reads a module's declaration, an import or the word `export`, if that is what comes.
    pub(super) fn module_words(&mut self) -> bool {
        if !self.is_cxx || self.kind() != Lex::Name || self.surroundings.level != Level::Namespace {
            return false;
        }
        let start = self.at;
        let is_exported = self.text_at(start) == "export";
        let word = start + usize::from(is_exported);
        let is_line = self.tokens[start].starts_line && self.surroundings.container.is_empty();
        let starts_name = matches!(
            self.kind_at(word + 1),
            Lex::Name | Lex::Colon | Lex::Semicolon | Lex::Less | Lex::String
        );
        match self.text_at(word) {
            "module" | "import" if is_line && starts_name && self.module_line(start, word) => true,
            _ if !is_exported
                || matches!(self.peek(1), Lex::OpenParen | Lex::Assign | Lex::Semicolon) =>
            {
                false
            }
            _ => {
                self.at += 1;
                if self.kind() == Lex::OpenBrace {
                    self.group(Self::declarations);
                }
                true
            }
        }
    }

    fn module_line(&mut self, start: usize, word: usize) -> bool {
        let is_import = self.text_at(word) == "import";
        let is_header = is_import && matches!(self.kind_at(word + 1), Lex::Less | Lex::String);
        let is_part = |index: &usize| match self.kind_at(*index) {
            Lex::Semicolon | Lex::End => false,
            Lex::Name => is_header || self.kind_at(index - 1) != Lex::Name || *index == word + 1,
            kind => {
                is_header && !self.tokens[*index].starts_line
                    || matches!(kind, Lex::Dot | Lex::Colon | Lex::Access)
            }
        };
        let end = (word + 1..).find(|index| !is_part(index)).unwrap_or(word);
        if self.kind_at(end) != Lex::Semicolon {
            return false;
        }
        self.at = end;
        let first = word + 1;
        if first == end || self.kind_at(end - 1) == Lex::Access {
            return true;
        }
        let span = self.span_from(first);
        let mut path: Name = (first..end).map(|index| self.text_at(index)).collect();
        let kind = if is_header {
            path = path.trim_matches(['<', '>', '"']).into();
            ImportKind::Include { quoted: self.kind_at(first) == Lex::String }
        } else {
            ImportKind::Module {
                local: if is_import { IMPORTED_MODULE } else { OWN_MODULE }.into(),
            }
        };
        if path.starts_with(':') {
            let is_own = |it: &&Import| matches!(&it.kind, ImportKind::Module { local } if local == OWN_MODULE);
            let own =
                self.analysis.imports.iter().find(is_own).and_then(|it| it.path.split(':').next());
            path = Name::from(own.unwrap_or_default()) + path.as_str();
        }
        // An interface or a partition is what an import of its name leads to.
        if !is_import && (word > start || path.contains(':')) {
            let mut declaration = self.new_declaration(
                end - 1,
                start,
                Kind::Module,
                Flags::DEFINITION,
                Detail::default(),
            );
            declaration.container = path
                .strip_suffix(declaration.name.as_str())
                .unwrap_or_default()
                .trim_end_matches(['.', ':'])
                .into();
            self.declare(end - 1, declaration);
        }
        let (container, condition) = (Name::default(), Name::default());
        self.analysis.imports.push(Import { kind, path, container, span, condition });
        true
    }
}
