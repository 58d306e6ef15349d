//! What one file sees: all that it includes, directly or not.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_facts::{FileId, Import, ImportKind, Name, Program};
use symtrail_preprocessor::includes::top_directory_bit;

use crate::includes::Node;
use crate::{CxxResolver, conditions};

#[derive(Clone, Copy)]
pub struct Reach {
    /// Likelier and then nearer files come first. It never depends on their ids.
    pub order: u32,
    /// The probability that the `#if` arms around the includes on the way are compiled.
    pub odds: f32,
    /// Whether no include on the way was a guess.
    pub is_sure: bool,
}

#[derive(Clone)]
pub struct Using {
    pub file: FileId,
    pub import: Arc<Import>,
}

#[derive(Default)]
pub struct View {
    files: Vec<FileId>,
    reach: FxHashMap<FileId, Reach>,
    /// Each `using namespace`, the headers' first.
    pub directives: Vec<Using>,
    /// The other usings, by the name that they bring in.
    pub usings: FxHashMap<Name, Vec<Using>>,
    pub has_system_headers: bool,
}

impl View {
    pub fn new(cxx: &CxxResolver, program: &dyn Program, file: FileId, root: &Arc<Node>) -> View {
        let mut view = View::default();
        let mut derived = Vec::new();
        // Positive floats are ordered as their bits are.
        let mut queue = BinaryHeap::from([(1_f32.to_bits(), true, Reverse(0), file)]);
        let mut queued = FxHashMap::default();
        let (mut count, root_bit) = (0_u32, top_directory_bit(&root.path));
        while let Some((odds, is_sure, _, next)) = queue.pop() {
            if view.reach.contains_key(&next) {
                continue;
            }
            let odds = f32::from_bits(odds);
            view.add(next, Reach { order: view.files.len() as u32, odds, is_sure });
            let node = if next == file { root.clone() } else { cxx.node(program, next) };
            view.add_usings(next, &node);
            derived.extend_from_slice(&node.derived);
            for module in node.usings.iter().flat_map(|it| crate::modules::interfaces(program, it))
            {
                count += 1;
                queue.push((odds.to_bits(), is_sure, Reverse(count), module.file));
            }
            for include in &node.includes {
                let Some((included, is_clear)) =
                    include.choose_for(&node.path, &root.path, root_bit)
                else {
                    view.has_system_headers |= include.is_standard;
                    continue;
                };
                let rank = (conditions::both(odds, include.odds).to_bits(), is_sure && is_clear);
                if queued.get(&included).is_none_or(|&before| before < rank) {
                    queued.insert(included, rank);
                    count += 1;
                    queue.push((rank.0, rank.1, Reverse(count), included));
                }
            }
        }
        for (record, origin) in derived {
            if let Some(reach) = view.reach(origin) {
                view.add(record, Reach { order: view.files.len() as u32, ..reach });
            }
        }
        view.directives.sort_by_key(|using| using.file == file);
        view
    }

    fn add(&mut self, file: FileId, reach: Reach) {
        self.files.push(file);
        self.reach.insert(file, reach);
    }

    fn add_usings(&mut self, file: FileId, node: &Node) {
        for import in &node.usings {
            let using = Using { file, import: import.clone() };
            match &import.kind {
                ImportKind::Member { local, .. } | ImportKind::Module { local } => {
                    self.usings.entry(local.clone()).or_default().push(using);
                }
                _ => self.directives.push(using),
            }
        }
    }

    pub fn reach(&self, file: FileId) -> Option<Reach> {
        self.reach.get(&file).copied()
    }

    /// Returns the given files that this one includes, the likeliest and nearest first.
    pub fn among(&self, files: &RoaringBitmap) -> Vec<FileId> {
        if files.len() > self.files.len() as u64 {
            return self.files.iter().copied().filter(|file| files.contains(file.0)).collect();
        }
        let seen = files.iter().filter_map(|file| Some(self.reach(FileId(file))?.order));
        let mut orders: Vec<_> = seen.collect();
        orders.sort_unstable();
        orders.into_iter().map(|order| self.files[order as usize]).collect()
    }
}
