//! `sluice manual`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Status;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The command whose page to print, as in `scan` or `eval run` [default: sluice's own page]
    #[arg(value_name = "COMMAND")]
    names: Vec<String>,
    /// Write every page into this directory instead
    #[arg(long, value_name = "DIRECTORY", conflicts_with = "names")]
    directory: Option<PathBuf>,
}

pub fn run(Arguments { names, directory }: Arguments) -> anyhow::Result<Status> {
    let mut sluice = crate::Arguments::command().disable_help_subcommand(true);
    sluice.build();
    if let Some(directory) = directory {
        let write_all = || fs::create_dir_all(&directory).and_then(|()| write(&sluice, &directory));
        write_all().with_context(|| format!("cannot write to {}", directory.display()))?;
    } else {
        let command = names.iter().try_fold(&sluice, |command, name| command.find_subcommand(name));
        let command = command.with_context(|| {
            format!("there is no command `{}`; `sluice --help` lists them", names.join(" "))
        })?;
        output::emit(None, |out| page(command).render(out))?;
    }
    Ok(Status::Clean)
}

fn write(command: &Command, directory: &Path) -> io::Result<()> {
    page(command).generate_to(directory)?;
    command.get_subcommands().try_for_each(|command| write(command, directory))
}

fn page(command: &Command) -> Man {
    Man::new(command.clone()).source(concat!("sluice ", env!("CARGO_PKG_VERSION")))
}
