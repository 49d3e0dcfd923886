//! Times sluice's commands and formats on three sizes of input, beside the peers that are installed.
//!
//! `cargo bench --bench speed -- [--tree DIRECTORY] [--runs N] [WORD]`

mod commands;
mod shapes;
mod timing;

use std::path::PathBuf;

use clap::Parser;

use crate::timing::Bench;

#[derive(Parser)]
struct Arguments {
    /// The usual input. The small one is examples/shop, and the large one is ten copies of this
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))]
    tree: PathBuf,
    /// How many runs each median is of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Time this build instead
    #[arg(long, default_value = env!("CARGO_BIN_EXE_sluice"))]
    program: PathBuf,
    /// Only the rows whose name has this in it
    #[arg(default_value = "")]
    word: String,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let Arguments { tree, runs, program, word, .. } = Arguments::parse();
    let bench = Bench { program: program.canonicalize()?, runs, word, work: tempfile::tempdir()? };
    println!("CPU seconds and peak memory, and how many times each grows for ten times the input.");
    commands::time(&bench, &tree)?;
    shapes::time(&bench)
}
