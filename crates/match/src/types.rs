//! Whether a piece of code has a type, through typedefs and aliases.

use itertools::Itertools;
use symtrail_facts::text::Span;
use symtrail_facts::{FileId, Kind, Language, Program, Qualities, Type};
use symtrail_semantics::Opened;

use crate::constraints::{Verdict, final_name};

/// How many typedefs are followed one behind the other, and in how many files each is sought.
const MAX_TYPEDEFS: usize = 8;
const MAX_FILES: usize = 64;
const IGNORED_WORDS: [&str; 8] =
    ["const", "volatile", "struct", "union", "enum", "class", "mut", "dyn"];
const BUILTINS: [&str; 10] =
    ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool"];

/// A type with no more detail than a constraint can ask for.
#[derive(Clone)]
pub struct SimpleType {
    /// Qualified, with any type arguments.
    name: String,
    /// How many pointers and arrays lead to it.
    indirections: usize,
    /// Whether the outermost of those is an array.
    is_array: bool,
}

impl SimpleType {
    /// Reads `const struct frame *`, `char []`, and the `*T` and `&T` of other languages.
    pub fn parse(text: &str) -> SimpleType {
        let text = text.trim().replace("(*)(…)", "*");
        let is_mark = |c: char| "*&[] ".contains(c);
        let name = text.trim_start_matches(['*', '&', ' ']);
        let prefixes = text[..text.len() - name.len()].matches(['*', '&']).count();
        // The brackets of Python's `list[int]` belong to its name.
        let is_array = name.ends_with("[]");
        let core =
            if name.ends_with(']') && !is_array { name } else { name.trim_end_matches(is_mark) };
        let words = core.split_whitespace().filter(|word| !IGNORED_WORDS.contains(word));
        let indirections = prefixes + name[core.len()..].matches(['*', '[']).count();
        SimpleType { name: words.collect_vec().join(" "), indirections, is_array }
    }

    fn written(ty: &Type) -> SimpleType {
        SimpleType {
            name: ty.path.iter().map(|segment| &segment.name).join("::"),
            indirections: usize::from(ty.indirections)
                .max(ty.qualities.contains(Qualities::FUNCTION).into()),
            is_array: ty.qualities.contains(Qualities::ARRAY),
        }
    }

    /// The parts of its name, the innermost first, without type arguments.
    fn parts(&self) -> impl Iterator<Item = &str> {
        let bare = self.name.split(['<', '[']).next().unwrap_or_default();
        bare.rsplit([':', '.']).filter(|part| !part.is_empty())
    }

    /// What is wanted may leave out namespaces and type arguments.
    fn is(&self, wanted: &SimpleType) -> bool {
        let arguments =
            |it: &SimpleType| it.name.find(['<', '[']).map(|at| it.name[at..].replace(' ', ""));
        (self.indirections, self.is_array) == (wanted.indirections, wanted.is_array)
            && self.parts().zip(wanted.parts()).all(|(own, wanted)| own == wanted)
            && !self.name.is_empty()
            && arguments(wanted).is_none_or(|wanted| arguments(self) == Some(wanted))
    }
}

/// A type as it is written, and then what each typedef in turn stands for.
struct Spellings {
    all: Vec<SimpleType>,
    /// Whether a typedef has several definitions that differ, of which the first was taken.
    is_guess: bool,
    /// Whether the last name is declared nowhere, so that it may be a further typedef.
    is_open: bool,
}

fn spellings(opened: &Opened, mut ty: SimpleType) -> Spellings {
    let (program, own) = (opened.file.snapshot.program(), opened.file.id);
    let mut found = Spellings { all: vec![ty.clone()], is_guess: false, is_open: false };
    for _ in 0..MAX_TYPEDEFS {
        let name = ty.parts().next().unwrap_or_default();
        let declarers = program.declarers(name);
        let files = declarers.all.iter().take(MAX_FILES).map(FileId);
        let mut declarations = program.declarations(own, name);
        if declarations.is_empty() {
            declarations = files.flat_map(|file| program.declarations(file, name)).collect();
        }
        declarations.retain(|it| it.kind.is_type());
        let is_builtin = name.is_empty() || name.split(' ').all(|word| BUILTINS.contains(&word));
        found.is_open = declarations.is_empty() && !is_builtin;
        let typedefs = declarations.iter().filter(|it| it.kind == Kind::Typedef);
        let targets = typedefs
            .filter_map(|it| it.detail.as_ref()?.ty.as_ref())
            .map(SimpleType::written)
            .collect_vec();
        // `typedef struct a a;` leads nowhere.
        let Some(target) = targets.first().filter(|it| it.name != name || it.indirections > 0)
        else {
            break;
        };
        found.is_guess |= !targets.iter().map(|it| (it.indirections, it.is_array)).all_equal()
            || targets.len() < declarations.len();
        let is_last = target.name == name;
        ty = SimpleType {
            name: target.name.clone(),
            indirections: ty.indirections + target.indirections,
            is_array: if ty.indirections > 0 { ty.is_array } else { target.is_array },
        };
        found.all.push(ty.clone());
        if is_last {
            break;
        }
    }
    found
}

/// The offset of the bracket that the last one of some code closes.
fn last_opener(code: &str) -> Option<usize> {
    let mut depth = 0;
    code.rfind(|c| {
        depth += i32::from(")]".contains(c)) - i32::from("([".contains(c));
        depth == 0
    })
}

/// The resolver knows the types of names. `*`, `&`, `[]`, calls and parentheses are applied here.
fn type_of(opened: &Opened, span: Span) -> Option<SimpleType> {
    const LONGEST_CODE: usize = 1000;
    let code = Some(span.of(&opened.text)).filter(|code| code.len() <= LONGEST_CODE)?;
    let part = |start: usize, end: usize| {
        let inner = code.get(start..end)?;
        let start = span.start + (end - inner.trim_start().len()) as u32;
        Some(Span { start, end: start + inner.trim().len() as u32 })
    };
    let dereferenced = |inner: Span| {
        let ty = spellings(opened, type_of(opened, inner)?)
            .all
            .into_iter()
            .find(|it| it.indirections > 0)?;
        Some(SimpleType { indirections: ty.indirections - 1, is_array: false, ..ty })
    };
    let meaning = |span: Span| opened.resolve(&[final_name(opened, span)?]).pop()?.resolution;
    let opener = last_opener(code);
    match (code.chars().next()?, code.chars().next_back()?) {
        ('"', '"') => Some(SimpleType::parse("char []")),
        ('*', _) => dereferenced(part(1, code.len())?),
        ('&', _) => {
            let ty = type_of(opened, part(1, code.len())?)?;
            Some(SimpleType { indirections: ty.indirections + 1, is_array: false, ..ty })
        }
        ('(', ')') if opener == Some(0) => type_of(opened, part(1, code.len() - 1)?),
        (_, ']') => dereferenced(part(0, opener?)?),
        (_, ')') => {
            let target = meaning(part(0, opener?)?).filter(|it| it.kind.is_callable())?.target;
            let name = opened.name(final_name(opened, part(0, opener?)?)?);
            let declarations = opened.file.snapshot.program().declarations(target.file, name);
            let declaration = declarations.iter().find(|it| it.position == target.position)?;
            Some(SimpleType::written(declaration.detail.as_ref()?.ty.as_ref()?))
        }
        _ => match opened.type_at(final_name(opened, span)?) {
            Some(text) => {
                let ty = SimpleType::parse(&text);
                // In C and C++, a parameter that is written as an array is a pointer.
                let is_native = matches!(opened.file.header.language, Language::C | Language::Cxx);
                let is_parameter = || meaning(span).is_some_and(|it| it.kind == Kind::Argument);
                Some(SimpleType { is_array: ty.is_array && !(is_native && is_parameter()), ..ty })
            }
            // The operand of `sizeof` may be a type itself.
            None => meaning(span).filter(|it| it.kind.is_type()).map(|_| SimpleType::parse(code)),
        },
    }
}

/// `wanted` is a type as it is written, or `pointer` for any pointer.
pub fn has_type(opened: &Opened, code: Span, wanted: &str) -> Verdict {
    let Some(ty) = type_of(opened, code) else { return Verdict::Unknown };
    let own = spellings(opened, ty);
    let position = match wanted {
        "pointer" => own.all.iter().position(|it| it.indirections > 0 && !it.is_array),
        _ => {
            let wanted = spellings(opened, SimpleType::parse(wanted)).all;
            own.all.iter().position(|own| wanted.iter().any(|wanted| own.is(wanted)))
        }
    };
    match position {
        Some(1..) if own.is_guess => Verdict::Guessed,
        Some(_) => Verdict::Holds,
        None if own.is_guess || own.is_open && own.all[0].indirections == 0 => Verdict::Unknown,
        None => Verdict::Fails,
    }
}
