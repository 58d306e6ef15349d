//! The names in one file.

use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Record, Result, Sink, Summary};
use symtrail_facts::{Declared, Role, function_at};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;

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
        let record = |it| Ok(if self.text { opened.record(&it) } else { opened.brief_record(&it) });
        self.page.serve_with(opened.resolve_all(), record, sink)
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
