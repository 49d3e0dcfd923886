//! The tree of dotted names that models describe.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use sluice_ir::{Name, index_type};
use smallvec::SmallVec;

use super::EntryId;

/// Inheritance is followed this far, which also ends cycles.
const MAX_INHERITANCE: u32 = 8;
/// Each pair of braces multiplies the names that a pattern stands for.
const MAX_ALTERNATIVES: usize = 10_000;
const MAX_PATTERN_LENGTH: usize = 10_000;

index_type!(pub Node);

impl Node {
    /// Its members are the modules and the built-ins.
    pub const ROOT: Self = Self(0);
    /// Its members are the entries written `*.name`.
    pub const ANY: Self = Self(1);
    /// Part of a library that has no model.
    pub const UNKNOWN: Self = Self(2);
    /// A buffer of fixed size, which models call `#buffer`.
    pub const BUFFER: Self = Self(3);
    /// The equality operator on two values that are not constant, which models call `#equals`.
    pub const EQUALS: Self = Self(4);
}

#[derive(Clone, Default)]
struct NodeData {
    parent: Option<(Node, Name)>,
    entries: SmallVec<[EntryId; 2]>,
    bases: SmallVec<[Node; 2]>,
    /// Members written `prefix*`, longest prefix first.
    prefixes: Vec<(Name, Node)>,
    has_members: bool,
}

pub struct Names {
    nodes: Vec<NodeData>,
    members: FxHashMap<(Node, Name), Node>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { nodes: vec![NodeData::default(); 5], members: FxHashMap::default() };
        names.members.insert((Node::ROOT, Name::from("*")), Node::ANY);
        names.members.insert((Node::ROOT, Name::from("#buffer")), Node::BUFFER);
        names.members.insert((Node::ROOT, Name::from("#equals")), Node::EQUALS);
        names
    }
}

impl Names {
    pub fn member(&self, node: Node, name: Name) -> Option<Node> {
        self.search(node, 0, &|node| self.members.get(&(node, name)).copied())
            .or_else(|| self.prefixed_member(node, &name))
    }

    /// The member that stands for every name which starts as `name` does.
    pub fn prefixed_member(&self, node: Node, name: &str) -> Option<Node> {
        self.search(node, 0, &|node| {
            let prefixes = &self.nodes[node.index()].prefixes;
            prefixes
                .iter()
                .find(|(prefix, _)| name.starts_with(prefix.as_str()))
                .map(|&(_, member)| member)
        })
    }

    pub fn find(&self, dotted: &str) -> Option<Node> {
        segments(dotted)
            .try_fold(Node::ROOT, |node, segment| self.member(node, Name::from(segment)))
    }

    /// Its own entries, or with none, those of the name that it is an alias of.
    pub fn entries(&self, node: Node) -> &[EntryId] {
        let aliases = std::iter::successors(Some(node), |node| {
            self.nodes[node.index()].bases.first().copied()
        });
        let mut entries = aliases
            .take(MAX_INHERITANCE as usize)
            .map(|node| self.nodes[node.index()].entries.as_slice());
        entries.find(|entries| !entries.is_empty()).unwrap_or_default()
    }

    pub fn is_prefix(&self, node: Node) -> bool {
        self.nodes[node.index()].parent.is_some_and(|(_, name)| name.ends_with('*'))
    }

    /// Whether it stands for every member or property, whatever the name.
    pub fn is_wildcard(&self, node: Node) -> bool {
        self.nodes[node.index()].parent.is_some_and(|(_, name)| name == "*" || name == "$*")
    }

    pub fn has_members(&self, node: Node) -> bool {
        let data = &self.nodes[node.index()];
        data.has_members || !data.bases.is_empty()
    }

    /// Whether `node` is `base` or inherits from it.
    pub fn extends(&self, node: Node, base: Node) -> bool {
        self.search(node, 0, &|node| (node == base).then_some(node)).is_some()
    }

    fn search(&self, node: Node, depth: u32, look: &impl Fn(Node) -> Option<Node>) -> Option<Node> {
        let bases = &self.nodes[node.index()].bases;
        look(node).or_else(|| {
            bases
                .iter()
                .filter(|_| depth < MAX_INHERITANCE)
                .find_map(|&base| self.search(base, depth + 1, look))
        })
    }
}

/// Building.
impl Names {
    /// Adds every name that `pattern` stands for below `node`, calling `found` on each.
    pub fn insert_all(
        &mut self,
        pattern: &str,
        found: &mut impl FnMut(&mut Self, Node),
    ) -> Result<(), String> {
        expand(pattern, &mut |name| {
            let node = self.insert(name);
            found(self, node);
        })
    }

    /// Gives a name one more entry than it has or inherits so far.
    pub fn add_to_inherited(&mut self, dotted: &str, entry: EntryId) {
        let node = segments(dotted).fold(Node::ROOT, |parent, segment| {
            let (inherited, count) = (self.member(parent, segment.into()), self.nodes.len());
            let node = self.insert_member(parent, segment);
            self.nodes[node.index()].bases.extend(inherited.filter(|_| node.index() == count));
            node
        });
        self.nodes[node.index()].entries =
            self.entries(node).iter().copied().chain([entry]).collect();
    }

    pub fn insert(&mut self, dotted: &str) -> Node {
        segments(dotted).fold(Node::ROOT, |parent, segment| self.insert_member(parent, segment))
    }

    fn insert_member(&mut self, parent: Node, segment: &str) -> Node {
        let name = Name::from(segment);
        *self.members.entry((parent, name)).or_insert_with(|| {
            let node = Node::new(self.nodes.len());
            self.nodes.push(NodeData { parent: Some((parent, name)), ..NodeData::default() });
            let parent = &mut self.nodes[parent.index()];
            parent.has_members = true;
            if let Some(prefix) = segment.strip_suffix('*') {
                parent.prefixes.push((Name::from(prefix), node));
                parent.prefixes.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
            }
            node
        })
    }

    /// A class that is only ever tested for still names its instances.
    pub fn insert_class(&mut self, dotted: &str) -> Node {
        let node = self.insert(dotted);
        self.nodes[node.index()].has_members = true;
        node
    }

    pub fn add_entry(&mut self, node: Node, entry: EntryId) {
        self.nodes[node.index()].entries.push(entry);
    }

    pub fn add_base(&mut self, node: Node, base: Node) {
        if node != base {
            self.nodes[node.index()].bases.push(base);
        }
    }

    /// A name that was only mentioned must not hide the inherited member that it spells.
    pub fn link_inherited(&mut self) {
        for index in 0..self.nodes.len() {
            let data = &self.nodes[index];
            let Some((parent, name)) =
                data.parent.filter(|_| data.entries.is_empty() && data.bases.is_empty())
            else {
                continue;
            };
            if let Some(inherited) =
                self.nodes[parent.index()].bases.iter().find_map(|&base| self.member(base, name))
            {
                self.add_base(Node::new(index), inherited);
            }
        }
    }
}

/// Calls `found` on each name that the alternatives in `pattern` spell.
pub fn expand(pattern: &str, found: &mut impl FnMut(&str)) -> Result<(), String> {
    if pattern.len() > MAX_PATTERN_LENGTH {
        return Err(format!("a name may have at most {MAX_PATTERN_LENGTH} bytes"));
    }
    let (mut pending, mut count) = (vec![Cow::Borrowed(pattern)], 0);
    while let Some(pattern) = pending.pop() {
        count += 1;
        let Some((before, rest)) = pattern.split_once('{') else {
            check_spelling(&pattern)?;
            found(&pattern);
            continue;
        };
        let (options, after) = split_group(rest).ok_or("a brace is not closed")?;
        if count + pending.len() + options.len() > MAX_ALTERNATIVES {
            return Err(format!("its braces spell more than {MAX_ALTERNATIVES} names"));
        }
        pending.extend(options.iter().rev().map(|it| [before, it.trim(), after].concat().into()));
    }
    Ok(())
}

/// Refuses what no code can be resolved to, since its model would silently never apply.
fn check_spelling(name: &str) -> Result<(), String> {
    let has = |signs: &[u8]| name.bytes().any(|byte| signs.contains(&byte));
    let advice = if has(b"()") {
        "leave out calls"
    } else if has(b"/\\") || (has(b":") && name.contains("::")) {
        "write each separator as a dot"
    } else if has(b",}") {
        "give each name a string of its own, or put alternatives in braces"
    } else if has(b" \t\n") && name.split('.').any(|segment| segment.trim() != segment) {
        "leave out spaces"
    } else {
        return Ok(());
    };
    Err(format!("`{name}` is not a name: {advice}"))
}

fn segments(dotted: &str) -> impl Iterator<Item = &str> {
    dotted.split('.').filter(|segment| !segment.is_empty())
}

/// Splits `a,b{c,d}}rest` into its options and what follows the closing brace.
fn split_group(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut options, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, character) in text.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            ',' | '}' if depth == 0 => {
                options.push(&text[start..index]);
                start = index + 1;
                if character == '}' {
                    return Some((options, &text[start..]));
                }
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(pattern: &str) -> Result<Vec<String>, String> {
        let mut all = Vec::new();
        expand(pattern, &mut |name| all.push(name.to_owned())).map(|()| all)
    }

    #[test]
    fn alternatives_are_spelled_in_order() {
        assert_eq!(names("a.{b, c{,d}}.e").unwrap(), ["a.b.e", "a.c.e", "a.cd.e"]);
    }

    #[test]
    fn a_pattern_of_countless_names_is_refused() {
        assert!(names(&"{a,b}".repeat(40)).unwrap_err().contains("more than"));
    }

    #[test]
    fn a_name_that_no_code_has_is_refused() {
        for name in ["db.run()", " db.run", "a.run, b.run", r"Acme\Db", "acme::run", "fs/promises"]
        {
            assert!(names(name).unwrap_err().contains("is not a name"), "{name}");
        }
    }
}
