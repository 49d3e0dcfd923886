//! Whether a value looks like a real secret.

use sluice_finding::Confidence;

use super::placeholders::{has_word, is_absent, is_placeholder, is_reference};
use super::words::{self, is_wordy};

const CREDENTIAL_WORDS: &[&str] =
    &["password", "passwd", "pass", "pwd", "passphrase", "secret", "token", "key", "apikey"];
/// These say that a value guards nothing that matters.
const THROWAWAY_WORDS: &[&str] = &["test", "testing", "demo", "dev", "local", "abc"];
const SHORTEST: usize = 3;
const SHORTEST_MIXED: usize = 6;
const SHORTEST_RANDOM: usize = 16;

/// Least like a secret first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    /// Words with a credential's name, such as `user.password`: usually a field or label.
    Label,
    /// Other words, or a number: `postgres`, `keyboard cat`.
    Words,
    /// An identifier with a number in it: `tls-cert-v2`.
    Numbered,
    /// What a person makes up when asked for a password.
    Mixed,
    /// What a generator makes.
    Random,
}

/// `None` for what is no secret: a placeholder, reference, path or hash.
pub(super) fn look(value: &str) -> Option<Look> {
    if value.len() < SHORTEST || is_absent(value) || is_reference(value) || is_placeholder(value) {
        return None;
    }
    let is_wordy = is_wordy(value);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_separator = |c: char| matches!(c, '_' | '-' | '.' | ':' | '/' | ' ');
    let is_identifier = value.chars().all(|c| c.is_alphanumeric() || is_separator(c));
    let has_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    let is_text = value.contains(' ')
        || (!value.is_ascii() && !has_digit)
        || is_address(value)
        || (!has_digit && is_identifier && has_one_case && value.contains(is_separator));
    Some(if is_identifier && (is_wordy || !has_digit) && is_label(value) {
        Look::Label
    } else if is_text || value.len() < SHORTEST_MIXED || !value.contains(char::is_alphabetic) {
        Look::Words
    } else if !is_wordy && value.len() >= SHORTEST_RANDOM {
        Look::Random
    } else if (!has_digit && is_identifier && (is_wordy || has_one_case))
        || is_exclamation(value)
        || (is_identifier && has_one_case && has_word(value, THROWAWAY_WORDS))
    {
        Look::Words
    } else if is_identifier && has_one_case && value.contains(is_separator) {
        Look::Numbered
    } else {
        Look::Mixed
    })
}

/// How sure a finding is when the code is seen to use this value as a secret.
pub(super) fn confidence_when_used(value: &str) -> Option<Confidence> {
    let is_bytes =
        value.len() >= SHORTEST_RANDOM && value.contains(|c: char| !c.is_ascii() || c.is_control());
    match look(value) {
        Some(_) if value.eq_ignore_ascii_case("test") => Some(Confidence::Low),
        Some(_) => Some(Confidence::High),
        None if is_bytes && !value.starts_with("-----") => Some(Confidence::Medium),
        None if value.trim().len() < SHORTEST || is_absent(value) => None,
        None => Some(Confidence::Low),
    }
}

pub(super) fn is_credential_word(word: &str) -> bool {
    CREDENTIAL_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it))
}

/// A list of as many bytes as a key has, and not of zeros that are filled in later.
pub(super) fn is_key_material(list: &str) -> bool {
    let mut bytes: Vec<&str> = list.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_byte = |item: &&str| {
        let number = item.trim_start_matches("(byte)").trim_start_matches([' ', '-']);
        let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
        u8::from_str_radix(digits, radix).is_ok()
    };
    let is_key = [16, 24, 32, 48, 64].contains(&bytes.len()) && bytes.iter().all(is_byte);
    bytes.dedup();
    is_key && bytes.len() > 8
}

/// The word itself, with look-alikes for some letters.
pub(super) fn spells_password(value: &str) -> bool {
    let letters = value.to_ascii_lowercase().replace(['@', '4'], "a").replace(['$', '5'], "s");
    is_credential_word(&letters.replace('0', "o"))
}

/// Most of it counts up, as `abcdef123456` does, or it counts through all the digits.
pub(super) fn is_sequence(value: &str) -> bool {
    let bytes = value.to_ascii_lowercase().into_bytes();
    let steps = bytes.windows(2).filter(|pair| pair[0].wrapping_add(1) == pair[1]).count();
    steps * 5 > bytes.len() * 3 || value.contains("123456789")
}

/// The hexadecimal form of a common digest.
pub(super) fn may_be_digest(value: &str) -> bool {
    let digits = value.trim_start_matches('*');
    [32, 40, 64, 128].contains(&digits.len()) && digits.bytes().all(|c| c.is_ascii_hexdigit())
}

/// `Password:` and `new_password2`, but not `Password1` or `password123`.
fn is_label(value: &str) -> bool {
    let numbered = value.strip_suffix(|c: char| c.is_ascii_digit());
    let name = numbered.filter(|name| !name.contains(char::is_uppercase)).unwrap_or(value);
    !name.contains(|c: char| c.is_ascii_digit()) && words::split(name).any(is_credential_word)
}

/// One word with a closing mark, such as `Required!`.
fn is_exclamation(value: &str) -> bool {
    let word = value.trim_end_matches(['!', '?', '*', ',', ';', '#']);
    words::split(word).next() == Some(word) && is_wordy(word)
}

/// A mail address, as anonymous FTP takes for a password.
fn is_address(value: &str) -> bool {
    let ending = value.split_once('@').and_then(|(_, host)| host.rsplit_once('.'));
    ending.is_some_and(|(_, ending)| ["com", "org", "net", "io", "edu"].contains(&ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_for_a_value_is_none() {
        for value in [
            "",
            "${DB_PASSWORD}",
            "$PASS",
            "%PASS%",
            "{{ vault_pw }}",
            "<password>",
            "DB_PASSWORD",
            "your-api-key-here",
            "CHANGE_ME",
            "********",
            "xxxxxxxx",
            "/run/secrets/db",
            "^9.0.2",
            "getpass()",
            "$2b$12$R9h/cIPz0gi.URNNX3kh2O",
            "ENC(k3J9x0Qp)",
            "null",
            "%(password)s",
        ] {
            assert_eq!(look(value), None, "{value}");
        }
    }

    #[test]
    fn values_are_told_apart() {
        for (expected, values) in [
            (Look::Label, ["password", "new_password2", "spring.mail.password"]),
            (Look::Words, ["postgres", "Mot de passe", "パスワード"]),
            (Look::Numbered, ["tls-cert-v2", "ic_lock_24dp", "release.2024"]),
            (Look::Mixed, ["hunter22", "Tr0ub4dor&3", "password123"]),
            (Look::Random, ["q7Lm2xVb9RtK4wZp", "3f9a1c7be2d84056aa", "k2j4-x9w7-qq3z-81mv"]),
        ] {
            for value in values {
                assert_eq!(look(value), Some(expected), "{value}");
            }
        }
    }
}
