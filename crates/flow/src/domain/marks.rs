//! What is known of a piece of tainted text.

use serde::{Deserialize, Serialize};

use crate::model::RuleId;

/// Text whose absence a check can prove, by the name that rules use after `no:`.
const HAZARDS: [&str; 23] = [
    "<",
    ">",
    "\"",
    "'",
    "`",
    "\\",
    "/",
    ";",
    "|",
    "&",
    "$",
    "(",
    ")",
    "leading-slash-backslash",
    "*",
    "%",
    ":",
    "=",
    "leading-dash",
    ".",
    "..",
    "space",
    "newline",
];
/// The character of each hazard; `..` is ruled out with the dot.
pub const HAZARD_CHARACTERS: &str = "<>\"'`\\/;|&$()*%:=-. \n";

/// A browser reads `/\` as it does `//`.
pub const NO_LEADING_SLASH_BACKSLASH: u64 = 1 << 13;
/// A program cannot take it for an option.
pub const NO_LEADING_DASH: u64 = 1 << 18;
pub const NO_DOT_DOT: u64 = 1 << 20;
/// Only the start of the path, so that equality with it is a prefix test.
pub const LEADING_PART: u64 = 1 << 45;
/// Of a proof: it is about each element, not the whole.
pub const OF_EACH: u64 = 1 << 46;
/// Of a proof: the parameter was true, so whatever its argument tested holds.
pub const TRUE: u64 = 1 << 47;
pub const IN_ELEMENT_TEXT: u64 = 1 << 23;
pub const NO_LEADING_SLASH: u64 = 1 << 24;
pub const NO_LEADING_DOUBLE_SLASH: u64 = 1 << 25;
pub const LEADING_SLASH: u64 = 1 << 26;
pub const NORMALISED: u64 = 1 << 27;
pub const HOST: u64 = 1 << 28;
pub const CONTAINED: u64 = 1 << 29;
pub const PREFIXED: u64 = 1 << 30;
pub const FIXED_HOST: u64 = 1 << 31;
pub const IN_SINGLE_QUOTES: u64 = 1 << 32;
pub const IN_DOUBLE_QUOTES: u64 = 1 << 33;
pub const STRING: u64 = 1 << 34;
/// Passed a prefix test, which contains it if the caller had normalised it.
pub const PREFIX_TESTED: u64 = 1 << 35;
/// One element of something, so perhaps a single character.
pub const ELEMENT: u64 = 1 << 36;
/// Came from the whole-program facts, not from this call.
pub const HINT: u64 = 1 << 37;
/// A library name reached without a call: a module, class or function.
pub const STATIC: u64 = 1 << 38;
/// Text that a test's result also gives access to, such as a match's groups.
pub const ATTACHED: u64 = 1 << 39;
/// A handler's parameter, taken for input unless its declaration says otherwise.
pub const ASSUMED: u64 = 1 << 40;
/// How much the flow rests on approximation, from 0 to 4, as that many low bits: merging two
/// paths then keeps the surer. At 4 it is a guess, which only an audit follows.
pub const DOUBT: u64 = 0b1111 << DOUBT_SHIFT;
const DOUBT_SHIFT: u32 = 41;

/// Only the extension of a file's name, under the identity of the whole name.
pub const EXTENSION: u64 = 1 << 56;
/// Its extension passed a test that only some extensions pass.
pub const KNOWN_EXTENSION: u64 = 1 << 57;
/// Followed by a dot or a slash, so that it does not end a file's name.
pub const SUFFIXED: u64 = 1 << 58;
/// A number, not flags: how short the text is, on a logarithmic scale. At 0 it has no bound.
const LENGTH: u64 = !0 << LENGTH_SHIFT;
const LENGTH_SHIFT: u32 = 59;

/// These marks hold of a merged value if they hold of either side; the others, if they hold of both.
const ON_SOME_PATH: u64 = 0xff << 48;
pub const BUILT: u64 = 1 << 48;
/// Checks made before this point no longer count.
pub const DECODED: u64 = 1 << 49;
/// Not the whole of the original value, so a check on it says nothing of the original.
pub const ALTERED: u64 = 1 << 50;
/// A constant that something unseen may have changed. It never prunes a branch.
pub const UNSURE: u64 = 1 << 51;
/// Cut out of a larger text, so that what was known of its place no longer counts.
pub const CUT: u64 = 1 << 53;
const POSITION: u64 = IN_ELEMENT_TEXT
    | SUFFIXED
    | NO_LEADING_DASH
    | NO_LEADING_SLASH_BACKSLASH
    | NO_LEADING_SLASH
    | NO_LEADING_DOUBLE_SLASH
    | LEADING_SLASH
    | NORMALISED
    | PREFIXED
    | FIXED_HOST
    | IN_SINGLE_QUOTES
    | IN_DOUBLE_QUOTES;
/// Went through a call that has no model.
pub const FOREIGN: u64 = 1 << 54;
/// Made safe by quotes of its own, which any quotes around it undo.
pub const QUOTED: u64 = 1 << 55;
/// A declared class: the value may be of any subclass.
pub const DECLARED: u64 = 1 << 52;

/// In `safe`, the bit that no rule has: the text is harmless whatever it is used for.
pub const INERT: u64 = 1 << 63;
/// The flags that can make text safe.
const CHECKS: u64 = PREFIX_TESTED - 1;
/// Text with these marks is one plain word to a shell or a query, so quotes would change nothing.
const PLAIN_WORD: u64 = 0b1_1111_1011_1111 | 0b11 << 21;
/// Text with these marks is a path on the same site.
const LOCAL_PATH: u64 = LEADING_SLASH | NO_LEADING_DOUBLE_SLASH | NO_LEADING_SLASH_BACKSLASH;

/// The marks that describe the characters of the text, and so carry over to an equal text.
pub const CONTENT: u64 = ((1 << 27) - 1) & !IN_ELEMENT_TEXT;

const NAMED: [(&str, u64); 22] = [
    ("prefix-tested", PREFIX_TESTED),
    ("doubtful", doubt_flags(Doubt::Marked as u32)),
    ("cut", CUT),
    ("extension", EXTENSION),
    ("known-extension", KNOWN_EXTENSION),
    ("suffixed", SUFFIXED),
    ("unlikely", DOUBT),
    ("in-element-text", IN_ELEMENT_TEXT),
    ("built", BUILT),
    ("leading-part", LEADING_PART),
    ("no:leading-slash", NO_LEADING_SLASH),
    ("no:leading-double-slash", NO_LEADING_DOUBLE_SLASH),
    ("leading-slash", LEADING_SLASH),
    ("normalised", NORMALISED),
    ("host", HOST),
    ("contained", CONTAINED),
    ("prefixed", PREFIXED),
    ("fixed-host", FIXED_HOST),
    ("in-single-quotes", IN_SINGLE_QUOTES),
    ("in-double-quotes", IN_DOUBLE_QUOTES),
    ("quoted", QUOTED),
    ("string", STRING),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    /// One bit for each rule that the text cannot break.
    pub safe: u64,
    pub flags: u64,
}

impl Marks {
    pub const NONE: Self = Self { safe: 0, flags: 0 };

    /// Text that was checked against a length that is not known, and so fits any buffer.
    pub const SHORT: Self = Self::of(LENGTH);
    /// The size of a buffer that is fixed but not known, and so holds any bounded text.
    pub const SOME_ROOM: Self = Self::of(1 << LENGTH_SHIFT);

    /// Text of at most about this length: there are two classes for each doubling.
    pub fn at_most(length: i64) -> Self {
        let class = 34.0 - 2.0 * (length.max(1) as f64).log2();
        Self::of((class.round().clamp(2.0, 31.0) as u64) << LENGTH_SHIFT)
    }

    pub fn length(self) -> Self {
        Self::of(self.flags & LENGTH)
    }

    /// Greater for shorter text.
    pub fn length_class(self) -> u8 {
        (self.flags >> LENGTH_SHIFT) as u8
    }

    pub const fn of(flags: u64) -> Self {
        Self { safe: 0, flags }
    }

    pub fn has(self, flags: u64) -> bool {
        self.flags & flags == flags
    }

    pub fn is_safe_for(self, rule: RuleId) -> bool {
        self.safe & rule.bit() != 0
    }

    /// What holds of a value that may be either.
    pub fn merge(self, other: Self) -> Self {
        let flags = (self.flags & other.flags) | ((self.flags | other.flags) & ON_SOME_PATH);
        let length = self.flags.min(other.flags) & LENGTH;
        let excused = self.as_good_as(other) | other.as_good_as(self);
        Self { safe: self.safe & other.safe, flags: flags & !LENGTH | length | excused }
    }

    /// The checks of `other` that this text has no need of, since it is safe in a way of its own.
    fn as_good_as(self, other: Self) -> u64 {
        if self.safe & !other.safe & INERT != 0 {
            other.flags & CHECKS
        } else if self.has(PLAIN_WORD) && !other.has(PLAIN_WORD) {
            other.flags & (IN_SINGLE_QUOTES | IN_DOUBLE_QUOTES)
        } else {
            0
        }
    }

    /// The marks once the text may no longer be at the start. A local path stays on its site.
    pub fn unrooted(self) -> Self {
        let host = if self.has(LOCAL_PATH) { FIXED_HOST } else { 0 };
        Self { flags: self.flags & !LEADING_SLASH | host, ..self }
    }

    /// What holds after `later` is done to text with these marks.
    pub fn then(self, mut later: Self) -> Self {
        let mut kept = if later.has(DECODED) { self.decoded() } else { self };
        if kept.has(LEADING_SLASH) {
            kept = kept.after_slash(later);
        }
        if later.has(CUT) {
            kept.flags &= !POSITION;
        }
        if later.has(BUILT | PREFIXED) {
            kept.flags &= !NORMALISED;
        }
        if kept.has(QUOTED) {
            let is_undone = later.flags & (IN_SINGLE_QUOTES | IN_DOUBLE_QUOTES) != 0;
            kept.safe = if is_undone { 0 } else { kept.safe };
            kept.flags &= if is_undone || later.safe != 0 { !QUOTED } else { !0 };
        } else if kept.safe & later.safe == later.safe {
            // It was safe already, so nothing rests on the quotes.
            later.flags &= !QUOTED;
        }
        let doubt = doubt_flags(self.doubt() + later.doubt());
        let length = kept.flags.max(later.flags) & LENGTH;
        let flags = (kept.flags | later.flags) & !LENGTH | doubt | length;
        Self { safe: kept.safe | later.safe, flags }
    }

    /// Decoding undoes checks, but changes neither a first slash nor what the program put before.
    fn decoded(self) -> Self {
        let is_placed = self.has(BUILT | PREFIXED) && !self.has(PREFIX_TESTED);
        let place = if is_placed { PREFIXED | FIXED_HOST } else { 0 };
        let start = if self.has(PREFIX_TESTED) { 0 } else { LEADING_SLASH };
        Self::of(self.flags & (ON_SOME_PATH | place | start))
    }

    /// What `later` makes of text that starts with a slash.
    fn after_slash(self, later: Self) -> Self {
        let is_moved = later.has(BUILT) && later.flags & (PREFIXED | NO_LEADING_DASH) != 0;
        if is_moved || later.has(ALTERED) {
            return self.unrooted();
        }
        let is_below_base = self.has(PREFIX_TESTED) || self.has(BUILT | PREFIXED | FIXED_HOST);
        if is_below_base || !later.has(NORMALISED) || later.flags & (BUILT | CUT) != 0 {
            return self;
        }
        // Nothing lies above the root, but the path is absolute until it is put below a base.
        Self { flags: self.flags & !(PREFIXED | NO_LEADING_SLASH) | NO_DOT_DOT, ..self }
    }

    /// The marks that can make text safe.
    pub fn checks(self) -> Self {
        Self { safe: self.safe, flags: self.flags & (CHECKS | LENGTH) }
    }

    pub fn is_no_safer_than(self, other: Self) -> bool {
        self.checks().merge(other.checks()) == self.checks()
    }

    pub fn doubt(self) -> u32 {
        (self.flags & DOUBT).count_ones()
    }

    pub fn is_checked(self) -> bool {
        self.checks() != Self::NONE
    }

    pub fn strength(self) -> u32 {
        self.safe.count_ones() + (self.flags & (CHECKS | DOUBT)).count_ones()
    }
}

/// The ways in which a flow can be approximate, each with the doubt that it adds.
#[derive(Clone, Copy)]
pub enum Doubt {
    /// The text was one of several in an object, or went through an unknown object's method.
    Slight = 1,
    /// A limit merged it with its neighbours, or it came through the facts, which ignore order.
    Marked = 2,
    /// It may well only have chosen the result.
    Strong = 3,
    Entire = 4,
}

impl From<Doubt> for Marks {
    fn from(doubt: Doubt) -> Self {
        Self::of(doubt_flags(doubt as u32))
    }
}

const fn doubt_flags(level: u32) -> u64 {
    ((1 << level) - 1) << DOUBT_SHIFT & DOUBT
}

/// The mark that a model or rule calls `name`, with those that it implies.
pub fn by_name(name: &str) -> Option<u64> {
    match NAMED.iter().find(|(known, _)| *known == name) {
        Some(&(_, flag)) => Some(flag),
        None => Some(lacking_hazard(
            HAZARDS.iter().position(|hazard| name.strip_prefix("no:") == Some(hazard))?,
        )),
    }
}

/// The marks of text that does not contain `character`.
pub fn lacking_character(character: char) -> u64 {
    match character {
        ' ' => lacking("space"),
        '-' => NO_LEADING_DASH,
        '\n' => lacking("newline"),
        _ => lacking(character.encode_utf8(&mut [0; 4])),
    }
}

/// The marks of text that does not contain `text`.
pub fn lacking_text(text: &str) -> u64 {
    let mut characters = text.chars();
    match (characters.next(), characters.next()) {
        (Some(only), None) => lacking_character(only),
        _ if matches!(text, ".." | "../") => NO_DOT_DOT,
        _ if text == "//" => NO_LEADING_DOUBLE_SLASH,
        _ if text == "/\\" => NO_LEADING_SLASH_BACKSLASH,
        _ => 0,
    }
}

/// The marks of text that contains no character for which `excluded` holds.
pub fn lacking_all(excluded: impl Fn(char) -> bool) -> u64 {
    HAZARD_CHARACTERS
        .chars()
        .filter(|&character| excluded(character))
        .map(lacking_character)
        .fold(0, |all, flags| all | flags)
}

fn lacking(hazard: &str) -> u64 {
    HAZARDS.iter().position(|known| *known == hazard).map_or(0, lacking_hazard)
}

fn lacking_hazard(index: usize) -> u64 {
    let implied = match HAZARDS[index] {
        "." => NO_DOT_DOT,
        "/" => NO_LEADING_SLASH | NO_LEADING_DOUBLE_SLASH | NO_LEADING_SLASH_BACKSLASH,
        "\\" => NO_LEADING_SLASH_BACKSLASH,
        _ => 0,
    };
    1 << index | implied
}
