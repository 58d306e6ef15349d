//! Lowers Go. Pointers are dropped, since a selector sees through them.

use symtrail_facts::text::Span;
use symtrail_facts::{ClassTerm, Modifiers, Operation, Role, Space, Term, TermId};
use tree_sitter::Node;

use super::functions::{Signature, positional};
use super::{Children, Lowering, NONE, Owner, Syntax, no_narrowing, when};

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume: no_narrowing };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier" | "selector_expression" => path(l, node, Space::Value),
        "call_expression" => {
            let Some(callee) = node.field("function") else { return l.children(node) };
            let given = node.field("arguments").parts();
            if matches!(l.text(callee), "new" | "make") {
                l.value(callee, NONE);
                l.values(given.iter().skip(1).copied().collect(), NONE);
                return l.ty(given.first().copied());
            }
            l.call(positional(given), NONE, |l, call| {
                let generics = l.types(node.field("type_arguments").parts());
                (path(l, callee, Space::Call(call)), generics)
            })
        }
        "composite_literal" => {
            let ty = l.ty(node.field("type"));
            l.value(node.field("body"), ty);
            ty
        }
        "literal_value" => {
            let element = l.operation(Operation::Element, expected);
            for part in node.parts() {
                let [key, value] = part.parts()[..] else {
                    l.value(part, element);
                    continue;
                };
                if let Some(name) = key.first().filter(|it| it.is("identifier")) {
                    let otherwise = l.name(name, Space::Value);
                    l.key(expected, Some(name), otherwise);
                } else {
                    let wanted = l.operation(Operation::Key, expected);
                    l.value(key, wanted);
                }
                l.value(value, element);
            }
            expected
        }
        "literal_element" | "parenthesized_expression" => l.value(node.first(), expected),
        "unary_expression" => {
            let operand = l.value(node.field("operand"), NONE);
            if node.has("<-") { l.operation(Operation::Element, operand) } else { operand }
        }
        "binary_expression" => l.arithmetic(node),
        "index_expression" => {
            let of = l.value(node.field("operand"), NONE);
            l.index(of, node.field("index"))
        }
        "slice_expression" => l.values(node.parts(), NONE).first().copied().unwrap_or(NONE),
        "type_assertion_expression" | "type_conversion_expression" => {
            l.value(node.field("operand"), NONE);
            let ty = l.ty(node.field("type"));
            // The grammar reads a call of a generic function with one argument as a conversion.
            if node.field("type").is("generic_type") {
                l.operation(Operation::Result, ty)
            } else {
                ty
            }
        }
        "func_literal" => function(l, node, Vec::new()),
        "interpreted_string_literal" | "raw_string_literal" => l.builtin("string", Vec::new()),
        "int_literal" | "float_literal" | "rune_literal" => l.builtin("int", Vec::new()),
        "nil" => l.nothing(),
        kind if kind.ends_with("_type") || kind == "type_identifier" => {
            let ty = l.ty(node);
            l.wrap(Term::ClassOf, ty)
        }
        _ => statement(l, node),
    }
}

fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> TermId {
    match node.kind() {
        "identifier" => l.name(node, space),
        "selector_expression" => {
            let owner = l.value(node.field("operand"), NONE);
            l.member(owner, node.field("field"), space)
        }
        _ => l.value(node, NONE),
    }
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let name = node.field("name");
    match node.kind() {
        "source_file" => {
            let package = node.find("package_clause");
            let header = &l.text[..package.map_or(0, |it| it.start_byte())];
            if let Some(constraint) = header.lines().find_map(|it| it.strip_prefix("//go:build ")) {
                for declaration in &mut l.analysis.declarations {
                    declaration.detail.get_or_insert_default().condition = constraint.trim().into();
                }
            }
            l.key(NONE, package.first(), NONE);
            let (all, container) = (Span::new(0, l.text.len()), l.text(package.first()).into());
            l.scoped(all, container, NONE, |l| l.children(node));
        }
        "function_declaration" => {
            let generics = generics(l, node);
            let function = function(l, node, generics);
            l.bind(name, function);
        }
        "method_declaration" => {
            let receiver = node.field("receiver").first();
            let written = receiver.field("type");
            let generic = written.find("generic_type").or(written);
            for argument in generic.field("type_arguments").parts() {
                l.type_parameter(argument, Vec::new(), NONE);
            }
            let this = l.ty(written);
            l.bind(receiver.field("name"), this);
            let function = function(l, node, Vec::new());
            l.owned_by(Owner { this, ..Owner::default() }, |l| {
                l.define(name, function, Modifiers::EXTENSION)
            });
        }
        "type_spec" => {
            let (generics, written) = (generics(l, node), node.field("type"));
            let class = match written {
                Some(it) if it.is("struct_type") || it.is("interface_type") => members(l, it, true),
                _ => ClassTerm { bases: vec![l.ty(written)], ..ClassTerm::default() },
            };
            let class = l.add(Term::Class(Box::new(ClassTerm { generics, ..class })));
            l.bind(name, class);
        }
        "type_alias" => {
            let (generics, ty) = (generics(l, node), l.ty(node.field("type")));
            let alias = l.add(Term::Alias { generics, ty });
            l.bind(name, alias);
        }
        "const_declaration" => {
            // A constant without a value repeats the one before it.
            let mut previous = NONE;
            for spec in node.parts() {
                if spec.field("value").is_some() {
                    previous = variables(l, spec);
                } else {
                    spec.fields("name").into_iter().for_each(|name| _ = l.bind(name, previous));
                }
            }
        }
        "var_spec" => _ = variables(l, node),
        "short_var_declaration" | "receive_statement" => {
            assign(l, node.field("left").parts(), node.field("right"));
        }
        "range_clause" => {
            let range = l.value(node.field("right"), NONE);
            let names = node.field("left").parts();
            for (name, operation) in names.into_iter().zip([Operation::Key, Operation::Element]) {
                let value = l.operation(operation, range);
                l.pattern(name, value);
            }
        }
        "type_switch_statement" => {
            l.value(node.field("initializer"), NONE);
            let (alias, subject) =
                (node.field("alias").first(), l.value(node.field("value"), NONE));
            l.bind(alias, subject);
            for case in node.parts().into_iter().filter(|it| it.kind().ends_with("_case")) {
                let types = l.types(case.fields("type"));
                l.branch(|l| {
                    if let [only] = types[..] {
                        l.narrow(alias, only);
                    }
                    l.value(case.find("statement_list"), NONE)
                });
            }
        }
        "import_declaration" | "package_clause" => {}
        _ => _ = l.children(node),
    }
    NONE
}

/// Lowers `a, b T = c, d`, and returns the type of the first.
fn variables<'a>(l: &mut Lowering<'a>, spec: Node<'a>) -> TermId {
    let Some(written) = spec.field("type") else {
        return assign(l, spec.fields("name"), spec.field("value"));
    };
    let ty = l.ty(written);
    l.children(spec.field("value"));
    spec.fields("name").into_iter().for_each(|name| _ = l.bind(name, ty));
    ty
}

fn assign<'a>(l: &mut Lowering<'a>, names: Vec<Node<'a>>, right: Option<Node<'a>>) -> TermId {
    let given = if right.is("expression_list") { right.parts() } else { Vec::from_iter(right) };
    let is_call = matches!(given[..], [only] if only.is("call_expression")) && names.len() > 1;
    let values = l.values(given, NONE);
    for (index, name) in names.into_iter().enumerate() {
        let value = match values.get(index) {
            _ if is_call => l.part(values[0], index),
            Some(&value) => value,
            None => l.builtin("bool", Vec::new()),
        };
        l.pattern(name, value);
    }
    values.first().copied().unwrap_or(NONE)
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, value: TermId) {
    let found = l.occurrence(node).map(|it| l.analysis.occurrences[it]);
    match found.is_some_and(|it| it.role == Role::Definition) {
        true => l.bind(node, value),
        false => l.value(node, NONE),
    };
}

fn generics<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> Vec<TermId> {
    let mut generics = Vec::new();
    for group in node.field("type_parameters").parts() {
        let bound = l.ty(group.field("type"));
        for name in group.fields("name") {
            generics.push(l.type_parameter(name, vec![bound], NONE));
        }
    }
    generics
}

/// Binds the names in a list of parameters or results, and returns the type of each.
fn parameters<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>) -> Vec<(TermId, Modifiers)> {
    let mut types = Vec::new();
    for group in list.parts() {
        let (ty, names) = (l.ty(group.field("type")), group.fields("name"));
        let is_rest = group.is("variadic_parameter_declaration");
        types.extend(std::iter::repeat_n((ty, when(is_rest, Modifiers::REST)), names.len().max(1)));
        let ty = if is_rest { l.builtin("slice", vec![ty]) } else { ty };
        names.into_iter().for_each(|name| _ = l.bind(name, ty));
    }
    types
}

fn function<'a>(l: &mut Lowering<'a>, node: Node<'a>, generics: Vec<TermId>) -> TermId {
    let mut signature = Signature::default();
    signature.function.generics = generics;
    for (ty, modifiers) in parameters(l, node.field("parameters")) {
        l.parameter(&mut signature, None, Some(ty), modifiers);
    }
    signature.function.result = match node.field("result") {
        None => l.nothing(),
        list if list.is("parameter_list") => match &parameters(l, list)[..] {
            [(only, _)] => *only,
            results => l.add(Term::Tuple(results.iter().map(|it| it.0).collect())),
        },
        single => l.ty(single),
    };
    l.value(node.field("body"), NONE);
    l.signature(signature)
}

/// The fields of a struct or the methods of an interface. What it embeds are its bases.
fn members<'a>(l: &mut Lowering<'a>, node: Node<'a>, is_named: bool) -> ClassTerm {
    let mut class = ClassTerm::default();
    for member in node.find("field_declaration_list").unwrap_or(node).parts() {
        let written = member.field("type");
        let ty = match member.kind() {
            "method_elem" => function(l, member, Vec::new()),
            _ => l.ty(written.unwrap_or(member)),
        };
        let names = member.fields("name");
        if names.is_empty() {
            class.bases.push(ty);
            // An embedded field has the name of its type.
            let plain = written.field("type").or(written);
            let field = l.property(plain.field("name").or(plain), ty, Modifiers::empty());
            class.members.extend(written.map(|_| field));
        }
        for name in names {
            if is_named {
                // An interface lists its methods, so that its implementations can be found.
                let declared = l.bind(name, ty);
                class.members.extend(member.is("method_elem").then_some(declared));
            } else {
                class.members.push(l.nested(Some(name), ty, Modifiers::empty()));
            }
        }
    }
    class
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let (name, fields): (_, &[_]) = match node.kind() {
        "type_identifier" | "identifier" => return l.name(node, Space::Type),
        "qualified_type" | "selector_expression" => {
            let package = l.name(node.first(), Space::Qualifier);
            return l.member(package, node.last(), Space::Type);
        }
        "generic_type" => {
            let (generic, arguments) = (node.field("type"), node.field("type_arguments").parts());
            let (generic, arguments) = (l.ty(generic), l.types(arguments));
            return l.apply(generic, arguments);
        }
        "pointer_type" | "parenthesized_type" | "negated_type" | "type_elem"
        | "type_constraint" => {
            let members = l.types(node.parts());
            return l.union(members);
        }
        "struct_type" | "interface_type" => {
            let class = members(l, node, false);
            return l.record(class.bases, class.members);
        }
        "function_type" => return function(l, node, Vec::new()),
        "slice_type" | "array_type" | "implicit_length_array_type" => ("slice", &["element"]),
        "map_type" => ("map", &["key", "value"]),
        "channel_type" => ("chan", &["value"]),
        _ => return l.children(node),
    };
    l.value(node.field("length"), NONE);
    let arguments = fields.iter().map(|field| l.ty(node.field(field))).collect();
    l.builtin(name, arguments)
}
