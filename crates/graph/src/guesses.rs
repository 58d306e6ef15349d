//! Decides whether a call whose name is not settled can be a call of a given symbol.

use symtrail_facts::{Declaration, FileId, Flags, Kind, Language, Program, Qualities};
use symtrail_resolve_cxx::is_source;
use symtrail_snapshot::File;

use crate::model::{NamedCall, Node, Prefix};

/// How many of the files that declare a name are read for a prototype with default arguments.
const MAX_DECLARERS: u64 = 2_000;

/// Whether a language's names can mean the declarations of C.
pub fn is_c_family(language: Language) -> bool {
    use Language::*;
    matches!(language, C | Cxx | ObjectiveC | Assembly | TableGen | LinkerScript | DeviceTree)
}

/// Whether the names of one language can mean the declarations of another.
pub fn are_akin(first: Language, second: Language) -> bool {
    use Language::*;
    let is_jvm = |it| matches!(it, Java | Kotlin | Scala);
    let is_script = |it: Language| it.is_ecmascript();
    first == second
        || [is_c_family, is_jvm, is_script].iter().any(|family| family(first) && family(second))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chance {
    /// The form of the call rules the symbol out.
    None,
    /// The name is guessed to mean something else, in a file that never names the symbol's class.
    Slight,
    Fair,
}

/// What a call must look like to be one of a symbol.
pub struct Profile<'v> {
    node: Node<'v>,
    /// The fewest and the most arguments. Only C and C++ have them.
    arguments: Option<(usize, usize)>,
    /// The source file that keeps it to itself.
    private_to: Option<FileId>,
}

impl<'v> Profile<'v> {
    pub fn of(node: &Node<'v>) -> Profile<'v> {
        let mut profile = Profile { node: node.clone(), arguments: None, private_to: None };
        let is_native = crate::reading::is_native(node.language());
        let Some(declared) = node.declared().filter(|_| is_native) else { return profile };
        let (program, own) = (node.snapshot.program(), &declared.declaration);
        profile.private_to = private_home(node);
        let Some((mut fewest, most)) = counts(own).filter(|_| own.kind.is_callable()) else {
            return profile;
        };
        // `int f()` in C takes any arguments.
        if own.flags.contains(Flags::C_LINKAGE) {
            profile.arguments = (most > 0).then_some((fewest, most));
            return profile;
        }
        // Default arguments are written on the prototype.
        let declarers = program.declarers(node.name());
        let mut files = declarers.all.clone();
        if let Some(class) = node.container().filter(|_| node.kind() == Kind::Method) {
            files &= &program.declarers(class).defining;
        }
        if files.len() > MAX_DECLARERS {
            fewest = 0;
            files.clear();
        }
        let class = |it: &Declaration| it.container.rsplit("::").next().map(str::to_owned);
        for other in files.iter().flat_map(|it| program.declarations(FileId(it), node.name())) {
            let same = counts(&other).filter(|it| it.1 == most && class(&other) == class(own));
            fewest = same.map_or(fewest, |it| fewest.min(it.0));
        }
        profile.arguments = Some((fewest, most));
        profile
    }

    /// `is_likeliest` says whether the resolver's own guess is this symbol.
    pub fn chance(&self, file: &File, call: &NamedCall, is_likeliest: bool) -> Chance {
        let (node, language) = (&self.node, file.header.language);
        let is_member = matches!(node.kind(), Kind::Method | Kind::Field | Kind::Property);
        let count = call.arguments.map(usize::from);
        let caller = call.place.context.caller.as_ref().map(|it| it.resolution.kind);
        let has_wrong_form = match call.prefix {
            _ if !crate::reading::is_native(language) => false,
            Prefix::Object => {
                node.container().is_none() && !is_member && node.kind() != Kind::Macro
                    || node.kind() == Kind::Function
            }
            Prefix::None => is_member && caller == Some(Kind::Function),
            Prefix::Scope => false,
        };
        if has_wrong_form
            || !are_akin(language, node.language()) && !is_likeliest
            || count.zip(self.arguments).is_some_and(|(it, (low, high))| it < low || it > high)
            || self.private_to.is_some_and(|it| it != file.id && !is_likeliest)
        {
            return Chance::None;
        }
        let class =
            node.container().filter(|_| is_member && call.meaning.is_some() && !is_likeliest);
        let is_named = class.is_none_or(|it| file.snapshot.mentioning(it).contains(file.id.0));
        if is_named { Chance::Fair } else { Chance::Slight }
    }
}

/// The source file that keeps a C or C++ function or macro to itself, if no file includes that one.
pub fn private_home(node: &Node) -> Option<FileId> {
    let (program, declared) = (node.snapshot.program(), node.declared()?);
    let file = program.file(declared.file);
    let is_private =
        declared.declaration.flags.contains(Flags::INTERNAL) || node.kind() == Kind::Macro;
    let base_name = file.path.rsplit('/').next().unwrap_or_default();
    let includes_pieces = program.imports(declared.file).iter().any(|it| {
        it.path.rsplit_once('.').is_some_and(|(_, extension)| !extension.starts_with('h'))
    });
    (is_private
        && file.derived.is_none()
        && is_source(&file.path)
        && !includes_pieces
        && program.importers(base_name).is_empty())
    .then_some(declared.file)
}

/// The fewest and the most arguments that a declaration takes.
fn counts(function: &Declaration) -> Option<(usize, usize)> {
    let parameters = function.detail.as_ref()?.parameters.as_ref()?;
    let is_pack = |it: &symtrail_facts::Type| it.qualities.contains(Qualities::PACK);
    let needed =
        parameters.iter().filter(|it| !it.has_default && !it.ty.as_ref().is_some_and(is_pack));
    let is_variadic = function.flags.contains(Flags::VARIADIC);
    Some((needed.count(), if is_variadic { usize::MAX } else { parameters.len() }))
}
