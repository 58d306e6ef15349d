//! Under which spellings the users of a project can include its headers.

use crate::paths::directory;

/// The headers of C and POSIX. Those of C++ have no extension.
const STANDARD: &str = "assert complex ctype dirent dlfcn elf endian errno fcntl features fenv \
    float getopt inttypes iso646 limits link locale malloc math memory poll pthread regex sched \
    semaphore setjmp signal spawn stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib \
    string strings termios tgmath threads time uchar unistd wchar wctype windows";
/// The directories in which operating systems keep their own headers.
const PLATFORM_DIRECTORIES: [&str; 9] =
    ["arpa", "asm", "asm-generic", "bits", "gnu", "linux", "net", "netinet", "sys"];

/// How surely a directory is on the search path of a project's users. Later ones are surer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SearchRoot {
    /// The project's root, or its `src` or `lib`.
    Sources,
    /// An `include` directory at or near the root.
    Include,
    /// The compiler's own directory for C++, whose `.h` files only wrap those of the C library.
    SystemCxx,
    /// `usr/include`, or what is installed as a library.
    System,
}

/// Whether a header belongs to the standard library of C or C++.
pub fn is_standard(written: &str) -> bool {
    let is_listed = |stem| STANDARD.split(' ').any(|standard| standard == stem);
    !written.contains(['.', '/'])
        || written.starts_with("sys/")
        || written.strip_suffix(".h").is_some_and(is_listed)
}

/// Whether only a system's headers can supply it, whatever other projects have files of its name.
pub fn needs_system(written: &str) -> bool {
    is_standard(written)
        || written.split_once('/').is_some_and(|(first, _)| PLATFORM_DIRECTORIES.contains(&first))
}

/// Each way to include a header, given its path in its project.
pub fn spellings(path: &str, is_library: bool) -> Vec<(&str, SearchRoot)> {
    let below = |prefix: &str| path.strip_prefix(prefix);
    let nested = path.split_once('/').and_then(|(_, rest)| rest.strip_prefix("include/"));
    let included = match () {
        _ if let Some(rest) = below("usr/include/").or(below("usr/local/include/")) => {
            Some((rest, SearchRoot::System))
        }
        _ if is_library => Some((below("include/").unwrap_or(path), SearchRoot::System)),
        _ => below("include/").or(below("inc/")).or(nested).map(|it| (it, SearchRoot::Include)),
    };
    let sources = [Some(path), below("src/"), below("lib/")].into_iter().flatten();
    let mut found: Vec<_> = sources.map(|it| (it, SearchRoot::Sources)).collect();
    let Some((mut rest, mut root)) = included else { return found };
    found.push((rest, root));
    // Builds add the directories that are named after a version or a target: `c++/12`, `glib-2.0`.
    while let Some((first, inner)) = rest.split_once('/')
        && (first == "c++" || first.contains(|it: char| it.is_ascii_digit()))
        && (first != "tr1" && first != "tr2")
    {
        if first == "c++" && root == SearchRoot::System {
            root = SearchRoot::SystemCxx;
        }
        rest = inner;
        found.push((rest, root));
    }
    found
}

/// Where a header is found when it is included so, if it is. A project that is checked out beside
/// its users is also reached through its own name, as in `<project/header.h>`.
pub fn root_of(written: &str, project: &str, path: &str, is_library: bool) -> Option<SearchRoot> {
    let through_name = written.strip_prefix(project).and_then(|it| it.strip_prefix('/'));
    let fitting = spellings(path, is_library).into_iter().filter_map(|(spelling, root)| {
        let is_named = through_name == Some(spelling) && directory(spelling).is_empty();
        if is_named {
            Some(root.max(SearchRoot::Include))
        } else {
            (spelling == written).then_some(root)
        }
    });
    fitting.max()
}
