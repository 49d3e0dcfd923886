//! How bad a finding is, and how sure.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

#[derive(Debug, thiserror::Error)]
#[error("`{word}` is not one of {expected}")]
pub struct UnknownWord {
    word: String,
    expected: String,
}

/// Declares an ordered scale whose words are the same on the command line, in TOML and in reports.
macro_rules! scale {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $word:literal),+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(word: &str) -> Result<Self, UnknownWord> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(UnknownWord { word: word.into(), expected: [$($word),+].join(", ") }),
                }
            }
        }
    };
}

scale!(
    /// The harm done if the finding is real.
    Severity { Low = "low", Medium = "medium", High = "high", Critical = "critical" }
);
scale!(
    /// How likely it is that somebody can exploit the finding.
    Confidence { Low = "low", Medium = "medium", High = "high" }
);

/// Which findings make a run fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum FailOn {
    AtLeast(Severity),
    Never,
}

impl FailOn {
    pub const ALL: [Self; 5] = [
        Self::AtLeast(Severity::Low),
        Self::AtLeast(Severity::Medium),
        Self::AtLeast(Severity::High),
        Self::AtLeast(Severity::Critical),
        Self::Never,
    ];

    pub fn name(self) -> &'static str {
        if let Self::AtLeast(severity) = self { severity.name() } else { "never" }
    }

    pub fn includes(self, severity: Severity) -> bool {
        matches!(self, Self::AtLeast(least) if severity >= least)
    }
}

impl Default for FailOn {
    fn default() -> Self {
        Self::AtLeast(Severity::Low)
    }
}

impl FromStr for FailOn {
    type Err = UnknownWord;

    fn from_str(word: &str) -> Result<Self, UnknownWord> {
        if word == Self::Never.name() {
            return Ok(Self::Never);
        }
        word.parse()
            .map(Self::AtLeast)
            .map_err(|error| UnknownWord { expected: error.expected + ", never", ..error })
    }
}

impl TryFrom<String> for FailOn {
    type Error = UnknownWord;

    fn try_from(word: String) -> Result<Self, UnknownWord> {
        word.parse()
    }
}
