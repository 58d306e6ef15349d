//! Where a file's comments, strings and names are, so that search need not parse it.
//!
//! Four runs. The first has two varints for each comment or string: the gap before it, and twice its
//! length plus one for a string. The others have an entry for each name: the gap before it; twice
//! its length plus one for a local; and a byte with its role below its kind, which counts from 1.

use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Binding, Class, Kind, Role, Token};
use symtrail_store::packing::{pack, put, put_run, take, take_run, unpack};

/// An occurrence of a name, without what only a parse tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub span: Span,
    pub role: Role,
    /// Known for what the place declares, and for every use of a local.
    pub kind: Option<Kind>,
    /// Whether it is bound in a function's own scopes.
    pub is_local: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// The comments and strings, in order.
    pub tokens: Vec<Token>,
    /// In order, with the indexes of [`Analysis::occurrences`].
    pub names: Vec<Mark>,
}

impl Marks {
    /// None in code.
    pub fn class_at(&self, offset: u32) -> Option<Class> {
        let index = self.tokens.partition_point(|token| token.span.end <= offset);
        self.tokens.get(index).filter(|token| token.span.contains(offset)).map(|token| token.class)
    }

    pub fn name_at(&self, offset: u32) -> Option<&Mark> {
        let index = self.names.partition_point(|name| name.span.end <= offset);
        self.names.get(index).filter(|name| name.span.contains(offset))
    }

    /// The occurrences of one spelling in the file's text.
    pub fn spelled<'a>(&'a self, text: &'a str, name: &'a str) -> impl Iterator<Item = &'a Mark> {
        self.names.iter().filter(move |mark| {
            mark.span.range().len() == name.len() && text.get(mark.span.range()) == Some(name)
        })
    }

    pub(crate) fn encode(analysis: &Analysis) -> Vec<u8> {
        let mut runs: [Vec<u8>; 4] = Default::default();
        let [tokens, gaps, lengths, codes] = &mut runs;
        let mut end = 0;
        for Token { span, class } in &analysis.tokens {
            if matches!(class, Class::Comment | Class::String) && span.start >= end {
                put(tokens, (span.start - std::mem::replace(&mut end, span.end)) as usize);
                put(tokens, span.range().len() * 2 + usize::from(*class == Class::String));
            }
        }
        end = 0;
        for name in &analysis.occurrences {
            if name.span.start >= end {
                let is_local = matches!(name.binding, Binding::Local(_));
                put(gaps, (name.span.start - std::mem::replace(&mut end, name.span.end)) as usize);
                put(lengths, name.span.range().len() * 2 + usize::from(is_local));
                codes.push(name.kind.map_or(0, |kind| kind as u8 + 1) << 3 | name.role as u8);
            }
        }
        let mut encoded = Vec::new();
        runs.iter().for_each(|run| put_run(&mut encoded, run));
        pack(&encoded)
    }

    pub(crate) fn decode(packed: &[u8]) -> Option<Marks> {
        let encoded = unpack(packed)?;
        let mut rest = &encoded[..];
        let mut run = || take_run(&mut rest);
        let (mut tokens, mut gaps, mut lengths, codes) = (run()?, run()?, run()?, run()?);
        let mut marks = Marks { tokens: Vec::new(), names: Vec::with_capacity(codes.len()) };
        let next = |end: &mut u32, gap: u32, length: u32| {
            let start = end.checked_add(gap)?;
            *end = start.checked_add(length / 2)?;
            Some((Span { start, end: *end }, length % 2 == 1))
        };
        let mut end = 0;
        while !tokens.is_empty() {
            let (span, is_string) = next(&mut end, take(&mut tokens)?, take(&mut tokens)?)?;
            let class = if is_string { Class::String } else { Class::Comment };
            marks.tokens.push(Token { span, class });
        }
        end = 0;
        for code in codes.iter().map(|&code| usize::from(code)) {
            let (span, is_local) = next(&mut end, take(&mut gaps)?, take(&mut lengths)?)?;
            let kind = Kind::ALL.get((code >> 3).wrapping_sub(1)).copied();
            marks.names.push(Mark { span, role: *Role::ALL.get(code & 7)?, kind, is_local });
        }
        Some(marks)
    }
}
