//! Java's syntax tree, and the questions that the lowering asks of its nodes.

use std::sync::LazyLock;

use sluice_ir::Name;

use super::grammar::{Kind, Role};
use crate::tree::{self, Grammar, Syntax};

pub type Node<'t> = tree::Node<'t, Kind>;

pub static GRAMMAR: LazyLock<Grammar<Kind>> =
    LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE));

impl Syntax for Kind {
    tree::usual_names!();

    fn has_telling_tokens(self) -> bool {
        matches!(
            self,
            Self::Modifiers
                | Self::Import
                | Self::Assignment
                | Self::Binary
                | Self::Unary
                | Self::Update
        )
    }

    fn is_leaf(self) -> bool {
        matches!(self, Self::Identifier | Self::String | Self::Primitive)
    }

    fn is_transparent(self) -> bool {
        matches!(self, Self::Error | Self::EnumMembers)
    }

    /// The grammar lets a string run over lines, which Java does not.
    fn runs_away(self, text: &str) -> bool {
        self == Self::String && !text.starts_with("\"\"\"") && text.contains('\n')
    }
}

impl Node<'_> {
    /// The name that this declares or calls; empty in broken code.
    pub fn own_name(self) -> Name {
        self.get(Role::Name).map(Self::name).unwrap_or_default()
    }

    pub fn has_modifier(self, keyword: &str) -> bool {
        self.find(Kind::Modifiers).is_some_and(|list| list.tokens().any(|token| token == keyword))
    }

    pub fn annotations(self) -> impl Iterator<Item = Self> {
        self.find(Kind::Modifiers).into_iter().flat_map(|list| list.all_of(Kind::Annotation))
    }
}
