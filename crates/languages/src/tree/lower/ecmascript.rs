//! Lowers the values and statements of JavaScript and TypeScript.

use symtrail_facts::{
    Binding, ClassTerm, Modifiers, Name, Operation, Role, Space, Term, TermId, special,
};
use tree_sitter::Node;

use super::functions::{Signature, positional};
use super::typescript::{self, generics};
use super::{Children, Lowering, NONE, Owner, Syntax, span, when};

pub const SYNTAX: Syntax = Syntax { value, ty: typescript::ty, pattern, assume };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier" | "member_expression" | "nested_identifier" => path(l, node, Space::Value),
        "this" => l.narrowed(node).unwrap_or(l.owner.this),
        "super" => l.operation(Operation::Super, l.owner.this),
        "call_expression" | "new_expression" => call(l, node, expected),
        "subscript_expression" => {
            let of = l.value(node.field("object"), NONE);
            l.index(of, node.field("index"))
        }
        "object" => object(l, node, expected),
        "array" => {
            let lower = |(index, element)| {
                let wanted = l.part(expected, index);
                l.value(element, wanted)
            };
            let elements = node.parts().into_iter().enumerate().map(lower).collect();
            match node.parent().filter(|it| it.is("as_expression")).has("const") {
                true => l.add(Term::Tuple(elements)),
                false => l.collection("Array", elements),
            }
        }
        "spread_element" => {
            let all = l.value(node.first(), NONE);
            l.add(Term::Operation(Operation::Spread, all))
        }
        "arrow_function" | "function_expression" | "generator_function" => {
            let function = function(l, node, expected);
            l.bind(node.field("name"), function);
            function
        }
        "class" | "class_declaration" | "abstract_class_declaration" => {
            class(l, node, node.field("name"))
        }
        "await_expression" => {
            let awaited = l.value(node.first(), expected);
            l.operation(Operation::Await, awaited)
        }
        "as_expression" | "type_assertion" | "satisfies_expression" => {
            let (operand, written) = match node.is("type_assertion") {
                true => (node.last(), node.first().first()),
                false => (node.first(), node.parts().get(1).copied()),
            };
            let ty = l.ty(written);
            let value = l.value(operand, if written.is_some() { ty } else { expected });
            if written.is_none() || node.is("satisfies_expression") { value } else { ty }
        }
        "parenthesized_expression" | "non_null_expression" | "jsx_expression" => {
            l.value(node.first(), expected)
        }
        "instantiation_expression" => l.values(node.parts(), NONE).first().copied().unwrap_or(NONE),
        "sequence_expression" => l.values(node.parts(), expected).pop().unwrap_or(NONE),
        "ternary_expression" => l.conditional(node, expected),
        "binary_expression" => match l.text(node.field("operator")) {
            "&&" => l.short_circuit(node, true, expected)[1],
            "||" | "??" => {
                let left = l.value(node.field("left"), expected);
                let right =
                    l.value(node.field("right"), if expected.is_some() { expected } else { left });
                // An empty literal is a fallback with the type of the left side.
                let is_empty = matches!(l.text(node.field("right")), "{}" | "[]");
                if is_empty { left } else { l.union(vec![left, right]) }
            }
            "+" | "-" | "*" | "/" | "%" => l.arithmetic(node),
            _ => builtin(l, node, "Boolean"),
        },
        "assignment_expression" | "augmented_assignment_expression" => assignment(l, node),
        "string" => l.string(l.text(node.first())),
        "template_string" => builtin(l, node, "String"),
        "number" | "update_expression" => builtin(l, node, "Number"),
        "true" | "false" | "unary_expression" => builtin(l, node, "Boolean"),
        "regex" => l.builtin("RegExp", Vec::new()),
        "null" | "undefined" => l.nothing(),
        "jsx_opening_element" | "jsx_self_closing_element" => element(l, node),
        _ => statement(l, node),
    }
}

fn builtin<'a>(l: &mut Lowering<'a>, node: Node<'a>, name: &'a str) -> TermId {
    l.children(node);
    l.builtin(name, Vec::new())
}

pub fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> TermId {
    match node.kind() {
        "identifier" => l.name(node, space),
        "member_expression" | "nested_identifier" => {
            let owner = l.value(node.field("object"), NONE);
            let member = l.member(owner, node.field("property"), space);
            l.narrowed(node).filter(|_| space == Space::Value).unwrap_or(member)
        }
        _ => l.value(node, NONE),
    }
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let name = node.field("name");
    match node.kind() {
        "program" => {
            l.children(node);
            mark_private(l, node);
        }
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let function = l.inside(node, name, |l| function(l, node, NONE));
            l.define(name, function, when(node.is("function_signature"), Modifiers::OVERLOAD));
        }
        "variable_declarator" => {
            let (written, given) = (node.field("type"), node.field("value"));
            if given.is("class") && given.field("name").is_none() {
                given.into_iter().for_each(|it| _ = class(l, it, name));
                return NONE;
            }
            let declared = l.ty(written);
            let value = l.inside(node, name, |l| l.value(given, declared));
            let is_open = given.is_none() || given.is("null") || given.is("undefined");
            if written.is_none() && is_open {
                l.assign(l.container(), name, value);
            } else {
                l.pattern(name, if written.is_some() { declared } else { value });
            }
        }
        "if_statement" => _ = l.conditional(node, NONE),
        "while_statement" => {
            _ = l.choice(vec![(node.field("condition"), node.field("body"))], None, NONE)
        }
        "switch_statement" => {
            let tested = node.field("value").first();
            l.condition(tested);
            let mut tags = Vec::new();
            for case in node.field("body").parts() {
                let (tag, body) = (l.value(case.field("value"), NONE), case.fields("body"));
                tags.push(tag);
                if !body.is_empty() {
                    let tag = l.union(std::mem::take(&mut tags));
                    l.branch(|l| {
                        assume_tag(l, tested, tag, true);
                        l.values(body, NONE)
                    });
                }
            }
        }
        "for_in_statement" => {
            let range = l.value(node.field("right"), NONE);
            let element = match node.has("of") {
                true => l.operation(Operation::Element, range),
                false => l.builtin("String", Vec::new()),
            };
            l.pattern(node.field("left"), element);
            l.optional(|l| _ = l.value(node.field("body"), NONE));
        }
        "return_statement" => _ = l.return_statement(node.first()),
        "export_statement" => {
            let mut parts = node.parts();
            parts.retain(|it| !it.is("namespace_export") && node.field("source").is_none());
            l.values(parts, NONE);
        }
        "export_specifier" => _ = l.name(name, Space::Any),
        "import_statement" => {}
        _ => typescript::declaration(l, node),
    }
    NONE
}

/// Marks what a module does not export, so that `export *` passes over it.
fn mark_private<'a>(l: &mut Lowering<'a>, program: Node<'a>) {
    let exports: Vec<_> =
        program.parts().into_iter().filter(|it| it.is("export_statement")).collect();
    let clauses = exports.iter().flat_map(|it| it.find("export_clause").parts());
    let listed: rustc_hash::FxHashSet<_> = clauses.map(|it| l.text(it.field("name"))).collect();
    for (declaration, &item) in l.analysis.declarations.iter().zip(&l.terms.of_declarations) {
        let at = declaration.span.start;
        let next = exports.get(exports.partition_point(|it| span(*it).end <= at));
        if let Term::Item { modifiers, .. } = &mut l.terms.all[item.0 as usize]
            && declaration.container.is_empty()
            && !next.is_some_and(|it| span(*it).contains(at))
            && !listed.contains(&*declaration.name)
        {
            *modifiers |= Modifiers::PRIVATE;
        }
    }
}

fn assignment<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let (left, right) = (node.field("left"), node.field("right"));
    let name = left.field("property").or(left);
    let target = if l.declaration(name).is_some() {
        l.value(left.field("object"), NONE)
    } else {
        l.value(left, NONE)
    };
    if let Some(index) = l.declaration(name).filter(|_| !left.field("object").is("this")) {
        // In `A.prototype.f = function () {}`, `this` is an object of `A`.
        let class = left.field("object").filter(|it| l.text(it.field("property")) == "prototype");
        let this = match class.field("object") {
            Some(class) => {
                let class = l.value(class, NONE);
                l.wrap(Term::InstanceOf, class)
            }
            None => target,
        };
        let container = l.analysis.declarations[index].container.clone();
        return l.owned_by(Owner { this, container, ..Owner::default() }, |l| {
            // If the object's type declares the member, this only gives it its value.
            let expected = l.key(target, name, NONE);
            let value = l.value(right, expected);
            l.bind(name, value);
            l.occurrence(name).into_iter().for_each(|occurrence| _ = l.note(occurrence, expected));
            value
        });
    }
    let value = l.value(right, if l.declaration(name).is_some() { NONE } else { target });
    if left.field("object").is("this") {
        l.assign(l.owner.container.clone(), name, value);
    } else if left.is("identifier") {
        l.assign(l.container(), left, value);
    }
    l.narrow(left, NONE);
    value
}

fn call<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let Some(callee) = node.field("function").or(node.field("constructor")) else { return NONE };
    let list = node.field("arguments");
    let given = if list.is("arguments") { list.parts() } else { Vec::from_iter(list) };
    if let (name @ ("import" | "require"), &[literal]) = (l.text(callee), &given[..])
        && literal.is("string")
    {
        let module = l.add(Term::Import { path: l.text(literal.first()).into(), scope: l.scope });
        return if name == "import" { l.builtin("Promise", vec![module]) } else { module };
    }
    l.call(positional(given), expected, |l, call| {
        let generics = l.types(node.field("type_arguments").parts());
        let is_new = node.is("new_expression") || callee.is("super");
        let mut callee = path(l, callee, if is_new { Space::Value } else { Space::Call(call) });
        if is_new {
            let object =
                if node.is("new_expression") { l.wrap(Term::InstanceOf, callee) } else { callee };
            callee = l.wrap(Term::ClassOf, object);
        }
        (callee, generics)
    })
}

/// An element of JSX is a call of its component, with the attributes as one argument.
fn element<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let component = node.field("name").filter(|it| l.occurrence(*it).is_some());
    let call = l.call(Vec::new(), NONE, |l, _| {
        let generics = l.types(node.field("type_arguments").parts());
        (component.map_or(NONE, |it| path(l, it, Space::Value)), generics)
    });
    let properties = match component {
        Some(_) => l.add(Term::Argument { call, index: 0 }),
        None => l.builtin("Object", Vec::new()),
    };
    for attribute in node.fields("attribute") {
        let mut parts = attribute.parts().into_iter();
        let name = attribute.is("jsx_attribute").then(|| parts.next()).flatten();
        let key = l.key(properties, name, NONE);
        l.value(parts.next(), key);
    }
    NONE
}

fn object<'a>(l: &mut Lowering<'a>, node: Node<'a>, mut expected: TermId) -> TermId {
    let (own, mut class) = (l.reserve(), ClassTerm::default());
    // A tag such as `kind: "circle"` says which member of an expected union the literal is.
    let is_tag =
        |it: &Node<'a>| it.field("value").is("string") && it.field("key").is("property_identifier");
    for entry in
        node.parts().into_iter().filter(is_tag).take(if expected.is_some() { 2 } else { 0 })
    {
        let value = l.string(l.text(entry.field("value").first()));
        let test = l.add(Term::Named { name: l.text(entry.field("key")).into(), value });
        expected = l.add(Term::Narrowed { value: expected, test, holds: true });
    }
    for entry in node.parts() {
        let name = match entry.kind() {
            "pair" | "method_definition" => entry.field("key").or(entry.field("name")),
            "shorthand_property_identifier" => {
                let value = l.name(entry, Space::Value);
                l.shorthand(expected, Some(entry));
                class.members.push(l.property(Some(entry), value, Modifiers::empty()));
                continue;
            }
            _ => {
                class.bases.insert(0, l.value(entry.first(), expected));
                continue;
            }
        };
        let is_plain = name.is("property_identifier");
        let wanted = match is_plain {
            true => l.member_called(expected, l.text(name), Space::Value),
            false => l.index(expected, name.filter(|it| it.is("string")).or(name.first())),
        };
        let given = entry.field("value");
        let value = if given.is_none() || given.is("function_expression") {
            let this = l.add(Term::Or(expected, own));
            l.owned_by(Owner { this, ..Owner::default() }, |l| match given {
                Some(given) => l.value(given, wanted),
                None => method(l, entry, wanted),
            })
        } else {
            l.value(given, wanted)
        };
        if is_plain {
            let member = l.nested(name, value, when(entry.has("set"), Modifiers::SECONDARY));
            class.members.push(member);
            l.key(expected, name, member);
        } else if !name.is("string") {
            class.members.push(l.special(special::INDEX, value));
        }
    }
    l.set(own, Term::Class(Box::new(class)))
}

fn class<'a>(l: &mut Lowering<'a>, node: Node<'a>, name: Option<Node<'a>>) -> TermId {
    l.values(node.fields("decorator"), NONE);
    let mut class = ClassTerm { generics: generics(l, node), ..ClassTerm::default() };
    for clause in node.find("class_heritage").parts() {
        if clause.is("implements_clause") {
            class.bases.extend(l.types(clause.parts()));
            continue;
        }
        let base = l.value(clause.field("value").unwrap_or(clause), NONE);
        let (base, arguments) =
            (l.wrap(Term::InstanceOf, base), clause.field("type_arguments").parts());
        let arguments = l.types(arguments);
        class.bases.push(if arguments.is_empty() { base } else { l.apply(base, arguments) });
    }
    let Some(body) = node.field("body") else { return NONE };
    let own = l.class(body, name, class, Modifiers::empty(), |l| {
        let is_named = !l.is_in_unnamed_class();
        members(l, body, is_named)
    });
    l.wrap(Term::ClassOf, own)
}

/// Lowers the body of a class, an interface or an object type, and returns the members that its
/// term must list.
pub fn members<'a>(l: &mut Lowering<'a>, body: Node<'a>, is_named: bool) -> Vec<TermId> {
    let mut listed = Vec::new();
    for member in body.parts() {
        let name = member.field("name").or(member.field("property"));
        let mut modifiers = when(member.has("?"), Modifiers::OPTIONAL)
            | when(member.has("static"), Modifiers::STATIC)
            | when(member.has("set"), Modifiers::SECONDARY);
        let this = l.owner.this;
        if member.has("static") {
            l.owner.this = l.wrap(Term::ClassOf, this);
        }
        let value = match member.kind() {
            "method_definition" | "method_signature" | "abstract_method_signature" => {
                modifiers |= when(member.is("method_signature"), Modifiers::OVERLOAD);
                Some(l.inside(member, name, |l| method(l, member, NONE)))
            }
            "public_field_definition" | "field_definition" | "property_signature" => {
                l.values(member.fields("decorator"), NONE);
                let declared = l.ty(member.field("type"));
                let value = l.value(member.field("value"), declared);
                Some(if member.field("type").is_some() { declared } else { value })
            }
            kind @ ("call_signature" | "construct_signature") => {
                let function = function(l, member, NONE);
                let name =
                    if kind == "call_signature" { special::CALL } else { special::CONSTRUCTOR };
                listed.push(l.special(name, function));
                None
            }
            "index_signature" => {
                let value = l.ty(member.field("type"));
                listed.push(l.special(special::INDEX, value));
                None
            }
            _ => {
                l.value(member, NONE);
                None
            }
        };
        l.owner.this = this;
        let Some(value) = value else { continue };
        if name.is("computed_property_name") {
            l.children(name);
        } else if l.text(name) == "constructor" {
            let declared = l.bind(name, value);
            listed.push(l.special(special::CONSTRUCTOR, declared));
        } else if is_named {
            l.define(name, value, modifiers);
        } else {
            listed.push(l.nested(name, value, modifiers));
        }
    }
    listed
}

/// A getter has the type of its result, and a setter that of its parameter.
fn method<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let function = function(l, node, expected);
    match () {
        _ if node.has("get") => l.operation(Operation::Result, function),
        _ if node.has("set") => l.add(Term::ParameterOf { function, index: 0 }),
        _ => function,
    }
}

pub fn function<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let mut signature = Signature::expecting(expected);
    signature.function.generics = generics(l, node);
    let outer = l.owner.this;
    // A plain function has a `this` of its own, unless it is the value of a member.
    if node.is("function_declaration")
        || node.is("function_expression") && node.parent().is("arguments")
    {
        l.owner.this = NONE;
    }
    let given = node.field("parameter").map_or(node.field("parameters").parts(), |it| vec![it]);
    for parameter in given {
        l.values(parameter.fields("decorator"), NONE);
        let is_typed = parameter.kind().ends_with("_parameter");
        let mut pattern = if is_typed { parameter.field("pattern") } else { Some(parameter) };
        let written = parameter.field("type").map(|it| l.ty(it));
        if pattern.is("this") {
            l.owner.this = written.unwrap_or(NONE);
            continue;
        }
        let (is_rest, default) = (pattern.is("rest_pattern"), parameter.field("value"));
        let is_optional = parameter.is("optional_parameter")
            || default.is_some()
            || pattern.is("assignment_pattern");
        let modifiers = when(is_rest, Modifiers::REST) | when(is_optional, Modifiers::OPTIONAL);
        let each =
            if is_rest { written.map(|all| l.operation(Operation::Element, all)) } else { written };
        let mut ty = l.parameter(&mut signature, None, each, modifiers);
        let default = l.value(default, ty);
        if is_rest {
            (pattern, ty) =
                (pattern.first(), written.unwrap_or_else(|| l.builtin("Array", vec![ty])));
        } else if written.is_none() && default.is_some() {
            ty = l.add(Term::Or(ty, default));
        }
        l.pattern(pattern, ty);
    }
    let written = node.field("return_type").or(node.field("type"));
    signature.function.result = l.ty(written);
    let body = node.field("body");
    let lowered = l.function_body(&signature, |l, mut expected| {
        if node.has("async") {
            expected = l.operation(Operation::Await, expected);
            l.body.expected = expected;
        }
        let is_block = body.is("statement_block");
        Some(l.value(body, if is_block { NONE } else { expected })).filter(|_| !is_block)
    });
    if written.is_none() {
        let mut result = l.returned(lowered);
        if node.has("async") {
            let awaited = l.operation(Operation::Await, result);
            result = l.builtin("Promise", vec![awaited]);
        }
        signature.function.result = if node.has("*") { NONE } else { result };
    }
    l.owner.this = outer;
    l.signature(signature)
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, value: TermId) {
    match node.kind() {
        "identifier" => {
            let found = l.occurrence(node).map(|it| l.analysis.occurrences[it]);
            if found.is_some_and(|it| it.role == Role::Write) {
                l.assign(Name::default(), Some(node), value);
            } else if found.is_some_and(|it| it.binding != Binding::Free) {
                l.bind(node, value);
            }
        }
        "shorthand_property_identifier_pattern" => {
            let member = l.shorthand(value, Some(node));
            l.bind(node, member);
        }
        "object_pattern" => node.parts().into_iter().for_each(|it| l.pattern(it, value)),
        "pair_pattern" => {
            let member = match node.field("key") {
                computed if computed.is("computed_property_name") => {
                    l.index(value, computed.first())
                }
                name => l.member(value, name, Space::Value),
            };
            l.pattern(node.field("value"), member);
        }
        "array_pattern" => {
            let mut index = 0;
            for element in node.children(&mut node.walk()) {
                if element.is(",") {
                    index += 1;
                } else if element.is_named() {
                    let part =
                        if element.is("rest_pattern") { value } else { l.part(value, index) };
                    l.pattern(element, part);
                }
            }
        }
        "assignment_pattern" | "object_assignment_pattern" => {
            let default = l.value(node.field("right"), NONE);
            let likely = l.wrap(Term::Likely, default);
            let value =
                if node.is("assignment_pattern") { l.add(Term::Or(value, likely)) } else { value };
            l.pattern(node.field("left"), value);
        }
        "rest_pattern" => l.pattern(node.first(), value),
        _ => _ = l.value(node, NONE),
    }
}

fn assume<'a>(l: &mut Lowering<'a>, node: Node<'a>, holds: bool) {
    let (left, right) = (node.field("left"), node.field("right"));
    match (node.kind(), l.text(node.field("operator"))) {
        ("parenthesized_expression", _) => l.assume(node.first(), holds),
        ("unary_expression", "!") => l.assume(node.field("argument"), !holds),
        (_, operator @ ("&&" | "||")) => l.assume_both(node, operator == "&&", holds),
        (_, "instanceof") => {
            let class = l.wrap(Term::InstanceOf, l.tested(right));
            l.assume_type(left, class, holds);
        }
        (_, operator @ ("===" | "==" | "!==" | "!=")) => {
            let holds = holds == operator.starts_with('=');
            if left.has("typeof") {
                let class = match l.text(right.first()) {
                    "string" => "String",
                    "number" => "Number",
                    "boolean" => "Boolean",
                    "function" => "Function",
                    _ => return,
                };
                let class = l.builtin(class, Vec::new());
                l.assume_type(left.field("argument"), class, holds);
            } else if right.is("string") {
                assume_tag(l, left, l.tested(right), holds);
            }
        }
        ("member_expression", _) if !node.field("object").is("this") => {
            let tag = l.string(typescript::TRUE);
            assume_tag(l, Some(node), tag, holds);
        }
        ("call_expression", _) => {
            let subject = node.field("arguments").first();
            if subject.is("identifier") || subject.is("member_expression") {
                l.assume_type(subject, l.tested(node), holds);
            }
        }
        _ => {}
    }
}

/// Narrows `a` by `a.kind === "b"`, to the members of its union that can have that tag.
fn assume_tag<'a>(l: &mut Lowering<'a>, member: Option<Node<'a>>, tag: TermId, holds: bool) {
    if member.is("member_expression") && tag.is_some() {
        let test = l.add(Term::Named { name: l.text(member.field("property")).into(), value: tag });
        l.assume_type(member.field("object"), test, holds);
    }
}
