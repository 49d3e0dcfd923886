//! Keeps secrets out of diffs, prompts and descriptions, and keys away from gate commands.

use std::env;

use sluice_rules::secrets::{self, Mask};

use crate::source::Source;

/// The variables that hold a key to a language model or a forge.
const KEYS: [&str; 11] = [
    "SLUICE_LLM_KEY",
    "SLUICE_EMBED_KEY",
    "SLUICE_FORGE_TOKEN",
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "GITEA_TOKEN",
];
/// An endpoint's address may hold a password.
const ADDRESSES: [&str; 2] = ["SLUICE_LLM_URL", "SLUICE_EMBED_URL"];
/// A shorter value is a placeholder, and occurs in other variables by chance.
const SHORTEST_KEY: usize = 8;

/// A file's text with its own secrets and those of `mask` hidden. No offset moves.
pub(crate) fn masked(source: &Source, mask: &Mask) -> String {
    masked_as(&source.path.to_string(), &source.text, mask)
}

/// The same for any text, read as a file of that name would be.
pub(crate) fn masked_as(name: &str, text: &str, mask: &Mask) -> String {
    let own = secrets::find(name, text).into_iter().flat_map(|secret| secret.parts);
    Mask::ranges(&mask.text(text), own).into_owned()
}

/// Adds the secrets of this process's environment, which a child might print.
pub(crate) fn mask_environment(mask: &mut Mask) {
    for (name, value) in variables() {
        // `PWD` and `AUTH_SOCK` only sound like secrets.
        if KEYS.contains(&&*name) || (secrets::is_secret_name(&name) && !value.starts_with('/')) {
            mask.add(&value);
        }
    }
}

/// The names of the variables that hold a key, or a copy of one.
pub(crate) fn variables_with_keys() -> Vec<String> {
    let keys = KEYS.iter().filter_map(|name| Some(env::var(name).ok()?.trim().to_owned()));
    let keys: Vec<String> = keys.filter(|key| key.len() >= SHORTEST_KEY).collect();
    let copies = variables().filter(|(_, value)| keys.iter().any(|key| value.contains(key)));
    let named = KEYS.iter().chain(&ADDRESSES).map(|&name| name.to_owned());
    named.chain(copies.map(|(name, _)| name)).collect()
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()))
}
