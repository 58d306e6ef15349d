//! Lowers C#.

use symtrail_facts::text::Span;
use symtrail_facts::{ClassTerm, Modifiers, Name, Operation, Space, Term, TermId, special};
use tree_sitter::Node;

use super::functions::{Argument, Signature};
use super::{Children, Lowering, NONE, Owner, Syntax, no_narrowing, span, when};

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume: no_narrowing };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier"
        | "generic_name"
        | "member_access_expression"
        | "member_binding_expression" => path(l, node, Space::Value).0,
        "this" => l.owner.this,
        "base" => l.operation(Operation::Super, l.owner.this),
        "conditional_access_expression" => {
            let subject = l.value(node.field("condition"), NONE);
            let outer = std::mem::replace(&mut l.body.it, subject);
            let result = l.value(node.last(), expected);
            l.body.it = outer;
            result
        }
        "invocation_expression" => {
            let Some(callee) = node.field("function") else { return l.children(node) };
            if l.text(callee) == "nameof" {
                let operand = node.field("arguments").first().first();
                operand.into_iter().for_each(|it| _ = path(l, it, Space::Any));
                return l.builtin("string", Vec::new());
            }
            let given = arguments(node.field("arguments"));
            l.call(given, expected, |l, call| path(l, callee, Space::Call(call)))
        }
        "object_creation_expression" | "implicit_object_creation_expression" => {
            let ty = node.field("type").map_or(expected, |it| l.ty(it));
            l.construct(ty, arguments(node.find("argument_list")), NONE);
            l.value(node.find("initializer_expression"), ty);
            ty
        }
        "initializer_expression" => {
            let element = l.operation(Operation::Element, expected);
            for entry in node.parts() {
                match entry.field("left").filter(|it| it.is("identifier")) {
                    Some(name) if entry.is("assignment_expression") => {
                        let key = l.key(expected, Some(name), NONE);
                        l.value(entry.field("right"), key)
                    }
                    _ => l.value(entry, element),
                };
            }
            expected
        }
        "with_expression" => {
            let object = l.value(node.first(), NONE);
            for entry in node.parts().into_iter().skip(1) {
                let key = l.key(object, entry.first(), NONE);
                l.value(entry.last(), key);
            }
            object
        }
        "anonymous_object_creation_expression" => {
            let (mut members, mut name) = (Vec::new(), None);
            for part in node.parts() {
                if part.is("identifier") && l.text[part.end_byte()..].trim_start().starts_with('=')
                {
                    name = Some(part);
                    continue;
                }
                let value = l.value(part, NONE);
                members.push(match name.take() {
                    Some(name) => l.nested(Some(name), value, Modifiers::empty()),
                    None => {
                        l.property(part.field("name").or(Some(part)), value, Modifiers::empty())
                    }
                });
            }
            l.record(Vec::new(), members)
        }
        "array_creation_expression" | "default_expression" => {
            let ty = node.field("type").map_or(expected, |it| l.ty(it));
            l.value(node.find("initializer_expression"), ty);
            ty
        }
        "implicit_array_creation_expression" => {
            let elements = l.values(node.last().parts(), NONE);
            l.collection("array", elements)
        }
        "element_access_expression" | "element_binding_expression" => {
            let of = node.field("expression").map_or(l.body.it, |it| l.value(it, NONE));
            l.children(node.field("subscript").unwrap_or(node));
            l.wrap(|of| Term::Index { of, index: NONE }, of)
        }
        "tuple_expression" => {
            let elements = l.values(node.parts(), NONE);
            l.add(Term::Tuple(elements))
        }
        "argument" => {
            l.key(NONE, node.field("name"), NONE);
            l.value(node.last(), expected)
        }
        "lambda_expression" | "anonymous_method_expression" => {
            let mut signature = Signature::expecting(expected);
            signature.function.modifiers = Modifiers::CONTEXTUAL;
            parameters(l, node.field("parameters"), &mut signature);
            l.function(signature, node.last(), "block")
        }
        "cast_expression" | "as_expression" => {
            let ty = l.ty(node.field("type").or(node.field("right")));
            l.value(node.field("value").or(node.field("left")), ty);
            ty
        }
        "typeof_expression" => {
            l.ty(node.field("type"));
            l.builtin("Type", Vec::new())
        }
        "is_expression" | "is_pattern_expression" => {
            let subject = l.value(node.first(), NONE);
            l.ty(node.field("right"));
            l.pattern(node.field("pattern"), subject);
            l.builtin("bool", Vec::new())
        }
        "switch_expression" => {
            let subject = l.value(node.first(), NONE);
            let arms = node.parts().into_iter().skip(1).map(|arm| {
                l.pattern(arm.first(), subject);
                l.value(arm.find("when_clause"), NONE);
                l.value(arm.last(), expected)
            });
            let arms = arms.collect();
            l.union(arms)
        }
        "declaration_expression" => {
            let written = l.ty(node.field("type"));
            let ty = if written.is_some() { written } else { expected };
            l.pattern(node.field("name").or(node.last()), ty);
            ty
        }
        "assignment_expression" => {
            let left = node.field("left");
            if left.is("declaration_expression") || left.is("tuple_expression") {
                let value = l.value(node.field("right"), NONE);
                l.pattern(left, value);
                return value;
            }
            let target = l.value(left, NONE);
            l.value(node.field("right"), target);
            target
        }
        "await_expression" => {
            let awaited = l.value(node.first(), NONE);
            l.operation(Operation::Await, awaited)
        }
        "binary_expression" => match l.text(node.field("operator")) {
            "??" => {
                let [left, right] = ["left", "right"].map(|it| l.value(node.field(it), expected));
                l.add(Term::Or(left, right))
            }
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => {
                l.children(node);
                l.builtin("bool", Vec::new())
            }
            _ => l.arithmetic(node),
        },
        "conditional_expression" => l.conditional(node, expected),
        "parenthesized_expression"
        | "postfix_unary_expression"
        | "prefix_unary_expression"
        | "unary_expression"
        | "checked_expression"
        | "ref_expression"
        | "arrow_expression_clause" => l.value(node.first(), expected),
        "null_literal" | "throw_expression" => {
            l.children(node);
            l.nothing()
        }
        kind if kind.ends_with("string_literal") || kind == "interpolated_string_expression" => {
            l.children(node);
            l.builtin("string", Vec::new())
        }
        "integer_literal" => {
            l.builtin(if l.text(node).ends_with(['l', 'L']) { "long" } else { "int" }, Vec::new())
        }
        "real_literal" => l.builtin(
            if l.text(node).ends_with(['f', 'F']) { "float" } else { "double" },
            Vec::new(),
        ),
        "character_literal" => l.builtin("char", Vec::new()),
        "boolean_literal" => l.builtin("bool", Vec::new()),
        "predefined_type" | "qualified_name" | "alias_qualified_name" => {
            let ty = if node.is("predefined_type") {
                l.ty(node)
            } else {
                type_name(l, Some(node), Space::Qualifier)
            };
            l.wrap(Term::ClassOf, ty)
        }
        _ => statement(l, node),
    }
}

fn arguments(list: Option<Node<'_>>) -> Vec<Argument<'_>> {
    // The keywords `this` and `base` are no named nodes.
    let value = |it: Node<'_>| it.child_count().saturating_sub(1);
    list.parts().into_iter().map(|it| (it.field("name"), it.child(value(it) as _))).collect()
}

/// A name or a member, with the type arguments of a method.
fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> (TermId, Vec<TermId>) {
    let owner = match node.kind() {
        "identifier" | "generic_name" => None,
        "member_access_expression" => Some(l.value(node.field("expression"), NONE)),
        "member_binding_expression" => Some(l.body.it),
        _ => return (l.value(node, NONE), Vec::new()),
    };
    let (name, generics) = split_generic(l, node.field("name").or(Some(node)));
    let is_type = !generics.is_empty() && !matches!(space, Space::Call(_));
    let space = if is_type { Space::Generic(generics.len() as u8) } else { space };
    let named = match owner {
        Some(owner) => l.member(owner, name, space),
        None => l.name(name, space),
    };
    if !is_type {
        return (named, generics);
    }
    let ty = l.apply(named, generics);
    (l.wrap(Term::ClassOf, ty), Vec::new())
}

fn split_generic<'a>(
    l: &mut Lowering<'a>,
    name: Option<Node<'a>>,
) -> (Option<Node<'a>>, Vec<TermId>) {
    let Some(list) = name.find("type_argument_list") else { return (name, Vec::new()) };
    let mut generics = l.types(list.parts());
    // `Dictionary<,>` has only the number of its arguments.
    if generics.is_empty() {
        generics = vec![NONE; l.text(list).matches(',').count() + 1];
    }
    (name.first(), generics)
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let name = node.field("name");
    match node.kind() {
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            let last = name.field("name").or(name);
            let container = l.container_of(last).unwrap_or_default();
            let all =
                Span { end: node.field("body").map_or(u32::MAX, |it| span(it).end), ..span(node) };
            l.ty(name.field("qualifier"));
            namespace(l, &container, all, node.field("body").unwrap_or(node));
        }
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "enum_declaration"
        | "delegate_declaration" => class(l, node),
        "method_declaration"
        | "local_function_statement"
        | "operator_declaration"
        | "conversion_operator_declaration"
        | "destructor_declaration" => {
            let (function, extended) = method(l, node);
            let is_explicit =
                node.has("explicit_interface_specifier") || node.is("destructor_declaration");
            let modifiers = when(is_explicit, Modifiers::UNNAMED)
                | when(has_modifier(l, node, "static"), Modifiers::STATIC);
            match extended {
                Some(this) => l.owned_by(Owner { this, ..Owner::default() }, |l| {
                    l.define(name, function, modifiers | Modifiers::EXTENSION)
                }),
                None => l.define(name, function, modifiers),
            };
        }
        "property_declaration" | "event_declaration" => {
            let ty = property(l, node);
            l.define(name, ty, when(node.has("explicit_interface_specifier"), Modifiers::UNNAMED));
        }
        "enum_member_declaration" => {
            l.values(node.parts().into_iter().filter(|it| Some(*it) != name).collect(), NONE);
            l.bind(name, l.owner.this);
        }
        "variable_declaration" => {
            let written = l.ty(node.field("type"));
            for declarator in node.parts().into_iter().filter(|it| it.is("variable_declarator")) {
                let given = declarator
                    .has("=")
                    .then(|| declarator.child((declarator.child_count() - 1) as _));
                let value = l.value(given.flatten(), written);
                l.pattern(declarator.first(), if written.is_some() { written } else { value });
            }
        }
        "foreach_statement" | "from_clause" | "join_clause" => {
            let written = l.ty(node.field("type"));
            let name = node.field("left").or(name);
            let mut rest = node.parts();
            rest.retain(|it| Some(*it) != name && Some(*it) != node.field("type"));
            let range = l.value(rest.first().copied(), NONE);
            let element =
                if written.is_some() { written } else { l.operation(Operation::Element, range) };
            l.pattern(name, element);
            l.values(rest.into_iter().skip(1).collect(), NONE);
        }
        "let_clause" => {
            let value = l.value(node.last(), NONE);
            l.bind(name, value);
        }
        "catch_declaration" => {
            let ty = l.ty(node.field("type"));
            l.bind(name, ty);
        }
        "switch_statement" => {
            let subject = l.value(node.field("value"), NONE);
            for part in node.field("body").parts().into_iter().flat_map(|it| it.parts()) {
                l.pattern(part, subject);
            }
        }
        "if_statement" => _ = l.conditional(node, NONE),
        "return_statement" => _ = l.return_statement(node.first().or(node.find("this"))),
        "attribute" => {
            let ty = type_name(l, name, Space::Macro);
            let (fields, given) = arguments(node.find("attribute_argument_list"))
                .into_iter()
                .partition::<Vec<_>, _>(|(name, _)| name.and_then(|it| it.next_sibling()).is("="));
            l.construct(ty, given, NONE);
            for (name, value) in fields {
                let key = l.key(ty, name, NONE);
                l.value(value, key);
            }
        }
        "constructor_initializer" => {
            let this = l.owner.this;
            let class = if node.has("base") { l.operation(Operation::Super, this) } else { this };
            l.construct(class, arguments(node.find("argument_list")), NONE);
        }
        "using_directive" => _ = l.ty(node.last().filter(|_| name.is_some())),
        "explicit_interface_specifier" => _ = l.ty(node.first()),
        _ => _ = l.children(node),
    }
    NONE
}

/// Lowers a namespace inside a scope for each part of its name, so `A.B` also sees what `A` has.
fn namespace<'a>(l: &mut Lowering<'a>, container: &str, all: Span, body: Node<'a>) {
    let outer = l.container().len();
    let next = container.get(outer + 1..).and_then(|rest| rest.find('.'));
    let own = Name::from(next.map_or(container, |at| &container[..outer + 1 + at]));
    l.descend(Some(body), |l, body| {
        l.scoped(all, own, NONE, |l| match next {
            Some(_) => namespace(l, container, all, body),
            None => {
                _ = l.values(
                    body.parts().into_iter().filter(|it| Some(*it) != body.field("name")).collect(),
                    NONE,
                )
            }
        })
    });
}

fn has_modifier<'a>(l: &Lowering<'a>, node: Node<'a>, word: &str) -> bool {
    node.parts().into_iter().any(|it| it.is("modifier") && l.text(it) == word)
}

/// Lowers the children that may stand beside any declaration.
fn decorations<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    let is_one = |it: &Node<'a>| it.is("attribute_list") || it.is("explicit_interface_specifier");
    l.values(node.parts().into_iter().filter(is_one).collect(), NONE);
}

fn generics<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> Vec<TermId> {
    let given = node.find("type_parameter_list").parts().into_iter();
    let generics = given.map(|it| l.type_parameter(it.field("name"), Vec::new(), NONE)).collect();
    for clause in node.parts().into_iter().filter(|it| it.is("type_parameter_constraints_clause")) {
        let parameter = l.ty(clause.first());
        let bounds =
            l.types(clause.parts().into_iter().filter_map(|it| it.field("type")).collect());
        l.constrain(parameter, bounds);
    }
    generics
}

fn class<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    decorations(l, node);
    let mut class = ClassTerm::default();
    if node.is("delegate_declaration") {
        let (function, _) = method(l, node);
        if let Term::Function(it) = l.term(function) {
            class.generics = std::mem::take(&mut it.generics);
        }
        class.members = vec![l.special(special::CALL, function)];
        class.bases = vec![l.builtin("Delegate", Vec::new())];
        let class = l.add(Term::Class(Box::new(class)));
        l.bind(node.field("name"), class);
        return;
    }
    class.generics = generics(l, node);
    for base in node.find("base_list").parts() {
        l.value(base.find("argument_list").or(base.is("argument_list").then_some(base)), NONE);
        class
            .bases
            .extend((!base.is("argument_list")).then(|| l.ty(base.field("type").unwrap_or(base))));
    }
    if node.is("enum_declaration") {
        class.bases = vec![l.builtin("Enum", Vec::new())];
    }
    let modifiers = when(has_modifier(l, node, "partial"), Modifiers::PARTIAL);
    l.class(node, node.field("name"), class, modifiers, |l| {
        let mut listed = Vec::new();
        if let Some(list) = node.find("parameter_list") {
            let mut signature = Signature::default();
            parameters(l, Some(list), &mut signature);
            let constructor = l.signature(signature);
            listed.push(l.special(special::CONSTRUCTOR, constructor));
        }
        let mut pending = node.field("body").parts();
        pending.reverse();
        while let Some(member) = pending.pop() {
            match member.kind() {
                "constructor_declaration" => {
                    let (function, _) = method(l, member);
                    let declared = l.define(member.field("name"), function, Modifiers::UNNAMED);
                    listed.push(l.special(special::CONSTRUCTOR, declared));
                }
                "indexer_declaration" => {
                    parameters(l, member.field("parameters"), &mut Signature::default());
                    let ty = property(l, member);
                    listed.push(l.special(special::INDEX, ty));
                }
                kind if kind.starts_with("preproc_") => {
                    pending.extend(member.parts().into_iter().rev())
                }
                _ => _ = l.value(member, NONE),
            }
        }
        listed
    });
}

/// Lowers the accessors of a property or an indexer, and returns its type.
fn property<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    decorations(l, node);
    let mut signature = Signature::default();
    let ty = l.ty(node.field("type"));
    signature.function.result = ty;
    // A setter has its argument under the name `value`.
    let key = ("value", l.scope, Space::Value);
    let outer = l.shared.insert(key, ty);
    l.function_body(&signature, |l, expected| {
        l.value(node.field("accessors"), NONE);
        Some(l.value(node.field("value"), expected))
    });
    match outer {
        Some(outer) => l.shared.insert(key, outer),
        None => l.shared.remove(&key),
    };
    ty
}

/// Returns the function, and the type that it extends if it is an extension method.
fn method<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> (TermId, Option<TermId>) {
    decorations(l, node);
    let mut signature = Signature::default();
    signature.function.generics = generics(l, node);
    let written = node.field("returns").or(node.field("type"));
    signature.function.result = written.map(|it| l.ty(it)).unwrap_or_else(|| l.nothing());
    let extended = parameters(l, node.field("parameters"), &mut signature);
    l.value(node.find("constructor_initializer"), NONE);
    (l.function(signature, node.field("body"), "block"), extended)
}

fn parameters<'a>(
    l: &mut Lowering<'a>,
    list: Option<Node<'a>>,
    signature: &mut Signature,
) -> Option<TermId> {
    if list.is("implicit_parameter") {
        let ty = l.parameter(signature, list, None, Modifiers::empty());
        l.bind(list, ty);
        return None;
    }
    let mut extended = None;
    for node in list.parts().into_iter().filter(|it| it.is("parameter")) {
        decorations(l, node);
        let (name, written) = (node.field("name"), node.field("type").map(|it| l.ty(it)));
        let has = |word| node.children(&mut node.walk()).any(|it| l.text(it) == word);
        let (is_this, is_rest, is_optional) = (has("this"), has("params"), has("="));
        l.value(node.last().filter(|_| is_optional), written.unwrap_or(NONE));
        if is_this {
            extended = written;
            signature.function.modifiers |= Modifiers::TAKES_SELF;
            l.bind(name, written.unwrap_or(NONE));
            continue;
        }
        let each =
            written.map(|all| if is_rest { l.operation(Operation::Element, all) } else { all });
        let modifiers = when(is_optional, Modifiers::OPTIONAL) | when(is_rest, Modifiers::REST);
        let ty = l.parameter(signature, name, each, modifiers);
        l.bind(name, written.unwrap_or(ty));
    }
    // The grammar puts the parts of a `params` parameter directly into the list.
    if let Some(name) = list.field("name") {
        let all = l.ty(list.field("type"));
        let each = l.operation(Operation::Element, all);
        l.parameter(signature, Some(name), Some(each), Modifiers::REST);
        l.bind(name, all);
    }
    extended
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, subject: TermId) {
    match node.kind() {
        "identifier" => {
            if l.bind(node, subject) == NONE {
                l.value(node, NONE);
            }
        }
        "declaration_pattern"
        | "var_pattern"
        | "type_pattern"
        | "recursive_pattern"
        | "declaration_expression" => {
            let written = l.ty(node.field("type"));
            let ty = if written.is_some() { written } else { subject };
            let parts = node.parts().into_iter().filter(|it| Some(*it) != node.field("type"));
            parts.for_each(|it| l.pattern(it, ty));
        }
        "property_pattern_clause" => {
            for entry in node.parts() {
                let member = l.key(subject, entry.first(), NONE);
                l.pattern(entry.last(), member);
            }
        }
        "parenthesized_variable_designation" | "tuple_expression" | "positional_pattern_clause" => {
            for (index, element) in node.parts().into_iter().enumerate() {
                let part = l.part(subject, index);
                l.pattern(element, part);
            }
        }
        "and_pattern"
        | "or_pattern"
        | "negated_pattern"
        | "parenthesized_pattern"
        | "argument"
        | "subpattern" => node.parts().into_iter().for_each(|it| l.pattern(it, subject)),
        _ => _ = l.value(node, NONE),
    }
}

fn type_name<'a>(l: &mut Lowering<'a>, node: Option<Node<'a>>, space: Space) -> TermId {
    l.descend(node, |l, node| {
        let qualifier = node.field("qualifier").map(|it| type_name(l, Some(it), Space::Qualifier));
        // `global::` starts at the namespace that has no name.
        let root = node
            .field("alias")
            .map(|_| l.add(Term::Import { path: Name::default(), scope: l.scope }));
        let owner = qualifier.or(root);
        let (name, generics) = split_generic(l, node.field("name").or(Some(node)));
        let space = if generics.is_empty() { space } else { Space::Generic(generics.len() as u8) };
        let named = match owner {
            Some(owner) => l.member(owner, name, space),
            None => l.name(name, space),
        };
        if generics.is_empty() { named } else { l.apply(named, generics) }
    })
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => {
            type_name(l, Some(node), Space::Type)
        }
        "predefined_type" if l.text(node) == "void" => l.nothing(),
        "predefined_type" => l.builtin(l.text(node), Vec::new()),
        "array_type" => {
            let element = l.ty(node.field("type"));
            l.children(node.field("rank"));
            l.builtin("array", vec![element])
        }
        "tuple_type" => {
            let elements = l.types(node.parts());
            let named = node
                .parts()
                .into_iter()
                .zip(&elements)
                .filter(|(it, _)| it.field("name").is_some());
            let named: Vec<_> =
                named.map(|(it, &ty)| l.nested(it.field("name"), ty, Modifiers::empty())).collect();
            let tuple = l.add(Term::Tuple(elements));
            if named.is_empty() { tuple } else { l.record(vec![tuple], named) }
        }
        _ => l.ty(node.field("type")),
    }
}
