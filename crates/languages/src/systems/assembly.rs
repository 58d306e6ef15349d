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

pub fn read(sheet: &mut AnalysisBuilder<'_>) {
    let mut reader = Reader::default();
    let mut after_label = false;
    for index in 0..sheet.count() {
        let before = sheet.before(index);
        if sheet.analysis.occurrences[index].binding != Binding::Free {
            continue;
        }
        if let Some(parameters) = &reader.parameters
            && before.ends_with('\\')
        {
            parameters.bind(sheet, index);
        } else if sheet.starts_line(index) || (after_label && before.ends_with(':')) {
            after_label = reader.statement(sheet, index);
        } else if ["%macro", "%define", "%assign"].iter().any(|word| before.ends_with(word)) {
            sheet.define(index, Kind::Macro);
        }
    }
    reader.close(sheet, sheet.text.len());
    for declaration in &mut sheet.analysis.declarations {
        if declaration.kind != Kind::Macro && !reader.exported.contains(&*declaration.name) {
            declaration.flags |= Flags::INTERNAL;
        }
    }
    let mut directives = reader.directives.iter().peekable();
    sheet.reclassify(Class::Directive, |it| directives.next_if_eq(&&it.span.start).is_some());
    sheet.include_strings_after(&[".include", "%include"]);
}

impl<'a> Reader<'a> {
    /// Reads from the first word of a statement, and says whether that is a label.
    fn statement(&mut self, sheet: &mut AnalysisBuilder<'a>, index: usize) -> bool {
        let (word, after, start) = (sheet.word(index), sheet.after(index), sheet.span(index).start);
        if after.starts_with(':') {
            if self.functions.contains(word) {
                self.begin(sheet, index, Kind::Function, start);
            } else {
                sheet.define(index, Kind::Label);
            }
            return true;
        }
        let operand = sheet.gap(index).filter(|gap| is_blank(gap)).map(|_| index + 1);
        let second = operand.map_or("", |operand| sheet.word(operand));
        let is = |word: &str, known: &str| word.eq_ignore_ascii_case(known);
        if word.starts_with('.') || is(word, "global") || is(word, "public") {
            self.directives.push(start);
            self.directive(sheet, index, operand);
        } else if (after.starts_with('=') && !after.starts_with("==")) || is(second, "equ") {
            // Some processors write their instructions as `r1 = r2`.
            if word.len() > 3 || !word.ends_with(|c: char| c.is_ascii_digit()) {
                sheet.define(index, Kind::Constant);
            }
        } else if is(second, "proc") {
            self.exported.insert(word);
            self.begin(sheet, index, Kind::Function, start);
        } else if is(second, "macro") {
            self.begin(sheet, index, Kind::Macro, start);
        } else if is(second, "endp") || is(word, "endm") {
            self.close_with_line(sheet, index);
        } else if after.starts_with('(') && sheet.gap(index).is_some_and(|gap| gap.trim() == "(") {
            self.entry_macro(sheet, index);
        } else if let Some(operand) = operand
            && matches!(word, "call" | "callq" | "calll" | "bl" | "blx" | "jal" | "jsr" | "bsr")
        {
            sheet.analysis.occurrences[operand].role = Role::Call;
        }
        false
    }

    fn directive(&mut self, sheet: &mut AnalysisBuilder<'a>, index: usize, operand: Option<usize>) {
        let word = sheet.word(index).trim_start_matches('.');
        let is = |known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
        if is(&["endm", "endmacro"]) {
            return self.close_with_line(sheet, index);
        }
        let Some(operand) = operand else { return };
        let rest_of_line = |sheet: &AnalysisBuilder<'_>| {
            let continues =
                |&next: &usize| sheet.gap(next - 1).is_some_and(|it| !it.contains('\n'));
            operand..(operand + 1..).find(|next| !continues(next)).unwrap_or(operand)
        };
        if is(&["globl", "global", "weak", "public"]) {
            self.exported.extend(rest_of_line(sheet).map(|name| sheet.word(name)));
        } else if is(&["type"]) {
            let from = sheet.span(operand).end as usize;
            let kind = &sheet.text[from..line_end(sheet.text, from)];
            if kind.contains("function") || kind.contains("STT_FUNC") {
                self.functions.insert(sheet.word(operand));
            }
        } else if is(&["size"]) && self.parameters.is_none() {
            self.close_with_line(sheet, index);
        } else if is(&["set", "equ", "equiv"]) && sheet.after(operand).starts_with(',') {
            sheet.define(operand, Kind::Constant);
        } else if is(&["macro"]) {
            self.begin(sheet, operand, Kind::Macro, sheet.span(index).start);
            let mut parameters = Locals::default();
            for parameter in rest_of_line(sheet).skip(1) {
                if !sheet.before(parameter).ends_with([':', '=']) {
                    parameters.define(sheet, parameter, Kind::Argument);
                }
            }
            self.parameters = Some(parameters);
        }
    }

    /// Portable assembly opens a function with a macro such as `ENTRY(name)`, and closes it with
    /// one such as `END(name)`. Kernels and C libraries each have their own, from the same words.
    fn entry_macro(&mut self, sheet: &mut AnalysisBuilder<'a>, index: usize) {
        let parts = || sheet.word(index).split('_');
        let has = |words: &[&str]| parts().any(|part| words.contains(&part));
        let name = index + 1;
        if parts().any(|part| part.starts_with("END")) {
            self.close_with_line(sheet, index);
        } else if has(&["ENTRY", "START", "LEAF", "NESTED", "GLOBAL", "FUNCTION", "LABEL"])
            && sheet.after(name).starts_with([')', ','])
        {
            if !has(&["LOCAL"]) {
                self.exported.insert(sheet.word(name));
            }
            if has(&["DATA"]) {
                sheet.define(name, Kind::Variable);
            } else if has(&["LABEL"]) {
                sheet.define(name, Kind::Label);
            } else {
                self.begin(sheet, name, Kind::Function, sheet.span(index).start);
            }
        }
    }

    fn begin(&mut self, sheet: &mut AnalysisBuilder<'a>, name: usize, kind: Kind, start: u32) {
        sheet.define(name, kind);
        if self.parameters.is_none() {
            self.close(sheet, start as usize);
            self.open = Some((name, start));
        }
    }

    fn close_with_line(&mut self, sheet: &mut AnalysisBuilder<'a>, index: usize) {
        if self.open.is_some() {
            self.close(sheet, line_end(sheet.text, sheet.span(index).end as usize));
        }
    }

    fn close(&mut self, sheet: &mut AnalysisBuilder<'a>, end: usize) {
        self.parameters = None;
        if let Some((name, start)) = self.open.take() {
            sheet.function(name, Span::new(start as usize, end));
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ' || byte == b'\t')
}
