//! One secret in one file.

use std::ops::Range;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use sluice_finding::Confidence;

use super::values::{self, Look};

/// How much of the digest of a value that a person may have chosen goes into a fingerprint. One
/// change in 4,096 is missed, and one wrong guess in 4,096 fits as well as the value does.
const GUESSABLE_DIGEST_BITS: u32 = 12;

/// Most specific first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SecretKind {
    PrivateKey,
    ConnectionString,
    #[default]
    Token,
    /// For signing or encrypting.
    Key,
    Password,
    Other,
}

impl SecretKind {
    pub const ALL: [Self; 6] = [
        Self::PrivateKey,
        Self::ConnectionString,
        Self::Token,
        Self::Key,
        Self::Password,
        Self::Other,
    ];

    /// The id of the rule that reports it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::PrivateKey => "hardcoded-private-key",
            Self::ConnectionString => "hardcoded-connection-string",
            Self::Token => "hardcoded-token",
            Self::Key => "hardcoded-key",
            Self::Password => "hardcoded-password",
            Self::Other => "hardcoded-secret",
        }
    }
}

/// What shows that a value is a secret, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// It has a form that only real secrets have.
    Form,
    /// The code uses it as one.
    Use,
    /// Its name or surroundings.
    Context,
}

/// It holds offsets into its file's text, and none of that text.
#[derive(Clone, Debug)]
pub struct Secret {
    pub kind: SecretKind,
    /// The issuer or form, if one is known; or empty.
    pub label: &'static str,
    /// What a finding points at.
    pub range: Range<usize>,
    /// What must be hidden: the value, or each of its lines.
    pub parts: Vec<Range<usize>>,
    pub(super) confidence: Confidence,
    pub(super) evidence: Evidence,
    /// It is as likely a field's name, so it is hidden here and not wherever it recurs.
    pub(super) is_likely_label: bool,
}

impl Secret {
    pub(super) fn new(kind: SecretKind, range: Range<usize>, confidence: Confidence) -> Self {
        Self {
            kind,
            label: "",
            parts: vec![range.clone()],
            range,
            confidence,
            evidence: Evidence::Context,
            is_likely_label: false,
        }
    }

    /// A literal that the code uses as a secret of this kind, written in one or more parts.
    /// Unless that use `is_sure`, the value has to look real as well.
    pub fn used(
        kind: SecretKind,
        value: &str,
        parts: Vec<Range<usize>>,
        is_sure: bool,
    ) -> Option<Self> {
        let range = parts.first()?.start..parts.last()?.end;
        let mut confidence = values::confidence_when_used(value)?;
        if !is_sure {
            values::look(value).filter(|&look| look >= Look::Mixed)?;
            confidence = Confidence::Medium;
        }
        // What a password is compared with may be its hash.
        if kind == SecretKind::Password && values::may_be_digest(value) {
            confidence = Confidence::Low;
        }
        Some(Self {
            parts,
            evidence: Evidence::Use,
            is_likely_label: values::is_credential_word(value),
            ..Self::new(kind, range, confidence)
        })
    }

    /// Tests and samples are full of made-up values, but a known form is real wherever it is.
    pub fn confidence(&self, in_illustration: bool) -> Confidence {
        if in_illustration && self.evidence != Evidence::Form {
            Confidence::Low
        } else {
            self.confidence
        }
    }

    /// The parts that are to be hidden wherever they recur.
    pub(super) fn values<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        self.parts.iter().filter(|_| !self.is_likely_label).map(|part| &text[part.clone()])
    }

    /// Bytes that change with the value and do not give it away. They are not salted by place:
    /// two places with one password would then say twice as much about it.
    pub fn digest(&self, text: &str) -> Vec<u8> {
        let value: String = self.parts.iter().map(|part| &text[part.clone()]).collect();
        let digest = Sha256::digest(&value);
        if self.evidence == Evidence::Form {
            return digest.to_vec();
        }
        let bits = u16::from_be_bytes([digest[0], digest[1]]) >> (16 - GUESSABLE_DIGEST_BITS);
        // A finding's columns tell the length anyway.
        [&bits.to_be_bytes()[..], &(value.len() as u64).to_be_bytes()].concat()
    }

    fn rank(&self) -> impl Ord + use<> {
        // A connection string says more than that its password is used as one.
        let is_whole = self.kind == SecretKind::ConnectionString;
        let evidence = self.evidence.min(if is_whole { Evidence::Use } else { Evidence::Context });
        (evidence, self.kind, self.label.is_empty(), std::cmp::Reverse(self.range.len()))
    }
}

/// Sorts one file's secrets, and keeps the most specific of those that overlap.
pub fn merge(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| (secret.range.start, secret.rank()));
    let mut merged: Vec<Secret> = Vec::new();
    for mut other in secrets {
        let Some(kept) = merged.last_mut().filter(|kept| other.range.start < kept.range.end) else {
            merged.push(other);
            continue;
        };
        if other.rank() < kept.rank() {
            std::mem::swap(kept, &mut other);
        }
        if kept.evidence != Evidence::Form {
            kept.confidence = kept.confidence.max(other.confidence);
        }
        kept.is_likely_label &= other.is_likely_label;
        other.parts.retain(|part| part.start < kept.range.start || part.end > kept.range.end);
        kept.parts.append(&mut other.parts);
    }
    merged
}
