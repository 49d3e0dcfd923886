//! Values that stand where a secret would and are none: placeholders, references and hashes.

use super::words::{self, is_wordy, wordiness};

/// Found anywhere in a value's letters, these say that it is to be replaced.
const PLACEHOLDER_PARTS: &[&str] = &[
    "example",
    "placeholder",
    "changeme",
    "changeit",
    "changethis",
    "pleasechange",
    "replaceme",
    "replacethis",
    "replacewith",
    "redacted",
    "goeshere",
    "notareal",
    "notreal",
    "xxxxx",
    "dummy",
    "yourpassword",
    "yoursecret",
    "yourapi",
    "yourtoken",
    "yourkey",
    "loremipsum",
    "fillme",
    "tobechanged",
];
/// The same, as whole words only.
const PLACEHOLDER_WORDS: &[&str] = &[
    "your", "here", "todo", "tbd", "fixme", "fake", "sample", "mock", "insert", "enter", "xxx",
    "xxxx", "foo", "foobar", "removed", "hidden", "masked", "unused", "invalid", "unset", "change",
    "replace",
];
const NO_VALUE: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "nil",
    "yes",
    "off",
    "undefined",
    "string",
    "empty",
    "n/a",
    "required",
    "optional",
    "unknown",
    "md5",
    "sha1",
    "sha256",
    "bcrypt",
    "plain",
];
/// What templates, shells and format strings fill in, and what stands for text left out.
const HOLES: &[&str] = &["${", "{{", "...", "…", "****", "•"];
/// The same, but these also occur in what a generator of passwords makes.
const SHORT_HOLES: &[&str] = &["$(", "{%", "<%", "#{", "%(", "%{", "{$", "{}", "<?", "%s", "%v"];
const WRAPPERS: &[(&str, &str)] = &[
    ("<", ">"),
    ("[", "]"),
    ("{", "}"),
    ("(", ")"),
    ("%", "%"),
    ("@", "@"),
    ("__", "__"),
    ("#", "#"),
    ("+", "+"),
    ("`", "`"),
    ("&lt;", "&gt;"),
    ("$", "$"),
];
/// The start of a value that is kept elsewhere, encrypted, hashed or public.
const INDIRECT: &[&str] = &[
    "env:",
    "file:",
    "vault:",
    "arn:",
    "ssm:",
    "ref+",
    "secret:",
    "secrets/",
    "projects/",
    "classpath:",
    "enc(",
    "enc[",
    "enc:",
    "encrypted:",
    "obf:",
    "crypt:",
    "md5:",
    "sha1:",
    "sha1$",
    "md5$",
    "sha256:",
    "sha256$",
    "sha1-",
    "sha256-",
    "sha384-",
    "sha512-",
    "pbkdf2",
    "scrypt:",
    "scrypt$",
    "bcrypt$",
    "bcrypt_",
    "argon2",
    "scram-sha",
    "$2a$",
    "$2b$",
    "$2y$",
    "$argon2",
    "$apr1$",
    "$1$",
    "$5$",
    "$6$",
    "$y$",
    "$p$",
    "$s$",
    "$pbkdf2",
    "$scrypt",
    "ssh-",
    "ecdsa-sha2",
    "-----",
    "pk_live_",
    "pk_test_",
    "phc_",
    "pk.eyj",
    "{bcrypt}",
    "{cipher}",
    "{sha",
    "{ssha",
    "{pbkdf2",
    "$ansible_vault",
    "ls0tls1",
];
const FILE_ENDINGS: &[&str] = &[
    "pem", "key", "crt", "p12", "pfx", "jks", "txt", "json", "yml", "yaml", "xml", "html", "php",
    "js", "png", "svg", "env", "conf",
];

/// What a form's password field must be, in a list such as `required|min:8`.
const VALIDATION_RULES: &[&str] =
    &["required", "nullable", "sometimes", "confirmed", "filled", "string", "bail"];

/// The code that joins a variable to the literal that names it, as in `"key='" + key + "'"`.
fn is_between_literals(value: &str) -> bool {
    let inner = value.trim_matches(['"', '\'']);
    [".$", " . ", " + "].iter().any(|operator| inner.starts_with(operator))
        || (inner != value && inner.starts_with('+') && inner.ends_with('+'))
}

/// It is empty, has a gap to be filled, or says where or how the real value is kept.
pub(super) fn is_absent(value: &str) -> bool {
    let starts =
        |start: &&str| value.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    !value.contains(char::is_alphanumeric)
        || NO_VALUE.iter().any(|word| value.eq_ignore_ascii_case(word))
        || INDIRECT.iter().any(starts)
        // A line of `.htpasswd`.
        || value.contains(":$apr1$") || value.contains(":$2y$")
        || HOLES.iter().any(|hole| value.contains(hole))
        // Translated text, in a file that can hold only ASCII.
        || value.starts_with("\\u") || value.contains("\\u00")
        // Only the prefix that an issuer gives its keys.
        || (value.len() < 6 && value.ends_with(['-', '_']))
        || (value.contains('|') && value.split('|').any(|rule| VALIDATION_RULES.contains(&rule)))
        || (value.starts_with("--") && value.ends_with('='))
        || is_between_literals(value)
        // How a certificate or public key starts in base64.
        || (value.starts_with("MII") && value.len() > 100)
}

/// It says that it is to be replaced, or is mostly one character. Random text does neither.
pub(super) fn is_made_up(value: &str) -> bool {
    let letters: String =
        value.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let longest_run = letters.as_bytes().chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    let is_filler = |run: &[u8]| run.len() >= if b"x0".contains(&run[0]) { 4 } else { 8 };
    PLACEHOLDER_PARTS.iter().any(|part| letters.contains(part))
        || longest_run.is_some_and(|run| is_filler(run) && run.len() * 2 > letters.len())
        || (wordiness(value) >= 90 && has_word(value, PLACEHOLDER_WORDS))
}

pub(super) fn is_placeholder(value: &str) -> bool {
    is_made_up(value) || has_word(value, PLACEHOLDER_WORDS)
}

/// A short word turns up in random text by chance, but not between separators or other words.
pub(super) fn has_word(value: &str, list: &[&str]) -> bool {
    let is_listed = |word: &str| list.iter().any(|it| word.eq_ignore_ascii_case(it));
    let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        is_listed(letters) || (wordiness(letters) >= 90 && words::split(part).any(is_listed))
    })
}

/// It names a variable, file or version, or is code.
pub(super) fn is_reference(value: &str) -> bool {
    let is_name =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/:".contains(c));
    let wraps = |&(open, close): &(&str, &str)| value.strip_prefix(open)?.strip_suffix(close);
    let is_simple = |inner: &str| is_name(inner) || is_wordy(inner);
    let mut numbers = value.trim_start_matches(['^', '~', '>', '=', 'v']).split(['.', '-']).take(2);
    let is_capital = |byte: &u8| byte.is_ascii_uppercase() || *byte == b'_';
    let is_variable =
        |name: &str| name.len() < 4 || is_wordy(name) || name.bytes().all(|c| is_capital(&c));
    if WRAPPERS.iter().filter_map(wraps).any(is_simple)
        || value.strip_prefix('$').is_some_and(|name| is_name(name) && is_variable(name))
        || value.contains("://")
        || value.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending))
        || (value.contains('.') && numbers.all(|number| number.parse::<u16>().is_ok()))
    {
        return true;
    }
    let has_short_hole = SHORT_HOLES.iter().any(|hole| value.contains(hole));
    if !is_wordy(value) {
        return (has_short_hole && value.len() < 12)
            || (value.starts_with('^') && value.ends_with('$'));
    }
    let has_variable = |rest: &str| rest.bytes().take_while(is_capital).count() >= 4;
    has_short_hole
        || value
            .strip_prefix(['%', '@', '*', '&', '!', '#', '.', ':', '?', '-'])
            .is_some_and(|name| is_name(name) && !name.contains(|c: char| c.is_ascii_digit()))
        || (value.contains('_') && value.bytes().all(|c| is_capital(&c) || c.is_ascii_digit()))
        || value.contains(['(', '[', '{', '<', '\\'])
        || value.starts_with(['/', '~', '^'])
        || value.matches('/').count() > 1
        || (value.contains('_')
            && value.contains('.')
            && is_name(value)
            && !value.contains(char::is_uppercase))
        || value.split('$').skip(1).any(has_variable)
}
