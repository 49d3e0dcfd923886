//! The C and C++ front end.
//!
//! Each file is read alone. Its own macros are expanded; a header's become constants and
//! functions, which other files import as they do any name that they do not define. A pointer is
//! the value that it points to, and an array of characters is an object that holds text.

mod calls;
mod classes;
mod declarations;
mod expressions;
mod functions;
mod grammar;
mod guards;
mod items;
mod literals;
mod loops;
mod names;
mod operators;
mod places;
mod preprocess;
mod resolve;
mod specifiers;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionKind, Module, Name, Operand, Semantics, Span, VariableId};

use self::classes::Class;
use self::functions::Frame;
use self::grammar::{Kind, Node, grammar};
use self::names::Global;
use self::preprocess::{Rewritten, is_macro_like, preprocess};
pub use self::resolve::resolve;
use self::specifiers::Request;
use self::types::Type;
use crate::builder::Builder;
use crate::control::MAX_DEPTH;
use crate::repair::line_at;
use crate::tree::Tree;
use crate::{Lowered, Refusal, SyntaxError};

/// How many of a file's syntax errors are looked into.
const MAX_ERRORS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    Cpp,
}

#[derive(Default)]
struct Tables<'t> {
    /// The functions and variables that the file defines, by full name.
    globals: FxHashMap<&'static str, Global>,
    /// Its enumerators whose values are plain.
    constants: FxHashMap<&'static str, Operand>,
    classes: FxHashMap<&'static str, Class>,
    variable_types: FxHashMap<VariableId, Type<'t>>,
    /// What `namespace a = b` and `using b::a` make a name mean.
    aliases: FxHashMap<&'t str, Name>,
    /// The namespaces that the file opens.
    usings: Vec<Name>,
}

struct Lowerer<'t> {
    builder: Builder,
    dialect: Dialect,
    is_header: bool,
    known: Tables<'t>,
    typedefs: FxHashMap<&'t str, Type<'t>>,
    /// The namespaces and classes around the code being lowered, as in `a::b`.
    scope: Name,
    frame: Frame<'t>,
}

pub fn lower(path: &str, text: &str) -> Result<Lowered, Refusal> {
    let source = preprocess(path, text);
    // A call and a declaration start alike, so the parser is slow to go deep.
    if source.code.depth > MAX_DEPTH {
        return Err(Refusal::TooDeep);
    }
    // The macros follow the code, so that both have their own positions, but are parsed apart:
    // one that is no expression must not take code with it.
    let code = Tree::parse_as_is(grammar(source.dialect), &source.code.text)?;
    let offset = source.code.text.len() as u32 + 1;
    let macros = match source.macros.text.as_str() {
        "" => String::new(),
        macros => " ".repeat(offset as usize) + macros,
    };
    let macros = Tree::parse_as_is(grammar(source.dialect), &macros)?;
    let semantics = Semantics {
        static_types: true,
        integer_division: true,
        call_method: (source.dialect == Dialect::Cpp).then(|| "operator ()".into()),
        ..Semantics::default()
    };
    let mut lowerer = Lowerer {
        builder: Builder::new(semantics, text.len()),
        dialect: source.dialect,
        is_header: is_header(path),
        known: Tables::default(),
        typedefs: FxHashMap::default(),
        scope: Name::default(),
        frame: Frame::default(),
    };
    for path in &source.includes {
        lowerer.builder.import(Request::Header.spell(path, ""));
    }
    lowerer.file(&[macros.root(), code.root()]);
    let errors = worth_noting(&code.errors, &source.code, &lowerer.builder.module);
    let mut lowered = Lowered::new(lowerer.builder, errors)?;
    move_spans(&mut lowered.module, |span| match span.start.checked_sub(offset) {
        Some(start) => source.macros.origin(Span::new(start, span.end - offset)),
        None => source.code.origin(span),
    });
    lowered.module.functions[0].span = Span::new(0, text.len() as u32);
    lowered.module.comments = source.comments;
    Ok(lowered)
}

fn is_header(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with(['h', 'H']))
}

/// Macros that were not seen leave many errors in valid code, most of them a stray word. These
/// are the errors that cost a statement, and those in a function that no macro explains.
fn worth_noting(errors: &[SyntaxError], code: &Rewritten, module: &Module) -> Vec<SyntaxError> {
    let functions = module.functions[1..].iter().filter(|it| it.kind != FunctionKind::Class);
    let mut bodies: Vec<Span> =
        functions.filter(|_| !errors.is_empty()).map(|it| it.span).collect();
    bodies.sort_unstable();
    let is_noted = |error: &&SyntaxError| {
        let (span, text) = (error.span, code.text.as_str());
        let before = &bodies[..bodies.partition_point(|body| body.start <= span.start)];
        let line = &text[line_at(text, span.range().start)];
        let is_in_function = before.last().is_some_and(|body| body.contains(span));
        let skipped = text.get(span.range()).unwrap_or_default();
        // The grammar of C++ has gaps of its own, which matter only if they hide a call.
        let may_matter = module.semantics.call_method.is_none() || skipped.contains('(');
        !code.is_balanced
            || skipped.contains(';')
            || (is_in_function && may_matter && !line.split(' ').any(is_macro_like))
    };
    let moved = |error: &SyntaxError| SyntaxError {
        span: code.origin(error.span),
        message: error.message.clone(),
    };
    errors.iter().take(MAX_ERRORS).filter(is_noted).map(moved).collect()
}

fn move_spans(module: &mut Module, origin: impl Fn(Span) -> Span) {
    let adjust = |span: &mut Span| *span = origin(*span);
    module.functions.iter_mut().for_each(|function| function.each_span_mut(adjust));
    module.statements.iter_mut().for_each(adjust);
    module.statements.sort_unstable();
    module.statements.dedup();
}

impl Lowerer<'_> {
    fn is_cpp(&self) -> bool {
        self.dialect == Dialect::Cpp
    }

    /// Records a statement, or the header of one that has a body.
    fn note_statement(&mut self, node: Node<'_>) {
        let is_body = |child: &Node<'_>| {
            child.kind() == Kind::Block
                || matches!(child.role(), grammar::Role::Body | grammar::Role::Consequence)
        };
        // The space before a body belongs to the token before it.
        let end = node
            .children()
            .find(is_body)
            .map_or(node.span().end, |body| body.span().start.saturating_sub(1));
        self.builder
            .module
            .statements
            .push(Span::new(node.span().start, end.max(node.span().start)));
    }
}
