//! `expand`, `conditions` and `frames`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use symtrail_engine::reading;
use symtrail_facts::text::decode;

use crate::context::{Context, Outcome};
use crate::output::Layout;
use crate::output::styles::{FAINT, GUESS, PLAIN, TITLE};

/// Show what a use of a C or C++ macro becomes, and which definitions were chosen
#[derive(Args)]
pub struct Expand {
    /// The place of the macro's name
    #[arg(value_name = "PATH:LINE:COLUMN")]
    target: String,
    /// Show the use after each replacement
    #[arg(long)]
    steps: bool,
    /// A macro that your build defines, beside those that the project remembers
    #[arg(long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl Expand {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Expand { target, steps, defines } = self;
        context.answer(&reading::Expand { target, defines, steps }, |output, found| {
            for (step, number) in found.steps.iter().zip(1..) {
                output.heading(0, TITLE, &format!("{number}. {}", step.replaced))?;
                step.formatted.lines().try_for_each(|line| output.line(PLAIN, line))?;
            }
            if !found.steps.is_empty() {
                output.heading(0, TITLE, "In the end")?;
            }
            found.formatted.lines().try_for_each(|line| output.line(PLAIN, line))?;
            if output.layout != Layout::Terminal {
                return Ok(());
            }
            output.end_line()?;
            for chosen in &found.macros {
                let place =
                    chosen.target.as_ref().map_or("the compiler or a setting".into(), |at| {
                        format!(
                            "{}:{}",
                            output.label(
                                at.project.as_ref().unwrap_or(&found.record.project),
                                &at.path
                            ),
                            at.line
                        )
                    });
                output.put(FAINT, &format!("{}  {place}", chosen.name))?;
                output.line(GUESS, if chosen.certain { "" } else { "  guess" })?;
            }
            Ok(())
        })
    }
}

/// List what must be set for something to be built: #if arms, Make or CMake lines, Kconfig entries
///
/// With --define or --dot-config, it also says which of them hold, and whether it is built.
#[derive(Args)]
pub struct Conditions {
    /// A name, a file's path, or PATH:LINE
    #[arg(value_name = "TARGET")]
    target: String,
    /// An option that your build sets
    #[arg(long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// A configuration of Kconfig; an option that it does not set is off
    #[arg(long, value_name = "FILE")]
    dot_config: Option<PathBuf>,
}

impl Conditions {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Conditions { target, defines, dot_config } = self;
        let read = |path: PathBuf| {
            let bytes =
                std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            anyhow::Ok(decode(&bytes).into_owned())
        };
        let question =
            reading::Conditions { target, defines, dot_config: dot_config.map(read).transpose()? };
        context.answer(&question, |output, it| {
            let way = it.alternative.map(|number| format!("way {number}"));
            let holds =
                it.holds.map(|holds| if holds { "holds" } else { "does not hold" }.to_owned());
            let is_spelled =
                it.record.text.as_ref().is_some_and(|text| text.contains(&it.condition));
            let condition = (!is_spelled).then(|| it.condition.clone());
            output.nested_record(
                &it.record,
                1,
                &[condition, way, holds].into_iter().flatten().collect::<Vec<_>>(),
            )
        })
    }
}

/// Show the source of each frame of a pasted backtrace
///
/// It reads a kernel's oops, a sanitizer's report, and the traces of gdb, Python, Java, Go, Rust and
/// JavaScript.
#[derive(Args)]
pub struct Frames {
    /// The backtrace, or - to read it from standard input
    #[arg(value_name = "TEXT", allow_hyphen_values = true)]
    text: String,
}

impl Frames {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let mut text = self.text;
        if text == "-" {
            // Twice the question's limit is enough for it to refuse the rest.
            let mut bytes = Vec::new();
            std::io::stdin()
                .take(2 << 20)
                .read_to_end(&mut bytes)
                .context("cannot read standard input")?;
            text = decode(&bytes).into_owned();
        }
        context.answer(&reading::Frames { text, page: context.page() }, |output, it| {
            let drifted =
                it.drifted.then(|| "the frame's line is not in this function now".to_owned());
            let guess = (it.guess && it.record.named.is_none()).then(|| "guess".to_owned());
            output.nested_record(
                &it.record,
                1,
                &[Some(format!("frame {}", it.frame)), drifted, guess]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>(),
            )
        })
    }
}
