//! Says why a question about a symbol has no answer, so that a typing mistake does not look like
//! a function that nothing calls.

use anyhow::Result;
use symtrail_engine::search::Diagnose;

use crate::context::Context;

/// Does nothing for a question that has no `target`.
pub fn explain<Q: symtrail_engine::Question>(context: &mut Context, question: &Q) -> Result<()> {
    let Some(diagnose) = Diagnose::of(question) else { return Ok(()) };
    // That no explanation can be made is no error of the question.
    let (sentences, _) = context.backend()?.collect(&diagnose).unwrap_or_default();
    Ok(sentences.iter().try_for_each(|sentence| context.output.note(&sentence.text))?)
}
