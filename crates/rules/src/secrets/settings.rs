//! Values that are given to a secret's name.

use sluice_finding::Confidence;

use super::assignments::Assignment;
use super::files::{FileKind, Syntax};
use super::names::{self, Clarity, Meaning};
use super::values::{self, Look};
use super::{Secret, SecretKind, assignments};

/// Every name that [`names::meaning`] knows holds one of these.
pub(super) const KEYWORDS: [&str; 7] =
    ["pass", "pwd", "secret", "token", "key", "credential", "auth"];

/// A longer value is judged by its start.
const JUDGED_BYTES: usize = 256;
/// Fewer letters are likely a default for development, such as `postgres`.
const SHORTEST_PASSPHRASE: usize = 16;
/// The same in a connection string, where a value is never a label.
const SHORTEST_OWN_WORD: usize = 9;
/// What a keyword may be the start of. One in a longer word, as in `secretkey`, is not the last.
const ENDINGS: &[&str] = &[
    "pass",
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "credentials",
    "auth",
];

/// The secrets that are given to the names around these bytes.
pub(super) fn find(text: &str, mut clues: Vec<usize>, file: FileKind) -> Vec<Secret> {
    clues.sort_unstable();
    let mut resume = 0;
    let secret = |at: usize| {
        if at < resume || !ends_word(&text[at..]) {
            return None;
        }
        let mut assignment = assignments::around(text, at, file)?;
        let meaning = names::meaning(&text[assignment.name.clone()])?;
        // Reading a long value again for each name in it would take quadratic time.
        if assignment.value.len() > JUDGED_BYTES {
            assignment.read_to_end(text);
            resume = assignment.value.end;
        }
        judge(text, assignment, meaning, file)
    };
    clues.into_iter().filter_map(secret).collect()
}

/// Whether the keyword that starts `rest` is not just part of a word such as `keys` or `author`.
fn ends_word(rest: &str) -> bool {
    let length = rest.bytes().take(16).skip(1).take_while(u8::is_ascii_lowercase).count();
    length == 0 || ENDINGS.iter().any(|word| word.eq_ignore_ascii_case(&rest[..=length]))
}

fn judge(text: &str, assignment: Assignment, meaning: Meaning, file: FileKind) -> Option<Secret> {
    let (name, value) = (&text[assignment.name], &text[assignment.value.clone()]);
    if assignment.is_list {
        let is_key = meaning.kind == SecretKind::Key && values::is_key_material(value);
        let confidence = if file.is_example { Confidence::Low } else { Confidence::Medium };
        // Its lines are hidden here alone: elsewhere they are only numbers.
        let secret = Secret::new(SecretKind::Key, assignment.value, confidence);
        return is_key.then_some(Secret { is_likely_label: true, ..secret });
    }
    let value = &value[..value.floor_char_boundary(JUDGED_BYTES)];
    // Words with dots are code, such as `request.form`, or the name of another setting.
    let look = values::look(value).filter(|&look| look > Look::Words || !value.contains('.'))?;
    let is_password = meaning.kind == SecretKind::Password;
    let mut confidence = match confidence(meaning, look, value, file)? {
        // Stored passwords are hashed, but a program's own settings hold the real thing.
        _ if is_password && values::may_be_digest(value) && !is_variable(name) => Confidence::Low,
        _ if is_password && file.is_job && look < Look::Random => Confidence::Low,
        _ if values::is_sequence(value) || file.is_example => Confidence::Low,
        confidence => confidence,
    };
    let mut kind = meaning.kind;
    if assignment.in_connection_string && is_password {
        kind = SecretKind::ConnectionString;
        let is_own_word = look == Look::Words && value.len() >= SHORTEST_OWN_WORD;
        if (look == Look::Numbered || is_own_word) && !file.is_example {
            confidence = Confidence::Medium;
        }
    }
    let is_likely_label = values::is_credential_word(value)
        || (look <= Look::Words
            && confidence == Confidence::Low
            && (file.is_code() || file.is_example));
    Some(Secret { is_likely_label, ..Secret::new(kind, assignment.value, confidence) })
}

/// PostgreSQL's file names nothing: each line is `host:port:database:user:password`.
pub(super) fn in_password_file(text: &str) -> Vec<Secret> {
    let secret = |line: &str| {
        let password = line.splitn(5, ':').nth(4).filter(|_| !line.starts_with('#'))?;
        let confidence = values::confidence_when_used(password)?;
        Some(Secret::new(SecretKind::Password, assignments::range_in(text, password), confidence))
    };
    text.lines().filter_map(secret).collect()
}

fn confidence(
    Meaning { kind, clarity }: Meaning,
    look: Look,
    value: &str,
    file: FileKind,
) -> Option<Confidence> {
    let is_environment = file.syntax == Syntax::Environment;
    let is_real = match (clarity, look) {
        (Clarity::Faint, Look::Random) => is_environment,
        (Clarity::Faint, _) => return None,
        (_, Look::Random) => true,
        (Clarity::Loose, Look::Mixed) => is_environment,
        (Clarity::Loose, _) => return None,
        (Clarity::Plain, Look::Mixed) => true,
        (Clarity::Plain, Look::Numbered) => {
            is_environment || (kind == SecretKind::Password && !file.is_code())
        }
        (Clarity::Plain, Look::Label) if file.is_code() => return None,
        (Clarity::Plain, Look::Words) => is_environment && value.len() >= SHORTEST_PASSPHRASE,
        (Clarity::Plain, Look::Label) => false,
    };
    Some(if is_real { Confidence::Medium } else { Confidence::Low })
}

/// Spelt like an environment variable or a property.
fn is_variable(name: &str) -> bool {
    !name.contains(char::is_lowercase) || name.contains('.')
}
