//! A sorted map of projects that is cheap to open, to clone and to change, however large it is.
//!
//! The latest changes are held as they are. Older ones lie in a few immutable [`Table`]s, which are
//! merged as in a log-structured merge tree, so publishing one project rewrites O(log n) others on
//! average. A table is unpacked in small chunks, and only where a project is asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::packing::{pack, serialise, unpack};
use crate::{Project, Protection};

/// How many changes are written again with every root, before they move into a table.
const MAX_RECENT: usize = 16;

/// Projects have much text in common, so they are packed together. Reading one unpacks its chunk.
const CHUNK_ROWS: usize = 16;

#[derive(Clone, Default)]
pub struct Projects {
    /// The oldest comes first. A later table overrides an earlier one.
    tables: Vec<Arc<Table>>,
    /// `None` removes a project that a table still has.
    recent: BTreeMap<String, Option<Arc<Project>>>,
    count: usize,
}

/// How a root stores its [`Projects`]. The tables are stored apart, each under its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoredProjects {
    /// The recent changes. In format 1 these were all projects, and the other fields were absent.
    projects: BTreeMap<String, Option<Arc<Project>>>,
    #[serde(default)]
    tables: Vec<TableEntry>,
    #[serde(default)]
    count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableEntry {
    pub name: String,
    /// The CRC-32 of its bytes.
    checksum: u32,
}

/// Projects in order of name. Its bytes are its rows and then its chunks, in postcard.
pub struct Table {
    pub entry: TableEntry,
    rows: Vec<Row>,
    /// Each is a packed JSON array with a project, or null, for each of [`CHUNK_ROWS`] rows.
    chunks: Vec<Box<[u8]>>,
    unpacked: Vec<OnceLock<Vec<Option<Project>>>>,
    /// Each version of the analyser that occurs in its rows.
    analysers: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    name: String,
    /// `None` if the project was removed.
    analyser: Option<u32>,
    protection: Protection,
}

/// Where the newest value of a name lies.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Recent(Option<&'a Project>),
    Row(&'a Table, usize),
}

impl<'a> Slot<'a> {
    fn analyser(self) -> Option<u32> {
        match self {
            Slot::Recent(project) => project.map(|it| it.analyser),
            Slot::Row(table, row) => table.rows[row].analyser,
        }
    }

    fn project(self) -> Option<&'a Project> {
        match self {
            Slot::Recent(project) => project,
            Slot::Row(table, row) => table.chunk(row / CHUNK_ROWS)[row % CHUNK_ROWS].as_ref(),
        }
    }
}

impl Table {
    fn new(name: String, projects: &[(&String, Option<&Project>)]) -> Table {
        let row = |&(name, project): &(&String, Option<&Project>)| Row {
            name: name.clone(),
            analyser: project.map(|it| it.analyser),
            protection: project.map(Project::protection).unwrap_or_default(),
        };
        let chunk = |rows: &[(&String, Option<&Project>)]| {
            let projects = rows.iter().map(|(_, project)| project).collect_vec();
            pack(&serde_json::to_vec(&projects).expect("a project is plain data")).into()
        };
        let (rows, chunks) = (projects.iter().map(row), projects.chunks(CHUNK_ROWS).map(chunk));
        let mut table =
            Table::of(TableEntry { name, checksum: 0 }, rows.collect(), chunks.collect());
        table.entry.checksum = crc32fast::hash(&table.bytes());
        table
    }

    fn of(entry: TableEntry, rows: Vec<Row>, chunks: Vec<Box<[u8]>>) -> Table {
        let analysers = rows.iter().filter_map(|row| row.analyser).dedup().unique().collect();
        let unpacked = chunks.iter().map(|_| OnceLock::new()).collect();
        Table { entry, rows, chunks, unpacked, analysers }
    }

    /// Returns `None` if the bytes are damaged.
    pub fn decode(entry: &TableEntry, bytes: &[u8]) -> Option<Table> {
        (crc32fast::hash(bytes) == entry.checksum).then_some(())?;
        let (rows, chunks): (_, Vec<&[u8]>) = postcard::from_bytes(bytes).ok()?;
        Some(Table::of(entry.clone(), rows, chunks.into_iter().map(Box::from).collect()))
    }

    pub fn bytes(&self) -> Vec<u8> {
        serialise(&(&self.rows, &self.chunks))
    }

    fn chunk(&self, number: usize) -> &[Option<Project>] {
        self.unpacked[number].get_or_init(|| {
            let text = unpack(&self.chunks[number]);
            let projects = text.and_then(|text| serde_json::from_slice(&text).ok());
            projects.expect("a table that matches its checksum holds what was written")
        })
    }
}

impl StoredProjects {
    /// `table` reads one of the tables. Those that `earlier` has are not read again.
    pub fn open<E>(
        &self,
        earlier: Option<&Projects>,
        mut table: impl FnMut(&TableEntry) -> Result<Table, E>,
    ) -> Result<Projects, E> {
        let known = earlier.map_or(&[][..], |earlier| &earlier.tables);
        let tables = self.tables.iter().map(|entry| {
            let known = known.iter().find(|table| table.entry == *entry).cloned();
            known.map_or_else(|| table(entry).map(Arc::new), Ok)
        });
        let count = match self.tables.is_empty() {
            true => self.projects.values().flatten().count(),
            false => self.count,
        };
        Ok(Projects { tables: tables.try_collect()?, recent: self.projects.clone(), count })
    }

    pub fn tables(&self) -> &[TableEntry] {
        &self.tables
    }
}

impl Projects {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn slot(&self, name: &str) -> Option<Slot<'_>> {
        if let Some(recent) = self.recent.get(name) {
            return Some(Slot::Recent(recent.as_deref()));
        }
        self.tables.iter().rev().find_map(|table| {
            let row = table.rows.binary_search_by(|row| row.name.as_str().cmp(name)).ok()?;
            Some(Slot::Row(table, row))
        })
    }

    pub fn get(&self, name: &str) -> Option<&Project> {
        self.slot(name)?.project()
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.slot(name).and_then(Slot::analyser).is_some()
    }

    /// Lists the newest slot of each name in the tables from `first` on and the recent changes.
    fn slots(&self, first: usize) -> impl Iterator<Item = (&String, Slot<'_>)> {
        type Layer<'a> = Box<dyn Iterator<Item = (&'a String, usize, Slot<'a>)> + Send + 'a>;
        let recent =
            self.recent.iter().map(|(name, it)| (name, 0usize, Slot::Recent(it.as_deref())));
        let tables = self.tables[first..].iter().rev().zip(1..).map(|(table, age)| -> Layer<'_> {
            let rows = table.rows.iter().enumerate();
            Box::new(rows.map(move |(row, it)| (&it.name, age, Slot::Row(table, row))))
        });
        let layers = tables.chain([Box::new(recent) as Layer<'_>]);
        let merged = layers.kmerge_by(|a, b| (a.0, a.1) < (b.0, b.1));
        merged.dedup_by(|a, b| a.0 == b.0).map(|(name, _, slot)| (name, slot))
    }

    /// Lists the projects in order of name. This unpacks them, which [`Projects::keys`] does not.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Project)> {
        self.slots(0).filter_map(|(name, slot)| Some((name, slot.project()?)))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.slots(0).filter(|(_, slot)| slot.analyser().is_some()).map(|(name, _)| name)
    }

    /// Lists the projects in order of name, without unpacking them.
    pub fn protections(&self) -> impl Iterator<Item = (&String, Protection)> {
        self.slots(0).filter_map(|(name, slot)| match slot {
            Slot::Recent(project) => Some((name, project?.protection())),
            Slot::Row(table, row) => slot.analyser().map(|_| (name, table.rows[row].protection)),
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &Project> {
        self.iter().map(|(_, project)| project)
    }

    /// Lists the projects whose version of the analyser passes a test. It costs little if none do.
    pub fn with_analyser(&self, test: impl Fn(u32) -> bool) -> impl Iterator<Item = &String> {
        let in_tables = self.tables.iter().flat_map(|table| table.analysers.iter().copied());
        let recent = self.recent.values().flatten().map(|project| project.analyser);
        let slots = in_tables.chain(recent).any(&test).then(|| self.slots(0));
        let slots = slots.into_iter().flatten();
        slots.filter(move |(_, slot)| slot.analyser().is_some_and(&test)).map(|(name, _)| name)
    }

    /// Replaces a project, or removes it.
    pub fn set(&mut self, name: &str, project: Option<Project>) {
        self.count += usize::from(project.is_some());
        self.count -= usize::from(self.contains_key(name));
        if project.is_none() && self.tables.is_empty() {
            self.recent.remove(name);
        } else {
            self.recent.insert(name.to_owned(), project.map(Arc::new));
        }
    }

    /// Once there are enough recent changes, moves them into a new table, which the caller must
    /// store before the root. Tables that are not larger than the new one are merged into it.
    pub fn compact(&mut self, name: impl FnOnce() -> String) -> Option<Arc<Table>> {
        if self.recent.len() < MAX_RECENT {
            return None;
        }
        let (mut first, mut rows) = (self.tables.len(), self.recent.len());
        while first > 0 && self.tables[first - 1].rows.len() <= rows {
            first -= 1;
            rows += self.tables[first].rows.len();
        }
        let merged = self.slots(first).map(|(name, slot)| (name, slot.project()));
        // A removal is kept for as long as an older table may have the project.
        let merged = merged.filter(|(_, project)| first > 0 || project.is_some()).collect_vec();
        let table = Arc::new(Table::new(name(), &merged));
        self.tables.splice(first.., [table.clone()]);
        self.recent.clear();
        Some(table)
    }

    pub fn tables(&self) -> &[Arc<Table>] {
        &self.tables
    }

    pub fn stored(&self) -> StoredProjects {
        let tables = self.tables.iter().map(|table| table.entry.clone()).collect();
        StoredProjects { projects: self.recent.clone(), tables, count: self.count }
    }
}

impl<'a> IntoIterator for &'a Projects {
    type Item = (&'a String, &'a Project);
    type IntoIter = Box<dyn Iterator<Item = Self::Item> + 'a>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new(self.iter())
    }
}

impl FromIterator<(String, Project)> for Projects {
    fn from_iter<I: IntoIterator<Item = (String, Project)>>(projects: I) -> Projects {
        let recent: BTreeMap<_, _> =
            projects.into_iter().map(|(name, project)| (name, Some(Arc::new(project)))).collect();
        Projects { tables: Vec::new(), count: recent.len(), recent }
    }
}

impl std::ops::Index<&str> for Projects {
    type Output = Project;

    fn index(&self, name: &str) -> &Project {
        self.get(name).expect("the catalogue has the project")
    }
}

impl PartialEq for Projects {
    fn eq(&self, other: &Projects) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Projects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Projects {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl<'a> Deserialize<'a> for Projects {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Projects, D::Error> {
        Ok(BTreeMap::<String, Project>::deserialize(from)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projects_equal_a_plain_map_and_few_are_written_again() {
        let (mut rng, mut model) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        let (mut projects, mut files, mut rewritten) = (Projects::default(), BTreeMap::new(), 0);
        for step in 0..2000 {
            let name = format!("p{}", rng.u32(..900));
            let settings =
                serde_json::json!({ "private": step % 3 == 0, "configured": step % 2 == 0 });
            let project =
                (rng.u32(..5) > 0).then(|| Project { analyser: step, settings, ..<_>::default() });
            match project.clone() {
                Some(project) => model.insert(name.clone(), project),
                None => model.remove(&name),
            };
            projects.set(&name, project);
            if let Some(table) = projects.compact(|| step.to_string()) {
                rewritten += table.rows.len();
                files.insert(table.entry.name.clone(), table.bytes());
                let read = |it: &TableEntry| Table::decode(it, &files[&it.name]).ok_or(());
                projects = projects.stored().open(None, read).unwrap();
                assert!(projects.iter().eq(&model));
            }
            assert_eq!((projects.get(&name), projects.len()), (model.get(&name), model.len()));
        }
        assert!(projects.protections().eq(model.iter().map(|(name, it)| (name, it.protection()))));
        let late = model.iter().filter(|(_, it)| it.analyser > 1500).map(|(name, _)| name);
        assert!(projects.with_analyser(|it| it > 1500).eq(late));
        assert!(projects.tables.len() < 10 && rewritten < 2000 * 6, "{rewritten} rows");
    }
}
