//! Turns a function as tools print it into the qualified name that its source declares.

/// A function that is named by a mangled name or a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Qualified with `::` or `.`, and without template arguments or a compiler's suffixes.
    pub name: String,
    /// The types of its parameters, if a signature gives them.
    pub parameters: Option<Vec<String>>,
}

/// Returns `None` for text that is neither a mangled name nor a signature with parameters.
pub fn function(text: &str) -> Option<Function> {
    let is_signature = text.contains('(') && text.contains(')') && !text.ends_with("()")
        || text.ends_with(" const");
    let is_function = demangled(text).is_some() || is_signature && !text.contains('\n');
    is_function.then(|| native(text)).flatten()
}

fn demangled(text: &str) -> Option<String> {
    // macOS puts a further underscore before every symbol.
    let symbol = text
        .strip_prefix('_')
        .filter(|it| it.starts_with("_Z") || it.starts_with("_R"))
        .unwrap_or(text);
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return None;
    }
    // A C++ function's name ends with its parameters, which Rust's demangler refuses.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    rust.or_else(|| cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok())
}

/// Splits at the separators that stand outside all brackets.
fn split_outside(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|it: char| {
        depth += i32::from(matches!(it, '<' | '(' | '[' | '{'))
            - i32::from(matches!(it, '>' | ')' | ']' | '}'));
        it == separator && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// Reads a name of C, C++ or Rust. A lambda or closure stands for the function around it.
pub(crate) fn native(text: &str) -> Option<Function> {
    let text =
        demangled(text).unwrap_or_else(|| text.to_owned()).replace("(anonymous namespace)::", "");
    // Rust writes `<Type as Trait>::method`.
    let text = match text.strip_prefix('<').and_then(|it| it.rsplit_once(">::")) {
        Some((inner, method)) => {
            format!("{}::{method}", inner.split(" as ").next()?.trim_start_matches(['&', '*']))
        }
        None => text,
    };
    let (mut name, mut depth, mut rest) = (String::new(), 0_usize, text.as_str());
    while let Some(next) = rest.chars().next() {
        let (mut length, starts_part) = (next.len_utf8(), name.is_empty() || name.ends_with(':'));
        match next {
            _ if depth == 0
                && starts_part
                && let Some(operator) = operator_at(rest) =>
            {
                name += operator;
                length = operator.len();
            }
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            // What came before was the type of the result, unless the parameters follow.
            ' ' | '*' | '&' if rest.contains('(') && !rest.trim_start().starts_with('(') => {
                name.clear()
            }
            _ if next.is_alphanumeric() || "_:~".contains(next) => name.push(next),
            _ => break,
        }
        rest = &rest[length..];
    }
    let is_hash = |part: &&str| {
        part.len() == 17
            && part.starts_with('h')
            && part[1..].bytes().all(|it| it.is_ascii_hexdigit())
    };
    let name = name
        .split("::")
        .filter(|part| !part.is_empty() && !is_hash(part))
        .collect::<Vec<_>>()
        .join("::");
    let list = rest
        .starts_with('(')
        .then(|| split_outside(rest, ' ').first()?.strip_prefix('(')?.split(")::").next())
        .flatten();
    let parameters = list.map(|list| {
        let types = split_outside(list.strip_suffix(')').unwrap_or(list), ',')
            .into_iter()
            .filter(|it| *it != "void");
        types.map(str::to_owned).collect()
    });
    name.starts_with(|it: char| !it.is_ascii_digit()).then_some(Function { name, parameters })
}

fn operator_at(text: &str) -> Option<&str> {
    let after = text.strip_prefix("operator")?;
    let length = match after.starts_with("()") {
        true => 2,
        false => after.find(|it| !"+-*/%&|^~!=<>[],".contains(it))?,
    };
    (length > 0).then(|| &text[.."operator".len() + length])
}
