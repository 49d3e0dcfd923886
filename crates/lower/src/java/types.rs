//! Declared types, and what they say about a value.

use sluice_ir::{Name, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::names::{TypeBinding, segments};
use super::syntax::Node;

#[derive(Clone, Copy)]
pub struct Type<'t> {
    /// Of an array, the type of its innermost elements.
    node: Node<'t>,
    is_array: bool,
}

impl<'t> Type<'t> {
    pub fn new(mut node: Node<'t>) -> Self {
        let mut is_array = false;
        loop {
            let inner = match node.kind() {
                Kind::AnnotatedType => node.children().last(),
                Kind::ArrayType => node.get(Role::Element),
                _ => None,
            };
            is_array |= node.kind() == Kind::ArrayType;
            match inner {
                Some(inner) => node = inner,
                None => return Self { node, is_array },
            }
        }
    }

    /// The type of a variable, method, cast or `new`.
    pub fn of(declaration: Node<'t>) -> Option<Self> {
        Self::of_declarator(declaration, declaration)
    }

    /// The type of one variable of a declaration; `int a, b[]` declares two.
    pub fn of_declarator(declaration: Node<'t>, declarator: Node<'t>) -> Option<Self> {
        let declared = Self::new(declaration.get(Role::Type)?);
        Some(if declarator.get(Role::Dimensions).is_some() { declared.array() } else { declared })
    }

    pub fn array(self) -> Self {
        Self { is_array: true, ..self }
    }

    /// The name without package, type arguments or brackets.
    pub fn base_name(self) -> &'t str {
        segments(self.node).and_then(|path| path.last().copied()).unwrap_or(self.node.text())
    }

    /// The same with an array's brackets.
    pub fn simple_name(self) -> Name {
        let base = self.base_name();
        if self.is_array { Name::from(&format!("{base}[]")) } else { Name::from(base) }
    }

    /// The type of an array's elements, or the only type argument of a container.
    pub fn content(self) -> Option<Self> {
        if self.is_array {
            return Some(Self { is_array: false, ..self });
        }
        let mut arguments = self.node.find(Kind::TypeArguments)?.children();
        arguments.next().filter(|_| arguments.next().is_none()).map(Self::new)
    }

    /// The last type argument, or the bound of a wildcard there.
    pub fn last_argument(self) -> Option<Self> {
        let last =
            self.node.find(Kind::TypeArguments).filter(|_| !self.is_array)?.children().last()?;
        match last.text().strip_prefix('?') {
            Some(bound) => last.children().last().filter(|_| bound.contains("extends")),
            None => Some(last),
        }
        .map(Self::new)
    }

    /// A number or boolean. `char` and `byte` are neither, for text is made of them.
    pub fn is_number(self) -> bool {
        !self.is_array && is_number(self.base_name())
    }

    /// Whoever parses input into this type leaves no text of the sender's choosing.
    pub fn excludes_text(self) -> bool {
        !self.is_array && (is_number(self.base_name()) || is_formatted(self.base_name()))
    }

    fn holds_characters(self) -> bool {
        matches!(self.base_name(), "char" | "byte" | "Character" | "Byte")
    }

    pub fn is_string(self) -> bool {
        !self.is_array && matches!(self.base_name(), "String" | "CharSequence")
    }
}

impl<'t> Lowerer<'t> {
    /// The class that a type names; unknown for a primitive or an array.
    pub fn class_of(&mut self, declared: Type<'t>) -> Operand {
        match segments(declared.node) {
            Some(path) if !declared.is_array => self.class_at(&path, declared.node.span()),
            _ => Operand::Unknown,
        }
    }

    /// The class of a type, if knowing it can help to resolve a value's methods.
    pub fn telling_class(&mut self, declared: Type<'t>) -> Option<Operand> {
        let name = declared.base_name();
        if matches!(name, "var" | "Object" | "String" | "CharSequence") || is_number(name) {
            return None;
        }
        Some(self.class_of(declared)).filter(|&class| class != Operand::Unknown)
    }

    /// Whether a string cannot be given for the type, which tells overloads apart.
    pub fn holds_only_objects(&self, declared: Type<'t>) -> bool {
        let name = declared.base_name();
        !declared.is_array
            && name.starts_with(char::is_uppercase)
            && !matches!(name, "Object" | "String" | "CharSequence" | "Serializable" | "Comparable")
            && !matches!(self.type_binding(Name::from(name)), Some(TypeBinding::Variable(_)))
            && !is_number(name)
            && !declared.holds_characters()
    }

    pub fn typed(&mut self, value: Operand, declared: Option<Type<'t>>, span: Span) -> Operand {
        match declared.and_then(|declared| self.telling_class(declared)) {
            Some(class) => self.builder.emit(Op::Typed { value, class }, span),
            None => value,
        }
    }

    /// `value` as it is once cast to, or returned as, the type.
    pub fn converted(&mut self, value: Operand, declared: Option<Type<'t>>, span: Span) -> Operand {
        if declared.is_some_and(Type::is_number) {
            return self.builder.number(value, span);
        }
        self.typed(value, declared, span)
    }

    /// Whether an expression gives characters or bytes, which stay text when held in an `int`.
    pub fn gives_character(&self, expression: Node<'t>) -> bool {
        let expression = expression.without_parentheses();
        if expression.kind() == Kind::Call {
            return matches!(
                expression.own_name().as_str(),
                "read" | "charAt" | "codePointAt" | "toCharArray" | "getBytes"
            );
        }
        let holder = expression.get(Role::Array).unwrap_or(expression);
        holder.kind() == Kind::Identifier
            && (self.builder.lookup(holder.name()))
                .and_then(|variable| self.variable_types.get(&variable))
                .is_some_and(|declared| declared.holds_characters())
    }

    /// Brings a generic declaration's type variables into scope.
    pub fn bind_type_variables(&mut self, declaration: Node<'t>) {
        let parameters =
            declaration.find(Kind::TypeParameters).into_iter().flat_map(Node::children);
        for parameter in parameters {
            if let Some(name) = parameter.find(Kind::Identifier) {
                self.types.bind((name.name(), TypeBinding::Variable(bound(parameter.text()))));
            }
        }
    }
}

/// The class in `T extends Entry<T> & Other`, unless a string may be one.
fn bound(parameter: &str) -> Option<Name> {
    let class = parameter.split_once(" extends ")?.1.split(['<', '&']).next()?.trim();
    let fits_text =
        matches!(class, "Object" | "String" | "CharSequence" | "Serializable" | "Comparable");
    (!fits_text && class.chars().all(char::is_alphanumeric)).then(|| class.into())
}

fn is_number(name: &str) -> bool {
    matches!(name, "int" | "long" | "short" | "double" | "float" | "boolean")
        || matches!(
            name,
            "Integer"
                | "Long"
                | "Short"
                | "Double"
                | "Float"
                | "Boolean"
                | "BigDecimal"
                | "BigInteger"
        )
}

/// Types whose text has a fixed form.
pub fn is_formatted(name: &str) -> bool {
    matches!(name, "UUID" | "Date" | "Instant" | "Duration" | "YearMonth" | "Timestamp")
        || matches!(name, "LocalDate" | "LocalTime" | "LocalDateTime")
        || matches!(name, "OffsetDateTime" | "ZonedDateTime")
}
