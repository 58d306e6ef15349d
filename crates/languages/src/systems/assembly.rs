//! Labels, functions, macros and constants of assembly, in the GNU, NASM and MASM dialects.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Class, Flags, Kind, Role};

use super::Locals;
use crate::analysis_builder::{AnalysisBuilder, line_end};

#[derive(Default)]
struct Reader<'a> {
    exported: FxHashSet<&'a str>,
    /// The names that a `.type` directive calls functions.
    functions: FxHashSet<&'a str>,
    /// The occurrence that names the function or macro being read, and where that starts.
    open: Option<(usize, u32)>,
    parameters: Option<Locals<'a>>,
    /// Where the directives are, in order.
    directives: Vec<u32>,
}

pub fn read(builder: &mut AnalysisBuilder<'_>) {
    let mut reader = Reader::default();
    let mut after_label = false;
    for index in 0..builder.count() {
        let before = builder.before(index);
        if builder.analysis.occurrences[index].binding != Binding::Free {
            continue;
        }
        if let Some(parameters) = &reader.parameters
            && before.ends_with('\\')
        {
            parameters.bind(builder, index);
        } else if builder.starts_line(index) || (after_label && before.ends_with(':')) {
            after_label = reader.statement(builder, index);
        } else if ["%macro", "%define", "%assign"].iter().any(|word| before.ends_with(word)) {
            builder.define(index, Kind::Macro);
        }
    }
    reader.close(builder, builder.text.len());
    for declaration in &mut builder.analysis.declarations {
        if declaration.kind != Kind::Macro && !reader.exported.contains(&*declaration.name) {
            declaration.flags |= Flags::INTERNAL;
        }
    }
    let mut directives = reader.directives.iter().peekable();
    builder.reclassify(Class::Directive, |it| directives.next_if_eq(&&it.span.start).is_some());
    builder.include_strings_after(&[".include", "%include"]);
}

impl<'a> Reader<'a> {
    /// Reads from the first word of a statement, and says whether that is a label.
    fn statement(&mut self, builder: &mut AnalysisBuilder<'a>, index: usize) -> bool {
        let (word, after, start) =
            (builder.word(index), builder.after(index), builder.span(index).start);
        if after.starts_with(':') {
            if self.functions.contains(word) {
                self.begin(builder, index, Kind::Function, start);
            } else {
                builder.define(index, Kind::Label);
            }
            return true;
        }
        let operand = builder.gap(index).filter(|gap| is_blank(gap)).map(|_| index + 1);
        let second = operand.map_or("", |operand| builder.word(operand));
        let is = |word: &str, known: &str| word.eq_ignore_ascii_case(known);
        if word.starts_with('.') || is(word, "global") || is(word, "public") {
            self.directives.push(start);
            self.directive(builder, index, operand);
        } else if (after.starts_with('=') && !after.starts_with("==")) || is(second, "equ") {
            // Some processors write their instructions as `r1 = r2`.
            if word.len() > 3 || !word.ends_with(|c: char| c.is_ascii_digit()) {
                builder.define(index, Kind::Constant);
            }
        } else if is(second, "proc") {
            self.exported.insert(word);
            self.begin(builder, index, Kind::Function, start);
        } else if is(second, "macro") {
            self.begin(builder, index, Kind::Macro, start);
        } else if is(second, "endp") || is(word, "endm") {
            self.close_with_line(builder, index);
        } else if after.starts_with('(') && builder.gap(index).is_some_and(|gap| gap.trim() == "(")
        {
            self.entry_macro(builder, index);
        } else if let Some(operand) = operand
            && matches!(word, "call" | "callq" | "calll" | "bl" | "blx" | "jal" | "jsr" | "bsr")
        {
            builder.analysis.occurrences[operand].role = Role::Call;
        }
        false
    }

    fn directive(
        &mut self,
        builder: &mut AnalysisBuilder<'a>,
        index: usize,
        operand: Option<usize>,
    ) {
        let word = builder.word(index).trim_start_matches('.');
        let is = |known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
        if is(&["endm", "endmacro"]) {
            return self.close_with_line(builder, index);
        }
        let Some(operand) = operand else { return };
        let rest_of_line = |builder: &AnalysisBuilder<'_>| {
            let continues =
                |&next: &usize| builder.gap(next - 1).is_some_and(|it| !it.contains('\n'));
            operand..(operand + 1..).find(|next| !continues(next)).unwrap_or(operand)
        };
        if is(&["globl", "global", "weak", "public"]) {
            self.exported.extend(rest_of_line(builder).map(|name| builder.word(name)));
        } else if is(&["type"]) {
            let from = builder.span(operand).end as usize;
            let kind = &builder.text[from..line_end(builder.text, from)];
            if kind.contains("function") || kind.contains("STT_FUNC") {
                self.functions.insert(builder.word(operand));
            }
        } else if is(&["size"]) && self.parameters.is_none() {
            self.close_with_line(builder, index);
        } else if is(&["set", "equ", "equiv"]) && builder.after(operand).starts_with(',') {
            builder.define(operand, Kind::Constant);
        } else if is(&["macro"]) {
            self.begin(builder, operand, Kind::Macro, builder.span(index).start);
            let mut parameters = Locals::default();
            for parameter in rest_of_line(builder).skip(1) {
                if !builder.before(parameter).ends_with([':', '=']) {
                    parameters.define(builder, parameter, Kind::Argument);
                }
            }
            self.parameters = Some(parameters);
        }
    }

    /// Portable assembly opens a function with a macro such as `ENTRY(name)`, and closes it with
    /// one such as `END(name)`. Kernels and C libraries each have their own, from the same words.
    fn entry_macro(&mut self, builder: &mut AnalysisBuilder<'a>, index: usize) {
        let parts = || builder.word(index).split('_');
        let has = |words: &[&str]| parts().any(|part| words.contains(&part));
        let name = index + 1;
        if parts().any(|part| part.starts_with("END")) {
            self.close_with_line(builder, index);
        } else if has(&["ENTRY", "START", "LEAF", "NESTED", "GLOBAL", "FUNCTION", "LABEL"])
            && builder.after(name).starts_with([')', ','])
        {
            if !has(&["LOCAL"]) {
                self.exported.insert(builder.word(name));
            }
            if has(&["DATA"]) {
                builder.define(name, Kind::Variable);
            } else if has(&["LABEL"]) {
                builder.define(name, Kind::Label);
            } else {
                self.begin(builder, name, Kind::Function, builder.span(index).start);
            }
        }
    }

    fn begin(&mut self, builder: &mut AnalysisBuilder<'a>, name: usize, kind: Kind, start: u32) {
        builder.define(name, kind);
        if self.parameters.is_none() {
            self.close(builder, start as usize);
            self.open = Some((name, start));
        }
    }

    fn close_with_line(&mut self, builder: &mut AnalysisBuilder<'a>, index: usize) {
        if self.open.is_some() {
            self.close(builder, line_end(builder.text, builder.span(index).end as usize));
        }
    }

    fn close(&mut self, builder: &mut AnalysisBuilder<'a>, end: usize) {
        self.parameters = None;
        if let Some((name, start)) = self.open.take() {
            builder.function(name, Span::new(start as usize, end));
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ' || byte == b'\t')
}
