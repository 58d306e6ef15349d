//! Any text in any box is a query or an error, and both can be printed.
#![no_main]

use symtrail_query::{Boxes, Node, Query, Reading, TokenMatcher};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let in_other_boxes = Boxes { path: text.into(), defs: text.into(), ..Boxes::default() };
    for (boxes, reading) in
        [(Boxes::from(text), Reading::Precedence), (in_other_boxes, Reading::OpenGrok)]
    {
        match Query::from_boxes(&boxes, reading) {
            Ok(query) => {
                query.to_string();
                for leaf in query.root.wanted() {
                    if let Node::Term(symtrail_query::Field::Full, term) = leaf {
                        TokenMatcher::new(term, true).expect("the parser checks patterns");
                    }
                }
            }
            Err(error) => assert!(error.to_string().contains('^')),
        }
    }
});
