//! Calls of functions and constructors.

use sluice_ir::{Argument, Callee, Item, Name, Op, Operand, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::chains::{MethodCall, Nature};
use super::classes::variant_field;
use super::grammar::{Kind, Node, Role};
use super::paths::{Path, last_segment};
use super::patterns::is_variant;
use super::types::{Core, NUMBER, Type, is_cell, is_lazy, is_pointer, named_type_argument};
use crate::control::Lowering;
use crate::spelling::is_capitalised;

pub type Operands = SmallVec<[Operand; 4]>;

fn is_path(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Identifier | Kind::ScopedName | Kind::GenericFunction)
}

impl Lowerer<'_> {
    pub fn arguments(&mut self, list: Option<Node<'_>>, callee: &str) -> Operands {
        let argument = |node: Node<'_>| match node.kind() {
            // A task runs beside the code that follows, like a closure given to a thread.
            Kind::AsyncBlock if callee.starts_with("spawn") => {
                self.nested(|this| this.closure(node, Name::default())).unwrap_or(Operand::Unknown)
            }
            _ => self.expression(node),
        };
        list.into_iter().flat_map(Node::operands).map(argument).collect()
    }

    pub fn function_call(&mut self, node: Node<'_>) -> (Operand, Nature) {
        let (list, span) = (node.get(Role::Arguments), node.span());
        let Some(function) = node.get(Role::Function).map(Node::without_parentheses) else {
            return (Operand::Unknown, Nature::Plain);
        };
        if !is_path(function) {
            let arguments = self.arguments(list, "");
            return (self.apply(function, &arguments), Nature::Plain);
        }
        let path = self.callee_path(function);
        let name = last_segment(&path);
        let only = list.and_then(|list| list.operands().next());
        match (&path[..], only) {
            ([.., owner, _], Some(maker)) if is_lazy(owner) && name == "new" => {
                return (self.apply(maker, &[]), Nature::Plain);
            }
            // The caller tests the boolean, not whether there is one.
            ([_], Some(value))
                if matches!(name, "Ok" | "Some") && self.body.returns.core == Core::Boolean =>
            {
                return (self.boolean(value), Nature::Plain);
            }
            _ => {}
        }
        let arguments = self.arguments(list, name);
        if is_channel(&path) {
            let queue = self.builder.emit(Op::List([Item::Many(Operand::Unknown)].into()), span);
            return (
                self.builder.emit(Op::List([Item::One(queue); 2].into()), span),
                Nature::Channel,
            );
        }
        let result = self.call_path(&path, &arguments, span);
        let argument = named_type_argument(function);
        if name.starts_with("query_as") || name.starts_with("query_scalar") {
            self.body.row = argument.map(|row| self.declared(row));
        }
        let result = self.with_result_type(result, name, argument, span);
        match self.warp_filter(&path, result, span) {
            Some(filter) => (filter, Nature::Filter),
            None => (result, Nature::Plain),
        }
    }

    /// A local variable hides what a `use` declares.
    fn callee_path(&self, function: Node<'_>) -> Path {
        let is_local =
            function.kind() == Kind::Identifier && self.builder.lookup(function.name()).is_some();
        if is_local { Path::from_slice(&[function.name()]) } else { self.path(function) }
    }

    /// Calls the function that `function` names or computes.
    pub fn call_with(&mut self, function: Node<'_>, arguments: &[Operand], span: Span) -> Operand {
        if is_path(function) {
            return self.call_path(&self.callee_path(function), arguments, span);
        }
        let callee = Callee::Value(self.expression(function));
        self.builder.call(callee, arguments, span)
    }

    fn call_path(&mut self, path: &[Name], arguments: &[Operand], span: Span) -> Operand {
        let Some((&name, owner)) = path.split_last() else { return Operand::Unknown };
        if let Some(result) = self.standard_function(last_segment(owner), &name, arguments, span) {
            return result;
        }
        if is_variant(path) && !arguments.is_empty() {
            let field = |(index, &value)| Argument::Keyword(variant_field(&name, index), value);
            let fields = arguments.iter().enumerate().map(field).collect();
            let class = self.path_value(owner, span);
            return self.builder.emit(Op::Call(Callee::New(class), fields), span);
        }
        let callee = if is_capitalised(&name) && !is_variant(path) {
            Callee::New(self.path_value(path, span))
        } else if owner.iter().any(|segment| is_capitalised(segment)) {
            Callee::Method { receiver: self.path_value(owner, span), name }
        } else {
            Callee::Value(self.path_value(path, span))
        };
        let result = self.builder.call(callee, arguments, span);
        match callee {
            // These are most often derived, so have no code that shows their type.
            Callee::Method { receiver: class, .. }
                if matches!(name.as_str(), "default" | "from" | "from_str" | "try_from")
                    && !self.is_generic(path[0]) =>
            {
                self.builder.emit(Op::Typed { value: result, class }, span)
            }
            _ => result,
        }
    }

    fn standard_function(
        &mut self,
        owner: &str,
        name: &str,
        arguments: &[Operand],
        span: Span,
    ) -> Option<Operand> {
        let op = match (owner, name, arguments) {
            ("" | "Option" | "Result" | "anyhow", "Some" | "Ok", &[value]) => Op::Wrap(value),
            ("" | "Result", "Err", &[error]) => return Some(self.fail_with(error)),
            ("String", "new" | "with_capacity" | "default", _) => return Some(Operand::text("")),
            ("Vec" | "VecDeque" | "HashSet" | "BTreeSet", "new" | "with_capacity", _) => {
                Op::List([].into())
            }
            ("HashMap" | "BTreeMap" | "IndexMap", "new" | "with_capacity", _) => Op::Map([].into()),
            ("String" | "Vec" | "HashSet" | "BTreeSet" | "Into", "from" | "into", &[value]) => {
                return Some(value);
            }
            ("mem", "take" | "replace" | "swap", &[pointer, ref new @ ..]) => {
                return Some(self.exchange(pointer, new.first().copied(), name == "swap", span));
            }
            (_, "new" | "from" | "pin" | "clone" | "Owned" | "Borrowed", &[value])
                if is_pointer(owner) =>
            {
                return Some(value);
            }
            (_, "new", _) if is_cell(owner) => {
                Op::Reference(arguments.first().copied().unwrap_or(Operand::Unknown))
            }
            (_, _, &[receiver, ref rest @ ..]) if takes_receiver(owner, name) => {
                let call =
                    MethodCall { receiver, nature: Nature::Plain, name, arguments: None, span };
                let standard = rest.is_empty().then(|| self.standard_method(call)).flatten();
                return Some(standard.map_or_else(
                    || self.builder.call_method(receiver, name, rest, span),
                    |it| it.0,
                ));
            }
            _ => return None,
        };
        Some(self.builder.emit(op, span))
    }

    /// Gives what a pointer held, and puts something else there.
    fn exchange(
        &mut self,
        pointer: Operand,
        new: Option<Operand>,
        is_mutual: bool,
        span: Span,
    ) -> Operand {
        let held = self.builder.emit(Op::Dereference(pointer), span);
        if let Some(new) = new {
            let value = self.builder.emit(Op::Dereference(new), span);
            self.builder.emit(Op::Store { pointer, value }, span);
            if is_mutual {
                self.builder.emit(Op::Store { pointer: new, value: held }, span);
            }
        }
        held
    }

    /// `text.parse::<T>()` is `T::from_str(text)`, and so on.
    pub fn convert(&mut self, call: MethodCall<'_>, target: &Type) -> Option<Operand> {
        let (function, span) = match call.name {
            _ if call.count() > 0 => return None,
            "parse" => ("from_str", call.span),
            "try_into" => ("try_from", call.span),
            _ => ("from", call.span),
        };
        let class = match &target.core {
            Core::Number | Core::Boolean => self.library(NUMBER, span),
            Core::Class(path) => self.path_value(path, span),
            _ => return None,
        };
        let value = self.builder.call_method(class, function, &[call.receiver], span);
        Some(self.builder.emit(Op::Typed { value, class }, span))
    }

    fn typed_rows(
        &mut self,
        result: Operand,
        mut row: Type,
        are_many: bool,
        span: Span,
    ) -> Operand {
        if are_many {
            row.core = row.collected();
        }
        self.typed(result, &row, span)
    }

    /// The type argument of a function that converts or looks up a value is that of its result.
    pub fn with_result_type(
        &mut self,
        result: Operand,
        name: &str,
        argument: Option<Node<'_>>,
        span: Span,
    ) -> Operand {
        if let Some(row) = self.body.row.take_if(|_| name.starts_with("fetch")) {
            return self.typed_rows(result, row, name == "fetch_all", span);
        }
        if let Some(row) = argument.filter(|_| matches!(name, "first" | "load" | "get_results")) {
            return self.typed_rows(result, self.declared(row), name != "first", span);
        }
        let converts = name.starts_with("from_")
            || name.starts_with("get")
            || matches!(
                name,
                "json"
                    | "form"
                    | "query"
                    | "param"
                    | "header"
                    | "collect"
                    | "app_data"
                    | "state"
                    | "try_get"
                    | "sum"
            );
        match argument.filter(|_| converts) {
            Some(argument) => self.typed(result, &self.declared(argument), argument.span()),
            None => result,
        }
    }
}

/// Whether it is a method of a standard type or trait, named as a function.
fn takes_receiver(owner: &str, name: &str) -> bool {
    let is_standard = matches!(
        owner,
        "str"
            | "String"
            | "char"
            | "Path"
            | "OsStr"
            | "Option"
            | "Result"
            | "ToString"
            | "ToOwned"
            | "AsRef"
            | "Clone"
    );
    is_standard && !name.starts_with("from") && name != "new"
}

fn is_channel(path: &[Name]) -> bool {
    let is_of_channels = |name: &Name| {
        matches!(name.as_str(), "mpsc" | "oneshot" | "broadcast" | "watch" | "flume")
            || name.ends_with("channel")
    };
    let [owners @ .., name] = path else { return false };
    matches!(
        name.as_str(),
        "channel" | "sync_channel" | "unbounded_channel" | "bounded" | "unbounded"
    ) && owners.iter().any(is_of_channels)
}
