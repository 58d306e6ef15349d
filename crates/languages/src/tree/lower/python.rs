//! Lowers Python. The forms of `typing` are known by their last name, however they are imported.

use symtrail_facts::text::Span;
use symtrail_facts::{
    Binding, ClassTerm, Modifiers, Name, Operation, Space, Term, TermId, special,
};
use tree_sitter::Node;

use super::flow::leaves;
use super::functions::Signature;
use super::{Children, Lowering, NONE, Syntax, span, when};

pub const SYNTAX: Syntax = Syntax { value, ty, pattern, assume };

/// Quoted types that nest deeper are unknown.
const MAX_QUOTED_DEPTH: u32 = 12;

fn value<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    match node.kind() {
        "identifier" | "attribute" => path(l, node, Space::Value),
        "call" => call(l, node, expected),
        "subscript" => {
            let of = l.value(node.field("value"), NONE);
            let indexes = node.fields("subscript");
            l.values(indexes.iter().skip(1).copied().collect(), NONE);
            match indexes.first().copied() {
                slice if slice.is("slice") => {
                    l.children(slice);
                    of
                }
                index => {
                    let element = l.index(of, index);
                    l.narrowed(node).unwrap_or(element)
                }
            }
        }
        "string" => {
            l.children(node);
            l.string(l.text(node.find("string_content")))
        }
        "concatenated_string" => builtin(l, node, "str"),
        "integer" => l.builtin("int", Vec::new()),
        "float" => l.builtin("float", Vec::new()),
        "true" | "false" | "not_operator" | "comparison_operator" => builtin(l, node, "bool"),
        "none" => l.nothing(),
        "tuple" | "expression_list" => {
            let elements = l.values(node.parts(), NONE);
            l.add(Term::Tuple(elements))
        }
        // The names in `__all__` must all be kept, as those of a tuple are.
        "list" if is_exports(l, node.parent().field("left")) => {
            let elements = l.values(node.parts(), NONE);
            l.add(Term::Tuple(elements))
        }
        kind @ ("list" | "set") => {
            let wanted = l.operation(Operation::Element, expected);
            let elements = l.values(node.parts(), wanted);
            l.collection(if kind == "list" { "list" } else { "set" }, elements)
        }
        "dictionary" => {
            let pairs = l.values(node.parts(), NONE);
            dictionary(l, pairs)
        }
        "pair" => {
            let both = l.values(node.parts(), NONE);
            l.add(Term::Tuple(both))
        }
        "list_comprehension"
        | "set_comprehension"
        | "generator_expression"
        | "dictionary_comprehension" => comprehension(l, node),
        "list_splat" | "dictionary_splat" => {
            let all = l.value(node.first(), NONE);
            l.add(Term::Operation(Operation::Spread, all))
        }
        "parenthesized_expression" | "unary_operator" => l.value(node.first(), expected),
        "await" => {
            let awaited = l.value(node.first(), NONE);
            l.operation(Operation::Await, awaited)
        }
        "binary_operator" => l.arithmetic(node),
        "boolean_operator" => {
            let both = l.short_circuit(node, node.has("and"), expected);
            l.union(both.into())
        }
        "conditional_expression" => {
            let [then, condition, otherwise] = node.parts()[..] else { return l.children(node) };
            l.choice(vec![(Some(condition), Some(then))], Some(otherwise), expected)
        }
        "named_expression" => {
            let value = l.value(node.field("value"), NONE);
            l.pattern(node.field("name"), value);
            value
        }
        "lambda" => {
            let mut signature = Signature::expecting(expected);
            parameters(l, node.field("parameters").parts(), &mut signature);
            l.function(signature, node.field("body"), "block")
        }
        "yield" => {
            let yielded = l.value(node.first(), NONE);
            let yielded =
                if node.has("from") { l.operation(Operation::Element, yielded) } else { yielded };
            l.body.returned.push(yielded);
            l.body.yields = true;
            NONE
        }
        "assignment" => assignment(l, node),
        "augmented_assignment" => {
            let [_, more] = ["left", "right"].map(|field| l.value(node.field(field), NONE));
            if is_exports(l, node.field("left")) {
                l.assign(Name::default(), node.field("left"), more);
            }
            NONE
        }
        _ => statement(l, node),
    }
}

fn statement<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "function_definition" => function(l, node, &[]),
        "class_definition" => class(l, node),
        "decorated_definition" => {
            let decorators: Vec<_> =
                node.parts().into_iter().filter(|it| it.is("decorator")).collect();
            let names: Vec<_> = decorators.iter().map(|it| last_name(l, it.first())).collect();
            l.values(decorators, NONE);
            match node.field("definition") {
                Some(inner) if inner.is("function_definition") => function(l, inner, &names),
                inner => _ = l.value(inner, NONE),
            }
        }
        "type_alias_statement" => {
            let left = node.field("left").first();
            let generics = type_parameters(l, left.find("type_parameter"));
            let ty = l.ty(node.field("right"));
            let alias = l.add(Term::Alias { generics, ty });
            l.bind(left, alias);
        }
        "return_statement" => _ = l.return_statement(node.first()),
        "if_statement" => {
            let mut clauses = node.fields("alternative");
            let otherwise = clauses.pop_if(|it| it.is("else_clause")).field("body");
            let arms = std::iter::once(node).chain(clauses);
            let arms = arms.map(|it| (it.field("condition"), it.field("consequence"))).collect();
            l.choice(arms, otherwise, NONE);
        }
        "assert_statement" => {
            node.parts().into_iter().for_each(|part| _ = l.condition(part));
            l.assume(node.first(), true);
        }
        "for_statement" => {
            iterate(l, node);
            l.optional(|l| _ = l.value(node.field("body"), NONE));
            l.optional(|l| _ = l.value(node.field("alternative"), NONE));
        }
        "while_statement" => {
            l.choice(vec![(node.field("condition"), node.field("body"))], None, NONE);
            l.value(node.field("alternative"), NONE);
        }
        "except_clause" | "except_group_clause" | "case_clause" => {
            let lower = |l: &mut Lowering<'a>| _ = l.children(node);
            if leaves(node.last()) { _ = l.branch(lower) } else { l.optional(lower) }
        }
        "as_pattern" => {
            let value = l.value(node.first(), NONE);
            let bound = match node.parent().is("with_item") {
                true => l.operation(Operation::Enter, value),
                false => l.wrap(Term::InstanceOf, value),
            };
            l.pattern(node.field("alias").first(), bound);
        }
        "class_pattern" => {
            let class = node.first().parts().into_iter().fold(NONE, |owner, name| match owner {
                NONE => l.name(name, Space::Value),
                _ => l.member(owner, Some(name), Space::Value),
            });
            let object = l.wrap(Term::InstanceOf, class);
            for argument in node.parts().into_iter().skip(1).filter_map(|it| it.first()) {
                let key = argument.first().filter(|_| argument.is("keyword_pattern"));
                l.key(object, key, NONE);
            }
            let subject =
                node.parent().and_then(|it| it.parent()).filter(|it| it.is("case_clause"));
            let statement = subject.and_then(|it| it.parent()?.parent());
            l.narrow(statement.field("subject"), object);
        }
        "import_statement" | "import_from_statement" | "future_import_statement" => {}
        _ => _ = l.children(node),
    }
    NONE
}

fn builtin<'a>(l: &mut Lowering<'a>, node: Node<'a>, name: &'a str) -> TermId {
    l.children(node);
    l.builtin(name, Vec::new())
}

fn is_exports<'a>(l: &Lowering<'a>, name: Option<Node<'a>>) -> bool {
    l.text(name) == "__all__"
}

/// `b` for `a.b`, `a.b(c)` and `a.b[c]`.
fn last_name<'a>(l: &Lowering<'a>, node: Option<Node<'a>>) -> &'a str {
    let callee = node.field("function").or(node.field("value")).or(node);
    l.text(callee.field("attribute").or(callee))
}

fn path<'a>(l: &mut Lowering<'a>, node: Node<'a>, space: Space) -> TermId {
    match node.kind() {
        "identifier" => {
            // The body of a class sees only those of its names that it has already defined.
            let (scope, key) = (l.scope, (l.owner.container.clone(), l.text(node)));
            if let &mut Term::Scope { parent, this, .. } = l.term(scope)
                && this.is_some()
                && space != Space::Type
                && !l.defined.contains(&key)
            {
                l.scope = parent;
            }
            let name = l.name(node, space);
            l.scope = scope;
            name
        }
        "attribute" => {
            let owner = l.value(node.field("object"), NONE);
            let member = l.member(owner, node.field("attribute"), space);
            l.narrowed(node).filter(|_| space == Space::Value).unwrap_or(member)
        }
        _ => l.value(node, NONE),
    }
}

fn dictionary(l: &mut Lowering<'_>, mut pairs: Vec<TermId>) -> TermId {
    pairs.truncate(4);
    let pair = l.union(pairs);
    let arguments = vec![l.part(pair, 0), l.part(pair, 1)];
    l.builtin("dict", arguments)
}

fn iterate<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    let range = l.value(node.field("right"), NONE);
    let element = l.operation(Operation::Element, range);
    l.pattern(node.field("left"), element);
}

fn comprehension<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let (element, _) = l.branch(|l| {
        for clause in node.parts().into_iter().skip(1) {
            if clause.is("for_in_clause") {
                iterate(l, clause);
            } else {
                l.condition(clause.first());
                l.assume(clause.first(), true);
            }
        }
        l.value(node.field("body"), NONE)
    });
    match node.kind() {
        "list_comprehension" => l.builtin("list", vec![element]),
        "set_comprehension" => l.builtin("set", vec![element]),
        "generator_expression" => l.builtin("Iterator", vec![element]),
        _ => dictionary(l, vec![element]),
    }
}

fn call<'a>(l: &mut Lowering<'a>, node: Node<'a>, expected: TermId) -> TermId {
    let Some((callee, list)) = node.field("function").zip(node.field("arguments")) else {
        return l.children(node);
    };
    let given = if list.is("argument_list") { list.parts() } else { vec![list] };
    match (last_name(l, Some(callee)), &given[..]) {
        ("super", _) if callee.is("identifier") => {
            l.children(node);
            return l.operation(Operation::Super, l.owner.this);
        }
        ("cast", &[written, value]) if !callee.field("object").is("attribute") => {
            l.values(vec![callee, value], NONE);
            return l.ty(written);
        }
        ("type", &[object]) if callee.is("identifier") => {
            let [_, object] = [callee, object].map(|it| l.value(it, NONE));
            return l.wrap(Term::ClassOf, object);
        }
        _ => {}
    }
    let argument = |it: Node<'a>| match it.kind() {
        "keyword_argument" => (it.field("name"), it.field("value")),
        _ => (None, Some(it)),
    };
    let arguments = given.into_iter().map(argument).collect();
    l.call(arguments, expected, |l, call| (path(l, callee, Space::Call(call)), Vec::new()))
}

fn assignment<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    let (left, written, right) = (node.field("left"), node.field("type"), node.field("right"));
    let name = left.field("attribute").or(left);
    let is_top = l.declaration(left).is_some() && l.owner.this == NONE;
    let is_alias = l.text(written).ends_with("TypeAlias")
        || (written.is_none() && is_top && right.is("subscript") && is_generic(l, right));
    if is_alias {
        l.ty(written);
        let meant = l.ty(right);
        let alias = l.wrap(Term::ClassOf, meant);
        return l.bind(name, alias);
    }
    if right.is("call") && matches!(last_name(l, right), "TypeVar" | "ParamSpec" | "TypeVarTuple") {
        l.value(right.field("function"), NONE);
        let mut bounds = Vec::new();
        for argument in right.field("arguments").parts().into_iter().skip(1) {
            let bound = l.ty(argument.field("value").or(Some(argument)));
            bounds.extend((l.text(argument.field("name")) == "bound").then_some(bound));
            l.key(NONE, argument.field("name"), NONE);
        }
        let (word, at) = (l.text(name).into(), span(node).start);
        let parameter = l.add(Term::TypeParameter { name: word, at, bounds, default: NONE });
        return l.bind(name, parameter);
    }
    let declared = l.ty(written);
    let value = l.value(right, declared);
    if declared == NONE {
        l.pattern(left, value);
    } else {
        if l.bind(name, declared) == NONE {
            l.value(left, NONE);
        }
        l.value(left.field("object"), NONE);
        l.narrow(left, declared);
    }
    value
}

/// Whether a subscript looks like a generic type with arguments, and not like indexing.
fn is_generic<'a>(l: &Lowering<'a>, subscript: Option<Node<'a>>) -> bool {
    let name = last_name(l, subscript);
    matches!(name, "list" | "dict" | "tuple" | "set" | "type")
        || (name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
}

fn pattern<'a>(l: &mut Lowering<'a>, node: Node<'a>, value: TermId) {
    let all = match node.kind() {
        "identifier" => {
            let all = l.assign(l.container(), Some(node), value);
            let binding = l.occurrence(node).map(|it| l.analysis.occurrences[it].binding);
            if !matches!(binding, Some(Binding::Local(_))) {
                return;
            }
            all
        }
        "attribute" => {
            let name = node.field("attribute");
            let owner = l.value(node.field("object"), NONE);
            if l.text(node.field("object")) == "self" {
                l.assign(l.owner.container.clone(), name, value);
            }
            match l.declaration(name) {
                Some(index) => l.declared(index, Space::Value),
                None => l.member(owner, name, Space::Value),
            }
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            for (index, element) in node.parts().into_iter().enumerate() {
                let part = l.part(value, index);
                l.pattern(element, part);
            }
            return;
        }
        "list_splat_pattern" => {
            let rest = l.builtin("list", vec![value]);
            return l.pattern(node.first(), rest);
        }
        _ => {
            l.value(node, NONE);
            return;
        }
    };
    let latest = l.add(Term::Or(value, all));
    l.narrow(node, latest);
}

fn assume<'a>(l: &mut Lowering<'a>, node: Node<'a>, holds: bool) {
    match node.kind() {
        "parenthesized_expression" => l.assume(node.first(), holds),
        "not_operator" => l.assume(node.first(), !holds),
        "boolean_operator" => l.assume_both(node, node.has("and"), holds),
        "call" => match (l.text(node.field("function")), &node.field("arguments").parts()[..]) {
            (test @ ("isinstance" | "issubclass"), &[subject, class]) => {
                let mut ty = l.wrap(Term::InstanceOf, l.tested(class));
                if test == "issubclass" {
                    ty = l.wrap(Term::ClassOf, ty);
                }
                l.assume_type(Some(subject), ty, holds);
            }
            (_, &[subject]) if subject.is("identifier") => {
                l.assume_type(Some(subject), l.tested(node), holds);
            }
            _ => {}
        },
        _ => {}
    }
}

fn type_parameters<'a>(l: &mut Lowering<'a>, list: Option<Node<'a>>) -> Vec<TermId> {
    let lower = |each: Node<'a>| {
        let bounded = each.first().filter(|it| it.is("constrained_type"));
        let bounds = l.types(bounded.parts().into_iter().skip(1).collect());
        l.type_parameter(each, bounds, NONE)
    };
    list.parts().into_iter().map(lower).collect()
}

fn class<'a>(l: &mut Lowering<'a>, node: Node<'a>) {
    let mut class = ClassTerm {
        generics: type_parameters(l, node.field("type_parameters")),
        ..ClassTerm::default()
    };
    for base in node.field("superclasses").parts() {
        if base.is("keyword_argument") {
            l.key(NONE, base.field("name"), NONE);
            l.value(base.field("value"), NONE);
        } else if matches!(last_name(l, Some(base)), "Generic" | "Protocol") {
            class.generics.extend(l.types(base.fields("subscript")));
        } else {
            class.bases.push(l.ty(base));
        }
    }
    if class.generics.is_empty() {
        class.generics = class.bases.clone();
    }
    let Some(body) = node.field("body") else { return };
    l.class(body, node.field("name"), class, Modifiers::empty(), |l| {
        l.branch(|l| l.children(body));
        Vec::new()
    });
}

fn function<'a>(l: &mut Lowering<'a>, node: Node<'a>, decorators: &[&str]) {
    let name = node.field("name");
    let has = |names: &[&str]| decorators.iter().any(|it| names.contains(it));
    let is_method = l.owner.this.is_some()
        && l.declaration(name)
            .is_some_and(|index| l.analysis.declarations[index].container == l.owner.container);
    let mut signature = Signature::default();
    signature.function.generics = type_parameters(l, node.field("type_parameters"));
    let mut given = node.field("parameters").parts();
    let is_plain = |it: &Node<'a>| {
        it.is("identifier") || it.first().is("identifier") && it.is("typed_parameter")
    };
    if is_method && !has(&["staticmethod"]) && given.first().is_some_and(is_plain) {
        let (receiver, this) = (given.remove(0), l.owner.this);
        let is_of_class = has(&["classmethod", "classproperty"])
            || matches!(l.text(name), "__new__" | "__init_subclass__" | "__class_getitem__");
        signature.function.receiver = l.ty(receiver.field("type"));
        signature.function.modifiers |= when(!is_of_class, Modifiers::TAKES_SELF);
        let ty = if is_of_class { l.wrap(Term::ClassOf, this) } else { this };
        l.bind(receiver, ty);
    }
    parameters(l, given, &mut signature);
    let written = node.field("return_type");
    signature.function.result = l.ty(written);
    // A function's body does not see the names of the class around it.
    let container = l.container_of(name).unwrap_or_default();
    let body = l.scoped(span(node), container, NONE, |l| {
        l.function_body(&signature, |l, _| {
            l.children(node.field("body"));
            None
        })
    });
    let (mut result, yields) = (signature.function.result, body.yields);
    if written.is_none() {
        let is_abstract = body.returned.is_empty() && leaves(node.field("body"));
        result = if is_abstract { NONE } else { l.returned(body) };
        result = if yields { l.builtin("Iterator", vec![result]) } else { result };
    }
    if has(&["contextmanager", "asynccontextmanager"]) {
        let entered = l.operation(Operation::Element, result);
        result = l.builtin("ContextManager", vec![entered]);
    } else if node.has("async") && !yields {
        result = l.builtin("Awaitable", vec![result]);
    }
    signature.function.result = result;
    let is_secondary = has(&["setter", "deleter"]);
    let is_property = decorators.iter().any(|it| it.ends_with("property") || *it == "reify");
    let value = if is_property || is_secondary { result } else { l.signature(signature) };
    let modifiers =
        when(has(&["overload"]), Modifiers::OVERLOAD) | when(is_secondary, Modifiers::SECONDARY);
    l.define(name, value, modifiers);
}

fn parameters<'a>(l: &mut Lowering<'a>, given: Vec<Node<'a>>, signature: &mut Signature) {
    let mut by_name = Modifiers::empty();
    for node in given {
        let name = match node.kind() {
            "typed_parameter" => node.first(),
            "positional_separator" => continue,
            "keyword_separator" => {
                by_name = Modifiers::BY_NAME;
                continue;
            }
            _ => node.field("name").or(Some(node)),
        };
        let written = node.field("type").map(|it| l.ty(it));
        let default = l.value(node.field("value"), written.unwrap_or(NONE));
        let rest = match name.map(|it| it.kind()) {
            Some("list_splat_pattern") => Modifiers::REST,
            Some("dictionary_splat_pattern") => Modifiers::REST | Modifiers::BY_NAME,
            _ => Modifiers::empty(),
        };
        let modifiers = rest | by_name | when(node.field("value").is_some(), Modifiers::OPTIONAL);
        let mut ty = l.parameter(signature, name, written, modifiers);
        if rest.contains(Modifiers::BY_NAME) {
            let key = l.builtin("str", Vec::new());
            ty = l.builtin("dict", vec![key, ty]);
        } else if !rest.is_empty() {
            ty = l.builtin("tuple", vec![ty]);
            by_name = Modifiers::BY_NAME;
        } else if ty == NONE && written.is_none() {
            // A default value says little of what callers pass.
            ty = l.wrap(Term::Likely, default);
        }
        l.bind(name, ty);
    }
}

fn ty<'a>(l: &mut Lowering<'a>, node: Node<'a>) -> TermId {
    match node.kind() {
        "type" | "parenthesized_expression" => l.ty(node.first()),
        "identifier" | "attribute" => {
            let named = path(l, node, Space::Type);
            form(l, last_name(l, Some(node)), named, Vec::new())
        }
        "member_type" => {
            let owner = l.ty(node.first());
            l.member(owner, node.last(), Space::Type)
        }
        "subscript" | "generic_type" => {
            let Some(generic) = node.first() else { return NONE };
            let (name, named) = (last_name(l, Some(generic)), path(l, generic, Space::Type));
            let given =
                node.find("type_parameter").map_or(node.fields("subscript"), |it| it.parts());
            let arguments = if name == "Literal" { l.values(given, NONE) } else { l.types(given) };
            form(l, name, named, arguments)
        }
        "union_type" | "binary_operator" => {
            let members = l.types(node.parts());
            l.union(members)
        }
        "list" | "tuple" => {
            let elements = l.types(node.parts());
            l.add(Term::Tuple(elements))
        }
        "none" => l.nothing(),
        "ellipsis" => l.string("..."),
        "string" => match node.find("string_content") {
            Some(content) => quoted(l, &mut span(content), 0),
            None => NONE,
        },
        _ => {
            let value = l.value(node, NONE);
            l.wrap(Term::InstanceOf, value)
        }
    }
}

/// A named type with its arguments, or one of the forms of `typing`.
fn form(l: &mut Lowering<'_>, name: &str, named: TermId, arguments: Vec<TermId>) -> TermId {
    match (name, &arguments[..]) {
        ("Any" | "Final" | "ClassVar", []) => NONE,
        ("Self", []) => l.owner.this,
        ("NoReturn" | "Never", []) => l.nothing(),
        (_, []) => named,
        ("Optional" | "Final" | "ClassVar" | "Annotated" | "Required" | "InitVar", &[only, ..]) => {
            only
        }
        ("Union" | "Literal", _) => l.union(arguments),
        ("Type" | "type", &[only]) => l.wrap(Term::ClassOf, only),
        ("TypeGuard" | "TypeIs", &[only]) => l.add(Term::Predicate(only)),
        ("Tuple" | "tuple", &[each, rest]) if matches!(l.term(rest), Term::Text(it) if *it == "...") => {
            l.builtin("tuple", vec![each])
        }
        ("Tuple" | "tuple", _) => l.add(Term::Tuple(arguments)),
        ("Callable", &[list, result]) => match l.term(list).clone() {
            Term::Tuple(parameters) => l.function_type(parameters, result),
            _ => {
                let function = l.function_type(Vec::new(), result);
                let call = l.special(special::CALL, function);
                l.record(Vec::new(), vec![call])
            }
        },
        _ => l.apply(named, arguments),
    }
}

/// Skips spaces and a punctuation mark, if that comes next.
fn eat(text: &str, rest: &mut Span, mark: &str) -> bool {
    rest.start = rest.end - rest.of(text).trim_start().len() as u32;
    let is_next = rest.of(text).starts_with(mark);
    rest.start += if is_next { mark.len() as u32 } else { 0 };
    is_next
}

/// Reads a type from the start of the text of a string.
fn quoted(l: &mut Lowering<'_>, rest: &mut Span, depth: u32) -> TermId {
    let mut members = Vec::new();
    while depth < MAX_QUOTED_DEPTH && (members.is_empty() || eat(l.text, rest, "|")) {
        let (mut name, mut named) = ("", NONE);
        while eat(l.text, rest, if name.is_empty() { "" } else { "." }) {
            let Some(occurrence) = l.analysis.occurrence_at(rest.start) else { break };
            rest.start = l.analysis.occurrences[occurrence].span.end.min(rest.end);
            name = l.word(occurrence);
            let is_last = !rest.of(l.text).starts_with('.');
            let space = if is_last { Space::Type } else { Space::Value };
            named = match named {
                NONE => l.name_at(occurrence, space),
                owner => l.member_called(owner, name, space),
            };
            l.note(occurrence, named);
        }
        let mut arguments = Vec::new();
        if eat(l.text, rest, "[") {
            while arguments.is_empty() || eat(l.text, rest, ",") {
                arguments.push(quoted(l, rest, depth + 1));
            }
            eat(l.text, rest, "]");
        }
        members.push(match name {
            "" if eat(l.text, rest, "None") => l.nothing(),
            "" if eat(l.text, rest, "...") => l.string("..."),
            "" if arguments.is_empty() => NONE,
            "" => l.add(Term::Tuple(arguments)),
            _ => form(l, name, named, arguments),
        });
    }
    l.union(members)
}
