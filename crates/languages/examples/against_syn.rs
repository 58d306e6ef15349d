//! Measures how well the analyser's items of Rust agree with those of `syn`, by line and name.
//!
//! Reads the paths of files from stdin, one a line. Disagreements go to stderr.

use std::collections::BTreeSet;

use symtrail_facts::text::decode;
use symtrail_facts::{Depth, Kind, Language};
use syn::visit::{self, Visit};
use syn::{ForeignItem, Ident, ImplItem, Item, TraitItem};

#[derive(Default)]
struct Items(BTreeSet<(u32, String)>);

impl Items {
    fn add(&mut self, name: Option<&Ident>) {
        if let Some(name) = name.filter(|name| *name != "_") {
            let line = name.span().start().line as u32;
            self.0.insert((line, name.to_string().trim_start_matches("r#").into()));
        }
    }
}

impl Visit<'_> for Items {
    fn visit_item(&mut self, item: &Item) {
        self.add(match item {
            Item::Const(it) => Some(&it.ident),
            Item::Enum(it) => Some(&it.ident),
            Item::Fn(it) => Some(&it.sig.ident),
            Item::Macro(it) => it.ident.as_ref(),
            Item::Mod(it) => Some(&it.ident),
            Item::Static(it) => Some(&it.ident),
            Item::Struct(it) => Some(&it.ident),
            Item::Trait(it) => Some(&it.ident),
            Item::Type(it) => Some(&it.ident),
            Item::Union(it) => Some(&it.ident),
            _ => None,
        });
        visit::visit_item(self, item);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        self.add(match item {
            ImplItem::Const(it) => Some(&it.ident),
            ImplItem::Fn(it) => Some(&it.sig.ident),
            ImplItem::Type(it) => Some(&it.ident),
            _ => None,
        });
        visit::visit_impl_item(self, item);
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        self.add(match item {
            TraitItem::Const(it) => Some(&it.ident),
            TraitItem::Fn(it) => Some(&it.sig.ident),
            TraitItem::Type(it) => Some(&it.ident),
            _ => None,
        });
        visit::visit_trait_item(self, item);
    }

    fn visit_foreign_item(&mut self, item: &ForeignItem) {
        self.add(match item {
            ForeignItem::Fn(it) => Some(&it.sig.ident),
            ForeignItem::Static(it) => Some(&it.ident),
            ForeignItem::Type(it) => Some(&it.ident),
            _ => None,
        });
    }
}

fn main() -> std::io::Result<()> {
    let (mut files, mut total, mut agreed) = (0, 0, 0);
    for path in std::io::stdin().lines() {
        let path = path?;
        let bytes = std::fs::read(&path)?;
        let text = decode(&bytes);
        let Ok(file) = syn::parse_file(&text) else { continue };
        let mut expected = Items::default();
        expected.visit_file(&file);
        let declarations =
            symtrail_languages::analyse(&text, Language::Rust, Depth::Index).declarations;
        let found: BTreeSet<_> = (declarations.iter())
            .filter(|it| !matches!(it.kind, Kind::Field | Kind::Enumerator) && it.name != "_")
            .map(|it| (it.position.line, it.name.to_string()))
            .collect();
        for item @ (line, name) in found.symmetric_difference(&expected.0) {
            let side = if found.contains(item) { "extra" } else { "missing" };
            eprintln!("{path}:{line}: {side} {name}");
        }
        files += 1;
        total += found.union(&expected.0).count();
        agreed += found.intersection(&expected.0).count();
    }
    println!("{agreed} of {total} ({:.2}%) in {files} files", 100.0 * agreed as f64 / total as f64);
    Ok(())
}
