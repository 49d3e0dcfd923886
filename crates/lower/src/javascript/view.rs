//! JavaScript's and TypeScript's syntax as the [shared view](crate::view).

use oxc_ast::AstKind;
use oxc_ast::ast::{
    Argument, AssignmentOperator, BinaryOperator, BindingPattern, Expression, ImportDeclaration,
    ImportDeclarationSpecifier, Statement, TSTypeAnnotation, TemplateLiteral, VariableDeclaration,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use sluice_ir::Span;

use super::parse;
use crate::view::{Binding, Import, Shape, Shapes, Slot, deeper};

pub fn shapes(path: &str, text: &str) -> Option<Shapes> {
    let parsed = parse::parse(path, text, |program| {
        let mut viewer = Viewer(Shapes::default());
        viewer.visit_program(program);
        viewer.0
    });
    parsed.ok().filter(|(_, errors)| errors.is_empty()).map(|(shapes, _)| shapes)
}

struct Viewer(Shapes);

impl<'a> Visit<'a> for Viewer {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if !matches!(statement, Statement::BlockStatement(_)) {
            self.0.add(span(statement), Shape::Statement);
        }
        deeper(|| walk::walk_statement(self, statement));
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.0.add(span(expression), Shape::Other);
        deeper(|| walk::walk_expression(self, expression));
    }

    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::ImportDeclaration(it) => self.import(it),
            AstKind::VariableDeclaration(it) => self.require(it),
            AstKind::ForOfStatement(it) => self.pass(span(&it.left), span(&it.right)),
            AstKind::ForInStatement(it) => self.pass(span(&it.left), span(&it.right)),
            _ => shape(node).into_iter().for_each(|shape| self.0.add(span(&node), shape)),
        }
    }
}

impl Viewer {
    fn pass(&mut self, target: Span, value: Span) {
        self.0.assign(Span::new(target.start, value.end), target, Some(value), Binding::Derived);
    }

    fn bind(&mut self, module: &str, member: Option<&str>, local: &str, spans: (Span, Span)) {
        let module = module.trim_start_matches("node:");
        let path = member.map_or(module.to_owned(), |member| format!("{module}.{member}"));
        let (item, statement) = spans;
        self.0.imports.push(Import { path, local: local.to_owned(), item, statement });
    }

    fn import(&mut self, declaration: &ImportDeclaration<'_>) {
        for specifier in declaration.specifiers.iter().flatten() {
            let member = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => Some(it.imported.name()),
                _ => None,
            };
            let spans = (span(specifier), span(declaration));
            self.bind(&declaration.source.value, member.as_deref(), &specifier.local().name, spans);
        }
    }

    fn require(&mut self, declaration: &VariableDeclaration<'_>) {
        for declarator in &declaration.declarations {
            let Some((module, member)) = declarator.init.as_ref().and_then(required) else {
                continue;
            };
            let is_alone = declaration.declarations.len() == 1;
            let statement = if is_alone { span(declaration) } else { span(declarator) };
            match &declarator.id {
                BindingPattern::BindingIdentifier(local) => {
                    self.bind(module, member, &local.name, (span(declarator), statement));
                }
                BindingPattern::ObjectPattern(pattern) => {
                    for it in &pattern.properties {
                        if let Some(local) = it.value.get_identifier_name() {
                            let member = it.key.static_name();
                            self.bind(module, member.as_deref(), &local, (span(it), statement));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// The module of `require("m")`, `require("m").member` or `require("m").verbose()`.
fn required<'a>(value: &'a Expression<'a>) -> Option<(&'a str, Option<&'a str>)> {
    let module = |value: &'a Expression<'a>| match value {
        Expression::CallExpression(call) => call.common_js_require().map(|it| it.value.as_str()),
        _ => None,
    };
    match value {
        Expression::StaticMemberExpression(it) => {
            Some((module(&it.object)?, Some(it.property.name.as_str())))
        }
        Expression::CallExpression(call) => {
            let chained = || module(call.callee.as_member_expression()?.object());
            Some((module(value).or_else(chained).or_else(|| module(&call.callee))?, None))
        }
        _ => None,
    }
}

fn shape(node: AstKind<'_>) -> Option<Shape> {
    let declared = |annotation: Option<&TSTypeAnnotation<'_>>| {
        annotation.map(|annotation| span(&annotation.type_annotation))
    };
    Some(match node {
        AstKind::BlockStatement(_) | AstKind::FunctionBody(_) | AstKind::SwitchCase(_) => {
            Shape::Block
        }
        AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => Shape::Function,
        AstKind::ClassBody(_) => Shape::Class,
        AstKind::IdentifierReference(_) | AstKind::BindingIdentifier(_) => Shape::Name,
        AstKind::SpreadElement(_) => Shape::Spread,
        AstKind::VariableDeclarator(it) => Shape::Assignment {
            target: span(&it.id),
            value: it.init.as_ref().map(span),
            declared_type: declared(it.type_annotation.as_deref()),
            kind: Binding::Whole,
        },
        AstKind::FormalParameter(it) => Shape::Assignment {
            target: span(&it.pattern),
            value: None,
            declared_type: declared(it.type_annotation.as_deref()),
            kind: Binding::Parameter,
        },
        AstKind::AssignmentExpression(it) => Shape::Assignment {
            target: span(&it.left),
            value: Some(span(&it.right)),
            declared_type: None,
            kind: match it.operator {
                AssignmentOperator::Assign => Binding::Whole,
                _ => Binding::Derived,
            },
        },
        AstKind::UpdateExpression(it) => Shape::Assignment {
            target: span(&it.argument),
            value: None,
            declared_type: None,
            kind: Binding::Derived,
        },
        AstKind::ObjectProperty(it) => Shape::Pair { key: span(&it.key), value: span(&it.value) },
        AstKind::PropertyDefinition(it) => {
            Shape::Pair { key: span(&it.key), value: span(it.value.as_ref()?) }
        }
        AstKind::ObjectExpression(it) => {
            Shape::Collection(it.properties.iter().map(span).collect())
        }
        AstKind::ArrayExpression(it) => Shape::Collection(it.elements.iter().map(span).collect()),
        AstKind::StaticMemberExpression(it) => {
            Shape::Member { object: span(&it.object), name: span(&it.property) }
        }
        AstKind::ComputedMemberExpression(it) => {
            Shape::Index { object: span(&it.object), key: span(&it.expression) }
        }
        AstKind::CallExpression(it) => call(&it.callee, &it.arguments, false),
        AstKind::NewExpression(it) => call(&it.callee, &it.arguments, true),
        AstKind::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            Shape::Join(vec![span(&it.left), span(&it.right)])
        }
        AstKind::StringLiteral(_) => Shape::Text(Vec::new()),
        AstKind::TemplateLiteral(it) => Shape::Text(slots(it)),
        _ => return None,
    })
}

fn call(callee: &Expression<'_>, arguments: &[Argument<'_>], is_new: bool) -> Shape {
    let (receiver, name) = match callee {
        Expression::StaticMemberExpression(it) => (Some(span(&it.object)), span(&it.property)),
        _ => (None, span(callee)),
    };
    let arguments = arguments.iter().map(span).collect();
    Shape::Call { callee: span(callee), receiver, name, arguments, is_new }
}

fn slots(template: &TemplateLiteral<'_>) -> Vec<Slot> {
    let between = template.quasis.windows(2).map(|it| Span::new(it[0].span.end, it[1].span.start));
    let slot = |(outer, expression)| Slot { outer, expression: span(expression), is_plain: true };
    between.zip(&template.expressions).map(slot).collect()
}

fn span(node: &impl GetSpan) -> Span {
    Span::new(node.span().start, node.span().end)
}
