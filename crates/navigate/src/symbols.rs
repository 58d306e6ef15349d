//! The names in one file.

use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::{Declared, Role, function_at};
use symtrail_semantics::{Meaning, OpenFile};
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;

/// How many names are resolved before the first of them is given.
const AT_ONCE: usize = 100_000;

/// Every name in a file's code, resolved, in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Symbols {
    pub path: String,
    /// Keeps the definitions outside function bodies, with those that macros make.
    pub outline: bool,
    /// Adds to an outline what the file only declares.
    pub declarations: bool,
    /// Adds the text of each name's line.
    pub text: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Symbols {
    const NAME: &'static str = "symbols";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let file = view.file(&self.path)?;
        if self.outline {
            return self.page.serve_with(
                outline(&file, self.declarations)?,
                |candidate| candidate.record(),
                sink,
            );
        }
        let opened = file.open()?;
        let record =
            |it: &Meaning| if self.text { opened.record(it) } else { opened.brief_record(it) };
        let total = opened.analysis.occurrences.len();
        let wanted: Vec<usize> = (self.page.offset..self.page.end().min(total)).collect();
        let mut pager = Pager::new(Page::default(), sink);
        for part in wanted.chunks(AT_ONCE) {
            let meanings = opened.resolve(part);
            // Names that the deadline has left unresolved must not pass for unknown ones.
            if view.context.was_interrupted()
                || pager.extend(meanings.iter().map(record)).is_break()
            {
                break;
            }
        }
        let coverage = if self.page.end() < total { Coverage::Capped } else { pager.coverage };
        Ok(Summary {
            coverage,
            total: Some(total as u64),
            total_is_exact: true,
            ..Summary::default()
        })
    }
}

fn outline<'a>(file: &File<'a>, with_declarations: bool) -> Result<Vec<Candidate<'a>>> {
    let functions = file.functions()?;
    let own = file.outline()?.into_iter().filter(|it| {
        // A macro that is defined in a function's body is declared outside it.
        function_at(&functions, it.span.start).is_none_or(|around| it.span.contains(around.at))
    });
    let own = own.map(|declaration| Declared { file: file.id, declaration: declaration.into() });
    let mut all: Vec<Declared> = own.chain(file.made()).collect();
    all.retain(|it| with_declarations || it.declaration.role() == Role::Definition);
    all.sort_by_key(|it| it.declaration.position);
    Ok(all.into_iter().map(|declared| Candidate { file: file.clone(), declared }).collect())
}
