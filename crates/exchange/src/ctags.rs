//! A tags file in the extended format, sorted by bytes so that editors can bisect it.

use std::io::{self, Write};

use symtrail_facts::{Declaration, Flags, Kind};

/// Holds the lines in one buffer: a large tree has millions.
#[derive(Default)]
pub struct Tags {
    text: String,
    starts: Vec<usize>,
}

/// The format has no way to write these in a name or a path.
pub fn can_hold(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\t', '\n', '\r'])
}

impl Tags {
    /// Adds a tag for the name, and one for the qualified name if a separator is given.
    /// The path must be one that [`can_hold`] accepts.
    pub fn add(&mut self, path: &str, declaration: &Declaration, separator: Option<&str>) {
        self.add_named(&declaration.name, path, declaration);
        if let Some(separator) = separator.filter(|_| !declaration.container.is_empty()) {
            self.add_named(&declaration.qualified_name(separator), path, declaration);
        }
    }

    fn add_named(&mut self, name: &str, path: &str, declaration: &Declaration) {
        // A line that starts with `!_` would be read as a part of the header.
        if !can_hold(name) || name.starts_with("!_") {
            return;
        }
        let line = declaration.position.line;
        let kind = match declaration.kind {
            _ if declaration.flags.contains(Flags::DEFINITION) => declaration.kind.name(),
            Kind::Function | Kind::Method => "prototype",
            _ => "declaration",
        };
        self.starts.push(self.text.len());
        self.text += &format!("{name}\t{path}\t{line};\"\tkind:{kind}\tline:{line}");
        if can_hold(&declaration.container) {
            let scope = match declaration.kind {
                Kind::Method | Kind::Field | Kind::Property => "class",
                _ => "namespace",
            };
            self.text += &format!("\t{scope}:{}", declaration.container.replace('\\', "\\\\"));
        }
        // Editors prefer such a tag in its own file. What a header keeps internal is for others too.
        let is_header = path.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(['h', 'H']));
        if declaration.flags.contains(Flags::INTERNAL) && !is_header {
            self.text += "\tfile:";
        }
        self.text.push('\n');
    }

    /// Returns the number of tags.
    pub fn write(self, out: &mut dyn Write) -> io::Result<usize> {
        let ends = self.starts.iter().skip(1).copied().chain([self.text.len()]);
        let mut lines: Vec<_> =
            self.starts.iter().zip(ends).map(|(&start, end)| &self.text[start..end]).collect();
        lines.sort_unstable();
        lines.dedup();
        writeln!(out, "!_TAG_FILE_ENCODING\tutf-8\t//")?;
        writeln!(out, "!_TAG_FILE_FORMAT\t2\t/extended format/")?;
        writeln!(out, "!_TAG_FILE_SORTED\t1\t/by bytes/")?;
        writeln!(out, "!_TAG_PROGRAM_NAME\tsymtrail\t//")?;
        lines.iter().try_for_each(|line| out.write_all(line.as_bytes()))?;
        Ok(lines.len())
    }
}
