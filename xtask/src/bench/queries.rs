//! Whole processes that print every matching line. A query is skipped if the tree lacks a match.

use anyhow::{Result, bail};

use super::{Peer, Setup, table};
use crate::programs::measure;

/// Each line is a kind, a space and the text.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("queries.txt").lines().filter_map(|line| line.split_once(' '))
}

pub(super) fn report(setup: &Setup) -> Result<()> {
    table(&["Query", "Lines", "symtrail ms", "`rg`", "`csearch`", "`global`"]);
    for (kind, text) in all() {
        let escaped = text.replace('(', "\\(");
        let (word, opening) = (format!(r"\b{text}\b"), format!(r"^(struct|class) {text}\b.*\{{"));
        let (grep, csearch, global): (&[&str], &[&str], &[&str]) = match kind {
            "word" => (&["-w", "-e", text], &[&word], &["-x", "-rs", text]),
            "literal" => (&["-F", "-e", text], &["--", &escaped], &[]),
            "regex" => (&["-e", text], &[text], &[]),
            "any-case" => (&["-i", "-e", text], &["-i", text], &[]),
            "definition" => (&["-e", &opening], &[&opening], &["-x", "-d", text]),
            _ => bail!("there is no kind of query {kind}"),
        };
        let ours =
            if kind == "definition" { vec!["def", text] } else { [&["grep"], grep].concat() };
        let lines =
            measure(&mut setup.symtrail(&ours))?.output.iter().filter(|it| **it == b'\n').count();
        if lines == 0 {
            continue;
        }
        let ours = setup.timed(setup.symtrail(&ours))?.wall;
        let mut row = format!("| {kind} `{text}` | {lines} | {:.1} |", ours * 1e3);
        let csearch = setup
            .has(Peer::Codesearch)
            .then(|| setup.tool("csearch", &[&["-n"], csearch].concat()));
        // Global scans the files for whatever is not a name.
        let global =
            (setup.has(Peer::Global) && !global.is_empty()).then(|| setup.tool("global", global));
        for peer in [Some(setup.ripgrep(grep)), csearch, global] {
            let wall = peer.map(|command| setup.timed(command)).transpose()?.map(|cost| cost.wall);
            row +=
                &wall.map_or(" |".into(), |it| format!(" {:.1} ({:.1}x) |", it * 1e3, it / ours));
        }
        println!("{row}");
    }
    println!();
    Ok(())
}
