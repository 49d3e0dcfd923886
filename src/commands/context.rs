//! `sluice context`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use sluice::report::printable;
use sluice::scan::Target;
use sluice::triage::{Context, DEFAULT_BUDGET, Embeddings, FunctionInfo, Index, Piece, Region};
use sluice_llm::Limits;

use super::place::Place;
use super::shared::PlainFormat;
use super::{Status, shared, triage};
use crate::output;
use crate::progress::ProgressLine;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// The line to judge; a column after it is ignored
    #[arg(value_name = "FILE:LINE")]
    place: Place,
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Look for related code in this folder [default: the file's repository, or else the working
    /// directory]
    #[arg(long, value_name = "DIRECTORY")]
    project: Option<PathBuf>,
    /// Also list this many functions that are most like the line's own; by embeddings if
    /// SLUICE_EMBED_MODEL is set, which sends them to that model with secrets masked
    #[arg(long, value_name = "N", default_value_t = 0)]
    similar: usize,
    /// The output's format
    #[arg(long, short, value_enum, default_value_t = PlainFormat::Text)]
    format: PlainFormat,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    settings: shared::Settings,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let (file, line) = (&arguments.place.file, arguments.place.line);
    let around = Target::around(file)?;
    anyhow::ensure!(file.is_file(), "{} is not a file", file.display());
    let target = match &arguments.project {
        Some(project) => Target::locate(std::slice::from_ref(project))?,
        None => around,
    };
    // The process ends after this command, so freeing the models and programs is wasted time.
    let config = ManuallyDrop::new(arguments.settings.config(&target)?);
    let scanner = arguments.settings.scanner()?;
    let mut index = {
        let line = ProgressLine::start();
        let progress = |progress| line.update(progress);
        ManuallyDrop::new(Index::build_watched(&scanner, &target, &config, &progress)?)
    };
    let path = index.admit(file)?;
    let started = Instant::now();
    let context = index.context_at(&path, line, arguments.budget)?;
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
    let function = index.function(&path, line);
    if function.is_none() {
        output::tell(
            "note",
            &format!("{path} is not analysed as code, so only nearby lines are shown"),
        );
    }
    let mut similar = Vec::new();
    if arguments.similar > 0 {
        let embeddings = Limits::from_env()
            .and_then(|limits| Embeddings::from_env(&index, &config.cache, limits));
        let search = || {
            index.similar_functions(
                &path,
                line,
                arguments.similar,
                embeddings.iter().flatten().next(),
            )
        };
        similar = scanner.run(search);
        triage::warn_of_embeddings(&embeddings);
    }
    output::emit(arguments.output.as_deref(), |out| match arguments.format {
        PlainFormat::Text => {
            let text = context.to_string();
            let mut lines = text.lines().map(str::to_owned).chain(similar.iter().map(similar_line));
            lines.try_for_each(|line| writeln!(out, "{}", printable(&line)))
        }
        PlainFormat::Json => {
            let mut document = context_json(&context, arguments.budget, function.as_ref());
            document["milliseconds"] = json!((milliseconds * 10.0).round() / 10.0);
            document["similar"] = similar.iter().map(similar_json).collect();
            writeln!(out, "{document:#}")
        }
    })?;
    Ok(Status::Clean)
}

fn context_json(context: &Context, budget: usize, function: Option<&FunctionInfo>) -> Value {
    let region = |region: &Region| {
        json!({
            "start_line": region.start_line,
            "end_line": region.end_line(),
            "text": region.text,
            "comments": Vec::from_iter(region.comments.iter().map(|it| [it.start, it.end])),
        })
    };
    let piece = |piece: &Piece| {
        json!({
            "role": piece.role.name(),
            "path": piece.path.to_string(),
            "symbol": piece.symbol,
            "regions": Vec::from_iter(piece.regions.iter().map(region)),
        })
    };
    json!({
        "version": JSON_VERSION,
        "path": context.path.to_string(),
        "line": context.line,
        "function": function.map(function_json),
        "budget": budget,
        "tokens": context.tokens,
        "omitted": context.omitted,
        "pieces": Vec::from_iter(context.pieces.iter().map(piece)),
    })
}

fn function_json(function: &FunctionInfo) -> Value {
    json!({
        "path": function.path.to_string(),
        "symbol": function.symbol,
        "signature": function.signature,
        "start_line": function.lines.start(),
        "end_line": function.lines.end(),
    })
}

fn similar_line((function, score): &(FunctionInfo, f32)) -> String {
    format!(
        "## similar ({score:.2}): {}:{}: {}",
        function.path,
        function.lines.start(),
        function.signature
    )
}

fn similar_json((function, score): &(FunctionInfo, f32)) -> Value {
    let mut entry = function_json(function);
    entry["score"] = json!((f64::from(*score) * 1000.0).round() / 1000.0);
    entry
}
