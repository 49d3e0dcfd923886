//! What each instruction computes.

use sluice_ir::{BinaryOp, Constant, Entry, InstructionId, Item, Name, Op, Operand};
use smallvec::SmallVec;

use super::Run;
use super::guards::Query;
use crate::domain::digest;
use crate::domain::location::{Key, Root};
use crate::domain::marks::{self, Marks};
use crate::domain::value::{Kind, Value};

/// Where a function's several results are made, whichever exit returns them.
const RESULTS: InstructionId = InstructionId(u32::MAX / 8);

impl Run<'_> {
    pub fn evaluate(&mut self, op: &Op) -> Value {
        match self.compute(op) {
            Value::EMPTY => Value::OPAQUE,
            value => self.memory.refine(value, &self.state.proofs),
        }
    }

    fn compute(&mut self, op: &Op) -> Value {
        match *op {
            Op::Read(variable) => self.read(variable),
            Op::Write(variable, operand) => self.assign(variable, operand),
            Op::Free(name) => self.free_name(name),
            Op::Import { import, default } => self.import_value(self.module_id, import, default),
            Op::Function(function) => self.define(self.link.sibling(self.func, function)),
            Op::Field { object, key } => {
                // Two reads through the same variable give the same value.
                let is_computed = matches!(self.defining_op(key), Some(Op::Read(_)));
                if let Some(Op::Read(variable)) = self.defining_op(key) {
                    self.salt = digest((self.func, variable, true));
                }
                let object = self.operand(object);
                if let Operand::Constant(Constant::Text(name)) = key {
                    let object = self.holder_of(object, name);
                    return self.field(object, Key::Name(name));
                }
                let key = self.operand(key);
                let entry = self.subscript(object, key);
                // A counter is a constant in the first pass of its loop.
                let is_item = is_computed && self.integer(key).is_some() && !self.is_list(object);
                self.memory.mark(entry, Marks::of(if is_item { marks::ELEMENT } else { 0 }))
            }
            Op::SetField { object, key, value } => {
                let names = [self.name_of(object), self.name_of(key)];
                let [key, value] = self.operands([key, value]);
                let mut object = self.writable(object, value);
                if let Key::Name(name) = self.key_of(key) {
                    object = self.holder_of(object, name);
                }
                self.check_named_sinks(&names, value);
                self.assign_field(object, key, value)
            }
            Op::DeleteField { object, key } => {
                let [object, key] = self.operands([object, key]);
                self.remove(object, key)
            }
            Op::List(ref items) => self.list_literal(items),
            Op::Map(ref entries) => self.map_literal(entries),
            Op::Results(ref entries) => {
                self.at = RESULTS;
                self.map_literal(entries)
            }
            Op::Element(iterable) => self.unary(iterable, |this, iterable| {
                let element = this.element(iterable);
                this.each_element(iterable, element)
            }),
            Op::EndPass(element) => self.end_pass(element),
            Op::EndLoop(element) => self.end_loop(element),
            Op::Keys(object) => self.unary(object, Self::keys),
            Op::Slice { object, start, end } => {
                let [object, start, end] = self.operands([object, start, end]);
                self.slice(object, start, end)
            }
            Op::Nth(results, name) => self.unary(results, |this, results| this.nth(results, name)),
            Op::Reference(operand) => self.unary(operand, Self::reference),
            Op::Dereference(pointer) => self.unary(pointer, Self::dereference),
            Op::Store { pointer, value } => {
                let [pointer, value] = self.operands([pointer, value]);
                self.store_through(pointer, value)
            }
            Op::Wrap(operand) => self.unary(operand, Self::wrap),
            Op::IsPresent(optional) => self.unary(optional, Self::is_present),
            Op::Unwrap(optional) => self.unary(optional, Self::unwrap),
            Op::Concat(ref parts) => {
                let parts = self.operand_list(parts);
                self.concat(&parts)
            }
            Op::Binary(operator, left, right) => self.binary(operator, [left, right]),
            Op::Not(operand) => self.unary(operand, Self::negation),
            Op::Number(operand) => self.unary(operand, |this, value| match this.constant(value) {
                Some((Constant::Integer(_) | Constant::Boolean(_), _)) => value,
                _ if this.any(value, |atom| matches!(atom.kind, Kind::Test(_))) => {
                    let test = this.test_of(value);
                    this.test_value(test)
                }
                // A parameter keeps its identity, so that a constant argument can decide a branch.
                _ if this.parameters_in(value, false) != 0 => {
                    let parameters =
                        this.memory.filter(value, |atom| matches!(atom.kind, Kind::Input(_)));
                    let parameters = this.memory.mark(parameters, this.models.number);
                    let others = this.memory.filter(value, |atom| {
                        this.models.has_buffers && !matches!(atom.kind, Kind::Input(_))
                    });
                    let others = if others.is_empty() { others } else { this.quantity(&[others]) };
                    this.memory.join(parameters, others)
                }
                _ => this.quantity(&[value]),
            }),
            Op::TypeName(operand) => {
                self.unary(operand, |this, value| this.query(Query::TypeName(value)))
            }
            Op::Outcome { value, truth } => {
                self.unary(value, |this, value| this.outcome(value, truth))
            }
            Op::Either(one, other) => {
                let [one, other] = self.operands([one, other]);
                match self.constant(one) {
                    Some((Constant::Null, false)) if self.specialisation.depth > 0 => other,
                    Some((constant, true))
                        if constant != Constant::Null && self.specialisation.depth > 0 =>
                    {
                        one
                    }
                    _ => self.memory.join(one, other),
                }
            }
            Op::Derived(ref operands) => {
                let values = self.operand_list(operands);
                self.derive(&values)
            }
            Op::Call(callee, ref arguments) => self.call(callee, arguments),
            Op::Caught => self.memory.load(self.exception, &self.state),
            Op::Yield(operand) => self.unary(operand, Self::produce),
            Op::Typed { value, class } => {
                let [value, class] = self.operands([value, class]);
                self.typed(value, class)
            }
            Op::Annotated { value, annotation } => {
                self.unary(value, |this, value| this.annotated(value, annotation))
            }
            Op::Decorate { decorator, target } => {
                self.unary(target, |this, target| this.decorate(decorator, target))
            }
            Op::Inherit { class, base } => {
                let [class, base] = self.operands([class, base]);
                self.publish_inheritance(class, base);
                class
            }
            Op::Prototype(class) => self.unary(class, Self::prototype),
        }
    }

    fn operands<const N: usize>(&mut self, operands: [Operand; N]) -> [Value; N] {
        let mut values = [Value::EMPTY; N];
        values.iter_mut().zip(operands).for_each(|(value, operand)| *value = self.operand(operand));
        values
    }

    fn operand_list(&mut self, operands: &[Operand]) -> SmallVec<[Value; 8]> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn unary(
        &mut self,
        operand: Operand,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let value = self.operand(operand);
        compute(self, value)
    }

    fn list_literal(&mut self, items: &[Item]) -> Value {
        let list = self.new_list(&[]);
        for &item in items {
            let (Item::One(operand) | Item::Spread(operand) | Item::Many(operand)) = item;
            let value = self.operand(operand);
            match item {
                Item::One(_) => self.push(list, value),
                Item::Spread(_) => self.extend(list, value),
                Item::Many(_) => self.push_many(list, value),
            }
        }
        list
    }

    fn map_literal(&mut self, entries: &[Entry]) -> Value {
        let map = self.new_map();
        for &entry in entries {
            match entry {
                Entry::Pair(key, value) => {
                    let name = self.name_of(key);
                    let [key, value] = self.operands([key, value]);
                    self.check_named_sinks(&[name], value);
                    self.put(map, key, value);
                }
                Entry::Spread(other) => {
                    let other = self.operand(other);
                    self.merge(map, other);
                }
            }
        }
        map
    }

    fn nth(&mut self, results: Value, name: Name) -> Value {
        let key = Key::Name(name);
        let mut found = Value::EMPTY;
        for index in results.range() {
            let atom = self.memory[index];
            let whole = self.memory.one(atom);
            let part = match atom.kind {
                Kind::Object(object) => self.memory.written(object, key, &self.state),
                Kind::Input(_) => Some(self.field(whole, key)),
                Kind::Library(node) => {
                    let names = &self.models.names;
                    let member = names.member(node, name).filter(|&it| !names.is_prefix(it));
                    member.map(|_| self.field(whole, key))
                }
                // A check on a later result says nothing of the first.
                Kind::Source(_) | Kind::Derived(_) if name != "#0" => {
                    Some(self.memory.one(atom.renamed(name).flagged(marks::ALTERED)))
                }
                _ => None,
            };
            found = self.memory.join(found, part.unwrap_or(whole));
        }
        found
    }

    /// A generator's result is the list of all that it yields.
    fn produce(&mut self, value: Value) -> Value {
        let list = self.memory.locations.root(Root::Fresh(0));
        let list = self.value_of(Kind::Object(list));
        self.store(list, Key::Length, Value::OPAQUE);
        self.push_many(list, value);
        self.exits.result = self.memory.join(self.exits.result, list);
        // A generator that never ends still hands its items to the caller.
        let mut returned = self.exits.returned.take().unwrap_or_else(|| self.state.clone());
        self.memory.join_states(&mut returned, &self.state);
        self.exits.returned = Some(returned);
        Value::OPAQUE
    }

    fn binary(&mut self, operator: BinaryOp, operands: [Operand; 2]) -> Value {
        let [left, right] = self.operands(operands);
        if let Some(constant) = self
            .integer(left)
            .zip(self.integer(right))
            .and_then(|(one, other)| self.arithmetic(operator, one, other))
        {
            return self.folded(constant, &[left, right]);
        }
        if matches!(operator, BinaryOp::Less | BinaryOp::LessOrEqual) {
            self.need_constant(left);
            self.need_constant(right);
        }
        let is_number = |this: &Self, value| this.integer(value).is_some();
        match operator {
            BinaryOp::Equal => self.equals(left, right),
            BinaryOp::Less | BinaryOp::LessOrEqual if self.models.has_buffers => {
                self.compare_sizes(operands, operator == BinaryOp::Less)
            }
            BinaryOp::Less | BinaryOp::LessOrEqual => (self.compare_length(operands))
                .unwrap_or_else(|| self.compare_position(left, right, operator == BinaryOp::Less)),
            BinaryOp::In => self.contains(right, left),
            BinaryOp::InstanceOf => self.instance_of(left, right),
            BinaryOp::Add | BinaryOp::Union
                if self.is_collection(left) || self.is_collection(right) =>
            {
                self.copy(&[left, right])
            }
            BinaryOp::Subtract if self.is_collection(left) => left,
            BinaryOp::Add => self.concat(&[left, right]),
            BinaryOp::Sum => self.sum(left, right),
            BinaryOp::Subtract if self.models.has_buffers => self.quantity(&[left]),
            BinaryOp::Multiply => self.quantity(&[left, right]),
            BinaryOp::Format
                if !is_number(self, left) && (!is_number(self, right) || self.is_text(left)) =>
            {
                self.percent_format(left, right)
            }
            BinaryOp::JoinPath if !is_number(self, left) && !is_number(self, right) => {
                let names = self.memory.filter(left, |atom| atom.library().is_some());
                let joined = self.join_paths(&[left, right]);
                self.memory.join(joined, names)
            }
            BinaryOp::Repeat => self.repeat(left, right),
            BinaryOp::Union if !is_number(self, left) && !is_number(self, right) => {
                self.memory.join_all([left, right, Value::OPAQUE])
            }
            _ => self.number(&[left, right]),
        }
    }

    fn arithmetic(&self, operator: BinaryOp, left: i64, right: i64) -> Option<Constant> {
        let number = match operator {
            BinaryOp::Less => return Some(Constant::Boolean(left < right)),
            BinaryOp::LessOrEqual => return Some(Constant::Boolean(left <= right)),
            BinaryOp::Add | BinaryOp::Sum => left.checked_add(right),
            BinaryOp::Subtract => left.checked_sub(right),
            BinaryOp::Multiply | BinaryOp::Repeat => left.checked_mul(right),
            BinaryOp::Divide | BinaryOp::JoinPath
                if self.module.semantics.integer_division || left.checked_rem(right) == Some(0) =>
            {
                left.checked_div(right)
            }
            // Languages disagree on the remainder of a negative number.
            BinaryOp::Remainder | BinaryOp::Format if left >= 0 && right > 0 => Some(left % right),
            _ => None,
        };
        // Beyond 32 bits they disagree on overflow too.
        number.filter(|&number| i32::try_from(number).is_ok()).map(Constant::Integer)
    }

    fn repeat(&mut self, left: Value, right: Value) -> Value {
        let is_sequence = |&value: &Value| self.is_text(value) || self.is_collection(value);
        match [left, right].into_iter().find(is_sequence) {
            Some(sequence) => self.derive(&[sequence]),
            None => self.derive(&[left, right]),
        }
    }
}
