//! How the interfaces of a project's revisions are stored.
//!
//! The attachment [`ATTACHMENT`] is one document that keeps no other. Its contents are the project's name and a list of
//! [`StoredInterface`], and its facts are the offers, both in postcard and packed. It is posted under
//! each key that the project offers or needs, so that providers and users are found without a scan.

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_dependencies::{Need, Offer, Package, Strength};
use symtrail_documents::keys::{Field, LONGEST_WORD};
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Document, Part, Project, Reader, root_header};

pub const ATTACHMENT: &str = "interface";

pub(crate) const OFFERS: &str = "offers/";
pub(crate) const NEEDS: &str = "needs/";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredInterface {
    pub revision: String,
    pub needs: Vec<Need>,
    pub packages: Vec<Package>,
}

/// The key that a project needs if its settings name another.
pub(crate) fn named_key(project: &str) -> String {
    format!("project:{project}")
}

pub(crate) fn term(side: &str, key: &str) -> Vec<u8> {
    Field::Attached.key(&format!("{side}{key}"))
}

/// `offers` are those of the default revision, and the packages of the others.
pub fn document(
    project: &str,
    interfaces: &[StoredInterface],
    offers: &[Offer],
    uses: &[String],
) -> Document {
    let mut document = Document {
        header: root_header(&Default::default()),
        contents: pack_value(&(project, interfaces)),
        facts: pack_value(&(offers, uses)),
        ..Document::default()
    };
    for offer in offers.iter().filter(|it| it.key.len() <= LONGEST_WORD) {
        document
            .terms
            .push(&term(OFFERS, &offer.key), (offer.strength == Strength::Published).into());
    }
    let needs = interfaces.iter().flat_map(|it| &it.needs).map(|it| it.key.to_string());
    let needs: std::collections::BTreeSet<_> =
        needs.chain(uses.iter().map(|it| named_key(it))).collect();
    for key in needs.iter().filter(|key| key.len() <= LONGEST_WORD) {
        document.terms.push(&term(NEEDS, key), 0);
    }
    document
}

fn read_part<T: serde::de::DeserializeOwned>(
    reader: &dyn Reader,
    id: u32,
    part: Part,
) -> Result<T> {
    unpack_value(&reader.part(id, part)?)
        .ok_or_else(|| Error::damaged(format!("the interface in document {id}")))
}

/// The name of the project for which a document was stored, and its interfaces.
pub(crate) fn read_document(
    reader: &dyn Reader,
    id: u32,
) -> Result<(String, Vec<StoredInterface>)> {
    read_part(reader, id, Part::Contents)
}

/// The list may still hold revisions that have been removed.
pub fn read(reader: &dyn Reader, project: &Project) -> Result<Vec<StoredInterface>> {
    let stored = project.attachments.get(ATTACHMENT).map(|&id| read_document(reader, id));
    Ok(stored.transpose()?.unwrap_or_default().1)
}

/// Returns the offers, and the projects that the settings named when they were stored.
pub fn read_offers(reader: &dyn Reader, project: &Project) -> Result<(Vec<Offer>, Vec<String>)> {
    let stored = project.attachments.get(ATTACHMENT).map(|&id| read_part(reader, id, Part::Facts));
    Ok(stored.transpose()?.unwrap_or_default())
}
