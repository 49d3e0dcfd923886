//! Declarations: modules, their variables, functions and classes.

use serde::{Deserialize, Serialize};

use crate::{Block, Exit, Instruction, LazyList, Name, Outline, Span, index_type};

index_type!(
    /// Index into [`Module::functions`]. Function 0 is the module's top-level code.
    pub FunctionId
);
index_type!(
    /// Index into [`Module::variables`].
    pub VariableId
);
index_type!(
    /// Index into [`Module::imports`].
    pub ImportId
);

impl FunctionId {
    pub const TOP_LEVEL: Self = Self(0);
}

/// A family of source files that can import one another and share library models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    /// TypeScript too.
    JavaScript,
    Java,
    Go,
    Php,
    Rust,
    /// C++ too.
    C,
}

impl Language {
    pub const ALL: [Self; 7] =
        [Self::Python, Self::JavaScript, Self::Java, Self::Go, Self::Php, Self::Rust, Self::C];

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript => "javascript",
            Self::Java => "java",
            Self::Go => "go",
            Self::Php => "php",
            Self::Rust => "rust",
            Self::C => "c",
        }
    }
}

/// The points on which languages disagree about the meaning of the same instructions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Semantics {
    /// `Class.method(object)` passes the receiver as the first argument.
    pub explicit_receiver: bool,
    /// A free name may be an inherited member of an enclosing class.
    pub implicit_members: bool,
    /// Methods of one name are told apart by their parameters.
    pub overloading: bool,
    /// The compiler enforces declared types, so a parameter's type says all there is to know.
    pub static_types: bool,
    /// Iterating over a map yields its keys.
    pub iterates_keys: bool,
    /// Dividing two integers gives an integer.
    pub integer_division: bool,
    /// A method may be called in another letter case than it is declared in.
    pub caseless_methods: bool,
    /// Many models have no names for arguments, so a named one also counts where it is written.
    pub places_named_arguments: bool,
    /// The method that runs when an instance is called.
    pub call_method: Option<Name>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub semantics: Semantics,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// What each import asks for, in the front end's own spelling.
    pub imports: Vec<Name>,
    /// Imports whose members are visible under their own names, in order of precedence.
    pub open_imports: Vec<ImportId>,
    /// Imports whose members are members of this module too.
    pub reexports: Vec<ImportId>,
    /// The members that other modules can name.
    pub exports: Vec<(Name, VariableId)>,
    /// The variable whose value importers receive in place of a namespace (`module.exports`).
    pub export_value: Option<VariableId>,
    /// The package that the file declares itself part of.
    pub package: Option<Name>,
    /// Every comment, in order.
    pub comments: Vec<Span>,
    /// Every statement; of a compound statement, its header only.
    pub statements: Vec<Span>,
    /// Set if code can render this module by name.
    pub template: Option<Box<Template>>,
    /// Set on a finished module that is to be cached.
    pub kept_outline: Option<Outline>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template {
    pub names: Vec<TemplateName>,
    /// Each of its parameters is given the keyword argument of its name, or else the context.
    pub render: FunctionId,
    /// The same for an engine that has been told not to escape.
    pub unescaped: Option<FunctionId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TemplateName {
    pub text: Name,
    /// The engine finds the template by this name with its default settings.
    pub is_usual: bool,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }

    /// The comment that holds the byte at `offset`.
    pub fn comment_at(&self, offset: usize) -> Option<Span> {
        let first = self.comments.partition_point(|comment| comment.range().end <= offset);
        self.comments.get(first).copied().filter(|comment| comment.range().contains(&offset))
    }

    /// The dotted name of a function through its classes and named enclosing functions.
    pub fn symbol(&self, id: FunctionId) -> String {
        let chain = std::iter::successors(Some(id), |&id| {
            let function = self.function(id);
            function.class.or(function.parent)
        });
        let mut names: Vec<&str> = chain
            .map(|id| self.function(id).name.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        names.reverse();
        names.join(".")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Empty for a variable that the lowering made up.
    pub name: Name,
    pub owner: FunctionId,
    /// Position among the owner's variables.
    pub slot: u32,
    /// Reachable from outside its owner: captured, exported or static.
    pub shared: bool,
    /// How many instructions of this module assign it.
    pub writes: u32,
    /// The language forbids assigning it from another module.
    pub sealed: bool,
}

/// A body of code, or a class. Both are values, and calling a class constructs an instance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Empty for top-level code and for a function with no name of any kind.
    pub name: Name,
    pub span: Span,
    pub kind: FunctionKind,
    /// The function whose code defines this one.
    pub parent: Option<FunctionId>,
    /// The class that this is a member of.
    pub class: Option<FunctionId>,
    /// It has no implementation of its own: no body, or one that only says so.
    pub is_abstract: bool,
    pub is_async: bool,
    /// The language, or its custom, keeps other packages from using it.
    pub is_private: bool,
    /// It is a method that the project adds to a type of the language or a library.
    pub is_extension: bool,
    /// It is analysed only once something calls it.
    pub is_on_demand: bool,
    /// It has an instruction that applies an annotation or decorator.
    pub annotates: bool,
    pub receiver: Option<VariableId>,
    /// Without the receiver.
    pub parameters: Vec<Parameter>,
    pub variable_count: u32,
    pub instructions: LazyList<Instruction>,
    /// Entry first, in source order: only an edge that closes a loop points backwards.
    pub blocks: LazyList<Block>,
    /// Of a class: its methods, constructors, initialisers and accessors.
    pub methods: Vec<FunctionId>,
    /// Of a class: the variables that hold its static fields and nested classes.
    pub statics: Vec<VariableId>,
    /// Of a class with no constructor: the fields that positional arguments fill, in order.
    pub fields: Vec<Field>,
    /// Of a class: calling it as a function converts the argument, and constructs nothing.
    pub converts: bool,
}

impl Function {
    /// Visits its own span, and those of its parameters and code.
    pub fn each_span_mut(&mut self, mut visit: impl FnMut(&mut Span)) {
        visit(&mut self.span);
        self.parameters.iter_mut().for_each(|parameter| visit(&mut parameter.span));
        self.instructions.iter_mut().for_each(|instruction| visit(&mut instruction.span));
        for block in &mut self.blocks {
            if let Exit::Return(_, span) = &mut block.exit {
                visit(span);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: Name,
    /// Set if the field's members are the instance's too: the import that has its class, whose
    /// name is the field's.
    pub embedded: Option<ImportId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FunctionKind {
    #[default]
    Plain,
    TopLevel,
    Class,
    Method,
    /// Its receiver, if it has one, is the class.
    StaticMethod,
    Constructor,
    /// Sets instance fields; runs before the constructor.
    Initializer,
    Getter,
    Setter,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub variable: VariableId,
    pub kind: ParameterKind,
    pub span: Span,
    /// The declared type's simple name, where overloads are chosen by it.
    pub type_name: Option<Name>,
    /// A list or map is copied for it, so that the caller does not see its edits.
    pub is_copied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// Given by position or by name.
    Positional,
    KeywordOnly,
    /// A list of the remaining positional arguments.
    Rest,
    /// A map of the remaining keyword arguments.
    KeywordRest,
    /// A list of every positional argument (`arguments`); it takes no position itself.
    All,
}
