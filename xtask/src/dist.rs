//! Packs the binary with its manual pages, completions and systemd unit.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;

use crate::programs::{Binary, repository, run, size_on_disk, target_directory};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/symtrail"),
    ("fish", "share/fish/vendor_completions.d/symtrail.fish"),
    ("zsh", "share/zsh/vendor-completions/_symtrail"),
];

/// Make a tarball and a Python wheel in target/dist, and on Debian and its kin a .deb
#[derive(Args)]
pub struct Dist {
    #[command(flatten)]
    binary: Binary,
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let (binary, out) = (self.binary.path()?, target_directory().join("dist"));
        let (stage, name) = (tempfile::tempdir()?, format!("symtrail-{VERSION}-{ARCH}-{OS}"));
        fs::create_dir_all(&out)?;
        install(&binary, &stage.path().join(&name))?;
        let tarball = out.join(format!("{name}.tar.gz"));
        run(Command::new("tar").arg("-czf").arg(&tarball).arg("-C").arg(stage.path()).arg(&name))?;
        println!("{}", tarball.display());
        if Path::new("/etc/debian_version").exists() {
            deb(&binary, &stage.path().join("package"), &out)?;
        }
        // Maturin runs Cargo itself, and cannot pack a binary from elsewhere.
        if binary.starts_with(target_directory().join("packaged")) {
            let mut maturin = Command::new("maturin");
            maturin.args(["build", "--profile", "packaged", "--locked", "--out"]).arg(&out);
            run(maturin.current_dir(repository()))?;
        } else {
            eprintln!("no wheel is made from another binary than this checkout's own build");
        }
        Ok(())
    }
}

fn made_for(path: &Path) -> Result<&Path> {
    fs::create_dir_all(path.parent().context("a file lies in a directory")?)?;
    Ok(path)
}

/// Lays the files out as under /usr.
fn install(binary: &Path, prefix: &Path) -> Result<()> {
    let copy = |from: &Path, to: &str| {
        fs::copy(from, made_for(&prefix.join(to))?)
            .with_context(|| format!("cannot copy {}", from.display()))
    };
    copy(binary, &format!("bin/symtrail{EXE_SUFFIX}"))?;
    copy(&repository().join("packaging/symtrail.service"), "lib/systemd/system/symtrail.service")?;
    copy(&repository().join("packaging/opengrok-java.sh"), "share/symtrail/opengrok-java.sh")?;
    copy(&repository().join("LICENSE"), "share/doc/symtrail/copyright")?;
    for path in
        run(Command::new("git").args(["ls-files", "README.md", "docs"]).current_dir(repository()))?
            .lines()
    {
        copy(&repository().join(path), &format!("share/doc/symtrail/{path}"))?;
    }
    for (shell, path) in COMPLETIONS {
        fs::write(
            made_for(&prefix.join(path))?,
            run(Command::new(binary).args(["completions", shell]))?,
        )?;
    }
    let pages = prefix.join("share/man/man1");
    fs::create_dir_all(&pages)?;
    run(Command::new(binary).arg("man").arg(pages)).map(drop)
}

fn deb(binary: &Path, root: &Path, out: &Path) -> Result<()> {
    install(binary, &root.join("usr"))?;
    let architecture = run(Command::new("dpkg").arg("--print-architecture"))?;
    let libc = run(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let control = format!(
        "Package: symtrail\nVersion: {VERSION}\nArchitecture: {}\nMaintainer: The symtrail authors\n\
         Installed-Size: {}\nDepends: libc6 (>= {}), libgcc-s1\nRecommends: ca-certificates, git (>= 1:2.31), openssh-client\n\
         Suggests: mercurial, subversion, universal-ctags\nSection: devel\nPriority: optional\n\
         Description: code search and cross-reference for huge source trees\n",
        architecture.trim(),
        size_on_disk(root) / 1024,
        libc.trim().trim_start_matches("glibc "),
    );
    fs::write(made_for(&root.join("DEBIAN/control"))?, control)?;
    let package = out.join(format!("symtrail_{VERSION}_{}.deb", architecture.trim()));
    run(Command::new("dpkg-deb")
        .args(["--root-owner-group", "-Zgzip", "--build"])
        .arg(root)
        .arg(&package))?;
    println!("{}", package.display());
    Ok(())
}
