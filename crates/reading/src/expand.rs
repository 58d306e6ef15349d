//! What a use of a macro becomes.

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Location, Named, Page, Record, Result, Sink, Summary};
use symtrail_facts::text::Position;
use symtrail_facts::{FilePosition, Kind, Language, Name, Program, Role};
use symtrail_macros::{UsedMacro, expand_at};
use symtrail_navigate::Selection;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

/// The use of a C or C++ macro at a place, fully expanded.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Expand {
    /// `PATH:LINE:COLUMN`, anywhere in the macro's name.
    pub target: String,
    /// `NAME` or `NAME=VALUE`, beside those of the project.
    pub defines: Vec<String>,
    /// Adds the use as it stands after each replacement.
    pub steps: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Expansion {
    /// The use. It is certain if every definition that was chosen is.
    #[serde(flatten)]
    pub record: Record,
    /// The tokens, joined by single spaces.
    pub expansion: String,
    /// The same, laid out as code.
    pub formatted: String,
    /// The names in it that something declares, in alphabetical order.
    pub names: Vec<String>,
    /// The macros that were replaced, in the order of their first use.
    pub macros: Vec<ChosenMacro>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<ExpansionStep>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ChosenMacro {
    pub name: String,
    /// Null if the compiler or a setting defines it.
    pub target: Option<Location>,
    /// Whether the includes and conditions that lead to this definition are settled.
    pub certain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ExpansionStep {
    /// The macro that this step replaces.
    pub replaced: String,
    pub formatted: String,
}

impl Question for Expand {
    const NAME: &'static str = "expand";
    type Item = Expansion;

    fn answer(&self, view: &View, sink: Sink<Expansion>) -> Result<Summary> {
        let place =
            Selection::written_place(self.target.trim()).and_then(|it| Some((it.column?, it)));
        let unplaced =
            || Error::BadRequest("give the place of a macro's use, as PATH:LINE:COLUMN".into());
        let (column, place) = place.ok_or_else(unplaced)?;
        let file = view.file(&place.path)?;
        if !matches!(file.header.language, Language::C | Language::Cxx | Language::ObjectiveC) {
            return Err(Error::BadRequest(format!("{} is not C or C++", file.path())));
        }
        let text = file.text()?;
        let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
        let offset = text.line_index().offset(Position { line: place.line, column });
        let offset = offset
            .map(|it| it as usize)
            .filter(|&it| text.get(it..).is_some_and(|it| it.starts_with(is_in_name)));
        let nothing = || Error::BadRequest(format!("no name stands at {}", self.target.trim()));
        let start = text[..offset.ok_or_else(nothing)?].trim_end_matches(is_in_name).len() as u32;
        let found = expand_at(file.snapshot.program(), file.id, start, &self.defines, self.steps);
        view.check()?;
        let found = found.map_err(|error| Error::BadRequest(error.to_string()))?;
        let macros = found.macros.iter().map(|it| chosen(&file, it)).collect::<Result<Vec<_>>>()?;
        let named = Named {
            symbol: Some(macros[0].name.clone()),
            target: macros[0].target.clone(),
            certain: !found.is_cut && macros.iter().all(|it| it.certain),
            ..Named::unresolved(&macros[0].name, Role::Use, Some(Kind::Macro))
        };
        let mut notes = Vec::new();
        notes.extend(
            found.is_cut.then(|| {
                "the includes nest too deeply or are too many, so some were not read".into()
            }),
        );
        let counts = macros.iter().any(|it| it.name == "__COUNTER__");
        notes.extend(counts.then(|| {
            "__COUNTER__ starts at 0 here, where a compiler counts from the file's start".into()
        }));
        let (shown, all) = (found.steps.len(), found.replacements);
        notes.extend(
            (self.steps && shown < all)
                .then(|| format!("these are the first {shown} of {all} steps")),
        );
        let step = |it: symtrail_macros::Step| ExpansionStep {
            replaced: it.replaced.into(),
            formatted: formatted(&it.tokens),
        };
        let expansion = Expansion {
            record: Record {
                named: Some(named),
                ..file.text_record(&text, &file.functions()?, start)
            },
            expansion: found.tokens.join(" "),
            formatted: formatted(&found.tokens),
            names: declared_names(&file, &found.tokens),
            macros,
            steps: found.steps.into_iter().map(step).collect(),
        };
        Ok(Page::default().serve(vec![expansion], sink)?.with_notes(notes))
    }
}

fn declared_names(file: &File, tokens: &[Name]) -> Vec<String> {
    let is_name = |token: &&Name| {
        symtrail_cxx::Lexer::new(token).next().is_some_and(|it| it.kind == symtrail_cxx::Lex::Name)
    };
    let names: std::collections::BTreeSet<&Name> = tokens.iter().filter(is_name).collect();
    let declared =
        names.into_iter().filter(|name| !file.snapshot.program().declarers(name).all.is_empty());
    declared.map(Name::to_string).collect()
}

fn chosen(file: &File, used: &UsedMacro) -> Result<ChosenMacro> {
    let (snapshot, mut certain) = (file.snapshot, used.is_sure);
    let mut target = None;
    if let Some((file, offset)) = used.definition {
        let position = snapshot.document(file)?.text()?.line_index().position(offset);
        target = Some(snapshot.location(FilePosition { file, position }));
        certain &= !snapshot.program().is_guessed(file);
    }
    Ok(ChosenMacro { name: used.name.to_string(), target, certain })
}

/// Lays tokens out with a statement on each line, and with the spaces that C is usually written with.
fn formatted(tokens: &[Name]) -> String {
    const MAX_INDENT: usize = 16;
    let is_word = |token: &str| {
        token.starts_with(|it: char| it.is_alphanumeric() || matches!(it, '_' | '"' | '\''))
    };
    let ends_operand = |token: &str| is_word(token) || matches!(token, ")" | "]");
    // The parentheses that are open in each open brace. A `;` within some ends no line.
    let (mut code, mut open) = (String::new(), vec![0_usize]);
    for (index, token) in tokens.iter().map(Name::as_str).enumerate() {
        let earlier = |back: usize| index.checked_sub(back).map_or("", |it| tokens[it].as_str());
        let (before, is_outermost) = (earlier(1), open.last() == Some(&0));
        if token == "}" && open.len() > 1 {
            open.pop();
        }
        let is_prefix = matches!(before, "!" | "~")
            || matches!(before, "*" | "&" | "-" | "++" | "--") && !ends_operand(earlier(2));
        let is_call = matches!(token, "(" | "[")
            && ends_operand(before)
            && !matches!(before, "if" | "for" | "while" | "switch" | "return");
        // Two signs that meet must not become one token.
        let is_joined = is_prefix && !token.starts_with(before)
            || is_call
            || matches!(before, "" | "(" | "[" | "->" | "::" | ".")
            || matches!(token, ")" | "]" | "," | ";" | "->" | "::")
            || token == "." && ends_operand(before);
        let is_empty_block = (before, token) == ("{", "}");
        if !is_empty_block
            && (before == "{"
                || token == "}"
                || before == ";" && is_outermost
                || before == "}" && is_word(token) && !matches!(token, "while" | "else"))
        {
            code += &format!("\n{}", "    ".repeat((open.len() - 1).min(MAX_INDENT)));
        } else if !is_joined {
            code.push(' ');
        }
        code += token;
        match (token, open.last_mut()) {
            ("{", _) => open.push(0),
            ("(", Some(count)) => *count += 1,
            (")", Some(count)) => *count = count.saturating_sub(1),
            _ => {}
        }
    }
    code
}
