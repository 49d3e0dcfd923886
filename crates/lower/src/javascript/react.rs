//! What React does for a component: it renders a class with its props, and keeps a function's state.

use oxc_ast::ast::{BindingPattern, Class, ClassElement, Expression, VariableDeclarator};
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span};

use super::Lowerer;
use super::calls::callee_name;

/// The methods that React calls, in an order in which the last shows what the others set.
const LIFECYCLE: [&str; 3] = ["componentWillMount", "componentDidMount", "render"];

fn has_method(class: &Class<'_>, name: &str) -> bool {
    class.body.body.iter().any(|element| {
        matches!(element, ClassElement::MethodDefinition(it) if it.key.is_specific_static_name(name))
    })
}

impl<'a> Lowerer<'a> {
    /// Gives a component a constructor that mounts it. It stands beside any that the class has.
    pub(super) fn mount_component(&mut self, class: &'a Class<'a>, id: FunctionId) {
        let base = class.heritage.as_ref().and_then(|it| match &it.expression {
            Expression::Identifier(name) => Some(name.name.as_str()),
            other => other.as_member_expression()?.static_property_name(),
        });
        if !matches!(base, Some("Component" | "PureComponent")) || !has_method(class, "render") {
            return;
        }
        let span = Span::new(self.span(class).start, self.span(&class.body.span).start);
        self.builder.begin_function(Name::default(), FunctionKind::Constructor, Some(id), span);
        let this = self.builder.receiver("this");
        let props = self.builder.parameter("props".into(), ParameterKind::Positional, None, span);
        let (receiver, props) = (self.builder.read(this, span), self.builder.read(props, span));
        let state = self.emit(Op::Map([].into()), span);
        self.builder.set_field(receiver, Operand::text("props"), props, span);
        self.builder.set_field(receiver, Operand::text("state"), state, span);
        for name in LIFECYCLE.into_iter().filter(|name| has_method(class, name)) {
            let result = self.builder.call_method(receiver, name, &[], span);
            self.builder.discard(result);
        }
        self.builder.end_function();
    }

    /// After `const [value, setValue] = useState()`, calling the second assigns the first.
    pub(super) fn define_state_setter(&mut self, declarator: &'a VariableDeclarator<'a>) {
        let (BindingPattern::ArrayPattern(names), Some(Expression::CallExpression(call))) =
            (&declarator.id, &declarator.init)
        else {
            return;
        };
        let name = |index: usize| names.elements.get(index)?.as_ref()?.get_identifier_name();
        let (Some(state), Some(setter), Some("useState")) = (name(0), name(1), callee_name(call))
        else {
            return;
        };
        let span = self.span(declarator);
        let [state, setter] = [state, setter].map(|name| self.variable(Name::from(&name)));
        let id = self.builder.begin_function(Name::default(), FunctionKind::Plain, None, span);
        let next = self.builder.parameter(Name::default(), ParameterKind::Positional, None, span);
        let (before, next) = (self.builder.read(state, span), self.builder.read(next, span));
        let value = self.emit(Op::Either(before, next), span);
        self.builder.write(state, value, span);
        self.builder.end_function();
        let function = self.emit(Op::Function(id), span);
        self.builder.write(setter, function, span);
        self.builder.variable_mut(setter).writes -= 1;
    }
}
