//! One file's syntax in terms that all languages share, for code that rewrites it.
//!
//! Each front end's `view.rs` lists the [`Shape`] of each span that it knows, in any order. How
//! the spans nest gives the tree.

mod literal;
mod node;
mod variables;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use sluice_ir::{Language, Span};

pub use self::literal::{Content, Literal};
pub use self::node::{Call, Node};
pub use self::variables::Assignment;
use crate::tree::{self, Syntax, Tree};
use crate::{go, java, javascript, php, python};

pub struct View<'s> {
    pub language: Language,
    pub text: &'s str,
    /// In source order.
    pub imports: Vec<Import>,
    /// In source order, each before its descendants. The first is the block of the whole file.
    entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Import {
    /// What is imported: a module, or a module, a dot and a member.
    pub path: String,
    /// What the file calls it.
    pub local: String,
    pub item: Span,
    /// What to delete if this is the only item in it.
    pub statement: Span,
}

#[derive(Debug)]
pub enum Shape {
    /// Statements that run in order.
    Block,
    Statement,
    Function,
    /// The members of a class.
    Class,
    Assignment {
        target: Span,
        value: Option<Span>,
        declared_type: Option<Span>,
        kind: Binding,
    },
    /// A keyword argument, or an entry of a map or of a record.
    Pair {
        key: Span,
        value: Span,
    },
    /// `callee` is `name`, with the receiver before it if there is one.
    Call {
        callee: Span,
        receiver: Option<Span>,
        name: Span,
        arguments: Vec<Span>,
        is_new: bool,
    },
    /// A list, tuple, map or record, written out.
    Collection(Vec<Span>),
    /// An argument or item that stands for several.
    Spread,
    Member {
        object: Span,
        name: Span,
    },
    Index {
        object: Span,
        key: Span,
    },
    /// One string literal, with the expressions inside it.
    Text(Vec<Slot>),
    /// The operands of an operator that can join strings, or literals side by side.
    Join(Vec<Span>),
    /// Python's `template % values`.
    Format {
        template: Span,
        values: Span,
    },
    Parenthesized(Span),
    /// A variable, constant, function or type.
    Name,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The target holds the value afterwards.
    Whole,
    /// The target derives from the value, as with `+=`, a loop's variable or one of many results.
    Derived,
    Parameter,
}

/// An expression inside a string literal.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// With its braces.
    pub outer: Span,
    pub expression: Span,
    /// It has no conversion or width.
    pub is_plain: bool,
}

struct Entry {
    span: Span,
    shape: Shape,
    parent: usize,
    /// The index after the last descendant.
    end: usize,
}

/// What a front end gathers.
#[derive(Default)]
pub(crate) struct Shapes {
    list: Vec<(Span, Shape)>,
    pub imports: Vec<Import>,
}

impl<'s> View<'s> {
    /// Gives nothing for a file with a syntax error, or in Rust or C.
    pub fn parse(language: Language, path: &str, text: &'s str) -> Option<Self> {
        let shapes = crate::with_stack(language, text, || match language {
            Language::Python => python::view::shapes(text),
            Language::JavaScript => javascript::view::shapes(path, text),
            Language::Java => java::view::shapes(text),
            Language::Go => go::view::shapes(text),
            Language::Php => php::view::shapes(text),
            Language::Rust | Language::C => None,
        })?;
        let Shapes { list, mut imports } = shapes;
        imports.sort_by_key(|import| import.item);
        Some(Self { language, text, imports, entries: nest(arrange(list, text.len())) })
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    /// The innermost node that holds all of `span`.
    pub fn around(&self, span: Span) -> Node<'_> {
        let place = |span: Span| (span.start, Reverse(span.end));
        let after = self.entries.partition_point(|entry| place(entry.span) <= place(span));
        let last = Node::new(self, after.saturating_sub(1));
        last.ancestors().find(|node| node.span().contains(span)).unwrap_or(self.root())
    }
}

impl Shapes {
    pub fn add(&mut self, span: Span, shape: Shape) {
        self.list.push((span, shape));
    }

    pub fn assign(&mut self, span: Span, target: Span, value: Option<Span>, kind: Binding) {
        self.add(span, Shape::Assignment { target, value, declared_type: None, kind });
    }

    /// Shows `describe` every node of a tree that has no errors.
    pub fn of_tree<K: Syntax>(
        tree: &Tree<'_, K>,
        describe: impl Fn(&mut Self, tree::Node<'_, K>),
    ) -> Option<Self> {
        let mut shapes = tree.errors.is_empty().then(Self::default)?;
        let mut pending: Vec<_> = tree.root().children().collect();
        while let Some(node) = pending.pop() {
            describe(&mut shapes, node);
            pending.extend(node.children());
        }
        Some(shapes)
    }
}

impl Shape {
    /// Of two nodes with one span, the lower rank is the outer.
    fn rank(&self) -> u8 {
        match self {
            Self::Block | Self::Class => 0,
            Self::Statement => 1,
            Self::Function => 2,
            Self::Assignment { .. } | Self::Pair { .. } => 3,
            Self::Other => 5,
            _ => 4,
        }
    }

    /// The spans that must be nodes too.
    fn parts(&self) -> Vec<Span> {
        match self {
            Self::Assignment { target, value, declared_type, .. } => {
                [Some(*target), *value, *declared_type].into_iter().flatten().collect()
            }
            Self::Call { receiver, name, arguments, .. } => {
                receiver.iter().chain([name]).chain(arguments).copied().collect()
            }
            Self::Pair { key: first, value: second }
            | Self::Member { object: first, name: second }
            | Self::Index { object: first, key: second }
            | Self::Format { template: first, values: second } => vec![*first, *second],
            Self::Collection(parts) | Self::Join(parts) => parts.clone(),
            Self::Text(slots) => slots.iter().map(|slot| slot.expression).collect(),
            Self::Parenthesized(inner) => vec![*inner],
            _ => Vec::new(),
        }
    }
}

/// Sorts the shapes, and evens out what grammars differ on: a method's receiver is a child of the
/// call, and a member's name is no variable.
fn arrange(mut list: Vec<(Span, Shape)>, length: usize) -> Vec<(Span, Shape)> {
    let mut hidden = FxHashSet::default();
    for (_, shape) in &list {
        match *shape {
            Shape::Call { callee, receiver: Some(_), name, .. } => hidden.extend([callee, name]),
            Shape::Member { name, .. } => hidden.extend([name]),
            _ => {}
        }
    }
    list.retain(|(span, _)| !hidden.contains(span));
    let parts: Vec<Span> = list.iter().flat_map(|(_, shape)| shape.parts()).collect();
    list.extend(parts.into_iter().map(|span| (span, Shape::Other)));
    list.push((Span::new(0, length as u32), Shape::Block));
    list.sort_by_key(|(span, shape)| (span.start, Reverse(span.end), shape.rank()));
    list.dedup_by(|(span, shape), (earlier_span, earlier)| {
        let adds_nothing = matches!(shape, Shape::Other) && earlier.rank() > 1;
        span == earlier_span && (adds_nothing || shape.rank() == earlier.rank())
    });
    list
}

fn nest(list: Vec<(Span, Shape)>) -> Vec<Entry> {
    let end = list.len();
    let mut entries: Vec<Entry> = Vec::with_capacity(end);
    let mut parent = 0;
    for (index, (span, shape)) in list.into_iter().enumerate() {
        while parent != 0 && !entries[parent].span.contains(span) {
            entries[parent].end = index;
            parent = entries[parent].parent;
        }
        entries.push(Entry { span, shape, parent, end });
        parent = index;
    }
    entries
}

/// Makes room on the stack for one more level of a parser's own visitor.
pub(crate) fn deeper(visit: impl FnOnce()) {
    stacker::maybe_grow(128 << 10, 4 << 20, visit);
}
