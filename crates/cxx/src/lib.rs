//! The C and C++ parser.
//!
//! It reads one file with no headers, every `#if` arm of it, and whatever is broken in it. The
//! [`scan`] makes an occurrence of every name, reads the directives and pairs the brackets; the
//! [`parser`] then says what each occurrence does. So what the grammar does not understand is still
//! found as a use, and no mistake reaches past the next closing bracket.

mod finish;
mod lexer;
mod parser;
mod scan;

use symtrail_facts::{Analysis, Depth, ExpressionId, Language};
pub use symtrail_facts::{Level, Site, SiteKind};

pub use lexer::{Lex, Lexeme, Lexer};
use parser::Parser;

/// The local name of the [`symtrail_facts::ImportKind::Module`] that `import a;` makes. No
/// identifier is spelled so, which tells it from the alias of a namespace.
pub const IMPORTED_MODULE: &str = "<import>";
/// The same for `module a;` and `export module a;`.
pub const OWN_MODULE: &str = "<module>";

/// A text that arrives as [`Language::C`] is read as C++ if it shows that it is, as headers may.
pub fn analyse(text: &str, language: Language, depth: Depth) -> Analysis {
    let mut scanned = scan::scan(text, language, depth);
    let arms = std::mem::take(&mut scanned.arms);
    let is_cxx = scanned.is_cxx;
    let mut analysis = Parser::new(text, scanned, depth).file();
    analysis.is_cxx = is_cxx;
    let conditions = analysis.sites.iter_mut().map(|site| (site.name.start, site));
    finish::with_conditions(conditions, &arms, |site, condition| site.condition = condition.into());
    analysis.generates = !analysis.sites.is_empty();
    finish::finish(&mut analysis, text, &arms, depth);
    analysis
}

/// Reads what a site expands to, as if it stood there. Its unnamed records get numbers from
/// `first_number` up to that plus the length of the text.
pub fn analyse_expansion(text: &str, site: &Site, first_number: u32) -> Analysis {
    let language = if site.is_cxx { Language::Cxx } else { Language::C };
    let scanned = scan::scan(text, language, Depth::Index);
    let mut analysis = Parser::new(text, scanned, Depth::Index).expansion(site, first_number);
    finish::finish(&mut analysis, text, &[], Depth::Index);
    analysis
}

/// What a macro stands for, read as the body of a function.
#[derive(Clone, Debug)]
pub struct MacroBody {
    /// At full depth. The macro's parameters are locals of the kind `Argument`.
    pub analysis: Analysis,
    /// The offset of each parameter.
    pub parameters: Vec<u32>,
    /// The last expression or type in it.
    pub value: Option<ExpressionId>,
}

/// Reads the text of one `#define`, as the span of a macro's declaration gives it.
pub fn analyse_macro(definition: &str, language: Language) -> MacroBody {
    parse_macro(definition, language, false)
}

/// The same, but reads the body as elements of an initialiser list. [`MacroBody::value`] is then the
/// expression that stands for the object which they fill.
pub fn analyse_list_macro(definition: &str, language: Language) -> MacroBody {
    parse_macro(definition, language, true)
}

fn parse_macro(definition: &str, language: Language, is_list: bool) -> MacroBody {
    let scanned = scan::scan_definition(definition, language);
    let mut body = Parser::new(definition, scanned, Depth::Full).macro_body(is_list);
    finish::finish(&mut body.analysis, definition, &[], Depth::Full);
    body
}
