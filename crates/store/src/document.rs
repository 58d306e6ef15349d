//! What goes into a store, and what is asked of its postings.

/// A trigram is a number of this many bits.
pub const TRIGRAM_BITS: u32 = 21;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub header: Vec<u8>,
    pub contents: Vec<u8>,
    pub facts: Vec<u8>,
    /// A stored document, itself without this field, that has the same contents and facts. A store
    /// may then keep them once. They must be given here all the same.
    pub same_data_as: Option<u32>,
    /// Each key once.
    pub terms: Terms,
    /// Each once, in any order.
    pub trigrams: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Small, and cheap to read for thousands of documents.
    Header,
    /// The truth, from which all else can be made again.
    Contents,
    Facts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting {
    pub id: u32,
    /// How the document uses the key.
    pub usage: u16,
}

/// Keys with their usages, in two allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    keys: Vec<u8>,
    ends: Vec<(u32, u16)>,
}

impl Terms {
    pub fn push(&mut self, key: &[u8], usage: u16) {
        self.push_with(usage, |keys| keys.extend_from_slice(key));
    }

    /// Adds the key that `write` appends.
    pub fn push_with(&mut self, usage: u16, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.keys);
        self.ends.push((self.keys.len() as u32, usage));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u16)> {
        let mut start = 0;
        self.ends.iter().map(move |&(end, usage)| {
            (&self.keys[std::mem::replace(&mut start, end as usize)..end as usize], usage)
        })
    }
}

/// The trigrams that a document must have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TrigramPlan {
    Trigram(u32),
    /// With no parts, every document matches.
    All(Vec<TrigramPlan>),
    /// With no parts, none does.
    Any(Vec<TrigramPlan>),
}

impl TrigramPlan {
    pub const EVERYTHING: TrigramPlan = TrigramPlan::All(Vec::new());

    pub fn all_of(trigrams: impl IntoIterator<Item = u32>) -> TrigramPlan {
        TrigramPlan::All(trigrams.into_iter().map(TrigramPlan::Trigram).collect())
    }
}
