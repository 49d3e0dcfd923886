//! Files that a framework renders by name: Blade templates and plain PHP views.

use sluice_ir::{
    Argument, Callee, Entry, FunctionId, Name, Op, Operand, Span, Template, TemplateName,
};

use super::Lowerer;
use super::blade::Use;
use super::grammar::Kind;
use super::literals::plain_text;
use super::syntax::Node;
use crate::control::Lowering;
use crate::spelling::camel_case;

pub const BLADE_EXTENSION: &str = ".blade.php";

/// Lets frameworks find the script, if it lies among views.
pub fn template(path: &str, render: FunctionId) -> Option<Box<Template>> {
    let is_among_views =
        ["view", "View", "template", "Template"].iter().any(|word| path.contains(word));
    if !is_among_views && !path.ends_with(BLADE_EXTENSION) {
        return None;
    }
    let mut names = crate::template::names(path);
    let dotted = (names.iter().filter(|name| name.text.contains('/') && !name.text.contains('.')))
        .map(|name| TemplateName { text: name.text.replace('/', ".").into(), ..*name });
    names.extend(dotted.collect::<Vec<_>>());
    Some(Box::new(Template { names, render, unescaped: None }))
}

impl<'t> Lowerer<'t> {
    pub fn is_blade(&self) -> bool {
        self.path.ends_with(BLADE_EXTENSION)
    }

    /// Lowers a statement that stands for a directive or a raw output, if this is one.
    pub fn blade_statement(&mut self, expression: Node<'t>) -> Option<()> {
        let span = expression.span();
        // The offset is that of the text between the delimiters, so white space or `[` may lie between.
        let index =
            self.blade_uses.partition_point(|&(at, _)| at <= span.start + 1).checked_sub(1)?;
        let (at, role) = self.blade_uses[index];
        let between = self.text.get(at as usize..span.start as usize).unwrap_or_default();
        if !between.bytes().all(|byte| byte.is_ascii_whitespace()) {
            return None;
        }
        let mut arguments = expression.all_of(Kind::Element).filter_map(Node::first);
        match role {
            Use::Printed => self.echo(expression),
            Use::Included { conditions } => {
                let name = self.expression(arguments.nth(conditions)?);
                self.include_view(name, arguments.next(), span);
            }
            Use::Repeated => {
                let [name, items, key] = [arguments.next()?, arguments.next()?, arguments.next()?]
                    .map(|argument| self.expression(argument));
                let item = self.builder.emit(Op::Element(items), span);
                self.render_with(name, key, item, span);
            }
            Use::Property { component, name } => {
                let (view, value) =
                    (format!("components.{component}"), self.expression(expression));
                self.render_with(
                    Operand::text(&view),
                    Operand::text(camel_case(name)),
                    value,
                    span,
                );
            }
        }
        Some(())
    }

    fn render_with(&mut self, view: Operand, key: Operand, value: Operand, span: Span) {
        let context = self.builder.emit(Op::Map([Entry::Pair(key, value)].into()), span);
        self.effect_of("php:render", &[view, context], span);
    }

    /// An included view sees the data that it is given, and then all of this one's variables.
    fn include_view(&mut self, view: Operand, data: Option<Node<'t>>, span: Span) {
        let elements = data.into_iter().flat_map(|data| data.all_of(Kind::Element));
        let given: Vec<_> = elements.filter_map(|it| plain_text(it.key_and_value()?.0?)).collect();
        let mut arguments = vec![Argument::Positional(view)];
        arguments.extend(data.map(|data| Argument::Positional(self.expression(data))));
        arguments
            .extend(self.scope.shared.map(|it| Argument::Positional(self.builder.read(it, span))));
        for (usage, variable) in
            self.variables(|usage| usage.is_written() && usage.first < span.start)
        {
            if !given.iter().any(|key| key == usage.name) {
                let value = self.builder.read(variable, span);
                arguments.push(Argument::Keyword(Name::from(usage.name), value));
            }
        }
        let render = self.builder.emit(Op::Free("php:render".into()), span);
        self.builder.emit(Op::Call(Callee::Value(render), arguments.into()), span);
    }
}
