//! Places that hold a value: variables, and access paths below objects and inputs.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sluice_ir::{Name, index_type};

use super::digest;
use super::value::Value;
use crate::link::Cell;

index_type!(
    /// A function's unshared variables are its first locations, in order.
    pub Location
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    /// A variable that no other function sees.
    Local,
    /// An object made during this call; the key tells where.
    Fresh(u32),
    Parameter(u32),
    Receiver,
    Cell(Cell),
    /// The result of the function's nth deferred call.
    Deferred(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Key {
    Name(Name),
    Index(u32),
    /// Written: some unknown field or element. Read: any of them.
    Any,
    /// What iterating over an input yields.
    Element,
    /// The keys that are not constant. Only maps have them.
    Keys,
    /// A list's length. Only lists have one.
    Length,
    /// The function that a partial application calls, with the object's entries as its first arguments.
    Bound,
    /// What a string builder holds.
    Text,
}

impl Key {
    pub fn is_entry(self) -> bool {
        matches!(self, Self::Name(_) | Self::Index(_) | Self::Any)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub root: Root,
    pub parent: Option<(Location, Key)>,
    pub depth: u32,
    pub identity: u32,
    /// What it holds until it is written; unset until first needed.
    pub initial: Value,
    pub child_count: u32,
    last_child: Option<Location>,
    sibling: Option<Location>,
}

impl Path {
    fn new(root: Root, parent: Option<(Location, Key)>, depth: u32, identity: u32) -> Self {
        Self {
            root,
            parent,
            depth,
            identity,
            initial: Value::UNSET,
            child_count: 0,
            last_child: None,
            sibling: None,
        }
    }

    pub fn is_input(&self) -> bool {
        !matches!(self.root, Root::Local | Root::Fresh(_))
    }
}

#[derive(Default)]
pub struct Locations {
    paths: Vec<Path>,
    roots: FxHashMap<Root, Location>,
    children: FxHashMap<(Location, Key), Location>,
}

impl Locations {
    pub fn reset(&mut self, locals: usize) {
        self.roots.clear();
        self.children.clear();
        self.paths.clear();
        self.paths.resize(locals, Path::new(Root::Local, None, 0, 0));
    }

    pub fn all(&self) -> impl Iterator<Item = Location> + use<> {
        (0..self.paths.len()).map(Location::new)
    }

    pub fn root(&mut self, root: Root) -> Location {
        *self.roots.entry(root).or_insert_with(|| {
            self.paths.push(Path::new(root, None, 0, digest(root)));
            Location::new(self.paths.len() - 1)
        })
    }

    pub fn child(&mut self, parent: Location, key: Key) -> Location {
        *self.children.entry((parent, key)).or_insert_with(|| {
            let child = Location::new(self.paths.len());
            let above = &mut self.paths[parent.index()];
            let mut path = Path::new(
                above.root,
                Some((parent, key)),
                above.depth + 1,
                digest((above.identity, key)),
            );
            path.sibling = above.last_child.replace(child);
            above.child_count += 1;
            self.paths.push(path);
            child
        })
    }

    pub fn find_child(&self, parent: Location, key: Key) -> Option<Location> {
        self[parent].last_child?;
        self.children.get(&(parent, key)).copied()
    }

    /// Every child that any path through the function has used, newest first.
    pub fn children(&self, parent: Location) -> impl Iterator<Item = (Key, Location)> {
        std::iter::successors(self[parent].last_child, |&child| self[child].sibling)
            .filter_map(|child| Some((self[child].parent?.1, child)))
    }

    /// `location`, then each location above it.
    pub fn ancestry(&self, location: Location) -> impl Iterator<Item = Location> {
        std::iter::successors(Some(location), |&location| Some(self[location].parent?.0))
    }

    /// The location at or above `location` that is no deeper than `depth`.
    pub fn truncate(&self, location: Location, depth: u32) -> Location {
        self.ancestry(location).find(|&above| self[above].depth <= depth).unwrap_or(location)
    }
}

impl std::ops::Index<Location> for Locations {
    type Output = Path;

    fn index(&self, location: Location) -> &Path {
        &self.paths[location.index()]
    }
}

impl std::ops::IndexMut<Location> for Locations {
    fn index_mut(&mut self, location: Location) -> &mut Path {
        &mut self.paths[location.index()]
    }
}
