//! Which weaknesses describe the same flaw, from the strictest measure to the loosest.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number in the Common Weakness Enumeration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct Cwe(pub u32);

/// The numbers that are given to one kind of flaw.
struct Kind {
    head: u32,
    /// Those that benchmarks accept for the head.
    members: &'static [u32],
    /// Others that scanners use for it.
    siblings: &'static [u32],
}

const KINDS: &[Kind] = &[
    Kind {
        head: 22,
        members: &[23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 73],
        siblings: &[98, 99],
    },
    Kind { head: 78, members: &[77], siblings: &[88] },
    Kind { head: 79, members: &[80, 81, 82, 83, 84, 85, 86, 87, 116], siblings: &[] },
    Kind { head: 89, members: &[564], siblings: &[943] },
    Kind { head: 94, members: &[95, 96, 1336], siblings: &[917] },
    Kind { head: 113, members: &[], siblings: &[93, 644] },
    Kind { head: 119, members: &[], siblings: &[120, 121, 122, 125, 126, 242, 676, 787, 805] },
    Kind { head: 295, members: &[], siblings: &[296, 297, 599] },
    Kind { head: 327, members: &[326], siblings: &[328, 916] },
    Kind { head: 330, members: &[338], siblings: &[] },
    Kind { head: 400, members: &[404, 662, 770, 1333], siblings: &[] },
    Kind { head: 611, members: &[], siblings: &[776, 827] },
    Kind { head: 643, members: &[], siblings: &[91] },
    Kind { head: 798, members: &[], siblings: &[259, 321, 1392] },
    Kind { head: 918, members: &[], siblings: &[441] },
    Kind { head: 1321, members: &[], siblings: &[471, 915] },
];

/// Broad classes of flaw. They are closed: most numbers have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Injection,
    Path,
    Deserialization,
    AccessControl,
    OutputEncoding,
    UntrustedDestination,
    Prototype,
    ConfigSecrets,
    Memory,
}

impl Family {
    pub const ALL: [Self; 9] = [
        Self::Injection,
        Self::Path,
        Self::Deserialization,
        Self::AccessControl,
        Self::OutputEncoding,
        Self::UntrustedDestination,
        Self::Prototype,
        Self::ConfigSecrets,
        Self::Memory,
    ];

    /// The name for a flaw that has no family.
    pub const UNKNOWN: &str = "unknown";

    pub fn name(self) -> &'static str {
        match self {
            Self::Injection => "injection",
            Self::Path => "path",
            Self::Deserialization => "deserialization",
            Self::AccessControl => "access_control",
            Self::OutputEncoding => "output_encoding",
            Self::UntrustedDestination => "untrusted_destination",
            Self::Prototype => "prototype",
            Self::ConfigSecrets => "config_secrets",
            Self::Memory => "memory",
        }
    }
}

impl Cwe {
    pub const HARD_CODED_CREDENTIAL: Self = Self(798);
    pub const VULNERABLE_DEPENDENCY: Self = Self(1395);

    pub fn url(self) -> String {
        format!("https://cwe.mitre.org/data/definitions/{}.html", self.0)
    }

    /// The same number, or a head and one of its members in either order. Benchmarks score by this.
    pub fn is_related(self, other: Self) -> bool {
        let heads = |Self(first), Self(second)| {
            KINDS.iter().any(|kind| kind.head == first && kind.members.contains(&second))
        };
        self == other || heads(self, other) || heads(other, self)
    }

    /// Any two numbers for one kind of flaw.
    pub fn is_sibling(self, other: Self) -> bool {
        self.head() == other.head()
    }

    pub fn family(self) -> Option<Family> {
        Some(match self.0 {
            77 | 78 | 88 | 89 | 90 | 91 | 94 | 95 | 564 | 917 | 943 | 1336 => Family::Injection,
            22 | 23 | 36 | 73 | 98 | 99 => Family::Path,
            502 => Family::Deserialization,
            284 | 285 | 306 | 425 | 566 | 639 | 862 | 863 | 1220 => Family::AccessControl,
            79 | 80 | 83 | 113 | 116 => Family::OutputEncoding,
            441 | 601 | 611 | 918 => Family::UntrustedDestination,
            471 | 915 | 1321 => Family::Prototype,
            16 | 215 | 259 | 311 | 312 | 315 | 326 | 327 | 346 | 489 | 522 | 614 | 798 | 942
            | 1004 => Family::ConfigSecrets,
            119..=122
            | 125
            | 126
            | 131
            | 134
            | 190
            | 191
            | 401
            | 415
            | 416
            | 476
            | 680
            | 770
            | 787
            | 843 => Family::Memory,
            _ => return None,
        })
    }

    fn head(self) -> u32 {
        let holds =
            |kind: &&Kind| kind.members.contains(&self.0) || kind.siblings.contains(&self.0);
        KINDS.iter().find(holds).map_or(self.0, |kind| kind.head)
    }
}

impl fmt::Display for Cwe {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("CWE-{}", self.0))
    }
}
