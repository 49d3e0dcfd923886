//! Chains of method calls, fields, `?` and `.await`, lowered from the left without recursion.

use sluice_ir::{Op, Operand, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::types::named_type_argument;
use crate::control::Lowering;

/// A finding on a call takes in a receiver of at most this many bytes.
const MAX_SHOWN_RECEIVER: usize = 40;

/// What the spelling of an expression shows, where one method name has several meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Nature {
    #[default]
    Plain,
    Iterator,
    /// An iterator over a string's characters, which stands for the string.
    Characters,
    /// An iterator over a path's components, which stands for the path.
    Components,
    /// A framework's wrapper, whose `.0` is what it stands for.
    Wrapper,
    /// A reference or guard that leads to a value held elsewhere.
    Borrowed,
    /// The ends of a channel.
    Channel,
    /// A warp filter.
    Filter,
}

impl Nature {
    pub fn is_iterator(self) -> bool {
        matches!(self, Self::Iterator | Self::Characters | Self::Components)
    }
}

/// One call of a method, with its receiver lowered.
#[derive(Clone, Copy)]
pub struct MethodCall<'t> {
    pub receiver: Operand,
    pub nature: Nature,
    pub name: &'t str,
    pub arguments: Option<Node<'t>>,
    pub span: Span,
}

impl<'t> MethodCall<'t> {
    pub fn argument(&self, index: usize) -> Option<Node<'t>> {
        self.arguments?.operands().nth(index)
    }

    pub fn count(&self) -> usize {
        self.arguments.map_or(0, |list| list.operands().count())
    }
}

/// The `receiver.name` of a method call.
fn method_of(call: Node<'_>) -> Option<Node<'_>> {
    let function = call.get(Role::Function).filter(|_| call.kind() == Kind::Call)?;
    let function = function
        .get(Role::Function)
        .filter(|_| function.kind() == Kind::GenericFunction)
        .unwrap_or(function);
    Some(function).filter(|function| function.kind() == Kind::Field)
}

/// The receiver and name of a method call.
pub fn method_parts(call: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let method = method_of(call)?;
    method.get(Role::Value).zip(method.get(Role::Field))
}

fn method_name(call: Node<'_>) -> &str {
    method_parts(call).map_or("", |(_, name)| name.text())
}

fn subject(link: Node<'_>) -> Option<Node<'_>> {
    match link.kind() {
        Kind::Call => method_of(link)?.get(Role::Value),
        Kind::Field | Kind::Try | Kind::Await => link.first(),
        _ => None,
    }
}

/// The call of `into`, `try_into` or `parse` whose result the expression is, errors apart.
pub fn conversion_in(expression: Node<'_>) -> Option<Node<'_>> {
    let keeps_value = |&link: &Node<'_>| {
        link.kind() == Kind::Try
            || matches!(method_name(link), "unwrap" | "expect" | "ok" | "map_err" | "context")
    };
    let call = std::iter::successors(Some(expression), |&link| subject(link))
        .find(|it| !keeps_value(it))?;
    Some(call).filter(|&call| matches!(method_name(call), "into" | "try_into" | "parse"))
}

impl Lowerer<'_> {
    /// With `is_tested`, the value is a boolean, and a failure to compute it counts as false.
    pub fn chain(&mut self, node: Node<'_>, is_tested: bool) -> (Operand, Nature) {
        let mut links: SmallVec<[Node<'_>; 8]> =
            std::iter::successors(Some(node), |&it| subject(it)).collect();
        let start = links.pop().unwrap_or(node);
        let mut current = match start.kind() {
            Kind::Call => self.function_call(start),
            _ if links.is_empty() => (Operand::Unknown, Nature::Plain),
            _ => self.with_nature(start),
        };
        while let Some(link) = links.pop() {
            let (value, nature) = current;
            let is_last_test = is_tested && links.is_empty();
            current = match link.kind() {
                Kind::Await => (self.builder.awaited(value), nature),
                Kind::Try if is_last_test => current,
                Kind::Try => (self.propagate(value, link.span()), nature),
                Kind::Field => (self.field(link, current), Nature::Plain),
                _ => self.method_link(link, current, &mut links, is_last_test),
            };
        }
        current
    }

    fn field(&mut self, node: Node<'_>, (object, nature): (Operand, Nature)) -> Operand {
        let (Some(name), span) = (node.get(Role::Field), node.span()) else { return object };
        let Ok(index) = name.text().parse() else {
            return self.builder.field(object, name.name(), span);
        };
        if nature == Nature::Wrapper {
            return object;
        }
        let value = self.position(object, index, span);
        let own =
            self.self_type.as_ref().filter(|_| node.first().is_some_and(|it| it.text() == "self"));
        match own.and_then(|own| self.position_type(&own.path, index)) {
            Some(declared) => self.typed(value, &declared, span),
            None => value,
        }
    }

    /// `rest` holds the links that follow, last first.
    fn method_link<'t>(
        &mut self,
        link: Node<'t>,
        (receiver, nature): (Operand, Nature),
        rest: &mut SmallVec<[Node<'t>; 8]>,
        is_tested: bool,
    ) -> (Operand, Nature) {
        let Some((subject, name)) = method_parts(link) else { return (receiver, nature) };
        let is_short = subject.text().len() <= MAX_SHOWN_RECEIVER
            && !self.source[link.span().start as usize..name.span().start as usize].contains('\n');
        let span = Span::new(if is_short { link } else { name }.span().start, link.span().end);
        let arguments = link.get(Role::Arguments);
        let call = MethodCall { receiver, nature, name: name.text(), arguments, span };
        let result_type = link.get(Role::Function).and_then(named_type_argument);
        if is_tested && call.defaults_to_false() {
            return (receiver, Nature::Plain);
        }
        if let Some(result) = rest.last().and_then(|&next| self.map_with_default(call, next)) {
            rest.pop();
            return (result, Nature::Plain);
        }
        let expected =
            self.body.conversion.take_if(|(call, _)| *call == link.span()).map(|it| it.1);
        let target =
            result_type.filter(|_| call.name == "parse").map(|it| self.declared(it)).or(expected);
        if let Some(result) = target.and_then(|target| self.convert(call, &target)) {
            return (result, Nature::Plain);
        }
        // A type's own `expect` or `map` is most often called on `self`.
        let standard =
            (subject.text() != "self" || call.name == "clone").then(|| self.standard_method(call));
        let (result, nature) = standard.flatten().unwrap_or_else(|| self.ordinary_method(call));
        (self.with_result_type(result, call.name, result_type, span), nature)
    }

    pub fn standard_method(&mut self, call: MethodCall<'_>) -> Option<(Operand, Nature)> {
        if (call.nature == Nature::Filter || (call.name == "and" && self.uses_warp))
            && let Some(argument) = call.argument(0)
            && let Some(filter) = self.warp_method(call.receiver, call.name, argument, call.span)
        {
            return Some((filter, Nature::Filter));
        }
        (self.conversion(call))
            .or_else(|| self.iterator_method(call))
            .or_else(|| self.optional_method(call))
            .or_else(|| Some((self.string_method(call)?, Nature::Plain)))
    }

    /// A method that gives its receiver as another type, or borrowed, or copied.
    fn conversion(&mut self, call: MethodCall<'_>) -> Option<(Operand, Nature)> {
        let nature = match call.name {
            "clone" | "cloned" | "copied" | "by_ref" | "untuple_one" | "boxed" => call.nature,
            "to_string" => return Some((self.displayed(call.receiver, call.span), Nature::Plain)),
            "to_owned" | "into" | "into_owned" | "as_ref" | "as_deref" | "borrow" | "deref"
            | "transpose" => Nature::Plain,
            "as_mut" | "as_deref_mut" | "borrow_mut" | "deref_mut" | "lock" => Nature::Borrowed,
            _ => return None,
        };
        (call.count() == 0).then_some((call.receiver, nature))
    }

    fn ordinary_method(&mut self, call: MethodCall<'_>) -> (Operand, Nature) {
        let arguments = self.arguments(call.arguments, call.name);
        let nature = match call.name {
            "iter" | "iter_mut" | "into_iter" | "par_iter" | "into_par_iter" | "lines" | "keys"
            | "values" | "values_mut" | "into_keys" | "into_values" | "drain" | "windows"
            | "chunks" | "split" | "rsplit" | "splitn" | "rsplitn" | "split_whitespace"
            | "split_terminator" | "captures_iter" | "find_iter" | "query_pairs" => {
                Nature::Iterator
            }
            "write" | "get_mut" | "or_default" | "or_insert" | "or_insert_with" => Nature::Borrowed,
            _ if call.nature == Nature::Filter => call.nature,
            _ => Nature::Plain,
        };
        (self.builder.call_method(call.receiver, call.name, &arguments, call.span), nature)
    }

    fn string_method(&mut self, call: MethodCall<'_>) -> Option<Operand> {
        let MethodCall { receiver, span, .. } = call;
        match call.name {
            "push_str" | "write_str" | "insert_str" | "replace_range" => {
                let text = *self.arguments(call.arguments, call.name).last()?;
                self.append(receiver, text, span);
                Some(Operand::Unknown)
            }
            "push" if self.is_text(receiver) || call.argument(0)?.text().starts_with('\'') => {
                let character = self.expression(call.argument(0)?);
                self.append(receiver, character, span);
                Some(Operand::Unknown)
            }
            "strip_prefix" => {
                let prefix = self.expression(call.argument(0)?);
                let stripped = |this: &mut Self, absent| {
                    let test = this.builder.call_method(receiver, "starts_with", &[prefix], span);
                    this.builder.go_on_if(test, absent);
                    let rest = this.builder.call_method(receiver, call.name, &[prefix], span);
                    this.builder.emit(Op::Wrap(rest), span)
                };
                Some(self.either(span, stripped, |_| Operand::NULL))
            }
            _ => self.character_method(call),
        }
    }
}
