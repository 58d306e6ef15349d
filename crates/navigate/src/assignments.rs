//! Function pointers: the functions that are assigned to a field, and the reverse.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Usage;
use symtrail_facts::Language;
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::references::Fit;
use crate::{Selection, in_each_project, select};

/// For a field or variable, the functions that C or C++ code assigns to it; for a function, the
/// fields and variables that it is assigned to. Each record is the other side of an assignment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Assignments {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Assignments {
    const NAME: &'static str = "assignments";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let (selections, mut files) =
            (in_each_project(view, &select(view, &self.target)?)?, Vec::new());
        for selection in &selections {
            let all = selection.files(Usage::NAME)?.into_iter();
            let native = all.filter(|it| matches!(it.header.language, Language::C | Language::Cxx));
            files.extend(native.map(|file| (selection, file)));
        }
        let mut pager = Pager::new(self.page, sink);
        let read = |(selection, file): &(&Selection, File)| other_sides(selection, file);
        let _: ControlFlow<()> =
            view.scan(&files, &mut pager, read, |it, pager| pager.extend(it))?;
        Ok(pager.summary())
    }
}

fn other_sides(selection: &Selection, file: &File) -> Result<Vec<Record>> {
    let opened = file.open()?;
    let mut pairs = symtrail_resolve::assignments(opened.unit());
    pairs.retain(|&(target, value)| {
        [target, value].iter().any(|&it| opened.name(it) == selection.name)
    });
    let indexes: Vec<usize> = pairs.iter().flat_map(|&(target, value)| [target, value]).collect();
    let mut records = Vec::new();
    for [target, value] in opened.resolve(&indexes).as_chunks().0 {
        if value.resolution.as_ref().is_some_and(|it| !it.kind.is_callable()) {
            continue;
        }
        for (own, other) in [(target, value), (value, target)] {
            let fit = if opened.name(own.index) == selection.name {
                selection.fit(&opened, own)?
            } else {
                Fit::No
            };
            if fit != Fit::No {
                records.push(fit.mark(opened.record(other)));
                break;
            }
        }
    }
    Ok(records)
}
