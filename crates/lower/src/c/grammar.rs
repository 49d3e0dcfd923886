//! The nodes of the C and C++ grammars that the lowering tells apart.

use std::sync::LazyLock;

use super::Dialect;
use crate::tree::{self, Grammar, Syntax, grammar_names};

pub type Node<'t> = tree::Node<'t, Kind>;

static C: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_c::LANGUAGE));
static CPP: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_cpp::LANGUAGE));

pub fn grammar(dialect: Dialect) -> &'static Grammar<Kind> {
    match dialect {
        Dialect::C => &C,
        Dialect::Cpp => &CPP,
    }
}

grammar_names!(Kind {
    Token,
    Error = "ERROR",
    Comment = "comment",

    Wrapper = "template_declaration" | "linkage_specification" | "declaration_list"
        | "friend_declaration",
    Namespace = "namespace_definition",
    NamespaceAlias = "namespace_alias_definition",
    Using = "using_declaration",
    Function = "function_definition",
    Declaration = "declaration" | "field_declaration",
    Typedef = "type_definition" | "alias_declaration",
    Class = "struct_specifier" | "union_specifier" | "class_specifier",
    Bases = "base_class_clause",
    Enum = "enum_specifier",
    Enumerator = "enumerator",
    FieldInitializers = "field_initializer_list",
    Parameter = "parameter_declaration" | "optional_parameter_declaration",
    ParameterPack = "variadic_parameter_declaration",
    Parameters = "parameter_list",
    Modifier = "storage_class_specifier" | "type_qualifier" | "access_specifier",
    Primitive = "primitive_type" | "sized_type_specifier",
    Auto = "placeholder_type_specifier",
    TypeDescriptor = "type_descriptor",

    InitDeclarator = "init_declarator",
    PointerDeclarator = "pointer_declarator" | "abstract_pointer_declarator",
    ReferenceDeclarator = "reference_declarator" | "abstract_reference_declarator",
    ArrayDeclarator = "array_declarator" | "abstract_array_declarator",
    FunctionDeclarator = "function_declarator" | "abstract_function_declarator",
    InnerDeclarator = "parenthesized_declarator" | "variadic_declarator",
    Bindings = "structured_binding_declarator",

    Block = "compound_statement",
    ExpressionStatement = "expression_statement" | "init_statement",
    If = "if_statement",
    Condition = "condition_clause",
    Switch = "switch_statement",
    Case = "case_statement",
    While = "while_statement",
    Do = "do_statement",
    For = "for_statement",
    ForRange = "for_range_loop",
    Break = "break_statement",
    Continue = "continue_statement",
    Goto = "goto_statement",
    Labelled = "labeled_statement",
    Return = "return_statement" | "co_return_statement",
    Throw = "throw_statement",
    Try = "try_statement",
    Catch = "catch_clause",
    Clause = "else_clause" | "seh_try_statement" | "seh_except_clause" | "seh_finally_clause",

    Identifier = "identifier" | "field_identifier" | "type_identifier" | "namespace_identifier"
        | "statement_identifier" | "operator_name" | "destructor_name" | "this",
    Qualified = "qualified_identifier" | "nested_namespace_specifier",
    Template = "template_type" | "template_function" | "template_method",
    Number = "number_literal",
    String = "string_literal" | "raw_string_literal",
    Strings = "concatenated_string",
    Character = "char_literal",
    True = "true",
    False = "false",
    Null = "null",
    SizeOf = "sizeof_expression" | "alignof_expression" | "offsetof_expression",
    Parenthesized = "parenthesized_expression" | "co_await_expression" | "user_defined_literal",
    Comma = "comma_expression",
    Assignment = "assignment_expression",
    Binary = "binary_expression",
    Unary = "unary_expression" | "pointer_expression",
    Update = "update_expression",
    Conditional = "conditional_expression",
    Cast = "cast_expression" | "compound_literal_expression",
    Call = "call_expression",
    Arguments = "argument_list",
    PackExpansion = "parameter_pack_expansion",
    New = "new_expression",
    Delete = "delete_expression",
    Field = "field_expression",
    Subscript = "subscript_expression",
    Initializers = "initializer_list",
    Designated = "initializer_pair",
    FieldDesignator = "field_designator",
    Lambda = "lambda_expression",
    Capture = "lambda_capture_initializer",
});

grammar_names!(Role {
    Alternative = "alternative",
    Argument = "argument",
    Arguments = "arguments" | "indices",
    Body = "body",
    Captures = "captures",
    Condition = "condition",
    Consequence = "consequence",
    Declarator = "declarator",
    Designator = "designator",
    Field = "field",
    Function = "function",
    Index = "index",
    Initializer = "initializer",
    Label = "label",
    Left = "left",
    Name = "name",
    Parameters = "parameters",
    Right = "right",

    Size = "size" | "length",
    Type = "type",
    Update = "update",
    Value = "value" | "default_value",
});

impl Syntax for Kind {
    tree::usual_names!();

    fn has_telling_tokens(self) -> bool {
        matches!(self, Self::Assignment | Self::Binary | Self::Unary | Self::Update)
    }

    fn is_leaf(self) -> bool {
        use Kind::*;
        matches!(self, Identifier | String | Character | Primitive | Modifier | Null | Auto)
    }

    fn is_transparent(self) -> bool {
        matches!(self, Self::Error | Self::Wrapper)
    }
}

impl<'t> Node<'t> {
    pub fn has_modifier(self, keyword: &str) -> bool {
        self.all_of(Kind::Modifier).any(|modifier| modifier.text() == keyword)
    }

    /// The expression inside any parentheses and casts.
    pub fn uncast(mut self) -> Self {
        while let (Kind::Cast, Some(inner)) =
            (self.without_parentheses().kind(), self.without_parentheses().get(Role::Value))
        {
            self = inner;
        }
        self.without_parentheses()
    }

    /// The operands of a binary expression with one of these operators.
    pub fn operands(self, operators: &[&str]) -> Option<(Self, Self)> {
        let is_match = self.kind() == Kind::Binary && operators.contains(&self.operator());
        is_match.then(|| self.get(Role::Left).zip(self.get(Role::Right))).flatten()
    }

    /// Every operand of `a + b + c` or another chain of these operators, in order.
    pub fn chain(mut self, operators: &[&str]) -> Vec<Self> {
        let mut operands = Vec::new();
        while let Some((left, right)) = self.operands(operators) {
            operands.push(right);
            self = left;
        }
        operands.push(self);
        operands.reverse();
        operands
    }

    /// The operand of a unary expression with this operator.
    pub fn operand_of(self, operator: &str) -> Option<Self> {
        let is_match =
            matches!(self.kind(), Kind::Unary | Kind::Update) && self.operator() == operator;
        is_match.then(|| self.get(Role::Argument)).flatten()
    }

    /// The array and index of `array[index]`.
    pub fn subscript(self) -> Option<(Self, Self)> {
        let array = self.get(Role::Argument).filter(|_| self.kind() == Kind::Subscript)?;
        Some((array, self.get(Role::Index).or_else(|| self.items(Role::Arguments).next())?))
    }

    /// The arguments of a call of the function with this name.
    pub fn call_of(self, name: &str) -> Option<Vec<Self>> {
        let callee = self.get(Role::Function).filter(|_| self.kind() == Kind::Call)?;
        (callee.last_name() == name).then(|| self.items(Role::Arguments).collect())
    }

    /// The segments of a name such as `a::b<T>::c`; the first is empty in `::a`.
    pub fn segments(mut self) -> Vec<&'t str> {
        let mut segments = Vec::new();
        while self.kind() == Kind::Qualified {
            let mut parts = self.children();
            let (Some(first), second) = (parts.next(), parts.next()) else { break };
            segments.push(if second.is_some() { first.plain_name() } else { "" });
            self = second.unwrap_or(first);
        }
        segments.push(self.plain_name());
        segments
    }

    /// The last part of a name, with its template arguments.
    fn unqualified(mut self) -> Self {
        while let Some(name) = self.get(Role::Name).filter(|_| self.kind() == Kind::Qualified) {
            self = name;
        }
        self
    }

    pub fn last_name(self) -> &'t str {
        self.unqualified().plain_name()
    }

    fn plain_name(self) -> &'t str {
        match self.kind() {
            Kind::Identifier | Kind::Primitive => self.text(),
            Kind::Template => self.get(Role::Name).map_or("", Self::text),
            _ => "",
        }
    }

    /// The first argument of the template that a name ends with.
    pub fn template_argument(self) -> Option<Self> {
        Some(self.unqualified())
            .filter(|it| it.kind() == Kind::Template)?
            .items(Role::Arguments)
            .next()
    }

    pub fn is_name(self) -> bool {
        matches!(self.kind(), Kind::Identifier | Kind::Qualified | Kind::Template)
    }
}
