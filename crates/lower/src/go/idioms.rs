//! Idioms of the language and its libraries that depend on how code is written, where models
//! see only values.

use sluice_ir::{BinaryOp, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::Kind;
use super::imports::is_version;
use super::literals::between_quotes;
use super::syntax::{Node, Slot, is_exported};
use super::types::Class;
use crate::control::Lowering;

/// The model of a message that an RPC framework hands to a method.
const MESSAGE: &str = "#message";

/// The checks of `validator` tags that admit only a fixed list, or letters and digits.
const STRICT_CHECKS: [&str; 9] =
    ["oneof", "alpha", "alphanum", "numeric", "number", "boolean", "hexadecimal", "uuid", "uuid4"];
/// The methods of `math/rand` that choose a position.
const DRAWS: [&str; 7] = ["Intn", "IntN", "Int63n", "Int31n", "Int63", "Int", "N"];

/// `'a' <= c && c <= 'z'`, or its opposite written with `||`.
#[derive(Clone, Copy)]
pub struct CharacterRange<'t> {
    subject: Node<'t>,
    first: char,
    last: char,
    is_inside: bool,
}

impl<'t> CharacterRange<'t> {
    pub fn of(node: Node<'t>) -> Option<Self> {
        let is_inside = node.sides_of("&&").is_some();
        let (left, right) = node.sides_of(if is_inside { "&&" } else { "||" })?;
        let (above, below) = if is_inside { (">=", "<=") } else { ("<", ">") };
        let bound = |test: Node<'t>, operator, mirrored| {
            let turned = || test.sides_of(mirrored).map(|(bound, subject)| (subject, bound));
            let (subject, bound) = test.sides_of(operator).or_else(turned)?;
            let character = (bound.kind() == Kind::Rune).then(|| between_quotes(bound).parse());
            Some((subject, character?.ok().filter(char::is_ascii_alphanumeric)?))
        };
        let ((subject, first), (other, last)) =
            bound(left, above, below).zip(bound(right, below, above))?;
        let is_plain = (first..=last).all(|character| character.is_ascii_alphanumeric());
        (is_plain && subject.text() == other.text()).then_some(Self {
            subject,
            first,
            last,
            is_inside,
        })
    }
}

impl<'t> Lowerer<'t> {
    pub fn test_range(&mut self, range: CharacterRange<'t>, span: Span) -> Operand {
        let characters = Operand::text((range.first..=range.last).collect::<String>());
        let subject = self.expression(range.subject);
        let test = self.builder.emit(Op::Binary(BinaryOp::In, subject, characters), span);
        if range.is_inside { test } else { self.builder.emit(Op::Not(test), span) }
    }

    /// `letters[rand.Intn(n)]` is as predictable as its position.
    pub fn drawn(&mut self, entry: Operand, key: Operand, index: Node<'t>) -> Operand {
        let draw = index.sides_of("%").map_or(index, |(left, _)| left);
        if !DRAWS.contains(&draw.called_name()) {
            return entry;
        }
        let position = self.builder.number(key, index.span());
        self.builder.emit(Op::Either(entry, position), index.span())
    }

    /// Which parameter is the client's message, if the method has the form that gRPC and Twirp
    /// generate interfaces for: a context and a message, a message and a stream, or a stream alone.
    pub fn rpc_message(
        &mut self,
        method: Node<'t>,
        receiver: Slot<'t>,
        parameters: &[Slot<'t>],
    ) -> Option<usize> {
        let is_stream = |slot: &Slot<'t>| {
            let name = slot.declared.last_name();
            name.ends_with("StreamingServer") || name.ends_with("Server") && name.contains('_')
        };
        let (first, second) = match *parameters {
            [first, second] => (first, second),
            [only] => return is_stream(&only).then_some(0),
            _ => return None,
        };
        let (index, message) = match (first.declared.last_name(), second.declared.last_name()) {
            _ if !is_exported(&method.own_name()) => return None,
            ("Context", _) if Slot::results(method).count() == 2 => (1, second.declared),
            _ if is_stream(&second) => (0, first.declared),
            _ => return None,
        };
        let name = message.last_name();
        let is_generated = self.package_member(message).is_some_and(|(path, _)| {
            let is_telling = |word: &str| {
                word.ends_with("pb")
                    || word.contains("proto")
                    || word.contains("rpc")
                    || is_version(word)
            };
            path.rsplit('/').take(3).any(is_telling)
        });
        let is_request = is_generated && (name.ends_with("Request") || name.ends_with("Req"));
        (message.kind() == Kind::PointerType && (is_request || self.is_rpc_server(receiver)))
            .then_some(index)
    }

    fn is_rpc_server(&mut self, receiver: Slot<'t>) -> bool {
        let Some(Class::Own(class)) = self.class_of(receiver.declared) else { return false };
        let fields = self.builder.module.function(class).fields.iter().take(16);
        fields
            .filter(|field| field.embedded.is_some())
            .any(|field| field.name.starts_with("Unimplemented") && field.name.ends_with("Server"))
    }

    pub fn receive_message(&mut self, parameter: VariableId, span: Span) {
        let value = self.builder.read(parameter, span);
        let value = self.typed(value, Some(Class::Free(Name::from(MESSAGE))), span);
        self.builder.refine_parameter(parameter, value, span);
    }
}

/// Whether a field's tag has Gin, or a validator, refuse anything but harmless text.
pub fn tag_excludes_text(tag: &str) -> bool {
    let lists = ["binding:\"", "validate:\""].into_iter().filter_map(|key| tag.split_once(key));
    let mut checks =
        lists.flat_map(|(_, rest)| rest.split('"').take(1)).flat_map(|it| it.split(','));
    checks.any(|check| {
        !check.contains('|') && check.split('=').take(1).any(|name| STRICT_CHECKS.contains(&name))
    })
}
