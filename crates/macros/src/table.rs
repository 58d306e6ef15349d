//! Files that are included for what the includer's macros make of their rows.
//!
//! Their conditionals are of two kinds. Those that ask what the includer has defined are evaluated.
//! Of those that ask about the build, every arm is read, and its names carry the condition.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use symtrail_cxx::{Lex, Lexeme};
use symtrail_facts::text::Span;
use symtrail_facts::{FileId, Name};

use crate::definition::Definition;
use crate::expand::Expander;
use crate::expansion::Expansion;
use crate::skeleton::skeleton;
use crate::token::{Token, lexemes};
use symtrail_preprocessor::conditions::{self, Question, both};

const DEEPEST_INCLUDE: usize = 16;
/// Beyond this length, a condition leaves out those of the arms around it.
const LONGEST_CONDITION: usize = 240;

pub struct Table {
    text: Arc<str>,
    lexemes: Vec<Lexeme>,
    /// The names that it calls, defines or withdraws.
    handled: FxHashSet<Name>,
    /// The other names that it has, in code or in conditions.
    mentioned: FxHashSet<Name>,
}

struct Conditional {
    /// Whether an earlier arm is certain to be taken, and whether a plain build takes one.
    is_settled: bool,
    has_default: bool,
    /// That none of the earlier arms that may be taken is.
    otherwise: String,
    arm: Arm,
}

#[derive(Clone)]
struct Arm {
    is_read: bool,
    /// Whether a plain build takes it. Only then do its directives count.
    is_default: bool,
    condition: String,
}

impl Table {
    /// None for a header with an include guard, which is the same to every includer.
    pub fn read(text: Arc<str>) -> Option<Table> {
        let start: Vec<_> = lexemes(&text).take(6).map(|word| word.span.of(&text)).collect();
        match start[..] {
            ["#", "pragma", "once", ..] => return None,
            ["#", "ifndef", tested, "#", "define", defined] if tested == defined => {
                let mut after = lexemes(&text).skip(6);
                let has_value = after.next().is_some_and(|next| !next.starts_line);
                // `#ifndef ROW`, `#define ROW`, `#endif` gives a default instead.
                let closes = lexemes(&text).skip(6).skip_while(|it| !it.starts_line).nth(1);
                let is_function = has_value && text.contains(&format!("{defined}("));
                if !is_function && closes.is_none_or(|word| word.span.of(&text) != "endif") {
                    return None;
                }
            }
            _ => {}
        }
        let lexemes: Vec<_> = lexemes(&text).collect();
        let (mut handled, mut mentioned) = (FxHashSet::default(), FxHashSet::default());
        let word_at = |index: usize| lexemes.get(index).map_or("", |it| it.span.of(&text));
        let mut in_condition = false;
        for (index, lexeme) in lexemes.iter().enumerate() {
            if lexeme.starts_line {
                in_condition = lexeme.kind == Lex::Hash && word_at(index + 1).contains("if");
            }
            if lexeme.kind == Lex::Name {
                let is_handled = word_at(index + 1) == "(" && !in_condition
                    || matches!(word_at(index.wrapping_sub(1)), "define" | "undef");
                let names = if is_handled { &mut handled } else { &mut mentioned };
                names.insert(word_at(index).into());
            }
        }
        Some(Table { text, lexemes, handled, mentioned })
    }

    /// Whether the includer has defined any name that the table has.
    pub fn is_steered(&self, expander: &Expander) -> bool {
        let mut names = self.handled.iter().chain(&self.mentioned);
        names.any(|name| expander.environment.local(name).is_some())
    }

    /// `chain` has the tables that are being included, this one last.
    pub fn expand(&self, chain: &[FileId], expander: &mut Expander, out: &mut Expansion) {
        let file = chain[chain.len() - 1];
        expander.spend(self.lexemes.len() + 1);
        let everywhere = Arm { is_read: true, is_default: true, condition: String::new() };
        let mut open: Vec<Conditional> = Vec::new();
        let mut code = Vec::new();
        let mut conditions = vec![(0, Name::default())];
        for line in self.lexemes.chunk_by(|_, next| !next.starts_line) {
            if expander.is_exhausted() {
                return out.give_up(None);
            }
            let arm = open.last().map_or(&everywhere, |conditional| &conditional.arm);
            let [Lexeme { kind: Lex::Hash, .. }, word, operands @ ..] = line else {
                let home = expander.environment.origin;
                let read = line.iter().filter(|_| arm.is_read);
                code.extend(read.map(|&lexeme| Token::of(lexeme, &self.text, home)));
                continue;
            };
            let whole = Span { end: line[line.len() - 1].span.end, ..line[0].span };
            let rest = Span { start: word.span.end, ..whole }.of(&self.text).trim();
            let name = operands.first().map_or("", |name| name.span.of(&self.text));
            let word = word.span.of(&self.text);
            if matches!(word, "define" | "undef" | "include") {
                if !(arm.is_default || arm.is_read && word == "include") {
                    continue;
                }
                out.add(expander, &skeleton(&std::mem::take(&mut code)), file, &conditions);
            }
            let test = match word {
                "define" => {
                    let home = expander.environment.origin;
                    let definition = Definition::new(whole.of(&self.text), home, Name::default());
                    expander.environment.define(name, definition);
                    continue;
                }
                "undef" => {
                    expander.environment.undefine(name);
                    continue;
                }
                "include" => {
                    include(chain, rest, expander, out);
                    continue;
                }
                "if" | "elif" => rest.replace("\\\n", " "),
                "ifdef" | "elifdef" => format!("defined({name})"),
                "ifndef" | "elifndef" => format!("!defined({name})"),
                "else" | "endif" => String::new(),
                _ => continue,
            };
            let ended = if word.starts_with("if") { None } else { open.pop() };
            if word != "endif" {
                let around = open.last().map_or(&everywhere, |conditional| &conditional.arm);
                open.push(self.next_arm(ended, around, &test, expander));
            }
            let condition = open.last().map_or("", |conditional| &conditional.arm.condition);
            conditions.push((whole.end, condition.into()));
        }
        out.add(expander, &skeleton(&code), file, &conditions);
    }

    /// An `#else` has an empty test.
    fn next_arm(
        &self,
        earlier: Option<Conditional>,
        around: &Arm,
        test: &str,
        expander: &Expander,
    ) -> Conditional {
        let (is_settled, has_default, mut otherwise) =
            earlier.map(|it| (it.is_settled, it.has_default, it.otherwise)).unwrap_or_default();
        let value = |guesses: bool| match test {
            "" => Some(true),
            _ => conditions::evaluate(test, &|name, asked| {
                self.answer(name, asked, guesses, expander)
            }),
        };
        let (known, guessed) = (value(false), value(true) == Some(true));
        let mut condition = otherwise.clone();
        if known.is_none() {
            condition = both(&otherwise, test);
            if otherwise.len() < LONGEST_CONDITION {
                otherwise = both(&otherwise, &format!("!({test})"));
            }
        }
        if around.condition.len() < LONGEST_CONDITION {
            condition = both(&around.condition, &condition);
        }
        let is_read = around.is_read && !is_settled && known != Some(false);
        let is_default = is_read && around.is_default && !has_default && guessed;
        Conditional {
            is_settled: is_settled || known == Some(true),
            has_default: has_default || guessed,
            otherwise,
            arm: Arm { is_read, is_default, condition },
        }
    }

    fn answer(&self, name: &str, asked: Question, guesses: bool, with: &Expander) -> Option<i64> {
        let environment = &with.environment;
        let defines = &environment.program.preferences().defines;
        let plain = || conditions::by_default(name, asked, defines, environment.place.is_cxx);
        match (environment.local(name), asked) {
            (Some(_), Question::Defined) => Some(1),
            (Some(local), Question::Value) => local.number().or(guesses.then_some(0)),
            (None, _) => (guesses || self.handled.contains(name)).then(plain),
        }
    }
}

fn include(chain: &[FileId], operand: &str, with: &mut Expander, out: &mut Expansion) {
    let environment = &mut with.environment;
    let Some(written) = operand.split(['"', '<', '>']).nth(1) else { return };
    let from = environment.program.file(chain[chain.len() - 1]);
    let Some(file) = environment.include(&from.path, written, operand.starts_with('"')) else {
        return;
    };
    match environment.library.table(environment.program, file) {
        Some(_) if chain.len() >= DEEPEST_INCLUDE || chain.contains(&file) => {
            out.give_up(Some(written))
        }
        Some(table) => table.expand(&[chain, &[file]].concat(), with, out),
        None => {}
    }
}
