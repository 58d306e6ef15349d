//! Says where an answer is incomplete because a file's names were never read.

use symtrail_api::Result;
use symtrail_documents::keys::{self, Trait};

use crate::Selection;

/// How many such files an answer names. `status` lists them all.
const MAX_NOTES: usize = 5;

/// Returns a note for each file that spells a selected name, but is searched as text only.
pub(crate) fn text_only_notes(selections: &[Selection]) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for Selection { snapshot, name, .. } in selections.iter().filter(|it| it.home().is_none()) {
        let noted = snapshot.having(&Trait::Noted.key())?;
        if noted.is_empty() {
            continue;
        }
        for file in snapshot.sorted(&(noted & snapshot.having(&keys::word(name))?))? {
            let note = file.header.note.as_deref().filter(|it| it.contains("as text only"));
            notes.extend(note.map(|why| format!("{} also spells {name}, but {why}", file.path())));
        }
    }
    notes.truncate(MAX_NOTES);
    Ok(notes)
}
