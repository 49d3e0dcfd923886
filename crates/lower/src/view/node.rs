//! Moving around a [`View`].

use std::ops::Range;

use sluice_ir::Span;

use super::{Shape, View};

#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub view: &'v View<'v>,
    index: usize,
}

/// A call of a function, method or constructor.
#[derive(Clone)]
pub struct Call<'v> {
    pub node: Node<'v>,
    pub callee: Span,
    pub receiver: Option<Node<'v>>,
    pub name: Node<'v>,
    /// Keyword arguments too, as pairs.
    pub arguments: Vec<Node<'v>>,
    pub is_new: bool,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'v> Node<'v> {
    pub(super) fn new(view: &'v View<'v>, index: usize) -> Self {
        Self { view, index }
    }

    pub fn shape(self) -> &'v Shape {
        &self.view.entries[self.index].shape
    }

    pub fn span(self) -> Span {
        self.view.entries[self.index].span
    }

    pub fn range(self) -> Range<usize> {
        self.span().range()
    }

    pub fn text(self) -> &'v str {
        self.view.text.get(self.range()).unwrap_or_default()
    }

    pub fn contains(self, other: Self) -> bool {
        self.span().contains(other.span())
    }

    pub fn parent(self) -> Option<Self> {
        (self.index != 0).then(|| Self::new(self.view, self.view.entries[self.index].parent))
    }

    /// Itself, and then outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Itself, and then all that it holds, in source order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.view.entries[self.index].end).map(move |it| Self::new(self.view, it))
    }

    /// The function around it, or else the whole file.
    pub fn function(self) -> Self {
        let function = self.ancestors().find(|node| matches!(node.shape(), Shape::Function));
        function.unwrap_or(self.view.root())
    }

    /// The innermost statement around it in the same function.
    pub fn statement(self) -> Option<Self> {
        self.ancestors()
            .take_while(|node| !matches!(node.shape(), Shape::Function))
            .find(|node| matches!(node.shape(), Shape::Statement))
    }

    /// The block that this statement is directly in; none for a body without braces.
    pub fn block(self) -> Option<Self> {
        self.parent().filter(|parent| matches!(parent.shape(), Shape::Block))
    }

    pub fn without_parentheses(mut self) -> Self {
        while let Shape::Parenthesized(inner) = self.shape() {
            self = self.view.around(*inner);
        }
        self
    }

    pub fn call(self) -> Option<Call<'v>> {
        let Shape::Call { callee, receiver, name, arguments, is_new } = self.shape() else {
            return None;
        };
        Some(Call {
            node: self,
            callee: *callee,
            receiver: receiver.map(|span| self.view.around(span)),
            name: self.view.around(*name),
            arguments: self.nodes(arguments),
            is_new: *is_new,
        })
    }

    /// The call of a method on this.
    pub fn method_call(self) -> Option<Call<'v>> {
        self.parent()?.call().filter(|call| call.receiver == Some(self))
    }

    /// A collection's items, or a call's arguments.
    pub fn items(self) -> Option<Vec<Self>> {
        match self.shape() {
            Shape::Collection(items) | Shape::Call { arguments: items, .. } => {
                Some(self.nodes(items))
            }
            _ => None,
        }
    }

    pub fn is_collection(self) -> bool {
        matches!(self.shape(), Shape::Collection(_))
    }

    /// The key and the value.
    pub fn pair(self) -> Option<(Self, Self)> {
        let Shape::Pair { key, value } = self.shape() else { return None };
        Some((self.view.around(*key), self.view.around(*value)))
    }

    /// The pair with this key, among a collection's items or a call's arguments.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.items()?.into_iter().find(|item| item.pair().is_some_and(|it| it.0.label() == key))
    }

    /// The word that names it: `b` in `a.b`, `a["b"]`, `$b`, `"b"` and `b()`.
    pub fn label(self) -> &'v str {
        let span = match *self.shape() {
            Shape::Member { name, .. } | Shape::Call { name, .. } => name,
            Shape::Index { key, .. } => key,
            _ => self.span(),
        };
        self.view.text[span.range()].trim_matches(['"', '\'', '`', '$', '\\'])
    }

    /// Its dotted name, with what the file imports spelled out.
    pub fn qualified(self) -> String {
        self.view.qualify(self.text())
    }

    fn nodes(self, spans: &[Span]) -> Vec<Self> {
        spans.iter().map(|span| self.view.around(*span)).collect()
    }
}

impl<'v> Call<'v> {
    /// The callee's dotted name, with what the file imports spelled out.
    pub fn qualified(&self) -> String {
        self.node.view.qualify(&self.node.view.text[self.callee.range()])
    }

    /// The argument at a position, if it has no keyword and none before it is spread.
    pub fn positional(&self, index: usize) -> Option<Node<'v>> {
        let is_plain = |it: &Node<'_>| !matches!(it.shape(), Shape::Pair { .. } | Shape::Spread);
        self.arguments.iter().copied().take_while(is_plain).nth(index)
    }
}

impl View<'_> {
    fn qualify(&self, name: &str) -> String {
        let name: String = name.trim_start_matches('\\').split_whitespace().collect();
        let imported = self.imports.iter().find_map(|import| {
            let rest = name.strip_prefix(&import.local)?;
            (rest.is_empty() || rest.starts_with('.')).then(|| format!("{}{rest}", import.path))
        });
        imported.unwrap_or(name)
    }
}
