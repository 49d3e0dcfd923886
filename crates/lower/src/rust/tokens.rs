//! A macro's arguments, which the grammar leaves as tokens. Those that are code are parsed again.

use sluice_ir::{Op, Operand, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::chains::{MethodCall, Nature};
use super::grammar::{GRAMMAR, Kind, Node, Tree};
use super::literals::literal;
use crate::control::Lowering;
use crate::spelling::is_capitalised;

/// Each level parses all that is inside it again, so deeper macros are only searched for variables.
const MAX_MACRO_DEPTH: u32 = 6;

pub type Tokens<'t> = SmallVec<[Node<'t>; 16]>;

/// What stands between a token tree's brackets.
pub fn inside(tree: Node<'_>) -> Tokens<'_> {
    let mut tokens: Tokens<'_> = tree.children_and_tokens().skip(1).collect();
    tokens.pop();
    tokens
}

/// Splits at commas and semicolons, except those in type arguments and closure parameters.
pub fn pieces<'a, 't>(tokens: &'a [Node<'t>]) -> impl Iterator<Item = &'a [Node<'t>]> {
    let (mut angles, mut in_parameters, mut previous) = (0, false, "");
    let is_separator = move |token: &Node<'t>| {
        let before = std::mem::replace(&mut previous, token.text());
        match if token.kind() == Kind::Token { token.text() } else { "" } {
            "<" if angles > 0 || before == "::" => angles += 1,
            closing @ (">" | ">>") => angles -= closing.len().min(angles),
            "|" => in_parameters = !in_parameters && matches!(before, "" | "," | "move"),
            "," | ";" => return angles == 0 && !in_parameters,
            _ => {}
        }
        false
    };
    tokens.split(is_separator).filter(|piece| !piece.is_empty())
}

pub fn span_of(tokens: &[Node<'_>]) -> Span {
    let ends = tokens.first().zip(tokens.last());
    ends.map(|(first, last)| Span::new(first.span().start, last.span().end)).unwrap_or_default()
}

/// The name and value of `name = value`.
pub fn named<'a, 't>(piece: &'a [Node<'t>]) -> Option<(&'t str, &'a [Node<'t>])> {
    match piece {
        [name, equals, value @ ..] if equals.is_token("=") => Some((name.text(), value)),
        _ => None,
    }
}

impl<'s> Lowerer<'s> {
    /// Parses `code` as if it followed `prefix` and stood at `start`.
    pub fn reparse(&self, prefix: &str, code: &str, start: u32, suffix: &str) -> Option<Tree<'s>> {
        let offset = start
            .checked_sub(prefix.len() as u32)
            .filter(|_| self.macro_depth < MAX_MACRO_DEPTH)?;
        Tree::parse_part(&GRAMMAR, self.source, &[prefix, code, suffix].concat(), offset)
    }

    pub fn in_macro<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.macro_depth += 1;
        let result = lower(self);
        self.macro_depth -= 1;
        result
    }

    /// Lowers the tokens with `lower`, if they are an expression.
    pub fn as_expression<T>(
        &mut self,
        tokens: &[Node<'_>],
        lower: impl FnOnce(&mut Self, Node<'_>) -> T,
    ) -> Option<T> {
        let span = span_of(tokens);
        let tree = self.reparse("", &self.source[span.range()], span.start, ";")?;
        let statement = tree.root().first()?;
        let expression =
            if statement.kind() == Kind::Statement { statement.first()? } else { statement };
        Some(self.in_macro(|this| lower(this, expression)))
    }

    pub fn tokens_value(&mut self, tokens: &[Node<'_>]) -> Operand {
        (self.simple_value(tokens))
            .or_else(|| self.as_expression(tokens, |this, node| this.expression(node)))
            .unwrap_or_else(|| self.mentioned(tokens))
    }

    /// A literal, or a variable with fields and calls without arguments. These need no parser.
    fn simple_value(&mut self, tokens: &[Node<'_>]) -> Option<Operand> {
        let start = tokens.iter().position(|token| !token.is_token("&") && !token.is_token("*"))?;
        let (&first, mut rest) = tokens[start..].split_first()?;
        let mut steps: SmallVec<[(Node<'_>, Option<Node<'_>>); 4]> = SmallVec::new();
        while let [dot, name, after @ ..] = rest {
            let call = after.first().filter(|next| next.text() == "()");
            steps.push((
                Some(*name).filter(|it| dot.is_token(".") && it.kind() == Kind::Identifier)?,
                call.copied(),
            ));
            rest = &after[usize::from(call.is_some())..];
        }
        let mut value = match first.kind() {
            _ if !rest.is_empty() => return None,
            Kind::Identifier => self.name_value(first.name(), first.span()),
            Kind::Other => Operand::Unknown,
            _ => literal(first)?,
        };
        for (name, call) in steps {
            let span = Span::new(first.span().start, call.unwrap_or(name).span().end);
            let name = name.text();
            let method =
                MethodCall { receiver: value, nature: Nature::Plain, name, arguments: None, span };
            value = match call.map(|_| self.standard_method(method)) {
                None => self.builder.field(value, name, span),
                Some(None) => self.builder.call_method(value, name, &[], span),
                Some(Some((result, _))) => result,
            };
        }
        Some(value)
    }

    /// Something made of every variable that the tokens mention.
    pub fn mentioned(&mut self, tokens: &[Node<'_>]) -> Operand {
        let (mut values, mut pending) = (Vec::new(), vec![Tokens::from_slice(tokens)]);
        while let Some(list) = pending.pop() {
            for (index, &token) in list.iter().enumerate() {
                let is_member = index > 0 && matches!(list[index - 1].text(), "." | "::");
                match token.kind() {
                    Kind::Tokens => pending.push(inside(token)),
                    Kind::Identifier if !is_member && !is_capitalised(token.text()) => {
                        let variable = self.builder.lookup(token.name());
                        values.extend(variable.map(|it| self.builder.read(it, token.span())));
                    }
                    _ => {}
                }
            }
        }
        if values.is_empty() {
            Operand::Unknown
        } else {
            self.builder.emit(Op::Derived(values.into()), span_of(tokens))
        }
    }
}
