//! What must hold of the analysis of any text.

use symtrail_facts::Analysis;
use symtrail_facts::text::Span;

/// Spans lie between characters of the text, and those of one list are in order and apart.
pub fn check_spans(text: &str, analysis: &Analysis) {
    let lists: [Vec<Span>; 3] = [
        analysis.tokens.iter().map(|it| it.span).collect(),
        analysis.occurrences.iter().map(|it| it.span).collect(),
        analysis.functions.iter().map(|it| it.span).collect(),
    ];
    for spans in &lists {
        assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start), "{spans:?}");
    }
    for span in lists.into_iter().flatten().chain(analysis.declarations.iter().map(|it| it.span)) {
        assert!(text.get(span.range()).is_some(), "{span:?}");
    }
}
