//! Conditions on the names that the code gives to things, where no value says what they are.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashMap;
use sluice_ir::{
    BinaryOp, Callee, Constant, Exit, Function, FunctionKind, Instruction, InstructionId, Name, Op,
    Operand,
};
use smallvec::SmallVec;

use super::Run;
use crate::domain::value::{Atom, Kind};
use crate::link::Func;
use crate::model::{LazyPattern, Node, Operation, Place, Slot};

/// One argument is followed back through this many instructions.
const MAX_PARTS: usize = 48;
/// The branch that an instruction is in starts at most this many blocks above it.
const MAX_BRANCHES: usize = 32;

#[derive(Default)]
pub struct Surveys {
    /// Whether each function uses what each pattern finds. A pattern is known by its address.
    beside: RefCell<FxHashMap<(Func, *const LazyPattern), bool>>,
    /// Whether this one has a string that a test for `//` or `/\` would have.
    pub tests_start: OnceCell<bool>,
}

/// A part of an argument.
pub enum Mention {
    /// `name`, `object.field` or `object.method()`. A look-up by a constant key is a field.
    Name(String),
    Text(Name),
}

impl<'a> Run<'a> {
    pub fn current_op(&self) -> Option<&'a Op> {
        self.function.instructions.get(self.at.index()).map(|instruction| &instruction.op)
    }

    /// The class in whose body the current statement is, where that is part of top-level code.
    pub fn declaring_class(&self) -> Option<Name> {
        let functions = if self.is_top_level() { &self.module.functions[..] } else { &[] };
        let holds = |it: &&Function| it.kind == FunctionKind::Class && it.span.contains(self.span);
        functions.iter().rfind(holds).map(|class| class.name)
    }

    /// The operands of the current instruction that a place stands for, whatever its fields.
    pub fn operands_at(&self, place: &Place) -> SmallVec<[Operand; 4]> {
        use sluice_ir::Argument::{Keyword, Positional};
        let given = match self.current_op() {
            Some(Op::Call(_, given)) if self.call_depth <= 1 => SmallVec::from_slice(given),
            Some(&(Op::SetField { value, .. } | Op::Write(_, value))) => {
                SmallVec::<[_; 4]>::from_slice(&[Positional(value)])
            }
            Some(&Op::Binary(_, left, right)) => {
                [left, right].map(Positional).into_iter().collect()
            }
            _ => SmallVec::new(),
        };
        let select = |slot: Slot| -> SmallVec<[Operand; 4]> {
            let is_meant =
                |&(index, argument): &(usize, &sluice_ir::Argument)| match (slot, argument) {
                    (Slot::Position(wanted), Positional(_)) => index == wanted,
                    (Slot::From(start), Positional(_)) => index >= start,
                    (Slot::Last, _) => index + 1 == given.len(),
                    (Slot::Keyword(wanted), &Keyword(name, _)) => name == wanted,
                    (slot, _) => slot == Slot::All,
                };
            let receiver = (slot == Slot::Receiver).then(|| self.receiver_operand());
            let meant = given.iter().enumerate().filter(is_meant);
            meant.map(|(_, argument)| argument.operand()).chain(receiver).collect()
        };
        place.0.iter().map(|it| select(it.slot)).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Whether the place is, or is built from, something that `test` accepts.
    pub fn mentions(&self, place: &Place, test: impl Fn(&Mention) -> bool) -> bool {
        let mut parts: Vec<Operand> = self.operands_at(place).into_vec();
        for _ in 0..MAX_PARTS {
            let Some(part) = parts.pop() else { break };
            if self.mention(part, &mut parts).is_some_and(|mention| test(&mention)) {
                return true;
            }
        }
        false
    }

    /// What the operand is called. Those that it merely puts together are added to `parts`.
    fn mention(&self, operand: Operand, parts: &mut Vec<Operand>) -> Option<Mention> {
        let at = match operand {
            Operand::Result(at) => at,
            Operand::Constant(Constant::Text(text)) => return Some(Mention::Text(text)),
            _ => return None,
        };
        let member = |object, name: &str| format!("{}.{name}", self.name_of(object));
        let op = &self.function.instructions[at.index()].op;
        Some(Mention::Name(match *op {
            Op::Read(variable) => {
                let written = self.function.last_write(variable, at);
                parts.extend(written);
                match written {
                    Some(Operand::Constant(_)) => return None,
                    _ => self.module.variable(variable).name.to_string(),
                }
            }
            Op::Free(_) | Op::Import { .. } => self.name_of(operand).to_string(),
            Op::Field { object, key: Operand::Constant(Constant::Text(key)) } => {
                member(object, &key)
            }
            Op::Call(callee, _) if self.keeps_text(callee) => {
                op.each_operand(|part| parts.push(part));
                return None;
            }
            Op::Call(Callee::Method { receiver, name }, ref given) => {
                let is_lookup = name.get(..3).is_some_and(|verb| verb.eq_ignore_ascii_case("get"));
                match given.first().map(|argument| argument.operand()) {
                    Some(Operand::Constant(Constant::Text(key)))
                        if is_lookup || given.len() == 1 =>
                    {
                        member(receiver, &key)
                    }
                    _ => member(receiver, &name) + "()",
                }
            }
            // A closure goes by the method that it calls last.
            Op::Function(closure) => {
                let closure = self.link.function(self.link.sibling(self.func, closure));
                closure.instructions.iter().rev().find_map(|it| match it.op {
                    Op::Call(Callee::Method { name, .. }, _) => Some(format!(".{name}()")),
                    _ => None,
                })?
            }
            Op::Call(..) => format!("{}()", self.name_of(operand)),
            Op::Concat(_)
            | Op::List(_)
            | Op::Map(_)
            | Op::Either(..)
            | Op::Binary(BinaryOp::Add | BinaryOp::Format, ..) => {
                op.each_operand(|part| parts.push(part));
                return None;
            }
            Op::Typed { value, .. }
            | Op::Outcome { value, truth: Some(true) | None }
            | Op::Reference(value)
            | Op::Dereference(value)
            | Op::Unwrap(value) => {
                parts.push(value);
                return None;
            }
            _ => return None,
        }))
    }

    /// Whether the models say that a call's result holds the whole text that it is given.
    fn keeps_text(&self, callee: Callee) -> bool {
        let libraries = |operand| {
            let value = if let Operand::Result(at) = operand {
                self.registers.get(at.index())
            } else {
                None
            };
            value.into_iter().flat_map(|&value| self.memory.get(value)).filter_map(Atom::library)
        };
        let nodes: SmallVec<[Node; 2]> = match callee {
            Callee::Value(callee) | Callee::New(callee) => libraries(callee).collect(),
            Callee::Method { receiver, name } => (libraries(receiver).chain([Node::ANY]))
                .filter_map(|node| self.models.names.member(node, name))
                .collect(),
            Callee::Implicit { name, .. } => {
                self.models.names.member(Node::ROOT, name).into_iter().collect()
            }
            _ => SmallVec::new(),
        };
        nodes.into_iter().flat_map(|node| self.models.entries(node)).any(|entry| {
            use Operation::{Append, Concat, Format, Join, List};
            (entry.same.as_ref()).is_some_and(|it| it.is_receiver() || it.is_first_argument())
                || matches!(entry.operation, Some((Append | Concat | Format | Join | List, _)))
        })
    }

    /// Whether a name or string that the pattern finds is used nearby: in the function that is being
    /// decorated, or else in the enclosing named function. Their closures count too.
    pub fn is_beside(&self, pattern: &LazyPattern) -> bool {
        let named = || self.link.enclosing(self.func).find(|&func| self.stands_alone(func));
        self.decorated().or_else(named).is_some_and(|scope| {
            let mut known = self.surveys.beside.borrow_mut();
            *known.entry((scope, pattern)).or_insert_with(|| self.is_used_in(scope, pattern))
        })
    }

    fn stands_alone(&self, func: Func) -> bool {
        !self.link.function(func).name.is_empty() || !self.link.is_closure(func)
    }

    fn is_used_in(&self, scope: Func, pattern: &LazyPattern) -> bool {
        let mut functions = vec![scope];
        while let Some(func) = functions.pop() {
            let function = self.link.function(func);
            if self.uses(function, 0..function.instructions.len(), pattern) {
                return true;
            }
            let nested = function.instructions.iter().filter_map(|it| match it.op {
                Op::Function(nested) => Some(self.link.sibling(func, nested)),
                _ => None,
            });
            functions.extend(nested.filter(|&nested| nested > func && !self.stands_alone(nested)));
        }
        false
    }

    /// Whether the current instruction is in a branch whose condition uses such a name or string.
    pub fn is_under(&self, pattern: &LazyPattern) -> bool {
        let blocks = &self.function.blocks;
        let own = blocks.partition_point(|block| block.instructions.end <= self.at.0);
        blocks[..own].iter().rev().take(MAX_BRANCHES).any(|block| {
            let Exit::Branch { condition: Operand::Result(test), if_true, if_false } = block.exit
            else {
                return false;
            };
            // The first arm ends by jumping over the second, if there is one.
            let second = if_true.max(if_false).index();
            let end = match blocks[second.saturating_sub(1)].exit {
                Exit::Jump(after) => after.index().max(second),
                _ => second,
            };
            let instructions = &self.function.instructions;
            let is_outside = |it: &Instruction| !instructions[test.index()].span.contains(it.span);
            let start = instructions[..test.index()].iter().rposition(is_outside);
            own < end
                && self.uses(self.function, start.map_or(0, |it| it + 1)..test.index() + 1, pattern)
        })
    }

    fn uses(&self, function: &Function, mut range: Range<usize>, pattern: &LazyPattern) -> bool {
        range.any(|index| {
            let op = &function.instructions[index].op;
            let name = match *op {
                Op::Write(variable, _) => self.module.variable(variable).name,
                Op::SetField { key, .. } => self.module.name_of(function, key),
                _ => self.module.name_of(function, Operand::Result(InstructionId::new(index))),
            };
            let mut found = !name.is_empty() && pattern.finds(&name);
            op.each_operand(|operand| {
                found |=
                    matches!(operand, Operand::Constant(Constant::Text(it)) if pattern.finds(&it));
            });
            found
        })
    }

    /// Whether it is a function that approves of whatever it is given.
    pub fn accepts_all(&self, atom: &Atom) -> bool {
        let Kind::Function(func) = atom.kind else { return false };
        let function = self.link.function(func);
        let approves = |exit: Exit| match exit {
            Exit::Return(value, _) => [Operand::boolean(true), Operand::NULL].contains(&value),
            exit => matches!(exit, Exit::Jump(_)),
        };
        !function.is_abstract
            && function.kind != FunctionKind::Class
            && function.blocks.iter().all(|block| approves(block.exit))
            && !function.instructions.iter().any(|it| matches!(it.op, Op::Call(..)))
    }

    fn decorated(&self) -> Option<Func> {
        let Op::Decorate { target: Operand::Result(target), .. } = *self.current_op()? else {
            return None;
        };
        let mut atoms = self.memory.get(self.registers[target.index()]).iter();
        atoms.find_map(|atom| if let Kind::Function(func) = atom.kind { Some(func) } else { None })
    }

    /// Whether the current instruction is part of the page that a handler returns.
    pub fn is_in_response(&self) -> bool {
        let returns =
            |exit: Exit| matches!(exit, Exit::Return(_, span) if span.contains(self.span));
        self.result_rule.is_some() && self.function.blocks.iter().any(|block| returns(block.exit))
    }
}
