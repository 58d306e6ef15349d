//! Writes an index, a document at a time.

use std::io::{self, Write};

use protobuf::{CodedOutputStream, MessageFull};
use rustc_hash::FxHashSet;
use scip::types::{self, PositionEncoding, SymbolRole, TextEncoding};
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Language, Name, Role};

use super::symbol::scip_kind;
use super::{DOCUMENTS, METADATA};

/// One occurrence of a symbol.
#[derive(Clone, Debug)]
pub struct Mark {
    pub position: Position,
    /// In bytes.
    pub length: u32,
    /// From [`super::global_symbol`], or `local` and a number.
    pub symbol: String,
    pub name: Name,
    pub kind: Kind,
    pub role: Role,
}

pub struct Writer<'a> {
    out: &'a mut dyn Write,
}

impl<'a> Writer<'a> {
    /// The root is a URI.
    pub fn new(out: &'a mut dyn Write, root: &str, version: &str) -> io::Result<Writer<'a>> {
        let tool = types::ToolInfo {
            name: "symtrail".into(),
            version: version.into(),
            ..Default::default()
        };
        let metadata = types::Metadata {
            tool_info: Some(tool).into(),
            project_root: root.into(),
            text_document_encoding: TextEncoding::UTF8.into(),
            ..Default::default()
        };
        let mut writer = Writer { out };
        writer.field(METADATA, &metadata).map(|()| writer)
    }

    pub fn document(&mut self, path: &str, language: Language, marks: &[Mark]) -> io::Result<()> {
        let mut described = FxHashSet::default();
        let declared = marks.iter().filter(|it| it.role.declares() && described.insert(&it.symbol));
        let symbols = declared.map(|mark| types::SymbolInformation {
            symbol: mark.symbol.clone(),
            display_name: mark.name.to_string(),
            kind: scip_kind(mark.kind).into(),
            ..Default::default()
        });
        let document = types::Document {
            language: language_name(language).into(),
            relative_path: path.into(),
            symbols: symbols.collect(),
            occurrences: marks.iter().map(occurrence).collect(),
            position_encoding: PositionEncoding::UTF8CodeUnitOffsetFromLineStart.into(),
            ..Default::default()
        };
        self.field(DOCUMENTS, &document)
    }

    fn field(&mut self, number: u32, message: &impl MessageFull) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut stream = CodedOutputStream::vec(&mut bytes);
        stream.write_message(number, message)?;
        stream.flush()?;
        drop(stream);
        self.out.write_all(&bytes)
    }
}

fn occurrence(mark: &Mark) -> types::Occurrence {
    let Position { line, column } = mark.position;
    let role = match mark.role {
        Role::Definition => SymbolRole::Definition,
        Role::Declaration => SymbolRole::ForwardDefinition,
        Role::Write => SymbolRole::WriteAccess,
        Role::Call | Role::Use => SymbolRole::ReadAccess,
    };
    types::Occurrence {
        // Every reader knows this form of a range; only recent ones know the typed one.
        range: [line - 1, column - 1, column - 1 + mark.length].map(u32::cast_signed).into(),
        symbol: mark.symbol.clone(),
        symbol_roles: role as i32,
        ..Default::default()
    }
}

/// As in SCIP's `Language` where that has it. Any other name is allowed too.
fn language_name(language: Language) -> &'static str {
    match language {
        Language::C => "C",
        Language::Cxx => "CPP",
        Language::ObjectiveC => "Objective_C",
        Language::Rust => "Rust",
        Language::Go => "Go",
        Language::Java => "Java",
        Language::Python => "Python",
        Language::JavaScript => "JavaScript",
        Language::TypeScript => "TypeScript",
        Language::Tsx => "TypeScriptReact",
        Language::Kotlin => "Kotlin",
        Language::Scala => "Scala",
        Language::CSharp => "CSharp",
        Language::Swift => "Swift",
        Language::Ruby => "Ruby",
        Language::Php => "PHP",
        Language::Perl => "Perl",
        Language::Lua => "Lua",
        Language::Shell => "ShellScript",
        Language::Assembly => "Assembly",
        Language::Make => "Makefile",
        Language::CMake => "CMake",
        other => other.name(),
    }
}
