//! A file's text as reports may show it. Excerpts and fingerprints are made from this alone.

use sluice_finding::{LineHash, line_hashes};
use sluice_rules::secrets::{Mask, Secret};

pub(crate) struct Masked {
    pub text: String,
    hashes: Vec<Option<LineHash>>,
}

/// Hides the file's own secrets, and whatever `mask` holds.
pub(crate) fn masked_text(original: &str, secrets: &[Secret], mask: &Mask) -> String {
    let parts = secrets.iter().flat_map(|secret| secret.parts.iter().cloned());
    Mask::ranges(&mask.text(original), parts).into_owned()
}

impl Masked {
    pub fn new(original: &str, secrets: &[Secret], mask: &Mask) -> Self {
        let text = masked_text(original, secrets, mask);
        let mut hashes: Vec<_> = line_hashes(original).into_iter().map(Some).collect();
        if text != original {
            for (hash, shown) in hashes.iter_mut().zip(line_hashes(&text)) {
                hash.take_if(|hash| *hash != shown);
            }
        }
        Self { text, hashes }
    }

    /// GitHub's hash of a line, unless it covers a secret: it is easily undone.
    pub fn line_hash(&self, line: u32) -> Option<LineHash> {
        self.hashes[line as usize - 1]
    }
}
