//! What holds at one point of a function.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::location::Location;
use super::marks::Marks;
use super::value::Value;

const FANOUT: usize = 16;
/// The oldest proof is forgotten first.
const MAX_PROOFS: usize = 64;

/// Every atom with this identity has these marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub identity: u32,
    /// Set when the proof is about the whole of an input, and so means something to the caller.
    pub input: Option<Location>,
    pub marks: Marks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proofs(pub Vec<Proof>);

impl Proofs {
    pub fn add(&mut self, proof: Proof) {
        match self.0.iter_mut().find(|known| known.identity == proof.identity) {
            Some(known) => known.marks = known.marks.then(proof.marks),
            None => {
                if self.0.len() == MAX_PROOFS {
                    self.0.remove(0);
                }
                self.0.push(proof);
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&proof| self.add(proof));
    }

    pub fn about(&self, identity: u32) -> Option<Marks> {
        self.0.iter().find(|proof| proof.identity == identity).map(|proof| proof.marks)
    }

    /// What is proved on both of two paths.
    pub fn common(&self, other: &Self) -> Self {
        let both = |proof: &Proof| {
            let marks = proof.marks.merge(other.about(proof.identity)?);
            (marks != Marks::NONE).then_some(Proof { marks, ..*proof })
        };
        Self(self.0.iter().filter_map(both).collect())
    }
}

/// A boolean, as what each of its outcomes proves. `None` is an outcome that cannot happen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    pub if_true: Option<Proofs>,
    pub if_false: Option<Proofs>,
}

impl Test {
    pub fn proving(if_true: Proofs, if_false: Proofs) -> Self {
        Self { if_true: Some(if_true), if_false: Some(if_false) }
    }

    pub fn unknown() -> Self {
        Self::proving(Proofs::default(), Proofs::default())
    }

    pub fn always(truth: bool) -> Self {
        Self { if_true: truth.then(Proofs::default), if_false: (!truth).then(Proofs::default) }
    }

    pub fn negated(self) -> Self {
        Self { if_true: self.if_false, if_false: self.if_true }
    }

    /// A boolean that may be either of two.
    pub fn either(self, other: &Self) -> Self {
        let merge = |one: Option<Proofs>, other: &Option<Proofs>| match (one, other) {
            (Some(one), Some(other)) => Some(one.common(other)),
            (one, other) => one.or_else(|| other.clone()),
        };
        Self {
            if_true: merge(self.if_true, &other.if_true),
            if_false: merge(self.if_false, &other.if_false),
        }
    }

    pub fn outcomes(&mut self) -> impl Iterator<Item = &mut Proofs> {
        [&mut self.if_true, &mut self.if_false].into_iter().flatten()
    }
}

pub type Differences = SmallVec<[Location; 32]>;

#[derive(Clone)]
enum Tree {
    Leaf([Value; FANOUT]),
    Branch([Option<Rc<Tree>>; FANOUT]),
}

/// The value at each location, in a persistent tree: a copy costs nothing, and comparing two
/// states costs only as much as they differ, however large the function.
#[derive(Clone, Default)]
pub struct Slots {
    root: Option<Rc<Tree>>,
    /// Levels above the leaves.
    height: u32,
}

impl Slots {
    pub fn get(&self, location: Location) -> Value {
        let index = location.index();
        if index >= self.capacity() {
            return Value::UNSET;
        }
        let (mut tree, mut height) = (self.root.as_deref(), self.height);
        loop {
            match tree {
                None => return Value::UNSET,
                Some(Tree::Leaf(values)) => return values[index % FANOUT],
                Some(Tree::Branch(children)) => tree = children[digit(index, height)].as_deref(),
            }
            height -= 1;
        }
    }

    pub fn set(&mut self, location: Location, value: Value) {
        let index = location.index();
        while index >= self.capacity() {
            self.grow();
        }
        let (mut slot, mut height) = (&mut self.root, self.height);
        loop {
            let empty = || {
                Rc::new(if height == 0 {
                    Tree::Leaf([Value::UNSET; FANOUT])
                } else {
                    Tree::Branch(Default::default())
                })
            };
            match Rc::make_mut(slot.get_or_insert_with(empty)) {
                Tree::Leaf(values) => return values[index % FANOUT] = value,
                Tree::Branch(children) => slot = &mut children[digit(index, height)],
            }
            height -= 1;
        }
    }

    /// The locations at which the two hold different values, in order.
    pub fn differences(&self, other: &Self) -> Differences {
        let mut found = Differences::new();
        if self.height == other.height {
            compare(&self.root, &other.root, 0, self.height, &mut found);
            return found;
        }
        let (mut lower, higher) =
            if self.height < other.height { (self.clone(), other) } else { (other.clone(), self) };
        lower.grow();
        lower.differences(higher)
    }

    fn capacity(&self) -> usize {
        FANOUT.pow(self.height + 1)
    }

    fn grow(&mut self) {
        let mut children: [Option<Rc<Tree>>; FANOUT] = Default::default();
        children[0] = self.root.take();
        self.root = Some(Rc::new(Tree::Branch(children)));
        self.height += 1;
    }
}

fn digit(index: usize, height: u32) -> usize {
    (index >> (FANOUT.ilog2() * height)) % FANOUT
}

fn compare(
    one: &Option<Rc<Tree>>,
    other: &Option<Rc<Tree>>,
    prefix: usize,
    height: u32,
    found: &mut Differences,
) {
    if one.as_ref().map(Rc::as_ptr) == other.as_ref().map(Rc::as_ptr) {
        return;
    }

    let [one, other] = [one.as_deref(), other.as_deref()];
    if height == 0 {
        let values = |tree: Option<&Tree>| {
            if let Some(Tree::Leaf(values)) = tree { *values } else { [Value::UNSET; FANOUT] }
        };
        let (one, other) = (values(one), values(other));
        for digit in (0..FANOUT).filter(|&digit| one[digit] != other[digit]) {
            found.push(Location::new(prefix * FANOUT + digit));
        }
        return;
    }
    for digit in 0..FANOUT {
        let (one, other) = (child(one, digit), child(other, digit));
        if one.as_ref().map(Rc::as_ptr) != other.as_ref().map(Rc::as_ptr) {
            compare(one, other, prefix * FANOUT + digit, height - 1, found);
        }
    }
}

fn child(tree: Option<&Tree>, digit: usize) -> &Option<Rc<Tree>> {
    if let Some(Tree::Branch(children)) = tree { &children[digit] } else { &None }
}

#[derive(Clone, Default)]
pub struct State {
    pub slots: Slots,
    /// Applied to values as they are read, so that a check need not visit every copy.
    pub proofs: Proofs,
}
