//! Lowers Java.

use symtrail_facts::text::Span;
use symtrail_facts::{ClassTerm, Modifiers, Operation, Space, Term, TermId, special};
use tree_sitter::Node;

use super::functions::{Signature, positional};
use super::{Children, Lowering, NONE, Syntax, no_narrowing, when};

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume: no_narrowing };

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let given = || positional(node.field("arguments").parts());
    match node.kind() {
        "identifier" => l.name(node, Space::Value),
        "this" => l.owner.this,
        "super" => l.operation(Operation::Super, l.owner.this),
        "field_access" => {
            let owner = l.value(node.field("object"), NONE);
            match node.field("field") {
                outer if outer.is("this") => l.wrap(Term::InstanceOf, owner),
                field => l.member(owner, field, Space::Value),
            }
        }
        "method_invocation" => l.call(given(), expected, |l, call| {
            let (name, space) = (node.field("name"), Space::Call(call));
            let callee = match node.field("object") {
                Some(object) => {
                    let owner = l.value(object, NONE);
                    l.member(owner, name, space)
                }
                None => l.name(name, space),
            };
            (callee, l.types(node.field("type_arguments").parts()))
        }),
        "object_creation_expression" => {
            let ty = l.ty(node.field("type"));
            let object = l.construct(ty, given(), expected);
            match node.find("class_body") {
                Some(body) => subclass(l, body, object),
                None => object,
            }
        }
        "explicit_constructor_invocation" => {
            let own = l.value(node.field("constructor"), NONE);
            l.construct(own, given(), NONE)
        }
        "lambda_expression" => {
            let mut signature = Signature::expecting(expected);
            signature.function.modifiers = Modifiers::CONTEXTUAL;
            let list = node.field("parameters");
            let given = if list.is("identifier") { Vec::from_iter(list) } else { list.parts() };
            parameters(l, given, &mut signature);
            l.function(signature, node.field("body"), "block")
        }
        "method_reference" => {
            let owner = match node.first() {
                Some(it) if it.kind().contains("type") => l.ty(it),
                object => l.value(object, NONE),
            };
            if node.has("new") {
                let made = l.wrap(Term::InstanceOf, owner);
                let constructor = l.function_type(Vec::new(), made);
                return l.wrap(Term::Same, constructor);
            }
            l.member(owner, node.last(), Space::Call(NONE))
        }
        "cast_expression" => {
            let ty = l.types(node.fields("type")).first().copied().unwrap_or(NONE);
            l.value(node.field("value"), ty);
            ty
        }
        "array_creation_expression" => {
            let mut ty = l.ty(node.field("type"));
            for dimensions in node.fields("dimensions") {
                l.children(dimensions);
                ty = if dimensions.is("dimensions") {
                    arrays(l, ty, Some(dimensions))
                } else {
                    l.builtin("array", vec![ty])
                };
            }
            l.value(node.field("value"), ty);
            ty
        }
        "array_initializer" => {
            let element = l.operation(Operation::Element, expected);
            l.values(node.parts(), element);
            expected
        }
        "array_access" => {
            let of = l.value(node.field("array"), NONE);
            l.index(of, node.field("index"))
        }
        "class_literal" => {
            let ty = l.ty(node.first());
            l.builtin("Class", vec![ty])
        }
        "assignment_expression" => {
            let target = l.value(node.field("left"), NONE);
            l.value(node.field("right"), target);
            target
        }
        "instanceof_expression" => {
            let (subject, ty) = (l.value(node.field("left"), NONE), l.ty(node.field("right")));
            l.bind(node.field("name"), ty);
            l.pattern(node.field("pattern"), subject);
            l.builtin("boolean", Vec::new())
        }
        "binary_expression" => match l.text(node.field("operator")) {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => {
                l.children(node);
                l.builtin("boolean", Vec::new())
            }
            _ => l.arithmetic(node),
        },
        "ternary_expression" => l.conditional(node, expected),
        "parenthesized_expression" | "unary_expression" | "update_expression" => {
            l.value(node.first(), expected)
        }
        "null_literal" => l.nothing(),
        "string_literal" => l.builtin("String", Vec::new()),
        "character_literal" => l.builtin("char", Vec::new()),
        "true" | "false" => l.builtin("boolean", Vec::new()),
        kind if kind.ends_with("integer_literal") => {
            l.builtin(if l.text(node).ends_with(['l', 'L']) { "long" } else { "int" }, Vec::new())
        }
        kind if kind.ends_with("floating_point_literal") => l.builtin(
            if l.text(node).ends_with(['f', 'F']) { "float" } else { "double" },
            Vec::new(),
        ),
        _ => statement(l, node),
    }
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "program" => {
            let package = node.find("package_declaration").last();
            let (all, container) = (Span::new(0, l.text.len()), l.text(package).into());
            l.scoped(all, container, NONE, |l| l.children(node));
        }
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => class(l, node),
        "local_variable_declaration" => _ = variables(l, node, Modifiers::empty()),
        "resource" | "enhanced_for_statement" => {
            let written = l.ty(node.field("type"));
            let mut value = l.value(node.field("value").or(node.first()), written);
            if !node.is("resource") {
                value = l.operation(Operation::Element, value);
            }
            l.bind(node.field("name"), if written.is_some() { written } else { value });
            l.value(node.field("body"), NONE);
        }
        "catch_formal_parameter" => {
            let types = l.types(node.find("catch_type").parts());
            let ty = l.union(types);
            l.bind(node.field("name"), ty);
        }
        "if_statement" => _ = l.conditional(node, NONE),
        "return_statement" => _ = l.return_statement(node.first()),
        "switch_expression" => {
            let subject = l.value(node.field("condition"), NONE);
            for part in node.field("body").parts().into_iter().flat_map(|arm| arm.parts()) {
                match part.kind() {
                    "switch_label" => {
                        part.parts().into_iter().for_each(|it| l.pattern(it, subject))
                    }
                    _ => _ = l.value(part, NONE),
                }
            }
        }
        "annotation" | "marker_annotation" => {
            let ty = l.ty(node.field("name"));
            for argument in node.field("arguments").parts() {
                l.key(ty, argument.field("key"), NONE);
                l.value(
                    argument.field("key").and(argument.field("value")).unwrap_or(argument),
                    NONE,
                );
            }
        }
        "labeled_statement" | "break_statement" | "continue_statement" => {
            l.key(NONE, node.find("identifier"), NONE);
            l.values(node.parts().into_iter().skip(1).collect(), NONE);
        }
        "import_declaration" => {}
        "package_declaration" => _ = l.ty(node.last()),
        kind if kind.ends_with("_type") || kind.ends_with("type_identifier") => _ = l.ty(node),
        _ => _ = l.children(node),
    }
    NONE
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, subject: TermId) {
    match node.kind() {
        // A case of an enum is written without the enum's name.
        "identifier" => {
            let constant = l.name(node, Space::Value);
            let class = l.wrap(Term::ClassOf, subject);
            l.key(class, Some(node), constant);
        }
        "pattern" | "record_pattern_body" => {
            node.parts().into_iter().for_each(|it| l.pattern(it, NONE))
        }
        "type_pattern" | "record_pattern_component" => {
            let ty = l.ty(node.first());
            l.bind(node.last().filter(|it| it.is("identifier")), ty);
        }
        "record_pattern" => {
            l.ty(node.first());
            l.pattern(node.last(), NONE);
        }
        _ => _ = l.value(node, NONE),
    }
}

/// Whether one of Lombok's annotations makes accessors for a field, or for all fields of a class.
fn has_accessors<'a>(l: &Lowering<'a>, node: Node<'a>) -> bool {
    let name = |it: Node<'a>| l.text(it.field("name")).trim_start_matches("lombok.");
    let mut names = node.find("modifiers").parts().into_iter().map(name);
    names.any(|it| matches!(it, "Getter" | "Setter" | "Data" | "Value" | "With"))
        && (l.analysis.imports.iter().any(|it| it.path.starts_with("lombok"))
            || l.text(node.find("modifiers")).contains("@lombok."))
}

fn variables<'a>(l: &mut Lowering<'a>, node: Node<'a>, modifiers: Modifiers) -> Vec<TermId> {
    l.children(node.find("modifiers"));
    let written = l.ty(node.field("type"));
    let lower = |declarator: Node<'a>| {
        let ty = arrays(l, written, declarator.field("dimensions"));
        let value = l.value(declarator.field("value"), ty);
        l.define(declarator.field("name"), if ty.is_some() { ty } else { value }, modifiers)
    };
    node.fields("declarator").into_iter().map(lower).collect()
}

fn generics<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> Vec<TermId> {
    let lower = |parameter: Node<'a>| {
        let bounds = l.types(parameter.find("type_bound").parts());
        l.type_parameter(parameter.find("type_identifier"), bounds, NONE)
    };
    node.field("type_parameters").parts().into_iter().map(lower).collect()
}

fn class<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    l.children(node.find("modifiers"));
    let generics = generics(l, node);
    let mut bases = l.types(node.field("superclass").parts());
    match node.kind() {
        "enum_declaration" => bases.push(l.builtin("Enum", Vec::new())),
        "annotation_type_declaration" => bases.push(l.builtin("Annotation", Vec::new())),
        _ => {}
    }
    bases.extend(
        l.types(node.field("interfaces").or(node.find("extends_interfaces")).first().parts()),
    );
    let Some(body) = node.field("body") else { return };
    let accessors = when(has_accessors(l, node), Modifiers::ACCESSORS);
    let class = ClassTerm { generics, bases, members: Vec::new() };
    l.class(body, node.field("name"), class, Modifiers::empty(), |l| {
        let mut listed = members(l, body, accessors);
        if node.is("record_declaration") {
            let mut signature = Signature::default();
            for component in node.field("parameters").parts() {
                let (name, ty) = (component.field("name"), l.ty(component.field("type")));
                l.parameter(&mut signature, None, Some(ty), Modifiers::empty());
                l.define(name, ty, Modifiers::ACCESSORS);
            }
            let constructor = l.signature(signature);
            listed.push(l.special(special::CONSTRUCTOR, constructor));
        }
        listed
    });
}

/// A class without a name that extends the class of an object.
fn subclass<'a>(l: &mut Lowering<'a>, body: Node<'a>, base: TermId) -> TermId {
    let class = ClassTerm { bases: vec![base], ..ClassTerm::default() };
    l.class(body, None, class, Modifiers::empty(), |l| members(l, body, Modifiers::empty()))
}

/// Lowers the body of a class, and returns the members that its term must list.
fn members<'a>(l: &mut Lowering<'a>, body: Node<'a>, accessors: Modifiers) -> Vec<TermId> {
    let (mut all, mut listed, mut abstracts) = (Vec::new(), Vec::new(), Vec::new());
    let inner = body.find("enum_body_declarations").parts();
    for member in body.parts().into_iter().chain(inner) {
        let name = member.field("name");
        match member.kind() {
            "field_declaration" | "constant_declaration" => {
                let own = when(has_accessors(l, member), Modifiers::ACCESSORS);
                all.extend(variables(l, member, accessors | own));
            }
            "method_declaration" | "annotation_type_element_declaration" => {
                let function = method(l, member);
                let is_static = member.find("modifiers").has("static");
                let declared = l.define(name, function, when(is_static, Modifiers::STATIC));
                let is_of_object = matches!(l.text(name), "equals" | "hashCode" | "toString");
                abstracts
                    .extend((member.field("body").is_none() && !is_of_object).then_some(declared));
                all.push(declared);
            }
            "constructor_declaration" | "compact_constructor_declaration" => {
                let function = method(l, member);
                let declared = l.define(name, function, Modifiers::UNNAMED);
                listed.push(l.special(special::CONSTRUCTOR, declared));
            }
            "enum_constant" => {
                let this = l.owner.this;
                l.children(member.find("modifiers"));
                l.construct(this, positional(member.field("arguments").parts()), NONE);
                l.bind(name, this);
                member.field("body").into_iter().for_each(|body| _ = subclass(l, body, this));
            }
            "enum_body_declarations" => {}
            _ => _ = l.value(member, NONE),
        }
    }
    // A lambda can stand for an interface with one abstract method.
    if let ([only], true) = (&abstracts[..], body.is("interface_body")) {
        listed.push(l.special(special::CALL, *only));
    }
    if l.is_in_unnamed_class() { all } else { listed }
}

fn method<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    l.children(node.find("modifiers"));
    let mut signature = Signature::default();
    signature.function.generics = generics(l, node);
    signature.function.result =
        node.field("type").map(|it| l.ty(it)).unwrap_or_else(|| l.nothing());
    parameters(l, node.field("parameters").parts(), &mut signature);
    l.children(node.find("throws"));
    l.function(signature, node.field("body"), node.field("body").map_or("", |it| it.kind()))
}

fn parameters<'a>(l: &mut Lowering<'a>, given: Vec<Node<'a>>, signature: &mut Signature) {
    for node in given.into_iter().filter(|it| !it.is("receiver_parameter")) {
        l.children(node.find("modifiers"));
        let is_rest = node.is("spread_parameter");
        let written = match is_rest {
            true => node.parts().into_iter().find(|it| !it.is("modifiers")),
            false => node.field("type"),
        };
        let written = Some(l.ty(written)).filter(|it| it.is_some());
        let written = written.map(|ty| arrays(l, ty, node.field("dimensions")));
        let ty = l.parameter(signature, None, written, when(is_rest, Modifiers::REST));
        let ty = if is_rest { l.builtin("array", vec![ty]) } else { ty };
        l.bind(node.find("variable_declarator").or(node.field("name")).unwrap_or(node), ty);
    }
}

fn arrays<'a>(l: &mut Lowering<'a>, element: TermId, dimensions: Option<Node<'a>>) -> TermId {
    l.text(dimensions).matches('[').fold(element, |ty, _| l.builtin("array", vec![ty]))
}

fn type_name<'a>(l: &mut Lowering<'a>, node: Option<Node<'a>>, space: Space) -> TermId {
    l.descend(node, |l, node| match node.kind() {
        "type_identifier" | "identifier" => l.name(node, space),
        "scoped_type_identifier" | "scoped_identifier" => {
            let owner = type_name(l, node.first(), Space::Qualifier);
            l.member(owner, node.last(), space)
        }
        _ => l.ty(node),
    })
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "type_identifier" | "identifier" | "scoped_type_identifier" | "scoped_identifier" => {
            type_name(l, Some(node), Space::Type)
        }
        "generic_type" => {
            let (generic, arguments) = (l.ty(node.first()), l.types(node.last().parts()));
            if arguments.is_empty() { generic } else { l.apply(generic, arguments) }
        }
        "array_type" => {
            let element = l.ty(node.field("element"));
            arrays(l, element, node.field("dimensions"))
        }
        "annotated_type" | "wildcard" => match l.types(node.parts()).pop() {
            Some(bound) if bound.is_some() => bound,
            _ => l.builtin("Object", Vec::new()),
        },
        "integral_type" | "floating_point_type" | "boolean_type" => {
            l.builtin(l.text(node), Vec::new())
        }
        "void_type" => l.nothing(),
        "annotation" | "marker_annotation" => l.value(node, NONE),
        _ => NONE,
    }
}
