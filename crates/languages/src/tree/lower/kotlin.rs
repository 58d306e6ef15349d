//! Lowers Kotlin. Its grammar has few fields, so most parts are told by their kind and order.

use symtrail_facts::text::Span;
use symtrail_facts::{
    Binding, ClassTerm, Modifiers, Name, Operation, Space, Term, TermId, special,
};
use tree_sitter::Node;

use super::flow::leaves;
use super::functions::{Argument, Signature, positional};
use super::{Children, Lowering, NONE, Owner, Syntax, span, when};

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier" | "navigation_expression" => path(l, node, Space::Value),
        "this_expression" => match node.first() {
            Some(label) => {
                let class = l.name(label, Space::Type);
                l.add(Term::Or(class, l.owner.this))
            }
            None => l.narrowed(node).unwrap_or_else(|| l.free_name("this", Space::Value)),
        },
        "super_expression" => match node.find("user_type") {
            Some(base) => l.ty(base),
            None => l.operation(Operation::Super, l.owner.this),
        },
        "call_expression" => {
            // The grammar reads `f(a) { b }` as a call of the result of `f(a)`.
            let lambda = node.find("annotated_lambda").last();
            let inner =
                node.first().filter(|it| it.is("call_expression") && !it.has("annotated_lambda"));
            let head = inner.filter(|_| !node.has("value_arguments")).unwrap_or(node);
            let mut given = arguments(head);
            given.extend(positional(Vec::from_iter(lambda)));
            let generics = head.find("type_arguments").parts();
            let Some(callee) = head.first() else { return NONE };
            // It also reads `!f(a)` as a call of `!f`.
            let negated =
                callee.field("argument").filter(|_| l.text(callee).starts_with(['!', '-']));
            let callee = negated.unwrap_or(callee);
            l.call(given, expected, |l, call| {
                (path(l, callee, Space::Call(call)), l.types(generics))
            })
        }
        "infix_expression" => {
            let [left, name, right] = node.parts()[..] else { return l.children(node) };
            l.call(positional(vec![right]), expected, |l, call| {
                let owner = l.value(left, NONE);
                (l.member(owner, Some(name), Space::Call(call)), Vec::new())
            })
        }
        "callable_reference" => {
            let name = node.find("identifier");
            match node.first().filter(|it| is_type(*it)) {
                Some(owner) => {
                    let owner = l.ty(owner);
                    l.member(owner, name, Space::Any)
                }
                None => l.name(name, Space::Any),
            }
        }
        "index_expression" => {
            let of = l.values(node.parts(), NONE).first().copied().unwrap_or(NONE);
            l.wrap(|of| Term::Index { of, index: NONE }, of)
        }
        "lambda_literal" => lambda(l, node, expected),
        "anonymous_function" => function(l, node, None),
        "object_literal" => class(l, node),
        "as_expression" => {
            l.value(node.field("left"), NONE);
            let ty = l.ty(node.field("right"));
            if node.has("as") {
                l.narrow(node.field("left"), ty);
            }
            ty
        }
        "is_expression" => {
            l.value(node.field("left"), NONE);
            let ty = l.ty(node.field("right"));
            l.lowered.extend(node.field("right").map(|it| (it.id(), ty)));
            l.builtin("Boolean", Vec::new())
        }
        "if_expression" => {
            let (condition, parts) = (node.field("condition"), node.parts());
            let otherwise =
                parts.get(1..).unwrap_or_default().last().copied().filter(|_| node.has("else"));
            let then = parts.get(1).copied().filter(|it| Some(*it) != otherwise);
            l.choice(vec![(condition, then)], otherwise, expected)
        }
        "when_expression" => selection(l, node, expected),
        "block" => block(l, node.parts(), expected),
        "try_expression" => l.values(node.parts(), expected).first().copied().unwrap_or(NONE),
        "binary_expression" => match l.text(node.field("operator")) {
            "?:" => {
                let [left, right] = ["left", "right"].map(|it| l.value(node.field(it), expected));
                l.add(Term::Or(left, right))
            }
            "+" | "-" | "*" | "/" | "%" => l.arithmetic(node),
            operator => {
                l.short_circuit(node, operator != "||", NONE);
                l.builtin("Boolean", Vec::new())
            }
        },
        "range_expression" => {
            let ends = l.values(node.parts(), NONE);
            l.collection("Iterable", ends)
        }
        "assignment" => {
            let target = l.value(node.field("left"), NONE);
            l.value(node.field("right"), target);
            l.narrow(node.field("left"), NONE);
            NONE
        }
        "parenthesized_expression"
        | "unary_expression"
        | "annotated_expression"
        | "labeled_expression"
        | "function_body" => l.values(node.parts(), expected).pop().unwrap_or(NONE),
        "spread_expression" => {
            let all = l.value(node.first(), NONE);
            l.add(Term::Operation(Operation::Spread, all))
        }
        "return_expression" | "throw_expression" => {
            let label = node.field("label");
            l.key(NONE, label, NONE);
            l.value(node.last().filter(|it| Some(*it) != label), l.body.expected);
            l.nothing()
        }
        "string_literal" | "multiline_string_literal" => {
            l.children(node);
            l.builtin("String", Vec::new())
        }
        "number_literal" => {
            l.builtin(if l.text(node).ends_with('L') { "Long" } else { "Int" }, Vec::new())
        }
        "float_literal" => l.builtin(
            if l.text(node).ends_with(['f', 'F']) { "Float" } else { "Double" },
            Vec::new(),
        ),
        "character_literal" => l.builtin("Char", Vec::new()),
        _ => statement(l, node),
    }
}

fn is_type(node: Node<'_>) -> bool {
    node.kind().ends_with("_type")
}

fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> TermId {
    match (node.kind(), l.text(node)) {
        ("identifier", "null" | "break" | "continue") => l.nothing(),
        ("identifier", "true" | "false") => l.builtin("Boolean", Vec::new()),
        ("identifier", word) => match l.occurrence(node) {
            Some(index)
                if word == "it" && l.analysis.occurrences[index].binding == Binding::Free =>
            {
                let it = l.narrowed(node).unwrap_or(l.body.it);
                let it = l.add(Term::Same(it));
                l.note(index, it)
            }
            _ => l.name(node, space),
        },
        ("navigation_expression", _) => {
            // The grammar reads `!a.b` as a member of `!a`, which has the type of `a` here too.
            let mut owner = l.value(node.first(), NONE);
            if l.text(node.last()) == "class" {
                let class = l.wrap(Term::InstanceOf, owner);
                return l.builtin("KClass", vec![class]);
            }
            let is_reference = node.has("::");
            if is_reference {
                let object = l.wrap(Term::InstanceOf, owner);
                owner = l.add(Term::Or(object, owner));
            }
            let member =
                l.member(owner, node.last(), if is_reference { Space::Any } else { space });
            l.narrowed(node).filter(|_| space == Space::Value).unwrap_or(member)
        }
        _ => l.value(node, NONE),
    }
}

fn arguments(node: Node<'_>) -> Vec<Argument<'_>> {
    let given = node.find("value_arguments").parts().into_iter();
    given.map(|it| (it.first().filter(|_| it.has("=")), it.last())).collect()
}

fn block<'a>(l: &mut Lowering<'a>, mut statements: Vec<Node<'a>>, expected: TermId) -> TermId {
    let last = statements.pop();
    l.values(statements, NONE);
    if last.is_some() { l.value(last, expected) } else { l.nothing() }
}

fn lambda<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let (mut signature, list) = (Signature::expecting(expected), node.find("lambda_parameters"));
    signature.function.modifiers = Modifiers::CONTEXTUAL;
    for parameter in list.parts() {
        let ty = l.parameter(&mut signature, None, None, Modifiers::empty());
        l.pattern(parameter, ty);
    }
    let receiver = l.operation(Operation::Receiver, expected);
    let body = l.scoped(span(node), Name::default(), receiver, |l| {
        l.function_body(&signature, |l, wanted| {
            if !node.has("->") {
                let own = l.wrap(|function| Term::ParameterOf { function, index: 0 }, expected);
                // A lambda without parameters leaves `it` to the one around it.
                l.body.it = l.add(Term::Or(own, l.body.it));
                l.forget("it");
            }
            let statements = node.parts().into_iter().filter(|it| Some(*it) != list).collect();
            Some(block(l, statements, wanted))
        })
    });
    signature.function.result = l.returned(body);
    l.signature(signature)
}

fn selection<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let header = node.find("when_subject");
    let (variable, value) = (header.find("variable_declaration"), l.condition(header.last()));
    l.pattern(variable, value);
    let (subject, mut results) = (variable.first().or(header.last()), Vec::new());
    for entry in node.parts().into_iter().filter(|it| it.is("when_entry")) {
        let conditions = entry.fields("condition");
        let (result, _) = l.branch(|l| {
            for &condition in &conditions {
                if !condition.is("type_test") {
                    l.condition(condition);
                    l.assume(
                        Some(condition).filter(|_| header.is_none() && conditions.len() == 1),
                        true,
                    );
                    continue;
                }
                let test = l.ty(condition.first());
                if conditions.len() == 1 && condition.has("is") {
                    let narrowed = l.add(Term::Narrowed { value, test, holds: true });
                    l.narrow(subject, narrowed);
                }
            }
            l.value(entry.last(), expected)
        });
        results.extend((!leaves(entry.last())).then_some(result));
    }
    l.union(results)
}

fn assume<'a>(l: &mut Lowering<'a>, node: Node<'a>, holds: bool) {
    match (node.kind(), l.text(node.field("operator"))) {
        ("parenthesized_expression", _) => l.assume(node.first(), holds),
        (_, "!") => l.assume(node.field("argument"), !holds),
        (_, operator @ ("&&" | "||")) => l.assume_both(node, operator == "&&", holds),
        ("is_expression", _) if holds == node.has("is") => {
            l.assume_type(node.field("left"), l.tested(node.field("right")), true);
        }
        _ => {}
    }
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "source_file" => {
            let package = node.find("package_header").first();
            let (all, container) = (Span::new(0, l.text.len()), l.text(package).into());
            l.scoped(all, container, NONE, |l| l.children(node));
        }
        "class_declaration" | "object_declaration" | "companion_object" => return class(l, node),
        "function_declaration" => return function(l, node, node.field("name")),
        "property_declaration" => return property(l, node),
        "type_alias" => {
            let (generics, ty) = (generics(l, node), l.ty(node.last()));
            let alias = l.add(Term::Alias { generics, ty });
            l.bind(node.field("type"), alias);
        }
        "for_statement" => {
            let mut parts = node
                .parts()
                .into_iter()
                .skip_while(|it| !it.kind().ends_with("variable_declaration"));
            let (variable, range) = (parts.next(), l.value(parts.next(), NONE));
            let element = l.operation(Operation::Element, range);
            l.pattern(variable, element);
            l.optional(|l| _ = l.value(parts.next(), NONE));
        }
        "catch_block" => {
            let ty = l.ty(node.parts().into_iter().find(|it| is_type(*it)));
            l.bind(node.find("identifier"), ty);
            l.branch(|l| l.value(node.last(), NONE));
        }
        "constructor_invocation" => {
            let ty = l.ty(node.first());
            l.construct(ty, arguments(node), NONE);
            return ty;
        }
        "constructor_delegation_call" => {
            let this = l.owner.this;
            let class = if node.has("super") { l.operation(Operation::Super, this) } else { this };
            l.construct(class, arguments(node), NONE);
        }
        "package_header" => {
            node.first().parts().into_iter().for_each(|it| _ = l.key(NONE, Some(it), NONE))
        }
        "import" => {}
        _ if is_type(node) => return l.ty(node),
        _ => _ = l.children(node),
    }
    NONE
}

fn generics<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> Vec<TermId> {
    let lower = |parameter: Node<'a>| {
        let bounds = l.types(parameter.parts().into_iter().filter(|it| is_type(*it)).collect());
        l.type_parameter(parameter.find("identifier"), bounds, NONE)
    };
    let generics = node.find("type_parameters").parts().into_iter().map(lower).collect();
    for constraint in node.find("type_constraints").parts() {
        let (parameter, bound) = (l.name(constraint.first(), Space::Type), l.ty(constraint.last()));
        l.constrain(parameter, vec![bound]);
    }
    generics
}

fn class<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    l.children(node.find("modifiers"));
    let class = ClassTerm { generics: generics(l, node), ..ClassTerm::default() };
    let container = l.container_of(node.field("name")).unwrap_or_default();
    let this = l.declaration(node.field("name")).map_or(NONE, |it| l.declared(it, Space::Type));
    let list = node.find("primary_constructor").find("class_parameters");
    let constructor = list.map(|list| {
        let mut signature = Signature::default();
        // The types of the parameters may name what the class declares.
        l.owned_by(Owner { this, container: container.clone(), ..Owner::default() }, |l| {
            l.scoped(span(list), container.clone(), this, |l| {
                parameters(l, Some(list), &mut signature)
            });
        });
        hide_parameters(l, list, node.find("class_body"));
        let function = l.signature(signature);
        l.special(special::CONSTRUCTOR, function)
    });
    let mut bases = Vec::new();
    for base in node.find("delegation_specifiers").parts().into_iter().filter_map(|it| it.last()) {
        let ty = l.ty(if is_type(base) { Some(base) } else { base.first() });
        // The arguments and the delegate of a base may be properties of the constructor.
        l.scoped(span(base), container.clone(), this, |l| match base.kind() {
            "explicit_delegation" => l.value(base.last(), ty),
            _ => l.construct(ty, arguments(base), NONE),
        });
        bases.push(ty);
    }
    bases.extend(node.has("enum_class_body").then(|| l.builtin("Enum", Vec::new())));
    let body = node.find("class_body").or(node.find("enum_class_body"));
    let modifiers = when(!node.is("class_declaration"), Modifiers::VALUE);
    l.class(
        body.unwrap_or(node),
        node.field("name"),
        ClassTerm { bases, ..class },
        modifiers,
        |l| {
            let mut listed = members(l, body);
            if node.has("fun")
                && let Some(only) = body.find("function_declaration")
            {
                let declared =
                    l.declaration(only.field("name")).map_or(NONE, |it| l.declared(it, Space::Any));
                listed.push(l.special(special::CALL, declared));
            }
            constructor.into_iter().chain(listed).collect()
        },
    )
}

/// A constructor's plain parameters are visible in initialisers, but not in methods.
fn hide_parameters<'a>(l: &mut Lowering<'a>, list: Node<'a>, body: Option<Node<'a>>) {
    let occurrences = &mut l.analysis.occurrences;
    for method in body.parts().into_iter().filter(|it| it.is("function_declaration")) {
        let first = occurrences.partition_point(|it| it.span.start < span(method).start);
        for found in
            occurrences[first..].iter_mut().take_while(|it| it.span.end <= span(method).end)
        {
            if matches!(found.binding, Binding::Local(at) if span(list).contains(at)) {
                (found.binding, found.kind) = (Binding::Free, None);
            }
        }
    }
}

/// Lowers the body of a class, and returns the members that its term must list.
fn members<'a>(l: &mut Lowering<'a>, body: Option<Node<'a>>) -> Vec<TermId> {
    let mut listed = Vec::new();
    for member in body.parts() {
        match member.kind() {
            "secondary_constructor" => {
                let mut signature = Signature::default();
                parameters(l, member.find("function_value_parameters"), &mut signature);
                l.value(member.find("constructor_delegation_call"), NONE);
                let function = l.function(signature, member.find("block"), "block");
                listed.push(l.special(special::CONSTRUCTOR, function));
            }
            "enum_entry" => {
                let this = l.owner.this;
                l.construct(this, arguments(member), NONE);
                l.bind(member.find("identifier"), this);
                if let Some(body) = member.find("class_body") {
                    let class = ClassTerm { bases: vec![this], ..ClassTerm::default() };
                    l.class(body, None, class, Modifiers::empty(), |l| members(l, Some(body)));
                }
            }
            "companion_object" => {
                let companion = class(l, member);
                listed.push(l.special(special::COMPANION, companion));
            }
            _ => {
                let declared = l.value(member, NONE);
                listed.extend(l.is_in_unnamed_class().then_some(declared));
            }
        }
    }
    listed
}

/// The type that stands before the name of an extension.
fn receiver<'a>(l: &mut Lowering<'a>, node: Node<'a>, name: Option<Node<'a>>) -> TermId {
    let start = name.map_or(0, |it| it.start_byte());
    l.ty(node.parts().into_iter().find(|it| is_type(*it) && it.start_byte() < start))
}

/// Lowers the inside of a function or property, where an extension sees its receiver's members.
fn extending<'a>(
    l: &mut Lowering<'a>,
    (node, name): (Node<'a>, Option<Node<'a>>),
    receiver: TermId,
    lower: impl FnOnce(&mut Lowering<'a>) -> TermId,
) -> TermId {
    let modifiers = when(
        node.find("modifiers").parts().iter().any(|it| l.text(*it) == "private"),
        Modifiers::PRIVATE,
    );
    if receiver == NONE {
        let value = lower(l);
        return if name.is_some() { l.define(name, value, modifiers) } else { value };
    }
    let value = l.scoped(span(node), Name::default(), receiver, lower);
    let owner = Owner { this: receiver, modifiers: l.owner.modifiers, ..Owner::default() };
    l.owned_by(owner, |l| l.define(name, value, modifiers | Modifiers::EXTENSION))
}

fn function<'a>(l: &mut Lowering<'a>, node: Node<'a>, name: Option<Node<'a>>) -> TermId {
    l.children(node.find("modifiers"));
    let mut signature = Signature::default();
    signature.function.generics = generics(l, node);
    let list = node.find("function_value_parameters");
    let receiver = receiver(l, node, name);
    extending(l, (node, name), receiver, |l| {
        parameters(l, list, &mut signature);
        let after = list.map_or(0, |it| it.end_byte());
        let written = node.parts().into_iter().find(|it| is_type(*it) && it.start_byte() >= after);
        signature.function.result = l.ty(written);
        l.function(signature, node.find("function_body").first(), "block")
    })
}

fn property<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    l.children(node.find("modifiers"));
    generics(l, node);
    let variable = node.find("variable_declaration");
    let (name, receiver) = (variable.find("identifier"), receiver(l, node, variable));
    let given = node.find("=").and_then(|it| it.next_named_sibling());
    if let Some(several) = node.find("multi_variable_declaration") {
        let value = l.value(given, NONE);
        l.pattern(several, value);
        return NONE;
    }
    extending(l, (node, name), receiver, |l| {
        let written = l.ty(variable.last().filter(|it| is_type(*it)));
        let mut value = l.value(given, written);
        if let Some(delegate) = node.find("property_delegate") {
            let delegate = l.value(delegate.first(), NONE);
            value = l.member_called(delegate, "value", Space::Value);
        }
        for accessor in [node.find("getter"), node.find("setter")].into_iter().flatten() {
            l.bind(accessor.find("identifier"), if written.is_some() { written } else { value });
            let mut signature = Signature::default();
            signature.function.result = written;
            let function = l.function(signature, accessor.find("function_body").first(), "block");
            if value == NONE && accessor.is("getter") {
                value = l.operation(Operation::Result, function);
            }
        }
        if written.is_some() { written } else { value }
    })
}

fn parameters<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>, signature: &mut Signature) {
    let (parts, mut is_rest) = (list.parts(), false);
    for (index, &node) in parts.iter().enumerate() {
        let modifiers = node.find("modifiers").or(node.is("parameter_modifiers").then_some(node));
        l.children(modifiers);
        is_rest |= modifiers.parts().iter().any(|it| l.text(*it) == "vararg");
        if !node.is("parameter") && !node.is("class_parameter") {
            continue;
        }
        // A function's default value follows its parameter, and a constructor's is part of it.
        let next = parts.get(index + 1).copied().filter(|it| !it.kind().contains("parameter"));
        let default = if node.has("=") { node.last() } else { next };
        let (name, ty) =
            (node.find("identifier"), l.ty(node.parts().into_iter().find(|it| is_type(*it))));
        l.value(default, ty);
        let modifiers =
            when(default.is_some(), Modifiers::OPTIONAL) | when(is_rest, Modifiers::REST);
        l.parameter(signature, name, Some(ty), modifiers);
        let ty = if std::mem::take(&mut is_rest) { l.builtin("Array", vec![ty]) } else { ty };
        l.bind(name, ty);
    }
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, value: TermId) {
    if node.is("multi_variable_declaration") {
        for (index, variable) in node.parts().into_iter().enumerate() {
            let part = l.part(value, index);
            l.pattern(variable, part);
        }
    } else {
        let written = l.ty(node.last().filter(|it| is_type(*it)));
        l.bind(node.find("identifier"), if written.is_some() { written } else { value });
    }
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "user_type" => {
            let (parts, mut ty) = (node.parts(), NONE);
            let last = parts.iter().rposition(|it| it.is("identifier"));
            for (index, part) in parts.into_iter().enumerate() {
                let space = if Some(index) == last { Space::Type } else { Space::Qualifier };
                ty = match part.kind() {
                    "identifier" if ty == NONE => l.name(part, space),
                    "identifier" => l.member(ty, Some(part), space),
                    "type_arguments" => {
                        let arguments = l.types(part.parts());
                        l.apply(ty, arguments)
                    }
                    _ => l.children(part),
                };
            }
            ty
        }
        "function_type" => {
            let list = node.find("function_type_parameters");
            let (receiver, parameters) = (receiver(l, node, list), l.types(list.parts()));
            let result = l.ty(node.last());
            let function = l.function_type(parameters, result);
            if let Term::Function(function) = l.term(function) {
                function.receiver = receiver;
            }
            function
        }
        _ => l.ty(node.last().filter(|it| is_type(*it))),
    }
}
