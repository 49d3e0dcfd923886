//! Executable code: blocks, instructions and operands.

use serde::{Deserialize, Serialize};

use crate::{FunctionId, ImportId, Name, Span, VariableId, index_type};

index_type!(
    /// Index into [`crate::Function::blocks`].
    pub BlockId
);
index_type!(
    /// Index into [`crate::Function::instructions`], and the name of that instruction's result.
    pub InstructionId
);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub instructions: std::ops::Range<u32>,
    pub exit: Exit,
    /// Where control goes when this block throws.
    pub handler: Option<BlockId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Exit {
    Jump(BlockId),
    Branch { condition: Operand, if_true: BlockId, if_false: BlockId },
    Return(Operand, Span),
    Throw(Operand),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instruction {
    pub op: Op,
    pub span: Span,
    /// Nothing uses its result, as with a call that is a statement.
    pub is_discarded: bool,
    /// Its result is dropped or tested at once, with no `await`.
    pub is_unawaited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    /// The result of an instruction of the same function that runs on every path to here.
    Result(InstructionId),
    Constant(Constant),
    /// A value that carries no input and about which nothing else is known, such as a float.
    Unknown,
}

impl Operand {
    pub const NULL: Self = Self::Constant(Constant::Null);

    pub fn text(text: impl Into<Name>) -> Self {
        Self::Constant(Constant::Text(text.into()))
    }

    pub fn integer(value: i64) -> Self {
        Self::Constant(Constant::Integer(value))
    }

    pub fn boolean(value: bool) -> Self {
        Self::Constant(Constant::Boolean(value))
    }

    pub fn as_text(self) -> Option<Name> {
        if let Self::Constant(Constant::Text(text)) = self { Some(text) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// Null, `None` and `undefined`.
    Null,
    Boolean(bool),
    Integer(i64),
    /// Strings, byte strings and characters.
    Text(Name),
    /// A regular expression, with its flags written inline as in `(?i)`.
    Pattern {
        source: Name,
        /// It replaces every match, not only the first.
        global: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Read(VariableId),
    Write(VariableId, Operand),
    /// A name that the module does not declare: an inherited member, a member of an open
    /// import, or a built-in.
    Free(Name),
    /// What an import names. With `default`, its export called `default` if it has one.
    Import {
        import: ImportId,
        default: bool,
    },
    /// A function or class as a value.
    Function(FunctionId),

    /// `object.key` and `object[key]`.
    Field {
        object: Operand,
        key: Operand,
    },
    SetField {
        object: Operand,
        key: Operand,
        value: Operand,
    },
    DeleteField {
        object: Operand,
        key: Operand,
    },
    /// A new list, tuple, set or array.
    List(Box<[Item]>),
    /// A new dictionary or object literal.
    Map(Box<[Entry]>),
    /// The map of a function's several results. It is one object, whichever exit returns it.
    Results(Box<[Entry]>),
    /// Any one of the values that iterating yields.
    Element(Operand),
    /// A pass of the loop over that [`Op::Element`] is complete.
    EndPass(InstructionId),
    /// The loop over that [`Op::Element`] has seen every element.
    EndLoop(InstructionId),
    /// A list of an object's keys.
    Keys(Operand),
    /// Part of a list or string. A missing bound is null; a negative one counts from the end.
    Slice {
        object: Operand,
        start: Operand,
        end: Operand,
    },
    /// One of several results, under a name such as `#1`. A project function returns them as a
    /// map of such names. A library's value stands for each, unless a model has that member.
    Nth(Operand, Name),

    /// A pointer to the operand. An object is its own pointer; anything else is put in a new one.
    Reference(Operand),
    /// What a pointer holds. Anything that is no pointer stands for itself.
    Dereference(Operand),
    /// `*pointer = value`.
    Store {
        pointer: Operand,
        value: Operand,
    },

    /// An optional value that is present, or a result that is a success. It stands for the operand
    /// and remembers what the path to here has proved. An absent or failed one is null.
    Wrap(Operand),
    /// Whether an optional value is present.
    IsPresent(Operand),
    /// What an optional value holds. Whatever its presence proves holds from here on.
    Unwrap(Operand),

    /// A string built from literal parts and holes.
    Concat(Box<[Operand]>),
    Binary(BinaryOp, Operand, Operand),
    Not(Operand),
    /// The operand as a number or boolean, which can carry no text.
    Number(Operand),
    /// The name of the operand's run-time type (`typeof`).
    TypeName(Operand),
    /// One arm of `a && b` or `a || b` used as a value. It remembers what the path to here has
    /// proved; `truth` is set when the path has also tested the operand itself.
    Outcome {
        value: Operand,
        truth: Option<bool>,
    },
    /// Either operand, as for a parameter and its default.
    Either(Operand, Operand),
    /// Syntax with no closer translation: the result derives from every operand.
    Derived(Box<[Operand]>),

    Call(Callee, Box<[Argument]>),
    /// The exception that led to this handler.
    Caught,
    /// Adds a value to those that this generator produces.
    Yield(Operand),

    /// `value`, declared as or cast to the class `class`.
    Typed {
        value: Operand,
        class: Operand,
    },
    /// The parameter `value`, with an annotation or marker default such as `@RequestParam`.
    Annotated {
        value: Operand,
        annotation: Operand,
    },
    /// Applies a decorator or annotation to a function or class, giving what its name then holds.
    Decorate {
        decorator: Operand,
        target: Operand,
    },
    /// Instances of `class` inherit from `base`, which is a class or a prototype object.
    Inherit {
        class: Operand,
        base: Operand,
    },
    /// The object that holds the members of every instance of a class. Setting a field on it
    /// to a [`Op::Typed`] value declares that field's type.
    Prototype(Operand),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Item {
    One(Operand),
    Spread(Operand),
    /// Any number of such values, as a comprehension makes.
    Many(Operand),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Entry {
    Pair(Operand, Operand),
    Spread(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    /// Adds numbers; joins strings and lists.
    Add,
    /// `+` where it adds numbers or moves a pointer, and never joins strings.
    Sum,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// `%` where it also formats a string.
    Format,
    /// `/` where it also joins paths.
    JoinPath,
    /// `*` where it also repeats a string or list.
    Repeat,
    /// `|` where it also merges maps and sets.
    Union,
    /// Any other operator that gives a number.
    Arithmetic,
    Equal,
    Less,
    LessOrEqual,
    /// The left operand is an element, key or substring of the right.
    In,
    InstanceOf,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Callee {
    Value(Operand),
    Method {
        receiver: Operand,
        name: Name,
    },
    New(Operand),
    /// A method of the enclosing class's bases; with no name, their constructor.
    Super {
        receiver: Operand,
        name: Option<Name>,
    },
    /// Another constructor of the enclosing class.
    OwnConstructor {
        receiver: Operand,
    },
    /// A bare name that is a method of an enclosing class or a member of an open import.
    Implicit {
        receiver: Operand,
        name: Name,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Argument {
    Positional(Operand),
    Keyword(Name, Operand),
    Spread(Operand),
    SpreadKeywords(Operand),
}
