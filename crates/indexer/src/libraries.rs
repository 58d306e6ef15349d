//! Indexes what is installed on this machine for a project, as libraries that projects share.

use std::fs;
use std::path::{Path, PathBuf};

use symtrail_api::{Error, Result};
use symtrail_dependencies::installed::{self, Installed, Machine};
use symtrail_snapshot::{ProjectSettings, installed_for, interfaces};

use crate::{Indexer, Origin, Report, Run, Source};

/// An archive of sources that unpacks to more than this is refused. The JDK's has about 200 MB.
const MAX_UNPACKED_BYTES: u128 = 2 << 30;

impl Indexer {
    /// Indexes the libraries of a project that has just been published. One that fails becomes a
    /// warning, and costs the project nothing else.
    pub(crate) fn index_libraries(
        &self,
        source: &Source,
        run: &Run,
        report: &mut Report,
    ) -> Result<()> {
        let reader = self.store.read()?;
        let Some(project) = reader.catalogue().projects.get(&source.name) else { return Ok(()) };
        let stored = interfaces::read(&*reader, project)?;
        let needs = stored.first().map_or(&[][..], |it| &it.needs);
        let variable =
            |name: &str| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let root = variable("SYMTRAIL_SYSROOT").unwrap_or_else(|| "/".into());
        let tree = source.origin.directory().unwrap_or(Path::new(""));
        let found =
            Machine { root: &root, variable: &variable }.installed_for(&source.name, tree, needs);
        for library in found {
            match self.index_library(&source.name, &library, run) {
                Ok(done) => {
                    report.changed |= done.changed;
                    report.libraries.push(done.project);
                }
                Err(Error::Stopped) => return Err(Error::Stopped),
                Err(error) => report
                    .warnings
                    .push(format!("the library {} was not indexed: {error}", library.name)),
            }
        }
        Ok(())
    }

    fn index_library(&self, user: &str, library: &Installed, run: &Run) -> Result<Report> {
        let directory = match library.path.is_dir() {
            true => library.path.clone(),
            false => self.unpacked(library)?,
        };
        let origin =
            Origin::Directory(directory.canonicalize().map_err(Error::source(&directory))?);
        let reader = self.store.read()?;
        let known = reader.catalogue().projects.get(&library.name);
        if let Some(other) = known.filter(|it| installed_for(it).next().is_none()) {
            return Err(Error::NameTaken {
                name: library.name.clone(),
                origin: other.source.clone(),
            });
        }
        let users = known
            .into_iter()
            .flat_map(installed_for)
            .filter(|it| reader.catalogue().projects.contains_key(it));
        let mut installed_for: Vec<String> = users.chain([user]).map(str::to_owned).collect();
        installed_for.sort();
        installed_for.dedup();
        let globs = |globs: &[&str]| globs.iter().map(|glob| (*glob).to_owned()).collect();
        let settings = ProjectSettings {
            library: true,
            installed_for,
            history: false,
            include: globs(library.include),
            ignore: globs(library.ignore),
            ..ProjectSettings::default()
        };
        self.index(&Source { name: library.name.clone(), origin, settings }, run)
    }

    /// Unpacks an archive beside the index, once. Its name holds its version, so it does not change.
    fn unpacked(&self, library: &Installed) -> Result<PathBuf> {
        let parent = self.store.scratch().join("libraries");
        let directory = parent.join(&library.name);
        if directory.is_dir() {
            return Ok(directory);
        }
        let unpack = || -> std::io::Result<()> {
            let mut archive = zip::ZipArchive::new(fs::File::open(&library.path)?)?;
            if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_BYTES) {
                return Err(std::io::Error::other("it unpacks to more than 2 GB"));
            }
            fs::create_dir_all(&parent)?;
            let partial = tempfile::tempdir_in(&parent)?;
            archive.extract(partial.path())?;
            fs::rename(partial.path(), &directory)
        };
        unpack().map_err(Error::source(&library.path))?;
        Ok(directory)
    }

    /// How many of the standard headers, modules and packages that a project needs are in no project.
    pub fn missing_standard_needs(&self, name: &str) -> Result<usize> {
        let reader = self.store.read()?;
        let Some(project) = reader.catalogue().projects.get(name) else { return Ok(0) };
        let stored = interfaces::read(&*reader, project)?;
        let needs = stored.first().into_iter().flat_map(|it| &it.needs);
        let offered = self.context(reader.clone()).offered_keys(name)?;
        Ok(needs.filter(|it| installed::is_standard(it) && !offered.contains(&it.key)).count())
    }
}
