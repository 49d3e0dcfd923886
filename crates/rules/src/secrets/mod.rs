//! Secrets: finding them in any text, and hiding them in whatever is shown.
//!
//! One pass looks for keywords. Each is a clue for one detector, which reads the text around it.

mod assignments;
mod files;
mod formats;
mod illustrations;
mod keywords;
mod mask;
mod names;
mod placeholders;
mod private_keys;
mod secret;
mod settings;
mod urls;
mod values;
mod words;

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use files::holds_settings;
pub use mask::Mask;
pub use names::is_secret_name;
pub use secret::{Secret, SecretKind, merge};

use files::{FileKind, Syntax};
use formats::Format;
use keywords::Keywords;

#[derive(Clone, Copy)]
enum Clue {
    Format(&'static Format),
    PrivateKey,
    Url,
    Name,
}

static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(formats::all);

static CLUES: LazyLock<Keywords<Clue>> = LazyLock::new(|| {
    let formats = FORMATS
        .iter()
        .flat_map(|format| format.starts.iter().map(move |start| (&**start, Clue::Format(format))));
    let keys = private_keys::KEYWORDS.map(|word| (word, Clue::PrivateKey));
    let names = settings::KEYWORDS.map(|word| (word, Clue::Name));
    let urls = urls::KEYWORDS.map(|word| (word, Clue::Url));
    Keywords::new(formats.chain(keys).chain(names).chain(urls))
});

/// The secrets in a file's text, in order, with no two in one place.
///
/// `path` has forward slashes. It only says what kind of file this is; nothing is read.
pub fn find(path: &str, text: &str) -> Vec<Secret> {
    if path.ends_with(".pgpass") || path.ends_with("pgpass.conf") {
        return settings::in_password_file(text);
    }
    let clues = CLUES.find(text.as_bytes());
    if clues.is_empty() {
        return Vec::new();
    }
    let file = FileKind::of(path);
    let (mut secrets, mut names) = (Vec::new(), Vec::new());
    for (at, clue) in clues {
        match clue {
            Clue::Format(format) => secrets.extend(format.find(text, at, file)),
            Clue::PrivateKey => secrets.extend(private_keys::find(text, at)),
            Clue::Url => secrets.extend(urls::find(text, at, file)),
            Clue::Name if file.syntax == Syntax::Listing => {}
            Clue::Name => names.push(at),
        }
    }
    secrets.extend(settings::find(text, names, file));
    let parts = if secrets.is_empty() { Vec::new() } else { illustrations::find(path, text, file) };
    for secret in &mut secrets {
        let part = parts.get(parts.partition_point(|part| part.end <= secret.range.start));
        secret.confidence =
            secret.confidence(part.is_some_and(|it| it.start <= secret.range.start));
    }
    merge(secrets)
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}
