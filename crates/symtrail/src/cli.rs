//! The list of commands, and the options that all of them take.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::builder::{StyledStr, Styles};
use clap::{Args, ColorChoice, Parser, Subcommand};
use symtrail_config::Config;

use crate::commands::{
    calls, config, copy, editors, exchange, grep, history, index, manual, navigate, search, status,
    trail, upkeep,
};
use crate::context::{Context, Outcome};

/// Code search and cross-reference for huge source trees, with no build.
#[derive(Parser)]
#[command(name = "symtrail", version, max_term_width = 100, after_help = EXIT_STATUS)]
#[command(help_template = help_template())]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

const EXAMPLES: &str = "  symtrail index .                      index the tree that you are in
  symtrail serve .                      read and search it in a browser
  symtrail def Order::add               show a definition
  symtrail refs count                   list the uses of a name
  symtrail callers checkout --depth 2   follow calls upwards
  symtrail search 'out of memory'       search for words, pasted code or a line of a log
  symtrail help refs                    explain one command";
const EXIT_STATUS: &str = "Exit status: 0 found or done, 1 nothing found, 2 error.";

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// A directory, or opensearch+http://HOST:PORT/NAME [default: the index of the tree around the
    /// current directory, in your cache directory]
    #[arg(long, global = true, env = "SYMTRAIL_INDEX", value_name = "DIR")]
    pub index: Option<String>,
    /// Ask a running server instead of an index; SYMTRAIL_TOKEN holds your token, if it needs one
    #[arg(
        long,
        global = true,
        env = "SYMTRAIL_SERVER",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub server: Option<String>,
    /// The configuration file, which may name the index too
    #[arg(long = "config", global = true, env = "SYMTRAIL_CONFIG", value_name = "FILE")]
    pub config_file: Option<PathBuf>,
    /// What that file says.
    #[arg(skip)]
    pub config: Arc<Config>,
    /// Only this project; it may be repeated
    #[arg(long = "project", global = true, value_name = "NAME")]
    pub projects: Vec<String>,
    /// The revision to ask about; for `index`, a branch, tag or glob to add, and it may be repeated
    #[arg(long = "rev", global = true, value_name = "REV")]
    pub revisions: Vec<String>,
    /// Print one JSON record a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Give at most this many results; 0 gives all [default: 100 on a terminal, else all]
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<usize>,
    /// Skip this many results
    #[arg(long, global = true, value_name = "N", default_value_t, hide_default_value = true)]
    pub offset: usize,
    /// Stop after this many seconds, and say that the answer is cut
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<std::time::Duration>,
    /// When to colour results
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
    /// Lay results out as on a terminal, even in a pipe
    #[arg(long, global = true)]
    pub pretty: bool,
}

impl Options {
    /// Reads the configuration file, if one is named.
    pub fn configure(&mut self) -> Result<()> {
        let Some(path) = &self.config_file else { return Ok(()) };
        let config = Config::load(path)?;
        self.index = self.index.take().or(config.index.clone());
        if self.index.is_none() && config.names_sources() {
            self.index =
                Some(crate::location::place_of(&path.canonicalize()?)?.display().to_string());
        }
        self.config = Arc::new(config);
        Ok(())
    }
}

fn seconds(text: &str) -> Result<std::time::Duration> {
    Ok(std::time::Duration::try_from_secs_f64(text.parse()?)?)
}

macro_rules! commands {
    ($($heading:literal { $($variant:ident($arguments:ty),)* })*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($($variant($arguments),)*)*
        }

        /// The headings of the help, each with the number of commands under it.
        const GROUPS: &[(&str, usize)] = &[$(($heading, [$(stringify!($variant)),*].len()),)*];

        impl Command {
            pub fn run(self, context: &mut Context) -> Result<Outcome> {
                match self {
                    $($(Command::$variant(command) => command.run(context),)*)*
                }
            }
        }
    };
}

/// The layout of `--help`. Clap has no groups of commands, so their list is made here.
fn help_template() -> StyledStr {
    let all = Command::augment_subcommands(clap::Command::new(""));
    let (mut commands, styles) = (all.get_subcommands(), Styles::default());
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut text = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    text += &format!("\n{heading}Examples:{heading:#}\n{EXAMPLES}\n");
    for (title, count) in GROUPS {
        text += &format!("\n{heading}{title}:{heading:#}\n");
        for command in commands.by_ref().take(*count) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            text += &format!("  {literal}{name:16}{literal:#}{about}\n");
        }
    }
    text += &format!("\n{heading}Options for every command:{heading:#}\n{{options}}{{after-help}}");
    text.into()
}

// In the order of the help. Each command's doc comment is its help.
commands! {
    "Index and serve" {
        Index(index::Index),
        Serve(crate::commands::serve::Serve),
        Status(status::Status),
    }
    "Search text" {
        Search(search::Search),
        Grep(grep::Grep),
        Match(crate::commands::shape::Match),
        Lines(search::Lines),
        Message(search::Message),
        Complete(search::Complete),
    }
    "Navigate code" {
        Def(navigate::Def),
        Refs(navigate::Refs),
        Describe(navigate::Describe),
        Symbols(navigate::Symbols),
    }
    "Follow calls" {
        Callers(calls::Callers),
        Callees(calls::Callees),
    CallPaths(calls::CallPaths),
    Impact(calls::Impact),
    Unused(calls::Unused),
    }
    "Follow other relations" {
        Bases(navigate::Bases),
        Derived(navigate::Derived),
        Overrides(navigate::Overrides),
        Assignments(navigate::Assignments),
        Includes(navigate::Includes),
        Trail(trail::Trail),
    }
    "Read C and C++, and backtraces" {
        Expand(crate::commands::reading::Expand),
        Conditions(crate::commands::reading::Conditions),
        Frames(crate::commands::reading::Frames),
    }
    "Read history" {
        Log(history::Log),
        Blame(history::Blame),
        Diff(history::Diff),
        Show(history::Show),
        Since(history::Since),
        DiffRefs(history::DiffRefs),
    }
    "Work with editors, agents and other tools" {
        Lsp(editors::Lsp),
        Mcp(editors::Mcp),
        Export(exchange::Export),
        Import(exchange::Import),
    }
    "Administer" {
        Remove(index::Remove),
        Verify(upkeep::Verify),
        Backup(upkeep::Backup),
        Config(config::Configuration),
        Token(config::Token),
        ImportOpengrok(config::ImportOpengrok),
        CopyIndex(copy::CopyIndex),
    }
    "Set up your shell" {
        Completions(manual::Completions),
        Man(manual::Man),
    }
}
