//! Lowers the types of TypeScript, and the declarations that JavaScript lacks.

use symtrail_facts::{ClassTerm, Modifiers, Name, Operation, Space, Term, TermId, special};
use tree_sitter::Node;

use super::ecmascript::{function, members, path};
use super::{Children, Lowering, NONE, span};

/// The types `true` and `false` are tags of unions, so they are kept as texts that no string has.
pub const TRUE: &str = "\ntrue";
const FALSE: &str = "\nfalse";

pub fn declaration<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    let (name, body) = (node.field("name"), node.field("body"));
    match (node.kind(), body) {
        ("interface_declaration", Some(body)) => {
            let generics = generics(l, node);
            let bases = l.types(node.find("extends_type_clause").parts());
            let class = ClassTerm { generics, bases, members: Vec::new() };
            l.class(body, name, class, Modifiers::empty(), |l| members(l, body, true));
        }
        ("enum_declaration", Some(body)) => {
            l.class(body, name, ClassTerm::default(), Modifiers::empty(), |l| {
                for member in body.parts() {
                    l.value(member.field("value"), NONE);
                    l.bind(member.field("name").unwrap_or(member), l.owner.this);
                }
                Vec::new()
            });
        }
        ("type_alias_declaration", _) => {
            let (generics, ty) = (generics(l, node), l.ty(node.field("value")));
            let alias = l.add(Term::Alias { generics, ty });
            l.bind(name, alias);
        }
        ("internal_module" | "module", Some(body)) => {
            let name = name.field("property").or(name);
            let container: Name = l.container_of(name).unwrap_or_else(|| l.container());
            let scope = l.scoped(span(body), container, NONE, |l| {
                l.children(body);
                l.scope
            });
            l.bind(name, scope);
        }
        ("type_arguments" | "type_annotation", _) => _ = l.types(node.parts()),
        _ => _ = l.children(node),
    }
}

pub fn generics<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> Vec<TermId> {
    let lower = |parameter: Node<'a>| {
        let bounds = l.types(parameter.field("constraint").parts());
        let default = l.ty(parameter.field("value").first());
        l.type_parameter(parameter.field("name"), bounds, default)
    };
    node.field("type_parameters").parts().into_iter().map(lower).collect()
}

pub fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "type_identifier" => l.name(node, Space::Type),
        "nested_type_identifier" => {
            let owner = node.field("module").map_or(NONE, |it| path(l, it, Space::Qualifier));
            l.member(owner, node.field("name"), Space::Type)
        }
        "generic_type" => {
            let generic = l.ty(node.field("name"));
            let arguments = l.types(node.field("type_arguments").parts());
            l.apply(generic, arguments)
        }
        "predefined_type" => match l.text(node) {
            "string" => l.builtin("String", Vec::new()),
            "number" | "bigint" => l.builtin("Number", Vec::new()),
            "boolean" => l.builtin("Boolean", Vec::new()),
            "void" | "never" => l.nothing(),
            _ => NONE,
        },
        "template_literal_type" | "index_type_query" => {
            l.types(node.parts());
            l.builtin("String", Vec::new())
        }
        "literal_type" if node.has("true") => l.string(TRUE),
        "literal_type" if node.has("false") => l.string(FALSE),
        "literal_type" | "type_query" => l.value(node.first(), NONE),
        "this_type" => l.owner.this,
        "array_type" => {
            let element = l.ty(node.first());
            l.builtin("Array", vec![element])
        }
        "tuple_type" => {
            let mut elements = l.types(node.parts());
            if !node.has("rest_type") {
                return l.add(Term::Tuple(elements));
            }
            for (part, element) in node.parts().into_iter().zip(&mut elements) {
                *element = if part.is("rest_type") {
                    l.operation(Operation::Element, *element)
                } else {
                    *element
                };
            }
            l.collection("Array", elements)
        }
        "union_type" | "intersection_type" => {
            // The tree nests a long union to the left, deeper than lowering may descend.
            let (mut operands, mut rest) = (Vec::new(), Some(node));
            while rest.is(node.kind()) {
                let mut parts = rest.parts();
                operands.extend(parts.pop());
                rest = parts.pop();
            }
            operands.extend(rest);
            let members = l.types(operands.into_iter().rev().collect());
            if node.is("union_type") {
                l.union(members)
            } else {
                l.add(Term::Intersection(members))
            }
        }
        "function_type" => function(l, node, NONE),
        "constructor_type" => {
            let function = function(l, node, NONE);
            let constructor = l.special(special::CONSTRUCTOR, function);
            l.record(Vec::new(), vec![constructor])
        }
        "object_type" => match node.first().find("mapped_type_clause") {
            Some(clause) => mapped(l, clause, node.first().field("type")),
            None => {
                let members = members(l, node, false);
                l.record(Vec::new(), members)
            }
        },
        "lookup_type" => match l.types(node.parts())[..] {
            [of, index] => match l.text(node.last()).parse() {
                Ok(number) => l.part(of, number),
                Err(_) => l.add(Term::Index { of, index }),
            },
            _ => NONE,
        },
        "conditional_type" => {
            let fields = ["left", "right", "consequence", "alternative"];
            let [subject, pattern, then, otherwise] = fields.map(|it| l.ty(node.field(it)));
            // These patterns are lowered as any string, so they cannot tell which branch is taken.
            let right = node.field("right");
            if right.is("template_literal_type") || right.is("index_type_query") {
                return l.union(vec![then, otherwise]);
            }
            l.add(Term::Conditional { subject, pattern, then, otherwise })
        }
        "infer_type" => {
            let bounds = l.types(node.parts().into_iter().skip(1).collect());
            l.type_parameter(node.first(), bounds, NONE)
        }
        "type_predicate" => {
            l.value(node.field("name"), NONE);
            let ty = l.ty(node.field("type"));
            l.add(Term::Predicate(ty))
        }
        "required_parameter" | "optional_parameter" => l.ty(node.field("type")),
        "member_expression" | "call_expression" => l.value(node, NONE),
        _ => l.ty(node.last()),
    }
}

/// `{ [K in keyof T]: V }` has the members of `T`, though perhaps with other types. Any other
/// mapped type has a `V` under every key.
fn mapped<'a>(l: &mut Lowering<'a>, clause: Node<'a>, written: Option<Node<'a>>) -> TermId {
    let (name, keys) = (clause.field("name"), clause.field("type"));
    let source = keys.filter(|it| it.is("index_type_query")).first();
    let bound = l.ty(source.or(keys));
    l.type_parameter(name, Vec::new(), NONE);
    let value = l.ty(written);
    if source.is_none() {
        let index = l.special(special::INDEX, value);
        return l.record(Vec::new(), vec![index]);
    }
    let keeps_types = l.text(written).contains(&format!("{}[{}]", l.text(source), l.text(name)));
    if keeps_types { bound } else { l.wrap(Term::Likely, bound) }
}
