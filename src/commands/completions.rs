//! `sluice completions`.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use super::Status;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> anyhow::Result<Status> {
    let command = crate::Arguments::command();
    let mut command = command.clone().bin_name(command.get_name());
    command.build();
    output::emit(None, |out| shell.try_generate(&command, out))?;
    Ok(Status::Clean)
}
