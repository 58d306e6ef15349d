//! What a file includes or imports, and what includes it.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Field;
use symtrail_facts::{Import, Program};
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
    /// The file that it leads to, if there is one.
    pub included: Option<String>,
    /// The project of that file, if it is another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub included_project: Option<String>,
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
        let name = file.header.base_name();
        let own = Some(file.snapshot).filter(|it| view.covers(it));
        let mut others = Vec::new();
        for snapshot in own.into_iter().chain(view.users_of(file.snapshot)?) {
            // A module is imported without its extension, or by the name of its directory.
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            let directory = file.path().rsplit('/').nth(1).unwrap_or(stem);
            let mut ids = snapshot.having(&Field::Imported.key(name))?;
            let is_textual = !ids.is_empty() && file.header.language.separator() == "::";
            if !is_textual {
                ids |= snapshot.having(&Field::Imported.key(stem))?;
                ids |= &*snapshot.mentioning(stem) | &*snapshot.mentioning(directory);
            }
            others.extend(snapshot.sorted(&ids)?.into_iter().map(|other| (other, is_textual)));
        }
        let read = |(other, is_textual): &(File, bool)| {
            includes(other, |import| !is_textual || import.path.ends_with(name), Some(&file))
        };
        let mut pager = Pager::new(self.page, sink);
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
    only: Option<&File>,
) -> Result<Vec<Include>> {
    let mut found = Vec::new();
    for import in file.imports()?.iter().filter(|import| wanted(import)) {
        let included = file.imported(import).map(|id| file.snapshot.document(id)).transpose()?;
        let is_it = |it: &File, only: &File| {
            (&it.snapshot.project, it.path()) == (&only.snapshot.project, only.path())
        };
        if only.is_none_or(|only| included.as_ref().is_some_and(|it| is_it(it, only))) {
            let project = included.as_ref().map(|it| it.snapshot.project.clone());
            found.push(Include {
                record: file.text_record(&*file.text()?, &file.functions()?, import.span.start),
                written: import.path.to_string(),
                included: included.map(|it| it.path().to_owned()),
                included_project: project.filter(|it| *it != file.snapshot.project),
            });
        }
    }
    Ok(found)
}
