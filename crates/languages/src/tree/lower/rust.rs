//! Lowers Rust. References and lifetimes are dropped, since they do not change what a name means.

use symtrail_facts::{
    Binding, ClassTerm, Import, ImportKind, Kind, Modifiers, Name, Operation, Role, Space, Term,
    TermId, special,
};
use tree_sitter::Node;

use super::functions::{Signature, positional};
use super::{Children, Lowering, NONE, Owner, Syntax, no_narrowing, span, when};
use crate::tree::components::closing_brace;
use crate::tree::rust_macros;

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume: no_narrowing };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier" | "scoped_identifier" | "field_expression" | "generic_function" => {
            path(l, node, Space::Value)
        }
        "self" => l.owner.this,
        "call_expression" => {
            let Some(callee) = node.field("function") else { return l.children(node) };
            let mut given = node.field("arguments").parts();
            given.retain(|it| !it.is("attribute_item"));
            l.call(positional(given), expected, |l, call| {
                let generics = type_arguments(l, callee.field("type_arguments"));
                (path(l, callee, Space::Call(call)), generics)
            })
        }
        "macro_invocation" => {
            let name = node.field("macro").map(|it| path(l, it, Space::Macro));
            name.map_or(NONE, |name| l.operation(Operation::Result, name))
        }
        "struct_expression" => {
            let ty = l.ty(node.field("name"));
            for field in node.field("body").parts() {
                match field.kind() {
                    "field_initializer" => {
                        let key = l.key(ty, field.field("field"), NONE);
                        l.value(field.field("value"), key);
                    }
                    "shorthand_field_initializer" => {
                        l.shorthand(ty, field.last());
                        l.children(field);
                    }
                    _ => _ = l.values(field.parts(), ty),
                }
            }
            ty
        }
        "closure_expression" => {
            let mut signature = Signature::expecting(expected);
            signature.function.result = l.ty(node.field("return_type"));
            parameters(l, node.field("parameters"), &mut signature);
            l.function(signature, node.field("body"), "")
        }
        "block" => {
            let mut last = NONE;
            for statement in node.parts() {
                let has_value = !l.text(statement).ends_with(';');
                let inner = statement.first().filter(|_| statement.is("expression_statement"));
                last = l.value(inner.unwrap_or(statement), if has_value { expected } else { NONE });
                last = if has_value { last } else { l.nothing() };
            }
            last
        }
        "unsafe_block"
        | "const_block"
        | "parenthesized_expression"
        | "reference_expression"
        | "unary_expression" => l.value(node.last(), expected),
        "async_block" => {
            let output = l.value(node.last(), NONE);
            l.builtin("Future", vec![output])
        }
        "if_expression" => l.conditional(node, expected),
        "match_expression" => {
            let subject = l.value(node.field("value"), NONE);
            let arms = node.field("body").parts().into_iter().map(|arm| {
                let guarded = arm.field("pattern");
                l.pattern(guarded.and_then(|it| it.child(0)), subject);
                l.value(guarded.field("condition"), NONE);
                l.value(arm.field("value"), expected)
            });
            let arms: Vec<_> = arms.collect();
            // All arms have one type, so any that is known gives it.
            let first_known = |l: &mut Lowering<'a>, rest, arm| l.add(Term::Or(arm, rest));
            arms.into_iter().take(8).rev().fold(NONE, |rest, arm| first_known(l, rest, arm))
        }
        "let_declaration" | "let_condition" => {
            let written = l.ty(node.field("type"));
            let value = l.value(node.field("value"), written);
            let ty = if written.is_some() { l.add(Term::Or(written, value)) } else { value };
            if node.field("value").is_some() || written.is_some() {
                l.pattern(node.field("pattern"), ty);
            }
            l.value(node.field("alternative"), NONE);
            NONE
        }
        "assignment_expression" => {
            let left = node.field("left");
            let target = l.value(left, NONE);
            let value = l.value(node.field("right"), target);
            // The first assignment gives the type of `let a;`, and the rest of that of `None`.
            if left.is("identifier") && target.is_some() {
                match l.term(target).clone() {
                    Term::Unknown => _ = l.set(target, Term::Same(value)),
                    Term::Same(first) => {
                        let either = l.add(Term::Or(first, value));
                        l.set(target, Term::Same(either));
                    }
                    _ => {}
                }
            }
            NONE
        }
        "for_expression" => {
            let range = l.value(node.field("value"), NONE);
            let element = l.operation(Operation::Element, range);
            l.pattern(node.field("pattern"), element);
            l.value(node.field("body"), NONE);
            NONE
        }
        "return_expression" => l.return_statement(node.first()),
        "break_expression" | "continue_expression" => {
            l.children(node);
            l.nothing()
        }
        kind @ ("try_expression" | "await_expression") => {
            let operand = l.value(node.first(), NONE);
            l.operation(
                if kind == "try_expression" { Operation::Unwrap } else { Operation::Await },
                operand,
            )
        }
        "index_expression" => {
            let of = l.value(node.first(), NONE);
            let element = l.index(of, node.last());
            if node.last().is("range_expression") {
                l.builtin("slice", vec![element])
            } else {
                element
            }
        }
        "type_cast_expression" => {
            l.value(node.field("value"), NONE);
            l.ty(node.field("type"))
        }
        "tuple_expression" => {
            let lower = |(index, element)| {
                let wanted = l.part(expected, index);
                l.value(element, wanted)
            };
            let elements = node.parts().into_iter().enumerate().map(lower).collect();
            l.add(Term::Tuple(elements))
        }
        "array_expression" => {
            let wanted = l.operation(Operation::Element, expected);
            let mut elements = l.values(node.parts(), wanted);
            elements.truncate(1);
            l.collection("slice", elements)
        }
        "range_expression" => {
            let ends = l.values(node.parts(), NONE);
            l.builtin("Range", ends.into_iter().take(1).collect())
        }
        "binary_expression" => match l.text(node.field("operator")) {
            // This is `name![..]`, which the parser was shown as a product.
            "!" => {
                let callee = node.field("left").map(|it| it.field("value").unwrap_or(it));
                let (name, elements) =
                    (l.value(callee, NONE), l.value(node.field("right"), expected));
                if l.text(callee) != "vec" || !node.field("right").is("array_expression") {
                    return if l.text(callee) == "vec" {
                        elements
                    } else {
                        l.operation(Operation::Result, name)
                    };
                }
                let element = l.operation(Operation::Element, elements);
                l.builtin("Vec", vec![element])
            }
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => {
                l.children(node);
                l.builtin("bool", Vec::new())
            }
            _ => l.arithmetic(node),
        },
        "string_literal" | "raw_string_literal" => l.builtin("str", Vec::new()),
        "integer_literal" | "float_literal" => l.builtin("number", Vec::new()),
        "char_literal" => l.builtin("char", Vec::new()),
        "boolean_literal" => l.builtin("bool", Vec::new()),
        _ => item(l, node),
    }
}

/// Whether a name is called as a macro. The parser sees most such calls without their `!`.
fn is_macro(l: &Lowering<'_>, name: Node<'_>) -> bool {
    matches!(l.text.as_bytes()[name.end_byte()..], [b'!', b'(' | b'[' | b'{' | b' ', ..])
}

fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> TermId {
    let space = if is_macro(l, node) { Space::Macro } else { space };
    l.descend(Some(node), |l, node| match node.kind() {
        "identifier" | "type_identifier" if l.text(node) == "Self" => match space {
            Space::Type | Space::Qualifier => l.owner.this,
            _ => l.wrap(Term::ClassOf, l.owner.this),
        },
        "identifier" | "type_identifier" if l.text(node).starts_with('$') => {
            let ty = macro_variable(l, node);
            if matches!(space, Space::Type | Space::Qualifier) {
                ty
            } else {
                l.wrap(Term::ClassOf, ty)
            }
        }
        "identifier" | "type_identifier" => {
            if let Some(occurrence) = l.occurrence(node) {
                unbind_from_variable(l, occurrence, space);
            } else if space != Space::Macro {
                return l.builtin(l.text(node), Vec::new());
            }
            l.name(node, space)
        }
        "self" | "super" | "crate" => l.free_name(l.text(node), Space::Qualifier),
        "scoped_identifier" | "scoped_type_identifier" => {
            let Some(qualifier) = node.field("path") else {
                return l.name(node.field("name"), space);
            };
            let owner = path(l, qualifier, Space::Qualifier);
            let owner = l.wrap(Term::ClassOf, owner);
            if space == Space::Macro
                && let Some(occurrence) = l.occurrence(node.field("name"))
            {
                l.analysis.occurrences[occurrence].role = Role::Call;
            }
            l.member(owner, node.field("name"), space)
        }
        "field_expression" => {
            let owner = l.value(node.field("value"), NONE);
            match l.text(node.field("field")).parse() {
                Ok(index) => l.part(owner, index),
                Err(_) => l.member(owner, node.field("field"), space),
            }
        }
        "generic_function" => node.field("function").map_or(NONE, |it| path(l, it, space)),
        _ if matches!(space, Space::Type | Space::Qualifier) => l.ty(node),
        _ => l.value(node, NONE),
    })
}

/// The types that a variable stands for in the `impl` blocks of a macro's definition.
fn macro_variable<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let name = l.text(node);
    if name == "$crate" {
        return l.free_name("crate", Space::Qualifier);
    } else if l.owner.this.is_some() && l.owner.container.ends_with(name) {
        return l.owner.this;
    }
    let arguments = rust_macros::arguments_for(l.text, node.byte_range());
    let types = arguments.into_iter().map(|it| l.free_name(it, Space::Type)).collect();
    l.add(Term::Union(types))
}

/// A variable hides no macro and no module of its name.
fn unbind_from_variable(l: &mut Lowering<'_>, occurrence: usize, space: Space) {
    let found = &mut l.analysis.occurrences[occurrence];
    if matches!(space, Space::Macro | Space::Qualifier)
        && matches!(found.kind, Some(Kind::Local | Kind::Argument))
    {
        (found.binding, found.kind) = (Binding::Free, None);
    }
    if space == Space::Macro {
        found.role = Role::Call;
    }
}

/// The attributes before an item, nearest first.
fn attributes<'a>(l: &Lowering<'a>, item: Node<'a>) -> impl Iterator<Item = (Node<'a>, &'a str)> {
    let before = l.text[..item.start_byte()].trim_end();
    // Finding a node's sibling takes a walk from the root, so it is done only where it may pay.
    let may_have = before.ends_with(']');
    let start = may_have.then(|| item.prev_named_sibling()).flatten();
    let text = l.text;
    std::iter::successors(start, Node::prev_named_sibling)
        .take_while(|it| it.is("attribute_item"))
        .map(move |it| (it, &text[it.byte_range()]))
}

fn item<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let name = node.field("name");
    let is_private = name.is_some() && !node.has("visibility_modifier") && l.owner.this == NONE;
    let modifiers = when(is_private, Modifiers::PRIVATE);
    match node.kind() {
        "function_item" | "function_signature_item" => {
            let function = l.inside(node, name, |l| {
                let mut signature = Signature::default();
                signature.function.generics = generics(l, node);
                parameters(l, node.field("parameters"), &mut signature);
                let mut result = node.field("return_type").map(|it| l.ty(it));
                signature.function.result = *result.get_or_insert_with(|| l.nothing());
                l.function_body(&signature, |l, expected| {
                    Some(l.value(node.field("body"), expected))
                });
                if node.find("function_modifiers").has("async") {
                    signature.function.result = l.builtin("Future", result.into_iter().collect());
                }
                l.signature(signature)
            });
            l.define(name, function, modifiers);
        }
        "struct_item" | "union_item" | "enum_item" => {
            let class = ClassTerm { generics: generics(l, node), ..ClassTerm::default() };
            let generics = class.generics.clone();
            let body = node.field("body");
            let modifiers = modifiers | as_value(body);
            l.class(node, name, class, modifiers, |l| {
                if !body.is("enum_variant_list") {
                    return fields(l, body);
                }
                for variant in body.parts() {
                    let bases = vec![l.owner.this];
                    let class =
                        ClassTerm { generics: generics.clone(), bases, members: Vec::new() };
                    let (name, body) = (variant.field("name"), variant.field("body"));
                    if name.is_none() {
                        l.value(variant, NONE);
                        continue;
                    }
                    let this = l.owner.this;
                    l.class(variant, name, class, as_value(body), |l| {
                        l.owner.this = this;
                        fields(l, body)
                    });
                }
                Vec::new()
            });
        }
        "trait_item" => {
            let class = ClassTerm {
                generics: generics(l, node),
                bases: bounds(l, node.field("bounds")),
                members: Vec::new(),
            };
            l.class(node, name, class, modifiers, |l| {
                l.children(node.field("body"));
                Vec::new()
            });
        }
        "impl_item" => implementation(l, node),
        "type_item" => {
            let (generics, ty) = (generics(l, node), l.ty(node.field("type")));
            let alias = l.add(Term::Alias { generics, ty });
            l.define(name, alias, modifiers);
        }
        "associated_type" => {
            let bounds = bounds(l, node.field("bounds"));
            let ty = l.add(Term::Intersection(bounds));
            let alias = l.add(Term::Alias { generics: Vec::new(), ty });
            l.bind(name, alias);
        }
        "const_item" | "static_item" => {
            let ty = l.ty(node.field("type"));
            l.value(node.field("value"), ty);
            l.define(name, ty, modifiers);
        }
        "mod_item" => module(l, node, modifiers),
        "attribute_item" | "inner_attribute_item" => {
            let Some(first) = l.occurrence(node) else { return NONE };
            let is_derive = l.word(first) == "derive";
            let end = l.analysis.occurrences.partition_point(|it| it.span.start < span(node).end);
            for occurrence in first..end {
                let found = &mut l.analysis.occurrences[occurrence];
                (found.binding, found.kind) = (Binding::Free, None);
                // Only the traits of a `derive` are names that the scopes know.
                if !is_derive || occurrence == first {
                    let unknown = l.reserve();
                    l.note(occurrence, unknown);
                }
            }
        }
        "macro_definition" => {
            // The parser may have been shown the definition as empty.
            if let Some(index) = l.declaration(name).filter(|_| !node.has("macro_rule")) {
                let start = node.find("{").map_or(l.text.len(), |it| it.start_byte());
                l.analysis.declarations[index].span.end =
                    (closing_brace(l.text, start) + 1).clamp(node.end_byte(), l.text.len()) as u32;
            }
        }
        "use_declaration" | "extern_crate_declaration" => {}
        _ => _ = l.children(node),
    }
    NONE
}

/// A module with a body has its scope as its value. One in another file has that file's path, if
/// an attribute gives it.
fn module<'a>(l: &mut Lowering<'a>, node: Node<'a>, modifiers: Modifiers) {
    let (name, body) = (node.field("name"), node.field("body"));
    let value = if body.is_some() {
        let container = l.container_of(name).unwrap_or_default();
        l.scoped(span(node), container, NONE, |l| {
            l.children(body);
            l.scope
        })
    } else {
        let written = attributes(l, node).find(|(_, text)| text.starts_with("#[path"));
        let literal = written.and_then(|(it, _)| it.first().field("value").find("string_content"));
        let path = Name::from(l.text(literal));
        if let Some(literal) = literal {
            let (kind, container) = (ImportKind::Include { quoted: true }, l.container());
            let (path, condition) = (path.clone(), Name::default());
            let import = Import { kind, path, container, span: span(literal), condition };
            let imports = &mut l.analysis.imports;
            imports.insert(imports.partition_point(|it| it.span < import.span), import);
        }
        l.add(Term::Text(path))
    };
    l.define(name, value, modifiers);
}

fn implementation<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    generics(l, node);
    let own = l.ty(node.field("type"));
    let this = l.add(Term::This(own));
    let container = node.field("body").map(|it| l.container_inside(it)).unwrap_or_default();
    let owner = Owner { this, container, implements: NONE, modifiers: Modifiers::EXTENSION };
    l.owned_by(owner, |l| {
        l.owner.implements = l.ty(node.field("trait"));
        l.children(node.field("body"));
        l.lower_remainder(span(node));
    });
}

/// A struct or variant without named fields is a value or a function too.
fn as_value(body: Option<Node<'_>>) -> Modifiers {
    when(body.is_none() || body.is("ordered_field_declaration_list"), Modifiers::VALUE)
}

/// Defines the named fields, and returns the numbered ones with their constructor.
fn fields<'a>(l: &mut Lowering<'a>, body: Option<Node<'a>>) -> Vec<TermId> {
    if body.is("ordered_field_declaration_list") {
        let types = l.types(body.fields("type"));
        let numbered =
            types.iter().enumerate().map(|(index, &ty)| l.special(&index.to_string(), ty));
        let mut members: Vec<_> = numbered.collect();
        let constructor = l.function_type(types, NONE);
        members.push(l.special(special::CONSTRUCTOR, constructor));
        return members;
    }
    for field in body.parts() {
        if field.is("field_declaration") {
            let ty = l.ty(field.field("type"));
            l.bind(field.field("name"), ty);
        } else {
            l.value(field, NONE);
        }
    }
    Vec::new()
}

fn bounds<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>) -> Vec<TermId> {
    let mut bounds = l.types(list.parts());
    bounds.retain(|it| it.is_some());
    bounds
}

fn generics<'a>(l: &mut Lowering<'a>, item: Node<'a>) -> Vec<TermId> {
    let mut generics = Vec::new();
    for parameter in item.field("type_parameters").parts() {
        if matches!(parameter.kind(), "type_parameter" | "const_parameter") {
            let mut bounds = bounds(l, parameter.field("bounds"));
            bounds.extend(parameter.field("type").map(|it| l.ty(it)));
            let default = l.ty(parameter.field("default_type"));
            generics.push(l.type_parameter(parameter.field("name"), bounds, default));
        }
    }
    for predicate in item.find("where_clause").parts() {
        let (parameter, more) =
            (l.ty(predicate.field("left")), bounds(l, predicate.field("bounds")));
        l.constrain(parameter, more);
    }
    generics
}

fn parameters<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>, signature: &mut Signature) {
    let Some(list) = list else { return };
    // A closure's `_` is no named node.
    for node in list.children(&mut list.walk()).filter(|it| it.is_named() || it.is("_")) {
        let is_typed = node.is("parameter");
        let pattern = if is_typed { node.field("pattern") } else { Some(node) };
        let written = is_typed.then(|| l.ty(node.field("type")));
        if node.is("self_parameter") || pattern.is("self") {
            signature.function.modifiers |= Modifiers::TAKES_SELF;
        } else if !node.is_extra() && !node.is("attribute_item") {
            let ty = l.parameter(signature, None, written, Modifiers::empty());
            l.pattern(pattern, ty);
        }
    }
}

fn type_arguments<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>) -> Vec<TermId> {
    l.types(list.parts().into_iter().filter(|it| !it.is("lifetime")).collect())
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "type_identifier" if l.text(node) == "_" => NONE,
        "type_identifier" | "identifier" | "scoped_type_identifier" | "scoped_identifier" => {
            path(l, node, Space::Type)
        }
        "primitive_type" => l.builtin(l.text(node), Vec::new()),
        "generic_type" | "generic_type_with_turbofish" => {
            let generic = l.ty(node.field("type"));
            let arguments = type_arguments(l, node.field("type_arguments"));
            l.apply(generic, arguments)
        }
        "type_binding" => {
            l.key(NONE, node.field("name"), NONE);
            l.ty(node.field("type"))
        }
        "reference_type" | "pointer_type" | "higher_ranked_trait_bound" => l.ty(node.field("type")),
        "abstract_type" | "dynamic_type" => l.ty(node.field("trait")),
        "bracketed_type" => l.ty(node.first()),
        "qualified_type" => {
            let both = l.types(node.parts());
            l.add(Term::Intersection(both))
        }
        "bounded_type" => {
            let bounds = bounds(l, Some(node));
            l.add(Term::Intersection(bounds))
        }
        "array_type" => {
            let element = l.ty(node.field("element"));
            l.value(node.field("length"), NONE);
            l.builtin("slice", vec![element])
        }
        "tuple_type" => match l.types(node.parts()) {
            elements if elements.len() == 1 && !node.has(",") => elements[0],
            elements => l.add(Term::Tuple(elements)),
        },
        "function_type" => {
            l.ty(node.field("trait"));
            let given = node.field("parameters").parts().into_iter();
            let parameters = l.types(
                given.map(|it| it.field("pattern").and(it.field("type")).unwrap_or(it)).collect(),
            );
            let result = l.ty(node.field("return_type"));
            l.function_type(parameters, result)
        }
        "unit_type" => l.add(Term::Tuple(Vec::new())),
        "never_type" => l.nothing(),
        _ => NONE,
    }
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, subject: TermId) {
    match node.kind() {
        "identifier" => {
            let found = l.occurrence(node).map(|it| l.analysis.occurrences[it]);
            match found.is_some_and(|it| it.role == Role::Definition) {
                true => l.bind(node, subject),
                false => l.name(node, Space::Value),
            };
        }
        "tuple_pattern" => numbered(l, node, subject),
        "tuple_struct_pattern" => {
            let pattern = node.field("type").map_or(NONE, |it| path(l, it, Space::Call(NONE)));
            let variant = l.add(Term::Variant { pattern, subject });
            numbered(l, node, variant);
        }
        "struct_pattern" => {
            let pattern = l.ty(node.field("type"));
            let variant = l.add(Term::Variant { pattern, subject });
            for field in node.parts().into_iter().filter(|it| it.is("field_pattern")) {
                let name = field.field("name");
                if let Some(inner) = field.field("pattern") {
                    let value = l.member(variant, name, Space::Value);
                    l.pattern(inner, value);
                } else {
                    let value = l.shorthand(variant, name);
                    l.bind(name, value);
                }
            }
        }
        "slice_pattern" => {
            let element = l.operation(Operation::Element, subject);
            node.parts().into_iter().for_each(|it| l.pattern(it, element));
        }
        "ref_pattern" | "mut_pattern" | "reference_pattern" | "or_pattern" | "captured_pattern" => {
            node.parts().into_iter().for_each(|it| l.pattern(it, subject));
        }
        _ => _ = l.value(node, NONE),
    }
}

/// The elements of a pattern in brackets. Those after `..` have no known number.
fn numbered<'a>(l: &mut Lowering<'a>, node: Node<'a>, mut subject: TermId) {
    let mut index = 0;
    for element in node.children(&mut node.walk()).skip_while(|it| !it.is("(")) {
        match element.kind() {
            "," => index += 1,
            "remaining_field_pattern" => subject = NONE,
            _ if element.is_named() => {
                let part = l.part(subject, index);
                l.pattern(element, part);
            }
            _ => {}
        }
    }
}
