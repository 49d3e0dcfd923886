//! Tests of a string's characters and of a path's components.
//!
//! A predicate on characters is worked out here for all of ASCII, and becomes a regular expression.

use sluice_ir::{Argument, BinaryOp, Callee, Constant, Name, Op, Operand, Span};

use super::Lowerer;
use super::chains::{MethodCall, Nature, method_parts};
use super::expressions::run_of;
use super::grammar::{Kind, Node, Role};
use super::literals::unquote;
use super::paths::{last_segment, segments};
use crate::builder::Label;
use crate::control::Lowering;

/// One bit for each ASCII character.
type Characters = u128;

const MAX_PREDICATE_DEPTH: u32 = 16;

const HAZARDS: &str = "/\\<>\"'`;|&$";

fn set_of(belongs: impl Fn(&u8) -> bool) -> Characters {
    (0..128).filter(belongs).fold(0, |set, code| set | 1 << code)
}

/// The characters that a method of `char` or `u8` accepts.
fn class_named(method: &str) -> Option<Characters> {
    let name = method.strip_prefix("is_")?;
    Some(set_of(match name.trim_start_matches("ascii_") {
        "alphanumeric" => u8::is_ascii_alphanumeric,
        "alphabetic" => u8::is_ascii_alphabetic,
        "lowercase" => u8::is_ascii_lowercase,
        "uppercase" => u8::is_ascii_uppercase,
        "numeric" | "digit" => u8::is_ascii_digit,
        "hexdigit" => u8::is_ascii_hexdigit,
        "whitespace" => u8::is_ascii_whitespace,
        "control" => u8::is_ascii_control,
        "graphic" => u8::is_ascii_graphic,
        "punctuation" => u8::is_ascii_punctuation,
        "ascii" => u8::is_ascii,
        "separator" => |code: &u8| b"/\\".contains(code),
        _ => return None,
    }))
}

fn is_character(node: Node<'_>) -> bool {
    node.kind() == Kind::String && node.text().ends_with('\'')
}

fn code_of(node: Node<'_>) -> Option<u32> {
    is_character(node).then(|| unquote(node.text()).chars().next().map(u32::from))?
}

fn range(first: Node<'_>, last: Node<'_>) -> Option<Characters> {
    let range = code_of(first)?..=code_of(last)?;
    Some(set_of(|&code| range.contains(&code.into())))
}

/// The characters of a literal, or of an array or range of characters.
fn listed(node: Node<'_>) -> Option<Characters> {
    let node = node.referent();
    match node.kind() {
        Kind::String => {
            let text = unquote(node.text());
            Some(set_of(|code| text.as_bytes().contains(code)))
        }
        Kind::Array => node.operands().try_fold(0, |set, item| Some(set | range(item, item)?)),
        Kind::Range | Kind::RangePattern => range(node.first()?, node.children().last()?),
        _ => None,
    }
}

/// The characters that a function accepts.
fn accepted(predicate: Node<'_>) -> Option<Characters> {
    if predicate.kind() != Kind::Closure {
        return (predicate.kind() == Kind::ScopedName)
            .then(|| class_named(last_segment(&segments(predicate))))?;
    }
    holds_for(predicate.get(Role::Body)?, parameter_name(predicate)?, MAX_PREDICATE_DEPTH)
}

pub fn parameter_name(closure: Node<'_>) -> Option<&str> {
    let parameter = closure.items(Role::Parameters).next()?;
    Some(parameter.get(Role::Pattern).unwrap_or(parameter).text().trim_start_matches('&'))
}

/// The expression that a block of nothing else has.
pub fn sole(node: Node<'_>) -> Option<Node<'_>> {
    let mut node = node.referent();
    while matches!(node.kind(), Kind::Block | Kind::Statement | Kind::BlockWrapper) {
        node = node.first().filter(|_| node.children().count() == 1)?;
    }
    Some(node)
}

/// The values of `variable` for which the condition is true.
fn holds_for(condition: Node<'_>, variable: &str, depth: u32) -> Option<Characters> {
    let (node, depth) = (sole(condition)?, depth.checked_sub(1)?);
    let is_variable = |node: Node<'_>| node.referent().text() == variable;
    let inner = |node| holds_for(node, variable, depth);
    match (node.kind(), node.operator()) {
        (Kind::Unary, _) => Some(!inner(node.first()?)?),
        (Kind::Binary, "||") => {
            run_of(node).into_iter().try_fold(0, |set, it| Some(set | inner(it)?))
        }
        (Kind::Binary, "&&") => {
            run_of(node).into_iter().try_fold(!0, |set, it| Some(set & inner(it)?))
        }
        (Kind::Binary, operator @ ("==" | "!=")) if is_variable(node.get(Role::Left)?) => {
            let set = listed(node.get(Role::Right)?)?;
            Some(if operator == "==" { set } else { !set })
        }
        (Kind::Call, _) => match method_parts(node)? {
            (receiver, name) if is_variable(receiver) => class_named(name.text()),
            (list, name)
                if name.text() == "contains"
                    && is_variable(node.items(Role::Arguments).next()?) =>
            {
                listed(list)
            }
            _ => None,
        },
        (Kind::Macro, _) if node.text().starts_with("matches!") => {
            let tokens: Vec<Node<'_>> = node.find(Kind::Tokens)?.children_and_tokens().collect();
            let comma = tokens.iter().position(|token| token.is_token(","))?;
            let options = tokens
                .get(comma + 1..tokens.len() - 1)
                .filter(|_| is_variable(tokens[comma - 1]))?;
            options.split(|token| token.is_token("|") || token.is_token(",")).try_fold(
                0,
                |set, option| match *option {
                    [] => Some(set),
                    [only] => Some(set | range(only, only)?),
                    [first, _, last] => Some(set | range(first, last)?),
                    _ => None,
                },
            )
        }
        _ => None,
    }
}

/// A pattern that finds any of the characters, and none if there are none.
fn pattern(set: Characters) -> Operand {
    let codes = (0..128).filter(|code| set >> code & 1 == 1);
    let class: String = codes.map(|code| format!("\\x{code:02x}")).collect();
    Operand::Constant(Constant::Pattern { source: Name::from(format!("[{class}]")), global: true })
}

impl Lowerer<'_> {
    fn has_any(&mut self, text: Operand, set: Characters, span: Span) -> Operand {
        self.builder.call_method(pattern(set), "is_match", &[text], span)
    }

    /// Whether the condition holds for any of the text's characters as `variable`.
    pub fn has_character(
        &mut self,
        text: Operand,
        variable: Node<'_>,
        condition: Node<'_>,
    ) -> Option<Operand> {
        let set = holds_for(condition, variable.text(), MAX_PREDICATE_DEPTH)?;
        Some(self.has_any(text, set, condition.span()))
    }

    /// `text.chars().all(...)` and `any`.
    pub fn test_characters(
        &mut self,
        call: MethodCall<'_>,
        predicate: Node<'_>,
    ) -> Option<Operand> {
        let set = (call.nature == Nature::Characters).then(|| accepted(predicate))??;
        if call.name == "any" {
            return Some(self.has_any(call.receiver, set, call.span));
        }
        let has_other = self.has_any(call.receiver, !set, call.span);
        Some(self.builder.emit(Op::Not(has_other), call.span))
    }

    /// `text.chars().filter(...)`, and a `map` that puts one character in place of some others.
    pub fn edit_characters(&mut self, call: MethodCall<'_>) -> Option<Operand> {
        let function = call.function(0).filter(|_| call.nature == Nature::Characters)?;
        let (removed, replacement) = match call.name {
            "filter" => (!accepted(function)?, Operand::text("")),
            _ => {
                let (variable, choice) =
                    (parameter_name(function)?, sole(function.get(Role::Body)?)?);
                let set = holds_for(choice.get(Role::Condition)?, variable, MAX_PREDICATE_DEPTH)?;
                let (then, otherwise) =
                    (sole(choice.get(Role::Consequence)?)?, sole(choice.get(Role::Alternative)?)?);
                let (set, replacement, kept) = if is_character(then) {
                    (set, then, otherwise)
                } else {
                    (!set, otherwise, then)
                };
                if !is_character(replacement) || kept.text().split('.').next() != Some(variable) {
                    return None;
                }
                (set, Operand::text(&*unquote(replacement.text())))
            }
        };
        Some(self.builder.call_method(
            call.receiver,
            "replace",
            &[pattern(removed), replacement],
            call.span,
        ))
    }

    /// A method of strings that is given several characters, or a predicate on them.
    pub fn character_method(&mut self, call: MethodCall<'_>) -> Option<Operand> {
        let MethodCall { receiver, span, .. } = call;
        let argument =
            call.argument(0).filter(|_| matches!(call.name, "contains" | "replace" | "retain"))?;
        let argument = argument.referent();
        // `&['a', 'b'][..]`
        let argument =
            argument.first().filter(|_| argument.kind() == Kind::Index).unwrap_or(argument);
        let set =
            if argument.kind() == Kind::Array { listed(argument) } else { accepted(argument) }?;
        Some(match call.name {
            "contains" => self.has_any(receiver, set, span),
            "replace" => {
                let replacement = self.expression(call.argument(1)?);
                self.builder.call_method(receiver, "replace", &[pattern(set), replacement], span)
            }
            _ => {
                let kept = self.builder.call_method(
                    receiver,
                    "replace",
                    &[pattern(!set), Operand::text("")],
                    span,
                );
                self.store_back(receiver, kept, span);
                Operand::Unknown
            }
        })
    }

    /// The patterns `'a'..='z' | '-'`.
    pub fn is_among(&mut self, options: &[Node<'_>], value: Operand) -> Option<Operand> {
        let set = options.iter().try_fold(0, |set, &option| Some(set | listed(option)?))?;
        let span = options.first()?.span();
        let is_other = self.has_any(value, !set, span);
        Some(self.builder.emit(Op::Not(is_other), span))
    }

    /// The text that `parts` is the result of splitting at slashes.
    pub fn splits_path(&self, parts: Operand) -> Option<Operand> {
        let Op::Call(Callee::Method { receiver, name }, arguments) =
            self.builder.definition(parts)?
        else {
            return None;
        };
        let is_slash =
            |argument| matches!(argument, Argument::Positional(it) if it == Operand::text("/"));
        let is_split = *name == "split"
            && matches!(**arguments, [only] if is_slash(only) || self.is_list(only));
        is_split.then_some(*receiver)
    }

    fn is_list(&self, argument: Argument) -> bool {
        matches!(argument, Argument::Positional(it) if matches!(self.builder.definition(it), Some(Op::List(_))))
    }

    /// Tests for a variant of `std::path::Component`, and says whether `variant` is one.
    pub fn test_component(
        &mut self,
        variant: &[Name],
        path: Operand,
        otherwise: Label,
        span: Span,
    ) -> bool {
        let [.., owner, name] = variant else { return false };
        if !matches!(owner.as_str(), "Component" | "Utf8Component") {
            return false;
        }
        let climbs = self.climbs(path, span);
        let is_absolute =
            self.builder.call_method(path, "starts_with", &[Operand::text("/")], span);
        match name.as_str() {
            "ParentDir" => self.builder.go_on_if(climbs, otherwise),
            "RootDir" => self.builder.go_on_if(is_absolute, otherwise),
            _ => [Operand::Unknown, climbs, is_absolute]
                .into_iter()
                .for_each(|test| self.builder.go_on_unless(test, otherwise)),
        }
        true
    }

    /// `part == Component::ParentDir` and the like.
    pub fn equals_component(
        &mut self,
        part: Operand,
        other: Node<'_>,
        span: Span,
    ) -> Option<Operand> {
        if self.body.tests_parts && other.kind() == Kind::String {
            // Other parts are harmless, so a whole that is made of them is too.
            let text = unquote(other.text());
            let is_hazard =
                text == ".." || is_character(other) && text.contains(|c| HAZARDS.contains(c));
            let op = Op::Binary(BinaryOp::In, Operand::text(&*text), part);
            return is_hazard.then(|| self.builder.emit(op, span));
        }
        let is_component = other.kind() == Kind::ScopedName && other.text().contains("Component::");
        let variant = is_component.then(|| segments(other))?;
        Some(self.passes(span, |this, failed| {
            if !this.test_component(&variant, part, failed, span) {
                this.builder.go_on_if(Operand::Unknown, failed);
            }
        }))
    }

    pub fn has_one_component(&mut self, path: Operand, span: Span) -> Operand {
        self.passes(span, |this, failed| {
            this.builder.go_on_if(Operand::Unknown, failed);
            let has_slash =
                this.builder.emit(Op::Binary(BinaryOp::In, Operand::text("/"), path), span);
            this.builder.go_on_unless(has_slash, failed);
        })
    }

    fn climbs(&mut self, path: Operand, span: Span) -> Operand {
        self.builder.emit(Op::Binary(BinaryOp::In, Operand::text(".."), path), span)
    }
}
