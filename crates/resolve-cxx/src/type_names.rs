//! The type of a name, as text for a reader.

use symtrail_facts::{Binding, Kind, Occurrence, Program, Qualities, Root, Type, Unit};

use crate::CxxResolver;
use crate::frame::{Frame, Links};
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::types::{Base, Ty};

/// Arguments of templates that nest deeper than this are shown as `…`.
const MAX_DEPTH: usize = 6;

impl CxxResolver {
    /// The type of the variable, field or parameter at an occurrence, with qualified names. Returns
    /// `None` if it is unknown, or if a deduced type rests on a guess.
    pub fn type_at(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrence: usize,
    ) -> Option<String> {
        let Unit { file, text, analysis } = unit;
        let links = Links::new(analysis);
        let frame = Frame { text, analysis, links: &links, expansion: None };
        let mut session = Session::new(self, program, file, Some(&frame));
        let (written, ty) =
            session.written_and_meant(&frame, analysis.occurrences.get(occurrence)?)?;
        session.type_name(written.as_ref(), ty)
    }
}

/// A type as its declaration writes it, without its pointers and qualifiers.
fn as_written(ty: &Type, depth: usize) -> Option<String> {
    let segments = ty.path.iter().map(|segment| {
        let argument =
            |it: &Type| as_written(it, depth + 1).map_or("…".into(), |name| decorated(name, it));
        match &segment.arguments[..] {
            [] => segment.name.to_string(),
            all => format!(
                "{}<{}>",
                segment.name,
                all.iter().map(argument).collect::<Vec<_>>().join(", ")
            ),
        }
    });
    (!ty.path.is_empty() && depth < MAX_DEPTH).then(|| segments.collect::<Vec<_>>().join("::"))
}

fn decorated(name: String, written: &Type) -> String {
    let has = |quality| written.qualities.contains(quality);
    let is_array = has(Qualities::ARRAY) && written.indirections > 0;
    let mut marks = "*".repeat(usize::from(written.indirections) - usize::from(is_array));
    marks += match () {
        _ if has(Qualities::FUNCTION) => "(*)(…)",
        _ if has(Qualities::TEMPORARY) => "&&",
        _ if has(Qualities::REFERENCE) => "&",
        _ => "",
    };
    marks += if is_array { "[]" } else { "" };
    let constant = if has(Qualities::CONST) { "const " } else { "" };
    format!("{constant}{name} {marks}").trim_end().to_owned()
}

impl Session<'_> {
    fn written_and_meant(
        &mut self,
        frame: &Frame<'_>,
        occurrence: &Occurrence,
    ) -> Option<(Option<Type>, Ty)> {
        let at = occurrence.span.start;
        let is_value = |it: &Found| matches!(it.kind(), Kind::Variable | Kind::Field);
        match occurrence.binding {
            Binding::Local(local) => Some((
                frame.local(local).and_then(|it| it.ty.clone()),
                self.local_type(frame, local),
            )),
            Binding::Declares(index) => {
                let declaration = frame.analysis.declarations.get(index as usize)?.clone().into();
                let declaration = self.cxx.enclosed(self.program, self.file, declaration);
                let found = Some(self.placed(&Found {
                    file: self.file,
                    declaration,
                    scope: ScopeId::GLOBAL,
                }))
                .filter(is_value)?;
                let used = frame
                    .expression_at(at)
                    .map(|id| self.type_of(frame, id))
                    .filter(|it| !it.is_unknown());
                Some((
                    found.detail().ty.clone(),
                    used.unwrap_or_else(|| self.declared_type(&found)),
                ))
            }
            Binding::Free => {
                let id = frame.expression_at(at)?;
                let choice = self.choice(frame, id);
                let written =
                    choice.found.first().filter(|it| is_value(it)).map(|it| it.detail().ty.clone());
                Some((written.or(choice.local.map(|_| None))?, self.type_of(frame, id)))
            }
        }
    }

    /// A written type keeps its typedefs, which say more than what they stand for.
    fn type_name(&self, written: Option<&Type>, ty: Ty) -> Option<String> {
        let is_spelled_out =
            |it: &&Type| matches!(it.root, Root::Scope | Root::Global | Root::Tag | Root::Builtin);
        if let Some(written) = written.filter(is_spelled_out) {
            let last = &written.path.last()?.name;
            let is_same =
                |scope: &ScopeId| self.scopes.name(*scope).rsplit("::").next() == Some(last);
            let qualified = ty
                .scope()
                .filter(is_same)
                .filter(|_| !ty.is_guess)
                .and_then(|_| self.meant(ty.base, 0));
            return Some(decorated(
                qualified.filter(|it| !it.contains('…')).or_else(|| as_written(written, 0))?,
                written,
            ));
        }
        let Some(name) = self.meant(ty.base, 0).filter(|_| !ty.is_guess) else {
            return written.and_then(|it| Some(decorated(as_written(it, 0)?, it)));
        };
        let references =
            written.map(|it| it.qualities & (Qualities::REFERENCE | Qualities::TEMPORARY));
        Some(decorated(name, &shape(ty, references.unwrap_or_default())))
    }

    fn meant(&self, base: Base, depth: usize) -> Option<String> {
        match base {
            Base::Builtin(name) => Some(name.to_owned()),
            Base::Constant(value) => Some(value.to_string()),
            Base::Lambda(_) => Some("(a lambda)".into()),
            Base::Scope(scope) => {
                let record = self
                    .scopes
                    .record(scope)
                    .filter(|it| it.unnamed.is_none() && depth < MAX_DEPTH)?;
                let argument = |it: &Ty| {
                    self.meant(it.base, depth + 1).map_or("…".into(), |name| {
                        decorated(name, &shape(*it, Qualities::empty()))
                    })
                };
                let (name, arguments) = (
                    self.scopes.name(scope),
                    record.arguments.iter().map(argument).collect::<Vec<_>>(),
                );
                Some(if arguments.is_empty() {
                    name.to_string()
                } else {
                    format!("{name}<{}>", arguments.join(", "))
                })
            }
            Base::Unknown | Base::Standard => None,
        }
    }
}

/// The pointers and qualifiers of a type that has been worked out, in the form of a written one.
fn shape(ty: Ty, mut qualities: Qualities) -> Type {
    qualities.set(Qualities::CONST, ty.is_const);
    qualities.set(Qualities::FUNCTION, ty.is_function);
    Type { indirections: ty.pointers, qualities, ..Type::default() }
}
