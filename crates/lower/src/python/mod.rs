//! The Python front end, on Ruff's parser.

mod annotations;
mod calls;
mod classes;
mod dispatch;
mod expressions;
mod frameworks;
mod functions;
mod legacy;
mod patterns;
mod resolve;
mod scopes;
mod source;
mod statements;
#[cfg(test)]
mod tests;
mod versions;
pub(crate) mod view;
mod views;

use ruff_python_ast::{BoolOp, Expr, UnaryOp};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Name, Op, Operand, Semantics, Span, VariableId};

pub use self::resolve::{is_standard_library, resolve};
use self::source::Source;
use crate::builder::Builder;
use crate::control::{Connective, Lowering};
use crate::{Lowered, Refusal};

pub fn lower(text: &str) -> Result<Lowered, Refusal> {
    let source = Source::parse(text)?;
    let semantics = Semantics {
        explicit_receiver: true,
        call_method: Some("__call__".into()),
        iterates_keys: true,
        ..Semantics::default()
    };
    let mut lowerer = Lowerer {
        builder: Builder::new(semantics, text.len()),
        source: &source,
        globals: FxHashMap::default(),
        class: None,
        method_names: Vec::new(),
        function: functions::FunctionState::default(),
        records: FxHashMap::default(),
        type_variables: FxHashSet::default(),
    };
    lowerer.declare_globals();
    lowerer.statements(source.body());

    let mut builder = lowerer.builder;
    builder.module.comments = source.comments.iter().map(|range| source.span(range)).collect();
    Lowered::new(builder, source.errors())
}

struct Lowerer<'a> {
    builder: Builder,
    source: &'a Source,
    globals: FxHashMap<Name, VariableId>,
    /// The class whose body this code is directly in.
    class: Option<scopes::ClassScope>,
    /// Those of the nearest class around this code.
    method_names: Vec<Name>,
    function: functions::FunctionState,
    /// The fields of each record class so far, for its subclasses to inherit.
    records: FxHashMap<Name, Vec<classes::RecordField>>,
    type_variables: FxHashSet<Name>,
}

impl Lowerer<'_> {
    fn span(&self, node: impl Ranged) -> Span {
        self.source.span(node)
    }

    fn emit(&mut self, op: Op, node: impl Ranged) -> Operand {
        let span = self.span(node);
        self.builder.emit(op, span)
    }
}

impl<'a> Lowering<&'a Expr> for Lowerer<'a> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, expression: &'a Expr) -> Operand {
        self.nested(|this| this.evaluate(expression)).unwrap_or(Operand::Unknown)
    }

    fn connective(&self, expression: &'a Expr) -> Option<Connective<&'a Expr>> {
        match expression {
            Expr::BoolOp(chain) => Some(match chain.op {
                BoolOp::And => Connective::And(chain.values.iter().collect()),
                BoolOp::Or => Connective::Or(chain.values.iter().collect()),
            }),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                Some(Connective::Not(&unary.operand))
            }
            _ => None,
        }
    }
}

fn intern(name: &impl AsRef<str>) -> Name {
    Name::from(name.as_ref())
}

fn is_private(name: &str) -> bool {
    name.starts_with('_') && !name.ends_with("__")
}

/// The `c` of `c`, `a.b.c` and `a.b.c(...)`, by which the language's own helpers are known
/// however they were imported. Empty for any other expression.
fn last_name(expression: &Expr) -> &str {
    match ruff_python_ast::helpers::map_callable(expression) {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}
