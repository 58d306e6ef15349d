//! Where a project comes from.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use symtrail_api::{Error, Result};
use symtrail_snapshot::ProjectSettings;
use symtrail_store::Project;
use symtrail_vcs::Git;
use symtrail_vcs::git::Remote;

use crate::tree::is_version_control;

#[derive(Clone, PartialEq)]
pub struct Source {
    /// The project's.
    pub name: String,
    pub origin: Origin,
    pub settings: ProjectSettings,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    /// Absolute, and without links.
    Directory(PathBuf),
    Bare(Git),
    Remote(Remote),
}

impl Source {
    /// A directory, a bare repository or a URL, named after its last component.
    pub fn recognise(written: &str) -> Result<Source> {
        let (name, origin) = match Remote::parse(written).filter(|_| !Path::new(written).exists()) {
            Some(remote) => (remote.name(), Origin::Remote(remote)),
            None => return Source::at(Path::new(written)),
        };
        Ok(Source { name, origin, settings: ProjectSettings::default() })
    }

    /// For a source that may be missing now. [`Source::found_again`] makes it fit to be indexed.
    pub fn expected(name: &str, written: &str, settings: ProjectSettings) -> Source {
        let origin = match Remote::parse(written).filter(|_| !Path::new(written).exists()) {
            Some(remote) => Origin::Remote(remote),
            None => Origin::Directory(written.into()),
        };
        Source { name: name.to_owned(), origin, settings }
    }

    /// With what is at its path now, since a disk may have been mounted or a link changed.
    pub fn found_again(&self) -> Result<Source> {
        let origin = match self.origin.directory() {
            Some(path) => Source::at(path)?.origin,
            None => self.origin.clone(),
        };
        Ok(Source { origin, ..self.clone() })
    }

    pub fn at(written: &Path) -> Result<Source> {
        let path = fs::canonicalize(written).map_err(Error::source(written))?;
        if !path.is_dir() {
            return Err(Error::source(written)(io::ErrorKind::NotADirectory.into()));
        }
        let name = written.file_name().or(path.file_name());
        let name = name.map_or("root".into(), |name| name.to_string_lossy());
        let (name, origin) = match Git::open(&path).filter(Git::is_bare) {
            Some(git) => {
                let short = name.strip_suffix(".git").filter(|short| !short.is_empty());
                (short.unwrap_or(&name).to_owned(), Origin::Bare(git))
            }
            None => (name.into_owned(), Origin::Directory(path)),
        };
        Ok(Source { name, origin, settings: ProjectSettings::default() })
    }

    /// One for each directory in a source root, in order of name.
    /// It leaves out those whose names fail a test.
    pub fn named_in(root: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for entry in fs::read_dir(root).map_err(Error::source(root))? {
            let entry = entry.map_err(Error::source(root))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_wanted(&name) && entry.path().is_dir() && !is_version_control(&name) {
                sources.push(Source::at(&entry.path())?);
            }
        }
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(sources)
    }

    /// As a project was last indexed.
    pub fn of(name: &str, project: &Project) -> Result<Source> {
        let (name, settings) = (name.to_owned(), ProjectSettings::of(project)?);
        Ok(Source { name, settings, ..Source::recognise(&project.source)? })
    }

    /// A name is the first component of paths and routes.
    pub fn check_name(&self) -> Result<()> {
        let is_bad = |c: char| c == '/' || c == '\\' || c.is_control();
        if matches!(&*self.name, "" | "." | "..") || self.name.contains(is_bad) {
            let name = &self.name;
            return Err(Error::BadRequest(format!("{name:?} cannot be the name of a project")));
        }
        Ok(())
    }
}

impl Origin {
    /// Whether this is the source that an index has recorded for a project.
    pub fn is_recorded_as(&self, recorded: &str) -> bool {
        match self {
            Origin::Remote(remote) => remote.is_recorded_as(recorded),
            _ => self.to_string() == recorded,
        }
    }

    /// None for a URL.
    pub fn directory(&self) -> Option<&Path> {
        match self {
            Origin::Directory(path) => Some(path),
            Origin::Bare(git) => Some(symtrail_vcs::History::root(git)),
            Origin::Remote(_) => None,
        }
    }
}

/// Without credentials.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Origin::Directory(path) => path.display().fmt(f),
            Origin::Bare(git) => symtrail_vcs::History::root(git).display().fmt(f),
            Origin::Remote(remote) => remote.fmt(f),
        }
    }
}
