//! SCIP's names for symbols.

pub use scip::symbol::is_local_symbol as is_local;
use scip::symbol::{format_symbol, parse_symbol};
use scip::types::descriptor::Suffix;
use scip::types::symbol_information::Kind as ScipKind;
use scip::types::{Descriptor, Package, Symbol};
use symtrail_facts::Kind;

/// What a symbol's own text says of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Described {
    /// The types around it, then its name. Packages and files are left out.
    pub path: Vec<String>,
    pub kind: Kind,
}

impl Described {
    /// The word that code is expected to have for it.
    pub(super) fn spelling(&self) -> Option<&str> {
        let is_word = |name: &&String| name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_named = !matches!(self.kind, Kind::Namespace | Kind::Property);
        self.path.last().filter(is_word).filter(|_| is_named).map(String::as_str)
    }
}

/// None for a local symbol, or one that is malformed.
pub fn describe(symbol: &str) -> Option<Described> {
    let mut descriptors = parse_symbol(symbol).ok()?.descriptors;
    let last = descriptors.pop()?;
    descriptors.retain(|around| around.suffix == Suffix::Type.into());
    let kind = match last.suffix.enum_value_or_default() {
        Suffix::Namespace | Suffix::Package => Kind::Namespace,
        Suffix::Type => Kind::Class,
        Suffix::Term if descriptors.is_empty() => Kind::Variable,
        Suffix::Term => Kind::Field,
        Suffix::Method if descriptors.is_empty() => Kind::Function,
        Suffix::Method => Kind::Method,
        Suffix::TypeParameter => Kind::TypeParameter,
        Suffix::Parameter => Kind::Argument,
        Suffix::Macro => Kind::Macro,
        Suffix::Meta => Kind::Property,
        Suffix::Local | Suffix::UnspecifiedSuffix => return None,
    };
    let around = descriptors.into_iter().filter(|_| !kind.is_local());
    Some(Described { path: around.chain([last]).map(|it| it.name).collect(), kind })
}

/// Names alone do not tell overloads or file-static symbols apart, so the id leads the descriptors.
pub fn global_symbol(project: &str, id: u64, path: &[&str], kind: Kind) -> String {
    let descriptor = |name: &str, suffix: Suffix| Descriptor {
        name: name.into(),
        suffix: suffix.into(),
        ..Descriptor::default()
    };
    let own = match kind {
        Kind::Macro => Suffix::Macro,
        Kind::Namespace | Kind::Module => Suffix::Namespace,
        _ if kind.is_callable() => Suffix::Method,
        _ if kind.is_type() => Suffix::Type,
        _ => Suffix::Term,
    };
    let is_member = matches!(kind, Kind::Method | Kind::Field | Kind::Property);
    let mut descriptors = vec![descriptor(&format!("{id:016x}"), Suffix::Meta)];
    let parts = path.iter().enumerate().filter(|(_, name)| !name.is_empty());
    descriptors.extend(parts.map(|(index, name)| match path.len() - index {
        1 => descriptor(name, own),
        2 if is_member => descriptor(name, Suffix::Type),
        _ => descriptor(name, Suffix::Namespace),
    }));
    let package = Package { name: project.replace(' ', "  "), ..Package::default() };
    let (scheme, package) = ("symtrail".into(), Some(package).into());
    format_symbol(Symbol { scheme, package, descriptors, ..Symbol::default() })
}

pub(super) fn scip_kind(kind: Kind) -> ScipKind {
    match kind {
        Kind::Function => ScipKind::Function,
        Kind::Method => ScipKind::Method,
        Kind::Macro => ScipKind::Macro,
        Kind::Class | Kind::Multiclass => ScipKind::Class,
        Kind::Struct => ScipKind::Struct,
        Kind::Union => ScipKind::Union,
        Kind::Enum => ScipKind::Enum,
        Kind::Enumerator => ScipKind::EnumMember,
        Kind::Typedef => ScipKind::TypeAlias,
        Kind::Namespace => ScipKind::Namespace,
        Kind::Field => ScipKind::Field,
        Kind::Variable | Kind::Local => ScipKind::Variable,
        Kind::Argument => ScipKind::Parameter,
        Kind::TypeParameter => ScipKind::TypeParameter,
        Kind::Concept => ScipKind::Concept,
        Kind::Interface => ScipKind::Interface,
        Kind::Module => ScipKind::Module,
        Kind::Constant | Kind::Config => ScipKind::Constant,
        Kind::Property => ScipKind::Property,
        Kind::Node | Kind::Record => ScipKind::Object,
        Kind::Label | Kind::Target => ScipKind::UnspecifiedKind,
    }
}
