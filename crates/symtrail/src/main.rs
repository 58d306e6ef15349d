//! The command line. It translates arguments into questions and answers into text.

mod backend;
#[cfg(unix)]
mod bus_error;
mod cli;
mod commands;
mod context;
mod location;
mod output;
mod plan;

use std::io::ErrorKind;
use std::process::exit;

use clap::Parser;
use context::{Context, Outcome};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    #[cfg(unix)]
    bus_error::explain_if_it_happens();
    // The size of the main thread's stack is not ours to choose.
    let thread = std::thread::Builder::new().stack_size(symtrail_engine::STACK_SIZE);
    match thread.spawn(run).map(|thread| thread.join()) {
        Err(error) => output::complain(&error.into()),
        Ok(_) => exit(2),
    }
    exit(2)
}

fn run() -> ! {
    output::choose_colours(std::env::args_os());
    let cli::Cli { options, command } = cli::Cli::parse();
    let mut context = Context::new(options);
    let outcome = context
        .options
        .configure()
        .and_then(|()| {
            context.options.config.cache_bytes().into_iter().for_each(symtrail_cache::set_budget);
            command.run(&mut context)
        })
        .and_then(|outcome| {
            context.output.flush()?;
            warn_of_changes(&mut context)?;
            Ok(outcome)
        });
    let is_closed_pipe = |error: &anyhow::Error| {
        error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
    };
    // Leaving from here spares freeing every cache.
    exit(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::NothingFound) => 1,
        Ok(Outcome::Failed) => 2,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            context.output.flush().ok();
            output::complain(&error);
            2
        }
    })
}

/// Says so if a file that the command has printed from is no longer as it was indexed.
fn warn_of_changes(context: &mut Context) -> anyhow::Result<()> {
    let files = context.output.named_files.take();
    if !files.is_empty() {
        context.backend()?.warning_of_changes(&files)?.iter().for_each(|it| output::warn(it));
    }
    Ok(())
}
