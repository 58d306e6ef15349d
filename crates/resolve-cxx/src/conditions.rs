//! How likely a preprocessor condition is to hold.
//!
//! Invariant: the odds are exactly 0 or 1 only where the site's settings or constants settle them.

use symtrail_facts::Preferences;

/// What compilers define for the usual platform, and what they never define there.
const USUAL: &str = "__GNUC__ __STDC__ __STDC_VERSION__ __linux__ __linux __unix__ __unix __ELF__ \
    __x86_64__ __LP64__ _LP64 __KERNEL__ __SIZEOF_INT128__ __has_include __has_attribute \
    __has_builtin __cplusplus";
const OPTION_WORDS: [&str; 7] = ["CONFIG", "HAVE", "HAS", "ENABLE", "USE", "WITH", "UNIX"];
/// Options that most builds leave off.
const RARE_WORDS: &str = "DEBUG TEST TESTING EXPENSIVE NO DISABLE BIG BE RT 32 32BIT X32 WIN32 \
    KASAN KMSAN KCSAN ASAN MSAN TSAN UBSAN LOCKDEP PROVE TINY INJECTION HIGHMEM";
const DEEPEST: u32 = 32;

#[derive(Clone, Copy)]
struct Value {
    odds: f32,
    number: Option<i64>,
}

impl Value {
    fn number(number: i64) -> Value {
        Value { odds: f32::from(number != 0), number: Some(number) }
    }

    fn odds(odds: f32) -> Value {
        Value { odds, number: (odds == 0.0 || odds == 1.0).then_some(odds as i64) }
    }
}

/// `defined` gives the odds of a macro for which the tree has evidence.
pub fn odds(
    condition: &str,
    preferences: &Preferences,
    defined: &mut dyn FnMut(&str) -> Option<f32>,
) -> f32 {
    if condition.is_empty() {
        return 1.0;
    }
    Reader { rest: condition, preferences, defined, depth: 0 }.either().odds
}

/// Keeps rounding from turning a long product of guesses into a certainty.
pub fn both(first: f32, second: f32) -> f32 {
    if first == 0.0 || second == 0.0 { 0.0 } else { (first * second).max(1e-6) }
}

fn by_name(name: &str) -> f32 {
    let has = |wanted: &str| name.split('_').any(|word| word == wanted);
    match () {
        _ if USUAL.split(' ').any(|usual| usual == name) => 0.95,
        _ if RARE_WORDS.split(' ').any(has) => 0.2,
        _ if has("LITTLE") || has("64") || has("64BIT") => 0.8,
        _ if OPTION_WORDS.into_iter().any(has) => 0.6,
        _ => 0.2,
    }
}

struct Reader<'a> {
    rest: &'a str,
    preferences: &'a Preferences,
    defined: &'a mut dyn FnMut(&str) -> Option<f32>,
    depth: u32,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        self.rest = &rest[end..];
        &rest[..end]
    }

    fn either(&mut self) -> Value {
        let mut value = self.all();
        while self.eat("||") {
            value = Value::odds(1.0 - both(1.0 - value.odds, 1.0 - self.all().odds));
        }
        value
    }

    fn all(&mut self) -> Value {
        let mut value = self.comparison();
        while self.eat("&&") {
            value = Value::odds(both(value.odds, self.comparison().odds));
        }
        value
    }

    fn comparison(&mut self) -> Value {
        let left = self.arithmetic();
        let operators = ["==", "!=", "<=", ">=", "<", ">"];
        let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) else {
            return left;
        };
        match (left.number, self.arithmetic().number, operator) {
            (Some(left), Some(right), _) => Value::number(i64::from(match operator {
                "==" => left == right,
                "!=" => left != right,
                "<=" => left <= right,
                ">=" => left >= right,
                "<" => left < right,
                _ => left > right,
            })),
            // Words have 64 bits, and versions and limits are high.
            (_, Some(64 | 8), "==") | (_, _, ">" | ">=") => Value::odds(0.7),
            (_, Some(64 | 8), "!=") | (_, _, "<" | "<=" | "==") => Value::odds(0.3),
            _ => Value::odds(0.7),
        }
    }

    /// Sums and shifts are passed over: their value counts as unknown.
    fn arithmetic(&mut self) -> Value {
        let mut value = self.operand();
        let operators = ["<<", ">>", "+", "-", "*", "/", "%", "^", "&", "|", "?", ":", ","];
        while !["&&", "||"].iter().any(|it| self.rest.trim_start().starts_with(it))
            && operators.into_iter().any(|operator| self.eat(operator))
        {
            self.operand();
            value = Value::odds(0.5);
        }
        value
    }

    fn operand(&mut self) -> Value {
        if self.depth >= DEEPEST || self.eat("...") {
            return Value::odds(0.5);
        }
        self.depth += 1;
        let value = if self.eat("!") {
            Value::odds(1.0 - self.operand().odds)
        } else if self.eat("(") {
            let value = self.either();
            if self.eat(")") { value } else { Value::odds(0.5) }
        } else {
            self.atom()
        };
        self.depth -= 1;
        value
    }

    fn atom(&mut self) -> Value {
        let word = self.word();
        if word.is_empty() || word.starts_with(|it: char| it.is_ascii_digit()) {
            return number(word);
        }
        let has_arguments = self.eat("(");
        if word != "defined" && !has_arguments {
            return self.setting(word).map_or_else(|| Value::odds(self.guess(word)), number);
        }
        let name = self.word();
        let is_alone = !has_arguments || self.eat(")");
        if !is_alone {
            self.rest = self.rest.split_once(')').map_or("", |(_, rest)| rest);
        }
        // A test such as `IS_ENABLED(option)` is taken to ask whether the option is set.
        match self.setting(name) {
            Some(_) if word == "defined" || is_alone => Value::number(1),
            _ if word.starts_with("__has_") => Value::odds(0.7),
            _ => Value::odds(self.guess(name)),
        }
    }

    fn setting(&self, name: &str) -> Option<&'a str> {
        self.preferences.defines.iter().rev().find_map(|define| {
            let (defined, value) = define.split_once('=').unwrap_or((define, "1"));
            (defined == name).then_some(value)
        })
    }

    fn guess(&mut self, name: &str) -> f32 {
        (self.defined)(name).unwrap_or_else(|| {
            let odds = by_name(name);
            // A site that lists its options has most likely not set the others.
            if self.preferences.defines.is_empty() || odds > 0.9 { odds } else { odds / 2.0 }
        })
    }
}

fn number(text: &str) -> Value {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let parsed = match digits.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    parsed.map_or(Value::odds(0.5), Value::number)
}
