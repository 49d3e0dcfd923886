//! A syntax tree, copied out of tree-sitter into one flat list.
//!
//! Moving around a tree-sitter tree costs a call into C at every step. One cursor walk copies
//! what the lowering reads, and everything after that is indexing.

use std::cell::RefCell;
use std::fmt::Debug;

use sluice_ir::{Name, Op, Operand, Span};
use tree_sitter::{Language, Parser, TreeCursor};
use tree_sitter_language::LanguageFn;

use crate::control::{Lowering, Parent};
use crate::effort::{self, Allowance};
use crate::{Refusal, SyntaxError, repair};

/// Declares an enum of grammar names; those not listed are `Other`.
macro_rules! grammar_names {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $(= $($text:literal)|+)?,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
            Other,
        }

        impl $name {
            pub fn named(name: &str) -> Self {
                match name {
                    $($($($text)|+ => Self::$variant,)?)*
                    _ => Self::Other,
                }
            }
        }
    };
}

/// The items of [`Syntax`] that follow from a front end's `Kind` and `Role`.
macro_rules! usual_names {
    () => {
        type Role = Role;

        const TOKEN: Self = Self::Token;
        const ERROR: Self = Self::Error;
        const COMMENT: Self = Self::Comment;
        const PARENTHESIZED: Self = Self::Parenthesized;

        fn named(name: &str) -> Self {
            Self::named(name)
        }

        fn role_named(name: &str) -> Role {
            Role::named(name)
        }
    };
}

pub(crate) use {grammar_names, usual_names};

/// The kinds of node that one front end tells apart.
pub trait Syntax: Copy + Eq + Debug + 'static {
    /// What a child is to its parent.
    type Role: Copy + Eq;

    /// A keyword or punctuation.
    const TOKEN: Self;
    const ERROR: Self;
    const COMMENT: Self;
    const PARENTHESIZED: Self;

    fn named(name: &str) -> Self;

    fn role_named(name: &str) -> Self::Role;

    /// Its keywords or operators change what it means, so they are kept.
    fn has_telling_tokens(self) -> bool;

    /// Its text says all that there is to know.
    fn is_leaf(self) -> bool;

    /// Its children count as members of its parent.
    fn is_transparent(self) -> bool {
        self == Self::ERROR
    }

    /// Whether the grammar accepts `text` as a node of this kind only by running past a fault.
    fn runs_away(self, _text: &str) -> bool {
        false
    }
}

/// A grammar, with what each of its symbol and field numbers means.
pub struct Grammar<K: Syntax> {
    language: Language,
    kinds: Vec<K>,
    roles: Vec<K::Role>,
}

impl<K: Syntax> Grammar<K> {
    pub fn new(language: LanguageFn) -> Self {
        effort::measure();
        let language = Language::new(language);
        let kind = |id| match language.node_kind_for_id(id) {
            Some(name) if language.node_kind_is_named(id) => K::named(name),
            _ => K::TOKEN,
        };
        let role = |id| K::role_named(language.field_name_for_id(id).unwrap_or_default());
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let roles = (0..=language.field_count() as u16).map(role).collect();
        Self { language, kinds, roles }
    }
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

pub struct Tree<'s, K: Syntax> {
    text: &'s str,
    /// In source order, each node before its descendants.
    entries: Vec<Entry<K>>,
    pub comments: Vec<Span>,
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Copy)]
pub struct Node<'t, K: Syntax> {
    tree: &'t Tree<'t, K>,
    index: u32,
}

struct Entry<K: Syntax> {
    kind: K,
    role: K::Role,
    span: Span,
    /// The index after the last descendant.
    end: u32,
}

impl<'s, K: Syntax> Tree<'s, K> {
    /// Parses `text`, mending a local syntax error that would lose the code around it.
    pub fn parse(grammar: &Grammar<K>, text: &'s str) -> Result<Self, Refusal> {
        Self::parse_as_is(grammar, text)?.mended(grammar)
    }

    /// The same for a grammar that lacks some valid syntax. If there are errors, it is first shown
    /// what `respell` makes of the text, in which every token must keep its place.
    pub fn parse_respelled(
        grammar: &Grammar<K>,
        text: &'s str,
        respell: fn(&str) -> String,
    ) -> Result<Self, Refusal> {
        let tree = Self::parse_as_is(grammar, text)?;
        let respelled = tree.errors.first().map(|_| respell(text)).filter(|it| it != text);
        match respelled.and_then(|code| Self::parse_part(grammar, text, &code, 0)) {
            Some(sound) => Ok(Self { comments: tree.comments, ..sound }),
            None => tree.mended(grammar),
        }
    }

    fn mended(self, grammar: &Grammar<K>) -> Result<Self, Refusal> {
        let first_error = |text: &str| match Tree::parse_as_is(grammar, text) {
            Ok(tree) => tree.errors.first().map(|error| error.span.range()),
            Err(_) => Some(0..0),
        };
        let mended = (self.errors.first().filter(|_| !self.has_recovered()))
            .and_then(|error| repair::mend(self.text, error.span.range(), first_error));
        let Some(mended) = mended else { return Ok(self) };
        // Every token that is left is where it was, so the original text still serves.
        let Tree { entries, comments, .. } = Tree::parse_as_is(grammar, &mended)?;
        Ok(Self { entries, comments, ..self })
    }

    /// Whether no statement is lost: semicolons are missing, or the only error is within one line.
    fn has_recovered(&self) -> bool {
        if self.errors.iter().all(|error| error.message == "expected `;`") {
            return true;
        }
        let [error] = &self.errors[..] else { return false };
        let line = repair::line_at(self.text, error.span.range().start);
        let runs_away =
            self.entries.iter().any(|it| it.kind.runs_away(&self.text[it.span.range()]));
        !runs_away
            && error.span.range().end <= line.end
            && self.text[line].trim_end().ends_with([';', ')'])
    }

    pub fn parse_as_is(grammar: &Grammar<K>, text: &'s str) -> Result<Self, Refusal> {
        Self::parse_within(grammar, text, Allowance::new(text.len()))
    }

    fn parse_within(
        grammar: &Grammar<K>,
        text: &'s str,
        allowance: Allowance,
    ) -> Result<Self, Refusal> {
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.language).expect("the grammar suits this tree-sitter");
            effort::parse(parser, text, allowance)
        })?;
        let root = parsed.root_node();
        let entries = Vec::with_capacity(root.descendant_count());
        let mut tree = Self { text, entries, comments: Vec::new(), errors: Vec::new() };
        tree.copy(grammar, root.walk(), root.has_error());
        Ok(tree)
    }

    /// Parses `code` as if it stood at `offset` in `text`, whose tokens it must leave in place.
    /// It serves for a part that the grammar does not look into, such as a macro's arguments.
    pub fn parse_part(
        grammar: &Grammar<K>,
        text: &'s str,
        code: &str,
        offset: u32,
    ) -> Option<Self> {
        let allowance = Allowance::of_part(code.len());
        let Tree { mut entries, errors, .. } = Tree::parse_within(grammar, code, allowance).ok()?;
        for Entry { span, .. } in &mut entries {
            *span = Span::new(span.start + offset, span.end + offset);
        }
        errors.is_empty().then_some(Self { text, entries, comments: Vec::new(), errors })
    }

    pub fn root(&self) -> Node<'_, K> {
        Node { tree: self, index: 0 }
    }

    fn copy(&mut self, grammar: &Grammar<K>, mut cursor: TreeCursor<'_>, has_errors: bool) {
        let mut ancestors: Vec<usize> = Vec::new();
        loop {
            let node = cursor.node();
            // The symbol of an error lies outside the grammar's own range.
            let kind = grammar.kinds.get(usize::from(node.kind_id())).map_or(K::ERROR, |k| *k);
            let span = || Span::new(node.start_byte() as u32, node.end_byte() as u32);
            let parent = ancestors.last().map(|&index| self.entries[index].kind);
            if has_errors && node.is_missing() {
                self.note_error(span(), format!("expected `{}`", node.kind()));
            } else if kind == K::ERROR {
                self.note_error(span(), "invalid syntax".into());
            }
            if kind == K::COMMENT {
                self.comments.push(span());
            } else if kind != K::TOKEN || parent.is_some_and(K::has_telling_tokens) {
                let field = cursor.field_id().map_or(0, |id| usize::from(id.get()));
                let index = self.entries.len();
                let (role, end) = (grammar.roles[field], index as u32 + 1);
                self.entries.push(Entry { kind, role, span: span(), end });
                if kind != K::TOKEN && !kind.is_leaf() && cursor.goto_first_child() {
                    ancestors.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(index) = ancestors.pop() else { return };
                self.entries[index].end = self.entries.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    /// An error inside another says nothing new.
    fn note_error(&mut self, span: Span, message: String) {
        if !self.errors.last().is_some_and(|outer| outer.span.contains(span)) {
            self.errors.push(SyntaxError { span, message });
        }
    }
}

impl<K: Syntax> Parent for Node<'_, K> {
    type Role = K::Role;

    fn child(self, role: K::Role) -> Option<Self> {
        self.get(role)
    }
}

impl<'t, K: Syntax> Node<'t, K> {
    pub fn kind(self) -> K {
        self.entry().kind
    }

    pub fn role(self) -> K::Role {
        self.entry().role
    }

    pub fn span(self) -> Span {
        self.entry().span
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.span().range()).unwrap_or_default()
    }

    pub fn name(self) -> Name {
        Name::from(self.text())
    }

    /// The children other than keywords and punctuation.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.children_and_tokens().filter(|child| child.kind() != K::TOKEN)
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn all(self, role: K::Role) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == role)
    }

    pub fn get(self, role: K::Role) -> Option<Self> {
        self.all(role).next()
    }

    pub fn all_of(self, kind: K) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.kind() == kind)
    }

    pub fn find(self, kind: K) -> Option<Self> {
        self.all_of(kind).next()
    }

    /// The children of the child with this role, such as a call's arguments.
    pub fn items(self, role: K::Role) -> impl Iterator<Item = Self> {
        self.get(role).into_iter().flat_map(Self::children)
    }

    pub fn tokens(self) -> impl Iterator<Item = &'t str> {
        self.children_and_tokens().filter(|child| child.kind() == K::TOKEN).map(Self::text)
    }

    pub fn operator(self) -> &'t str {
        self.tokens().next().unwrap_or_default()
    }

    pub fn without_parentheses(mut self) -> Self {
        while self.kind() == K::PARENTHESIZED
            && let Some(inner) = self.first()
        {
            self = inner;
        }
        self
    }

    /// The declarations of a file or class body, including those that error recovery set aside.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let mut index = self.index + 1;
        std::iter::from_fn(move || {
            while index < self.entry().end {
                let node = Self { index, ..self };
                if node.kind().is_transparent() {
                    index += 1;
                } else {
                    index = node.entry().end;
                    return Some(node);
                }
            }
            None
        })
    }

    pub fn children_and_tokens(self) -> impl Iterator<Item = Self> {
        let at = move |index| (index < self.entry().end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().end))
    }

    fn entry(self) -> &'t Entry<K> {
        &self.tree.entries[self.index as usize]
    }
}

/// Lowers what is left of an expression with a syntax error.
pub fn remains<'t, K: Syntax>(
    lowerer: &mut impl Lowering<Node<'t, K>>,
    node: Node<'t, K>,
) -> Option<Operand> {
    let parts: Box<[Operand]> = node.children().map(|part| lowerer.expression(part)).collect();
    (!parts.is_empty()).then(|| lowerer.builder().emit(Op::Derived(parts), node.span()))
}
