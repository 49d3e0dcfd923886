//! How the time that a backtracking engine spends on a pattern grows with the text.
//!
//! The pattern's automaton shows which words are ambiguous. Whether such a word is slow also rests
//! on the order of choices, on assertions and on a suffix that makes the match fail, so each is
//! tried on an engine that counts its steps. Only what that engine shows is believed.

mod automaton;
mod program;
mod syntax;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::fmt;
use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sluice_ir::Name;

use crate::model::{Growth, Scan};
use automaton::{Ambiguity, Automaton};
use program::{Letters, Program, Step, is_word};

const MAX_LENGTH: usize = 8_000;
/// Texts differ by this many copies of the pump, which every short period divides.
const STRIDE: usize = 12;
/// A text of at most four strides that takes more steps than this is far worse than quadratic.
const MAX_COST: usize = 400_000;
/// The steps of all the texts that one pattern is tried on.
const MAX_TOTAL_COST: usize = 1_500_000;
const MAX_PUMP: usize = 40;

/// A pattern, and where in a text it is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Search {
    pub source: Name,
    pub scan: Scan,
}

/// Text that is slow to match: the prefix, many copies of the pump, and the suffix.
#[derive(Clone, Copy, Debug)]
pub struct SlowText {
    pub growth: Growth,
    pub prefix: Name,
    pub pump: Name,
    pub suffix: Name,
}

impl Search {
    /// The slowest text that was found. A pattern that cannot be read has none.
    pub fn slowest_text(self) -> Option<SlowText> {
        type Answers = FxHashMap<Search, Option<SlowText>>;
        static ANSWERS: LazyLock<Mutex<Answers>> = LazyLock::new(Mutex::default);
        if !may_backtrack(&self.source) {
            return None;
        }
        let known = ANSWERS.lock().ok()?.get(&self).copied();
        known.unwrap_or_else(|| {
            let answer = analyse(&self.source, self.scan);
            ANSWERS.lock().ok()?.insert(self, answer);
            answer
        })
    }
}

impl SlowText {
    pub fn needs_lines(&self) -> bool {
        self.pump.contains('\n') || self.suffix.contains('\n')
    }
}

impl fmt::Display for SlowText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let growth = match self.growth {
            Growth::Quadratic => "quadratic",
            Growth::Cubic => "cubic or worse",
            Growth::Exponential => "exponential",
        };
        write!(out, "whose time is {growth} on ")?;
        // More of the pump is no prefix or suffix worth showing.
        let is_shown = |part: Name| !part.is_empty() && part != self.pump;
        if is_shown(self.prefix) {
            write!(out, "{:?} + ", self.prefix.as_str())?;
        }
        write!(out, "{:?} * n", self.pump.as_str())?;
        if is_shown(self.suffix) { write!(out, " + {:?}", self.suffix.as_str()) } else { Ok(()) }
    }
}

/// Whether a pattern may have a loop, and is short enough to analyse.
pub fn may_backtrack(source: &str) -> bool {
    source.len() <= MAX_LENGTH && (source.contains(['*', '+']) || source.contains(",}"))
}

fn analyse(source: &str, scan: Scan) -> Option<SlowText> {
    let program = Program::new(&syntax::parse(source)?, scan)?;
    let mut automaton = Automaton::new(&program);
    let ambiguities = automaton.ambiguities();
    if ambiguities.is_empty() {
        return None;
    }
    let mut trial = Trial::new(&program, automaton.uses());
    let (mut tried, mut slowest) = (Vec::new(), None::<SlowText>);
    let rank = |slow: &SlowText| (slow.growth, !slow.needs_lines());
    for ambiguity in ambiguities.iter().filter(|ambiguity| ambiguity.pump.len() <= MAX_PUMP) {
        let worst = if ambiguity.doubles { Growth::Exponential } else { Growth::Cubic };
        // Each further degree takes another pair of loops that one word leads through.
        let is_shared = ambiguities.iter().filter(|it| it.may_share_pump(ambiguity)).count() > 1;
        let likely = if ambiguity.doubles || is_shared { worst } else { Growth::Quadratic };
        for parts in trial.texts(ambiguity) {
            let known = slowest.as_ref().map(rank);
            let is_beaten = known >= Some((likely, true));
            if is_beaten || trial.spent > MAX_TOTAL_COST || tried.contains(&parts) {
                continue;
            }
            let slow = trial.growth(&parts, worst).map(|growth| {
                let [prefix, pump, suffix] = parts.each_ref().map(|part| program.spelled(part));
                SlowText { growth, prefix, pump, suffix }
            });
            slowest = slow.filter(|slow| Some(rank(slow)) > known).or(slowest);
            tried.push(parts);
        }
    }
    slowest
}

/// A prefix, a pump and a suffix.
type Parts = [Vec<u8>; 3];

struct Trial<'a> {
    program: &'a Program,
    /// The fewer parts of the pattern a letter fits, the less likely it is to complete a match.
    rarest_first: Vec<u8>,
    has_assertions: bool,
    spent: usize,
}

impl<'a> Trial<'a> {
    fn new(program: &'a Program, uses: [usize; 128]) -> Self {
        let mut rarest_first: Vec<u8> = (0..128).collect();
        rarest_first.sort_by_key(|&letter| {
            let is_plain = (letter.is_ascii_lowercase(), !letter.is_ascii_control());
            (letter == b'\n', uses[usize::from(letter)], Reverse(is_plain), letter == b' ')
        });
        let has_assertions = program.steps.iter().any(|step| match step {
            Step::Assert(assertion) => {
                !matches!(assertion, syntax::Assertion::Start | syntax::Assertion::End)
            }
            step => matches!(step, Step::Enter(..)),
        });
        Self { program, rarest_first, has_assertions, spent: 0 }
    }

    /// Spells a word, with letters that are `preferred` where they will do.
    fn spell(&self, word: &[Letters], preferred: impl Fn(u8) -> bool) -> Vec<u8> {
        let choose = |letters: &Letters| {
            let mut fitting = self.rarest_first.iter().copied().filter(|it| letters >> it & 1 == 1);
            fitting.clone().find(|&letter| preferred(letter)).or_else(|| fitting.next())
        };
        word.iter().filter_map(choose).collect()
    }

    /// The texts that are worth trying, the plainest first.
    fn texts(&self, Ambiguity { prefix, pump, .. }: &Ambiguity) -> Vec<Parts> {
        let mut pumps = vec![self.spell(pump, |_| true)];
        if self.has_assertions {
            let (words, others) = (self.spell(pump, is_word), self.spell(pump, |it| !is_word(it)));
            pumps.extend([[&words[..], &others].concat(), words, others]);
            pumps.push(self.spell(pump, |letter| letter == b'\n'));
        }
        let pumped = pump.iter().fold(0, |all, letters| all | letters);
        let rare = self.rarest_first[0];
        let strangers = self.spell(&[!pumped; 4], |_| true);
        let mixed = strangers.first().copied().into_iter().chain([rare]).collect();
        // A prefix that is unlike the pump avoids a match at the start; one like it, any other match.
        let prefixes =
            [self.spell(prefix, |_| true), self.spell(prefix, |it| pumped >> it & 1 == 1)];
        let mut texts = Vec::new();
        for suffix in [vec![rare], mixed, strangers, b"! a".into(), vec![], vec![b'\n', rare]] {
            for prefix in &prefixes {
                texts.extend(pumps.iter().map(|pump| [prefix, pump, &suffix].map(Vec::clone)));
            }
        }
        texts
    }

    /// Reads the degree from the differences between the costs of ever longer texts.
    fn growth(&mut self, [prefix, pump, suffix]: &Parts, worst: Growth) -> Option<Growth> {
        let (mut costs, mut bends) = (Vec::new(), Vec::new());
        for strides in 1..=4 {
            let text = [&prefix[..], &pump.repeat(strides * STRIDE), suffix].concat();
            let cost = self.program.cost(&text, MAX_COST);
            self.spent += cost + text.len();
            if cost == MAX_COST {
                return Some(worst);
            }
            costs.push(cost);
            if let [.., first, second, third] = costs[..] {
                let bend = (first + third).checked_sub(2 * second);
                bends.push(bend.filter(|&bend| bend >= STRIDE.pow(2) / 2)?);
            }
        }
        Some(if bends[1] > bends[0] + STRIDE.pow(3) / 2 {
            Growth::Cubic
        } else {
            Growth::Quadratic
        })
    }
}
