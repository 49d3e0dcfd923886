//! The automaton of a program, and the words that it can read in more than one way.
//!
//! Time is exponential only if a state returns to itself on one word by two paths. It is
//! polynomial only if one word takes a loop to itself, to a later loop, and that one to itself.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::program::{Letters, Program, Step};
use super::syntax::{Assertion, Scope};

/// Steps and tuples of states that one pattern's analysis may look at.
const MAX_WORK: usize = 300_000;
/// Loops and pairs of loops are each given this many words.
const WORDS_PER_LOOP: usize = 3;
const START: usize = 0;

/// The letters that will do at each place of a word.
pub type Word = Vec<Letters>;

/// After `prefix`, each further copy of `pump` gives more ways to match.
#[derive(PartialEq)]
pub struct Ambiguity {
    pub prefix: Word,
    pub pump: Word,
    pub doubles: bool,
}

impl Ambiguity {
    /// Whether each letter of either pump may be a letter of the other.
    pub fn may_share_pump(&self, other: &Self) -> bool {
        let fits = |one: &Word, other: &Word| {
            one.iter().all(|letters| other.iter().any(|others| letters & others != 0))
        };
        fits(&self.pump, &other.pump) && fits(&other.pump, &self.pump)
    }
}

/// The place just after a step that takes a letter.
#[derive(Default)]
struct State {
    letters: Letters,
    /// A state that is reached in several ways is there twice.
    next: SmallVec<[usize; 4]>,
    /// The match succeeds from here whatever follows, so nothing before it is tried again.
    accepts: bool,
    /// The first state of the loops that it lies in.
    cycle: Option<usize>,
}

pub struct Automaton {
    states: Vec<State>,
    work: usize,
}

impl Automaton {
    /// Assertions and atomic groups are taken to allow everything, so it has every real path.
    pub fn new(program: &Program) -> Self {
        let mut automaton = Self { states: vec![State::default()], work: MAX_WORK };
        let (mut state_at, mut resumes) = (vec![START; program.steps.len()], vec![0]);
        let mut loops: Vec<std::ops::Range<usize>> = Vec::new();
        for (index, &step) in program.steps.iter().enumerate() {
            state_at[index] = automaton.states.len();
            match step {
                Step::Take(letters) => {
                    automaton.states.push(State { letters, ..State::default() });
                    resumes.push(index + 1);
                }
                Step::Jump(target) if target < index => {
                    loops.push(state_at[target]..automaton.states.len())
                }
                _ => {}
            }
        }
        // An outer loop ends later, and so has the last word.
        for members in loops {
            let first = members.start;
            automaton.states[members].iter_mut().for_each(|state| state.cycle = Some(first));
        }
        let mut visits = vec![[(usize::MAX, 0); 2]; program.steps.len()];
        for (state, &resume) in resumes.iter().enumerate() {
            automaton.link(program, state, resume, &state_at, &mut visits);
        }
        automaton
    }

    /// Follows the steps that take nothing, each at most twice.
    fn link(
        &mut self,
        program: &Program,
        state: usize,
        resume: usize,
        state_at: &[usize],
        visits: &mut [[(usize, u8); 2]],
    ) {
        let mut ways = vec![(resume, false, true)];
        while let Some((at, is_empty, is_sure)) = ways.pop().filter(|_| spend(&mut self.work)) {
            let (visitor, count) = &mut visits[at][usize::from(is_empty)];
            *count =
                if std::mem::replace(visitor, state) == state { (*count + 1).min(3) } else { 1 };
            if *count > 2 {
                continue;
            }
            let mut go = |step| ways.push((step, is_empty, is_sure));
            match program.steps[at] {
                Step::Take(_) => self.states[state].next.push(state_at[at]),
                Step::Accept => self.states[state].accepts |= is_sure,
                Step::Fork(first, second) => [second, first].into_iter().for_each(go),
                Step::Jump(target) => go(target),
                Step::Pass => ways.push((at + 1, true, is_sure)),
                Step::Progress if is_empty => {}
                Step::Assert(Assertion::Start) if state != START => {}
                Step::Assert(_) | Step::Backreference(_) => ways.push((at + 1, is_empty, false)),
                Step::Enter(Scope::Ahead(_), after) => {
                    ways.extend([(after, is_empty, false), (at + 1, false, false)])
                }
                Step::Enter(Scope::Behind(_), after) => ways.push((after, is_empty, false)),
                Step::Leave(Scope::Ahead(_) | Scope::Behind(_)) => {}
                Step::Progress | Step::Save(_) | Step::Enter(..) | Step::Leave(_) => go(at + 1),
            }
        }
    }

    /// How many states each letter leads to.
    pub fn uses(&self) -> [usize; 128] {
        let mut uses = [0; 128];
        for state in &self.states {
            let mut letters = state.letters;
            while letters != 0 {
                uses[letters.trailing_zeros() as usize] += 1;
                letters &= letters - 1;
            }
        }
        uses
    }

    /// Those that may be exponential come first.
    pub fn ambiguities(&mut self) -> Vec<Ambiguity> {
        let (states, work) = (&self.states[..], &mut self.work);
        let looping: Vec<usize> =
            (0..states.len()).filter(|&state| states[state].cycle.is_some()).collect();
        let failing = || looping.iter().copied().filter(|&state| !states[state].accepts);
        let pairs = looping.iter().flat_map(|&first| failing().map(move |later| (first, later)));
        let pairs = pairs.filter(|&(first, later)| {
            first != later
                && states[first].cycle <= states[later].cycle
                && states[first].letters & states[later].letters != 0
        });
        let (mut found, mut counts) = (Vec::new(), FxHashMap::default());
        for (first, later) in failing().map(|state| (state, state)).chain(pairs) {
            let doubles = first == later;
            let count: &mut usize =
                counts.entry((states[first].cycle, states[later].cycle, doubles)).or_default();
            if !spend(work) {
                break;
            } else if *count == WORDS_PER_LOOP {
                continue;
            }
            let pump = if doubles {
                two_cycles(states, first, work)
            } else {
                bridge(states, first, later, work)
            };
            let Some(pump) = pump else { continue };
            let steps =
                |state: usize| states[state].next.iter().map(|&to| (to, states[to].letters));
            let Some(prefix) = shortest(START, first, work, steps) else { continue };
            let ambiguity = Ambiguity { prefix, pump, doubles };
            if !found.contains(&ambiguity) {
                found.push(ambiguity);
                *count += 1;
            }
        }
        found
    }
}

/// The states after `state` in its own loop, each with its place among all of them.
fn onward(states: &[State], state: usize) -> impl Iterator<Item = (usize, usize)> {
    let next = states[state].next.iter().copied().enumerate();
    next.filter(move |&(_, to)| states[to].cycle == states[state].cycle)
}

/// A word on which `state` returns to itself by two paths.
fn two_cycles(states: &[State], state: usize, work: &mut usize) -> Option<Word> {
    let failing = move |state| onward(states, state).filter(|&(_, to)| !states[to].accepts);
    shortest((state, state, false), (state, state, true), work, |(one, other, has_parted)| {
        failing(one).flat_map(move |(way, one)| {
            failing(other).map(move |(other_way, other)| {
                let letters = states[one].letters & states[other].letters;
                ((one, other, has_parted || way != other_way), letters)
            })
        })
    })
}

/// A word that leads from `first` to itself and to `later`, and from `later` to itself.
fn bridge(states: &[State], first: usize, later: usize, work: &mut usize) -> Option<Word> {
    shortest((first, first, later), (first, later, later), work, |(one, between, other)| {
        let ends = onward(states, one).flat_map(move |(_, one)| {
            onward(states, other)
                .map(move |(_, other)| (one, other, states[one].letters & states[other].letters))
        });
        ends.filter(|&(.., letters)| letters != 0).flat_map(move |(one, other, letters)| {
            let next = states[between].next.iter();
            next.map(move |&between| ((one, between, other), letters & states[between].letters))
        })
    })
}

/// A shortest word that leads from `start` to `goal`.
fn shortest<T: Copy + Eq + Hash, I: Iterator<Item = (T, Letters)>>(
    start: T,
    goal: T,
    work: &mut usize,
    steps: impl Fn(T) -> I,
) -> Option<Word> {
    let (mut queue, mut came_from) = (vec![start], FxHashMap::default());
    for index in 0.. {
        let from = *queue.get(index)?;
        for (to, letters) in steps(from) {
            spend(work).then_some(())?;
            if letters != 0
                && let Entry::Vacant(entry) = came_from.entry(to)
            {
                entry.insert((from, letters));
                queue.push(to);
            }
        }
        if came_from.contains_key(&goal) {
            break;
        }
    }
    let before = |&(at, _): &(T, Letters)| (at != start).then(|| came_from[&at]);
    let mut word: Word =
        std::iter::successors(Some(came_from[&goal]), before).map(|(_, letters)| letters).collect();
    word.reverse();
    Some(word)
}

fn spend(work: &mut usize) -> bool {
    *work = work.saturating_sub(1);
    *work > 0
}
