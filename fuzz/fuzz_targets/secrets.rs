//! The search for secrets, and their masks.
#![no_main]

use sluice_fuzz::Files;
use sluice_rules::secrets::{self, Mask};

/// A shorter value may be a word, which is not hidden everywhere.
const DISTINCT_BYTES: usize = 9;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    for (path, text) in files.texts() {
        let found = secrets::find(path, &text);
        assert!(found.is_sorted_by_key(|secret| secret.range.start));
        let mut mask = Mask::default();
        for secret in &found {
            assert!(text.get(secret.range.clone()).is_some());
            secret.parts.iter().for_each(|part| mask.add(&text[part.clone()]));
        }
        let masked = mask.text(&text);
        assert!(masked.char_indices().map(|it| it.0).eq(text.char_indices().map(|it| it.0)));
        let parts = found.iter().flat_map(|secret| &secret.parts);
        for value in parts.flat_map(|part| text[part.clone()].lines()).map(str::trim) {
            let is_distinct =
                value.len() >= DISTINCT_BYTES && value.contains(char::is_alphanumeric);
            assert!(!is_distinct || !masked.contains(value), "`{value}` is left");
        }
    }
}
