//! Writes an inferred type as text, in the notation of its language.

use itertools::Itertools;
use symtrail_facts::{Kind, Language, Term};

use super::Inference;
use super::types::{TermRef, Ty};

/// Parts that nest deeper, and members after so many, are written as an ellipsis.
const MAX_SHOWN_DEPTH: u32 = 4;
const MAX_SHOWN_MEMBERS: usize = 8;

impl<'a> Inference<'a> {
    /// The type of a variable or a field, or the result of a function. None if it is not certain.
    pub fn type_text(&self, occurrence: usize) -> Option<String> {
        let (ty, certain) = self.type_of_occurrence(occurrence)?;
        let unit = self.lookup.unit?;
        let at = self.place(unit.file);
        let (text, is_text_certain) = self.question(|| {
            let ty = match ty {
                Ty::Function(&[only]) => self.result_of(only),
                _ => ty,
            };
            let is_value = !matches!(
                ty,
                Ty::Unknown | Ty::Nothing | Ty::Meta(_) | Ty::Module(_) | Ty::External("", _)
            );
            is_value.then(|| self.show(at, ty, 0))
        });
        let declares_type = unit.analysis.occurrences[occurrence].kind.is_some_and(Kind::is_type);
        text.filter(|_| certain && is_text_certain && !declares_type)
    }

    fn show(&self, at: TermRef<'a>, ty: Ty<'a>, depth: u32) -> String {
        if depth > MAX_SHOWN_DEPTH {
            return "…".into();
        }
        let language = at.language();
        let show = |ty| self.show(at, ty, depth + 1);
        let list =
            |types: &[Ty<'a>], separator| shorten(types.iter().map(|&it| show(it)), separator);
        match self.as_enum(ty) {
            Ty::Class(class, arguments) => {
                let name = if class.is_library() {
                    library_name(language, class.name)
                } else {
                    &class.qualified_name()
                };
                match (name, arguments, language) {
                    (_, [], _) => name.into(),
                    ("slice", &[element], Language::Go) => format!("[]{}", show(element)),
                    ("map", &[key, value], Language::Go) => {
                        format!("map[{}]{}", show(key), show(value))
                    }
                    ("chan", &[element], Language::Go) => format!("chan {}", show(element)),
                    ("slice", &[element], Language::Rust) => format!("[{}]", show(element)),
                    ("array", &[element], _) => format!("{}[]", show(element)),
                    (_, _, Language::Go | Language::Python) => {
                        format!("{name}[{}]", list(arguments, ", "))
                    }
                    _ => format!("{name}<{}>", list(arguments, ", ")),
                }
            }
            Ty::External(name, []) if !name.is_empty() => name.into(),
            Ty::External(name, arguments) if !name.is_empty() => {
                format!("{name}<{}>", list(arguments, ", "))
            }
            Ty::Parameter(parameter) => match parameter.term() {
                Term::TypeParameter { name, .. } => name.to_string(),
                _ => "?".into(),
            },
            Ty::Record(record, _) => {
                let members = record.class().map_or(&[][..], |it| &it.members).iter();
                let names = members
                    .filter_map(|&id| self.listed(record.to(id), Kind::Field))
                    .map(|it| it.name);
                format!(
                    "{{ {} }}",
                    shorten(names.filter(|it| !it.starts_with('%')).map(String::from), ", ")
                )
            }
            Ty::Function([first, ..]) => {
                let parameters = (0..first.function.parameters.len())
                    .map(|index| show(self.parameter(*first, index)));
                format!("({}) -> {}", shorten(parameters, ", "), show(self.result_of(*first)))
            }
            Ty::Tuple(elements) if language == Language::Python => {
                format!("tuple[{}]", list(elements, ", "))
            }
            Ty::Tuple(elements) if language.is_ecmascript() => {
                format!("[{}]", list(elements, ", "))
            }
            Ty::Tuple(elements) => format!("({})", list(elements, ", ")),
            Ty::Union(members) => shorten(members.iter().map(|&it| show(it)).unique(), " | "),
            Ty::Intersection(members) => {
                list(members, if language == Language::Rust { " + " } else { " & " })
            }
            Ty::Text(_) => show(self.as_object(at, ty)),
            Ty::Meta(object) => format!("type[{}]", show(*object)),
            Ty::Super(object) => show(*object),
            Ty::Nothing => "()".into(),
            _ => "?".into(),
        }
    }
}

fn shorten(mut parts: impl Iterator<Item = String>, separator: &str) -> String {
    let shown: Vec<_> = parts.by_ref().take(MAX_SHOWN_MEMBERS).collect();
    shown.into_iter().chain(parts.next().map(|_| "…".into())).join(separator)
}

/// The name that code has for a class of the signatures.
fn library_name(language: Language, name: &str) -> &str {
    match name {
        "String" if language.is_ecmascript() => "string",
        "Number" if language.is_ecmascript() => "number",
        "Boolean" if language.is_ecmascript() => "boolean",
        "number" => "{number}",
        _ if name.starts_with('%') => name[1..].trim_end_matches(char::is_numeric),
        _ => name,
    }
}
