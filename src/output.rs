//! Reports go to standard output or a file, and everything else to standard error.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use clap::ColorChoice;
use sluice::report::printable;
use sluice::rules::secrets::{self, Mask};

/// Runs `write` on a file, or on standard output. Gives `None` if the reader went away first,
/// which is no error: `head` has seen all that it wanted.
pub fn emit<T>(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> anyhow::Result<Option<T>> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let value = write(&mut out)?;
        out.flush().map(|()| value)
    };
    let outcome = match path {
        Some(path) => File::create(path).and_then(|mut file| buffered(&mut file)),
        // Whether to colour is decided already; this only translates for old Windows consoles.
        None => buffered(&mut anstream::AutoStream::always(io::stdout().lock())),
    };
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        outcome => outcome.map(Some).with_context(|| match path {
            Some(path) => format!("cannot write {}", path.display()),
            None => "cannot write to standard output".to_owned(),
        }),
    }
}

/// Whether a report that goes to this file, or to standard output, is to be coloured.
pub fn is_coloured(choice: ColorChoice, path: Option<&Path>) -> bool {
    match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => {
            path.is_none()
                && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
        }
    }
}

/// Says something on standard error. If that is closed, there is nobody left to tell.
pub fn tell(level: &str, message: &str) {
    // An error may quote the project's own files.
    let found = if level == "error" { secrets::find("", message) } else { Vec::new() };
    let message = Mask::ranges(message, found.into_iter().flat_map(|secret| secret.parts));
    let lines: Vec<_> = message.lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "{level}: {}", lines.join("\n  "));
}
