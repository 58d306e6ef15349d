//! Reads a type from its text.
//!
//! Languages agree on what matters to a member's lookup: a path, arguments in brackets, and marks
//! for arrays. References and pointers are dropped, since `.` sees through them.

use symtrail_facts::text::Span;
use symtrail_facts::{Kind, Root, Segment, Type};

use super::marks::{ScopeKind, Usage};
use super::scopes::Scopes;

const MODIFIERS: &[&str] =
    &["any ", "const ", "dyn ", "extends ", "final ", "impl ", "mut ", "readonly ", "some "];
const NOTHING: &[&str] = &["None", "null", "undefined"];
/// Arguments that nest deeper are left out.
const MAX_DEPTH: u8 = 6;

pub struct TypeReader<'a, 'text> {
    pub text: &'text str,
    pub scopes: &'a Scopes<'text>,
}

/// The names in a qualified name or a type, without its arguments.
pub fn path(text: &str) -> Vec<&str> {
    let mut cursor = Cursor(text);
    cursor.prefixes();
    std::iter::from_fn(|| cursor.name().inspect(|_| _ = cursor.separator())).collect()
}

impl<'text> TypeReader<'_, 'text> {
    pub fn read(&self, span: Span) -> Option<Type> {
        self.nested(span, 0)
    }

    /// The type of `this` at a place.
    pub fn this(&self, at: u32) -> Option<Type> {
        self.own(at, 0)
    }

    fn own(&self, at: u32, depth: u8) -> Option<Type> {
        let class = self.scopes.nearest(self.scopes.at(at), ScopeKind::Class)?;
        self.nested(self.scopes.all[class].subject?, depth + 1)
    }

    fn nested(&self, span: Span, depth: u8) -> Option<Type> {
        let mut cursor = Cursor(span.of(self.text));
        let ty = self.one(&mut cursor, span.start, depth)?;
        // A union has no one type, unless the rest is the absent value. Nor has a function type.
        let rest = cursor.0.trim_matches([' ', '"', '\'']);
        match rest.strip_prefix('|') {
            Some(others) => others.split('|').all(|it| NOTHING.contains(&it.trim())).then_some(ty),
            None => (!rest.starts_with(['(', ':']) && !rest.contains("=>")).then_some(ty),
        }
    }

    fn one(&self, cursor: &mut Cursor<'text>, at: u32, depth: u8) -> Option<Type> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut ty = Type { indirections: cursor.prefixes(), ..Type::default() };
        while let Some(name) = cursor.name() {
            let mut arguments = Vec::new();
            if !cursor.0.starts_with("[]") && (cursor.eat("<") || cursor.eat("[")) {
                loop {
                    let mut argument = Cursor(cursor.argument());
                    // A lifetime is no type.
                    if !argument.0.starts_with('\'') || argument.0.ends_with('\'') {
                        arguments.push(self.one(&mut argument, at, depth + 1).unwrap_or_default());
                    }
                    if !cursor.eat(",") {
                        break;
                    }
                }
                _ = cursor.eat(">") || cursor.eat("]");
            }
            ty.path.push(Segment { name: name.into(), arguments });
            if ty.path.len() == 1 {
                self.root(&mut ty, name, at, depth);
            }
            if !cursor.separator() {
                break;
            }
        }
        while cursor.eat("[]") {
            ty.indirections = ty.indirections.saturating_add(1);
        }
        (!ty.path.is_empty()).then_some(ty)
    }

    /// Settles the first name if only this file can: `Self`, or a type parameter, which gets its
    /// bound as its argument.
    fn root(&self, ty: &mut Type, name: &'text str, at: u32, depth: u8) {
        if name == "Self" {
            let own = self.own(at, depth).unwrap_or_default();
            (ty.path, ty.root) = (own.path, own.root);
        } else if let Some(bound) = self.scopes.lookup(name, at, Usage::Item)
            && bound.kind == Kind::TypeParameter
        {
            ty.root = Root::Parameter;
            let limit = bound.ty.and_then(|span| self.nested(span, depth + MAX_DEPTH / 2));
            ty.path[0].arguments.extend(limit);
        }
    }
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(prefix);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn name(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        self.0 = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '$');
        Some(&text[..text.len() - self.0.len()]).filter(|name| !name.is_empty())
    }

    fn separator(&mut self) -> bool {
        self.eat("::") || self.eat(".") || self.eat("\\")
    }

    /// Skips what may stand before the name of a type, and counts the arrays in it.
    fn prefixes(&mut self) -> u8 {
        let mut arrays = 0_u8;
        loop {
            if self.eat("[") || self.eat("map[") {
                arrays = arrays.saturating_add(1);
                // In `[4]T` and `map[K]T` the element follows the brackets; in `[T; 4]` it is inside.
                let mut after = Cursor(self.0);
                after.argument();
                if after.eat("]")
                    && after.0.starts_with(|c: char| c.is_alphabetic() || "_*[".contains(c))
                {
                    self.0 = after.0;
                }
                if arrays > MAX_DEPTH {
                    return arrays;
                }
            } else if self.eat("&'") {
                self.name();
            } else if !["&", "*", ":", "?", "\"", "'", "\\", "..."]
                .iter()
                .chain(MODIFIERS)
                .any(|it| self.eat(it))
            {
                return arrays;
            }
        }
    }

    /// The text up to the comma or bracket that ends an argument.
    fn argument(&mut self) -> &'a str {
        let (mut depth, mut previous) = (0_usize, 0);
        let end = self.0.bytes().position(|byte| {
            let is_arrow = matches!(std::mem::replace(&mut previous, byte), b'-' | b'=');
            match byte {
                b'>' if is_arrow => {}
                b',' | b'>' | b']' | b')' if depth == 0 => return true,
                b'<' | b'[' | b'(' | b'{' => depth += 1,
                b'>' | b']' | b')' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            false
        });
        let (argument, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
        self.0 = rest;
        argument.trim()
    }
}
