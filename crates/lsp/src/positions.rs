//! The protocol's positions, in the encoding that was agreed on.

use lsp_types::{Position, Range};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

impl Encoding {
    /// The first that the editor offers.
    pub fn among(offered: &Value) -> Encoding {
        let known = |name: &Value| {
            [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32]
                .into_iter()
                .find(|it| name == it.name())
        };
        offered.as_array().into_iter().flatten().find_map(known).unwrap_or(Encoding::Utf16)
    }

    pub fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    /// A character past the end of the line stands for its end, as the specification says.
    pub fn byte(self, line: &str, character: u32) -> usize {
        let mut units = 0;
        let holds = |(_, it): &(usize, char)| {
            units += self.width(*it);
            units > character as usize
        };
        line.char_indices().find(holds).map_or(line.len(), |(byte, _)| byte)
    }

    /// Of the name at a line and a column as the engine counts them. Where a macro has made the
    /// name, it is that of the word that stands there.
    pub fn range(self, text: &str, line: u32, column: u32, name: &str) -> Range {
        let (before, rest) =
            text.split_at(text.floor_char_boundary(column.saturating_sub(1) as usize));
        let word = rest.split(|it| !is_word(it)).next().unwrap_or_default();
        let name = if rest.starts_with(name) && name.len() >= word.len() { name } else { word };
        let width = |text: &str| text.chars().map(|it| self.width(it)).sum::<usize>() as u32;
        let start = Position { line: line.saturating_sub(1), character: width(before) };
        Range { start, end: Position { character: start.character + width(name), ..start } }
    }
}
