//! What a file includes or imports, and what includes it.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Field;
use symtrail_facts::{FileId, Import, Program};
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

/// The includes and imports of a file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Includes {
    /// Its end is enough, if only one path ends so.
    pub path: String,
    /// Gives the includes in other files that lead to this one instead.
    #[serde(default)]
    pub reverse: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Include {
    #[serde(flatten)]
    pub record: Record,
    /// The path or module, as it is written.
    pub written: String,
    /// The file in the project that it leads to, if there is one.
    pub included: Option<String>,
}

impl Question for Includes {
    const NAME: &'static str = "includes";
    type Item = Include;

    fn answer(&self, view: &View, sink: Sink<Include>) -> Result<Summary> {
        let file =
            view.file(&self.path).or_else(|error| by_tail(view, &self.path)?.ok_or(error))?;
        if !self.reverse {
            return self.page.serve(includes(&file, |_| true, None)?, sink);
        }
        let (snapshot, name) = (file.snapshot, file.header.base_name());
        // A module is imported without its extension, or by the name of its directory.
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let directory = file.path().rsplit('/').nth(1).unwrap_or(stem);
        let mut others = snapshot.having(&Field::Imported.key(name))?;
        let is_textual = !others.is_empty() && file.header.language.separator() == "::";
        if !is_textual {
            others |= snapshot.having(&Field::Imported.key(stem))?;
            others |= &*snapshot.mentioning(stem) | &*snapshot.mentioning(directory);
        }
        let may_lead_here = |import: &Import| !is_textual || import.path.ends_with(name);
        let read = |other: &File| includes(other, may_lead_here, Some(file.id));
        let mut pager = Pager::new(self.page, sink);
        let others = snapshot.sorted(&others)?;
        let _: ControlFlow<()> =
            view.scan(&others, &mut pager, read, |it, pager| pager.extend(it))?;
        Ok(pager.summary())
    }
}

/// The only file whose path ends so, as that in an `#include` does.
fn by_tail<'a>(view: &'a View, tail: &str) -> Result<Option<File<'a>>> {
    let (base_name, tail) = (tail.rsplit('/').next().unwrap_or(tail), format!("/{tail}"));
    let files = view.snapshots().iter().flat_map(|snapshot| {
        let namesakes = snapshot.files_named(base_name).to_vec().into_iter();
        namesakes
            .filter(|&id| snapshot.file(id).path.ends_with(&tail))
            .map(|id| snapshot.document(id))
    });
    itertools::Itertools::exactly_one(files).ok().transpose()
}

fn includes(
    file: &File,
    wanted: impl Fn(&Import) -> bool,
    only: Option<FileId>,
) -> Result<Vec<Include>> {
    let mut found = Vec::new();
    for import in file.imports()?.iter().filter(|import| wanted(import)) {
        let included = file.imported(import);
        if only.is_none() || included == only {
            found.push(Include {
                record: file.text_record(&*file.text()?, &file.functions()?, import.span.start),
                written: import.path.to_string(),
                included: included.map(|id| file.snapshot.file(id).path.to_string()),
            });
        }
    }
    Ok(found)
}
