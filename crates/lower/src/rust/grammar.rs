//! The node and field names of tree-sitter-rust that the lowering tells apart.

use std::sync::LazyLock;

use sluice_ir::{Name, Span};

use crate::tree::{self, Grammar, Syntax, grammar_names};

pub type Node<'t> = tree::Node<'t, Kind>;
pub type Tree<'s> = tree::Tree<'s, Kind>;

pub static GRAMMAR: LazyLock<Grammar<Kind>> =
    LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE));

grammar_names!(
    /// What a node is. A `Token` is a keyword or punctuation.
    Kind {
        Token,
        Error,
        Comment = "line_comment" | "block_comment",
        Inert = "foreign_mod_item" | "associated_type" | "empty_statement"
            | "shebang" | "lifetime" | "lifetime_parameter",

        Module = "mod_item",
        Use = "use_declaration",
        UseAs = "use_as_clause",
        UseList = "use_list",
        ScopedUseList = "scoped_use_list",
        UseGlob = "use_wildcard",
        ExternCrate = "extern_crate_declaration",
        Struct = "struct_item" | "union_item",
        Enum = "enum_item",
        Variant = "enum_variant",
        NamedField = "field_declaration",
        OrderedFields = "ordered_field_declaration_list",
        Trait = "trait_item",
        Impl = "impl_item",
        Alias = "type_item",
        Const = "const_item",
        Static = "static_item",
        MacroDefinition = "macro_definition",
        MacroRule = "macro_rule",
        MacroParameter = "token_binding_pattern",
        Function = "function_item" | "function_signature_item",
        Modifiers = "function_modifiers",
        Visibility = "visibility_modifier",
        Mutable = "mutable_specifier",
        Parameter = "parameter",
        SelfParameter = "self_parameter",
        OuterAttribute = "attribute_item",
        InnerAttribute = "inner_attribute_item",
        WhereClause = "where_clause",

        Identifier = "identifier" | "type_identifier" | "field_identifier" | "primitive_type"
            | "shorthand_field_identifier" | "self" | "super" | "crate" | "metavariable",
        ScopedName = "scoped_identifier" | "scoped_type_identifier",
        GenericType = "generic_type" | "generic_type_with_turbofish",
        TypeWrapper = "reference_type" | "pointer_type" | "qualified_type",
        BracketedType = "bracketed_type" | "bounded_type",
        TraitType = "abstract_type" | "dynamic_type",
        ArrayType = "array_type",
        TupleType = "tuple_type",
        TypeBinding = "type_binding",

        Block = "block",
        BlockWrapper = "unsafe_block" | "const_block" | "else_clause",
        AsyncBlock = "async_block" | "try_block" | "gen_block",
        Statement = "expression_statement",
        Let = "let_declaration",
        LetCondition = "let_condition",
        LetChain = "let_chain",
        If = "if_expression",
        Match = "match_expression",
        MatchArm = "match_arm",
        Loop = "loop_expression" | "while_expression",
        For = "for_expression",
        Label = "label",
        Break = "break_expression",
        Continue = "continue_expression",
        Return = "return_expression",

        Call = "call_expression",
        GenericFunction = "generic_function",
        Field = "field_expression",
        Index = "index_expression",
        Try = "try_expression",
        Await = "await_expression",
        Assignment = "assignment_expression",
        CompoundAssignment = "compound_assignment_expr",
        Binary = "binary_expression",
        Unary = "unary_expression",
        Borrow = "reference_expression",
        Cast = "type_cast_expression",
        Range = "range_expression",
        Closure = "closure_expression",
        Parenthesized = "parenthesized_expression",
        Array = "array_expression",
        Tuple = "tuple_expression",
        StructLiteral = "struct_expression",

        BaseValue = "base_field_initializer",
        Macro = "macro_invocation",
        Tokens = "token_tree",

        String = "string_literal" | "raw_string_literal" | "char_literal",
        Integer = "integer_literal",
        Boolean = "boolean_literal",

        TuplePattern = "tuple_pattern" | "slice_pattern",
        VariantPattern = "tuple_struct_pattern",
        StructPattern = "struct_pattern",
        FieldPattern = "field_pattern",
        OrPattern = "or_pattern",
        RangePattern = "range_pattern",
        CapturedPattern = "captured_pattern",
        PatternWrapper = "mut_pattern" | "ref_pattern" | "reference_pattern",
        RestPattern = "remaining_field_pattern",
        ClosureParameters = "closure_parameters",
    }
);

grammar_names!(
    /// What a child is to its parent.
    Role {
        Alias = "alias",
        Alternative = "alternative",
        Argument = "argument",
        Arguments = "arguments",
        Body = "body",
        Bounds = "bounds",
        Condition = "condition",
        Consequence = "consequence",
        Element = "element",
        Field = "field",
        Function = "function",
        Left = "left",
        Length = "length",
        List = "list",
        Macro = "macro",
        Name = "name",
        Parameters = "parameters",
        Path = "path",
        Pattern = "pattern",
        ReturnType = "return_type",
        Right = "right",
        Trait = "trait",
        Type = "type",
        TypeArguments = "type_arguments",
        TypeParameters = "type_parameters",
        Value = "value",
    }
);

impl Syntax for Kind {
    tree::usual_names!();

    /// The wildcard `_` is a token, and takes a position in a pattern.
    fn has_telling_tokens(self) -> bool {
        matches!(
            self,
            Self::Binary
                | Self::CompoundAssignment
                | Self::Tokens
                | Self::TuplePattern
                | Self::VariantPattern
                | Self::ClosureParameters
        )
    }

    fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::Identifier
                | Self::String
                | Self::Boolean
                | Self::Inert
                | Self::Label
                | Self::Modifiers
                | Self::Visibility
        )
    }
}

impl Node<'_> {
    /// The name that this declares; empty in broken code.
    pub fn own_name(self) -> Name {
        self.get(Role::Name).map(Self::name).unwrap_or_default()
    }

    /// What is left of `&x`, `*x` and `(x)`.
    pub fn referent(mut self) -> Self {
        while let Some(inner) = match self.kind() {
            Kind::Borrow => self.get(Role::Value),
            Kind::Parenthesized => self.first(),
            Kind::Unary if self.text().starts_with('*') => self.first(),
            _ => None,
        } {
            self = inner;
        }
        self
    }

    /// The children other than attributes, such as a call's arguments.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.kind() != Kind::OuterAttribute)
    }

    /// The patterns in a list of them, wildcards included.
    pub fn positions(self) -> impl Iterator<Item = Self> {
        self.children_and_tokens().filter(|child| match child.kind() {
            Kind::Token => child.text() == "_",
            _ => child.role() != Role::Type,
        })
    }

    pub fn is_token(self, text: &str) -> bool {
        self.kind() == Kind::Token && self.text() == text
    }

    pub fn is_mutable(self) -> bool {
        self.find(Kind::Mutable).is_some()
    }

    pub fn label(self) -> Option<Name> {
        self.first().filter(|first| first.kind() == Kind::Label).map(Self::name)
    }

    /// The whole of it, or if it has a body, what comes before.
    pub fn header(self) -> Span {
        let body = self.get(Role::Body).or_else(|| self.get(Role::Consequence));
        let body = body.filter(|_| self.kind() != Kind::StructLiteral);
        Span::new(self.span().start, body.map_or(self.span().end, |body| body.span().start))
    }
}
