//! Where a variable is written and read. Variables are told apart by name and function only, so
//! shadowing counts as one more write.

use super::{Binding, Node, Shape};

/// How many variables [`Node::resolved`] looks through.
const MAX_COPIES: usize = 4;

#[derive(Clone, Copy)]
pub struct Assignment<'v> {
    pub node: Node<'v>,
    pub target: Node<'v>,
    pub value: Option<Node<'v>>,
    pub declared_type: Option<Node<'v>>,
    pub kind: Binding,
}

impl<'v> Node<'v> {
    pub fn assignment(self) -> Option<Assignment<'v>> {
        let Shape::Assignment { target, value, declared_type, kind } = *self.shape() else {
            return None;
        };
        let node = |span| self.view.around(span);
        let (value, declared_type) = (value.map(node), declared_type.map(node));
        Some(Assignment { node: self, target: node(target), value, declared_type, kind })
    }

    /// The assignment whose whole value this is.
    pub fn assigned_by(self) -> Option<Assignment<'v>> {
        self.parent()?.assignment().filter(|it| it.value == Some(self) && it.kind == Binding::Whole)
    }

    pub fn is_name(self) -> bool {
        matches!(self.shape(), Shape::Name)
    }

    /// Every place where this variable is named, in the nearest function that writes it or else
    /// outside all functions.
    pub fn mentions(self) -> Vec<Self> {
        if !self.is_name() {
            return Vec::new();
        }
        let is_scope = |node: &Self| matches!(node.shape(), Shape::Function);
        let mut scopes = self.ancestors().filter(is_scope).chain([self.view.root()]);
        let found = scopes.find_map(|scope| {
            let is_same = |node: &Self| node.is_name() && node.text() == self.text();
            let mentions: Vec<Self> = scope.descendants().filter(is_same).collect();
            let is_own = mentions.iter().any(|it| it.write().is_some() && it.function() == scope);
            is_own.then_some(mentions)
        });
        found.unwrap_or_default()
    }

    pub fn writes(self) -> Vec<Assignment<'v>> {
        self.mentions().into_iter().filter_map(Self::write).collect()
    }

    pub fn reads(self) -> Vec<Self> {
        self.mentions().into_iter().filter(|mention| mention.write().is_none()).collect()
    }

    /// The one assignment whose value this variable surely has here.
    pub fn definition(self) -> Option<Assignment<'v>> {
        let writes = self.writes();
        let last = match writes[..] {
            [only] if only.node.function() != self.function() => only,
            _ => *writes.iter().rfind(|write| write.node.range().end <= self.range().start)?,
        };
        let statement = last.node.parent().filter(|it| Some(*it) == last.node.statement())?;
        let is_field = matches!(statement.parent()?.shape(), Shape::Class);
        let is_sure = last.kind == Binding::Whole
            && last.target.is_name()
            && last.value.is_some()
            && (is_field || statement.block().is_some())
            && statement.parent()?.contains(self)
            && (writes.len() == 1 || last.node.function() == self.function())
            && !self.changes_between(last.node, self);
        is_sure.then_some(last)
    }

    /// The expression that gives this its value: itself, unless it is a variable with a definition.
    pub fn resolved(self) -> Self {
        let next = |node: &Self| Some(node.definition()?.value?.without_parentheses());
        let copies = std::iter::successors(Some(self.without_parentheses()), next);
        copies.take(MAX_COPIES).last().unwrap_or(self)
    }

    /// The type that this variable is declared with.
    pub fn declared_type(self) -> Option<Node<'v>> {
        let writes = self.writes().into_iter().filter(|it| it.declared_type.is_some());
        let (before, after): (Vec<_>, Vec<_>) =
            writes.partition(|write| write.node.range().start <= self.range().start);
        before.last().or(after.first())?.declared_type
    }

    /// Whether this variable may be written after `earlier` runs and before `later` does.
    pub fn changes_between(self, earlier: Self, later: Self) -> bool {
        // The outermost statement that holds `later` alone may be a loop.
        let apart = later.ancestors().take_while(|node| !node.contains(earlier)).last();
        let end = apart.unwrap_or(later).range().end;
        self.writes().iter().any(|write| {
            let is_after = write.node.contains(later) && write.node.parent() == apart;
            !is_after && (earlier.range().end..end).contains(&write.target.range().start)
        })
    }

    /// The assignment that has this name as its target, or as one of them.
    fn write(self) -> Option<Assignment<'v>> {
        let is_pattern = |node: &Self| {
            matches!(
                node.shape(),
                Shape::Collection(_) | Shape::Pair { .. } | Shape::Spread | Shape::Other
            )
        };
        let outer = self.parent()?.ancestors().find(|node| !is_pattern(node))?;
        outer.assignment().filter(|assignment| assignment.target.contains(self))
    }
}
