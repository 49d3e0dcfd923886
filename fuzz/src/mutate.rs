//! Edits that mostly keep text well formed. Edits of bytes alone seldom get past a parser.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::bytes::Regex;

const NUMBERS: [&str; 9] = [
    "0",
    "-1",
    "65",
    "0.5",
    "1e999",
    "65536",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
];
const VALUES: [&str; 8] = ["null", "true", "\"\"", "[]", "{}", "()", "0", "\"é\""];
/// Characters of each length, some that change length with their case, and marks left unpaired.
const SCRAPS: &str = "é€😀İK\u{a0}\u{2028}\u{feff}\0\r\n\t \\\"'`%$#@*/<>{}[]().,:;=|?!-";

static TOKENS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [r"(?-u)[A-Za-z_]\w*", r"(?-u)\b\d+\b", r#""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"#, r".*\n"]
        .map(|pattern| Regex::new(pattern).unwrap())
});

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Number,
    Text,
    Line,
    /// From an opening bracket to its partner.
    Group(u8, u8),
}

const KINDS: [Kind; 8] = [
    Kind::Word,
    Kind::Word,
    Kind::Number,
    Kind::Text,
    Kind::Line,
    Kind::Group(b'(', b')'),
    Kind::Group(b'[', b']'),
    Kind::Group(b'{', b'}'),
];

impl Kind {
    fn pick(self, text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
        let token = match self {
            Self::Word => 0,
            Self::Number => 1,
            Self::Text => 2,
            Self::Line => 3,
            Self::Group(open, close) => return rng.choice(groups(text, open, close)),
        };
        rng.choice(Vec::from_iter(TOKENS[token].find_iter(text).map(|found| found.range())))
    }
}

fn groups(text: &[u8], open: u8, close: u8) -> Vec<Range<usize>> {
    let (mut starts, mut groups) = (Vec::new(), Vec::new());
    for (at, &byte) in text.iter().enumerate() {
        if byte == open {
            starts.push(at);
        } else if byte == close {
            groups.extend(starts.pop().map(|start| start..at + 1));
        }
    }
    groups
}

pub fn mutate(input: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = &input[..size];
    match edited(text, text, &mut rng).filter(|_| rng.u8(..4) > 0) {
        Some(edited) => fill(&mut input[..most], &edited),
        None => libfuzzer_sys::fuzzer_mutate(input, size, most),
    }
}

pub fn cross(one: &[u8], other: &[u8], out: &mut [u8], seed: u32) -> usize {
    fill(out, edited(one, other, &mut Rng::with_seed(seed.into())).as_deref().unwrap_or(one))
}

fn edited(text: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let kind = rng.choice(KINDS)?;
    let place = kind.pick(text, rng)?;
    let old = &text[place.clone()];
    let new = match rng.u8(..12) {
        0 => Vec::new(),
        1 => old.repeat(rng.usize(2..5)),
        2 | 3 if kind == Kind::Number => rng.choice(NUMBERS)?.into(),
        2 => rng.choice(VALUES)?.into(),
        3..=5 => {
            let (before, after) = old.split_at(rng.usize(..=old.len()));
            [before, rng.choice(Vec::from_iter(SCRAPS.chars()))?.to_string().as_bytes(), after]
                .concat()
        }
        6 => donor[rng.choice(KINDS)?.pick(donor, rng)?].into(),
        7 if rng.bool() => return Some(text[..rng.usize(place)].into()),
        _ => donor[kind.pick(donor, rng)?].into(),
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}

fn fill(out: &mut [u8], text: &[u8]) -> usize {
    let size = text.len().min(out.len());
    out[..size].copy_from_slice(&text[..size]);
    size
}
