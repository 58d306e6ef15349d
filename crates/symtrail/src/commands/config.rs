//! `config`, `token` and `import-opengrok`, which check and write configuration.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use symtrail_config::{Digest, opengrok};

use super::sources::Sources;
use crate::context::{Context, Outcome};
use crate::output::{self, Layout};
use crate::plan::Plan;

/// Work with the configuration file
#[derive(Args)]
pub struct Configuration {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Say whether a configuration file is right; sources that are missing only get a warning
    Check {
        /// [default: that of --config]
        file: Option<PathBuf>,
    },
}

impl Configuration {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let (Action::Check { file }, mut options) = (self.action, context.options.clone());
        if file.is_some() {
            options.config_file = file;
            options.configure()?;
        }
        let Some(path) = &options.config_file else { bail!("name the file to check") };
        // Whoever checks the file may not be able to read the index.
        let planned = Plan::new(Sources::default(), &options)
            .and_then(|plan| Ok(plan.sources(&options.config, &plan.catalogue()?)));
        let mut names = Vec::new();
        for source in planned.unwrap_or_else(|error| vec![Err(error)]) {
            let found = source.and_then(|source| {
                names.push(source.name.clone());
                source.found_again().context(source.name)
            });
            found.err().iter().for_each(|error| output::warn(&format!("{error:#}")));
        }
        let warnings = options.config.warnings(|name| names.iter().any(|known| known == name));
        warnings.iter().for_each(|warning| output::warn(warning));
        let plural = if names.len() == 1 { "" } else { "s" };
        context.output.note(&format!(
            "{} is valid, with {} project{plural}",
            path.display(),
            names.len()
        ))?;
        Ok(Outcome::Done)
    }
}

/// Make a bearer token
///
/// It prints the table for the configuration file, which holds only a hash, and shows the token
/// itself on stderr. With --json, it prints both.
#[derive(Args)]
pub struct Token {
    /// What the configuration calls it; access rules know it as a user of this name
    name: String,
    /// Let it use the admin routes, and see every project
    #[arg(long)]
    admin: bool,
}

impl Token {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let token = symtrail_config::new_token()?;
        let (Token { name, admin }, sha256) = (self, Digest::of(&token).to_string());
        if context.output.layout == Layout::Json {
            let record = serde_json::json!({ "name": name, "token": token, "sha256": sha256 });
            context.output.json(&record)?;
            return Ok(Outcome::Done);
        }
        let table = serde_json::json!({ "tokens": { name: { "sha256": sha256, "admin": admin } } });
        write!(context.output.raw(), "\n{}", toml::to_string(&table)?)?;
        context.output.note(&format!("The token, which is kept nowhere: {token}"))?;
        Ok(Outcome::Done)
    }
}

/// Turn OpenGrok's configuration.xml into a configuration file, and list what is lost
#[derive(Args)]
pub struct ImportOpengrok {
    #[arg(value_name = "XML")]
    file: PathBuf,
    /// Write this file, which must not exist, instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ImportOpengrok {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let text = import(&self.file)?;
        match &self.output {
            Some(path) => write_new(path, &text)?,
            None => context.output.raw().write_all(text.as_bytes())?,
        }
        Ok(Outcome::Done)
    }
}

pub fn import(xml: &Path) -> Result<String> {
    let opengrok::Import { text, losses } = opengrok::import(xml)?;
    losses.iter().for_each(|loss| output::warn(&format!("not carried over from {loss}")));
    Ok(text)
}

pub fn write_new(path: &Path, text: &str) -> Result<()> {
    let written = std::fs::File::create_new(path).and_then(|mut it| it.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
