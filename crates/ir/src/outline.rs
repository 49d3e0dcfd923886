//! The names in a module's code that matter to the whole program. With these at hand, a cached
//! module's instructions need not be decoded.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Callee, Constant, Function, FunctionId, Module, Name, Op, Operand};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// Each once, with whether a field of that name is assigned.
    names: Vec<(Name, bool)>,
    uses: Vec<Use<u32>>,
    /// For each function, where its uses end.
    ends: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Use<N = Name> {
    Calls(N),
    Defines(FunctionId),
}

impl Outline {
    pub fn of(module: &Module) -> Self {
        let (mut outline, mut numbers) = (Self::default(), FxHashMap::default());
        let mut number = |name: Name, is_assigned: bool| {
            let number = *numbers.entry(name).or_insert(outline.names.len());
            if number == outline.names.len() {
                outline.names.push((name, false));
            }
            outline.names[number].1 |= is_assigned;
            number as u32
        };
        for function in &module.functions {
            function.fields.iter().for_each(|field| _ = number(field.name, true));
            for instruction in &function.instructions {
                outline.uses.push(match instruction.op {
                    Op::SetField { key: Operand::Constant(Constant::Text(name)), .. } => {
                        number(name, true);
                        continue;
                    }
                    Op::Function(nested) => Use::Defines(nested),
                    Op::Call(Callee::Method { name, .. } | Callee::Implicit { name, .. }, _) => {
                        Use::Calls(number(name, false))
                    }
                    Op::Call(Callee::Value(callee) | Callee::New(callee), _)
                        if callee != Operand::Unknown =>
                    {
                        Use::Calls(number(module.name_of(function, callee), false))
                    }
                    _ => continue,
                });
            }
            outline.ends.push(outline.uses.len() as u32);
        }
        outline
    }

    pub fn assigned_fields(&self) -> impl Iterator<Item = Name> {
        self.names.iter().filter_map(|&(name, is_assigned)| is_assigned.then_some(name))
    }

    /// In the order of its instructions.
    pub fn uses(&self, function: FunctionId) -> impl Iterator<Item = Use> {
        let start = function.index().checked_sub(1).map_or(0, |before| self.ends[before]);
        let own = &self.uses[start as usize..self.ends[function.index()] as usize];
        own.iter().map(|&each| match each {
            Use::Calls(number) => Use::Calls(self.names[number as usize].0),
            Use::Defines(nested) => Use::Defines(nested),
        })
    }
}

impl Module {
    pub fn outline(&self) -> Cow<'_, Outline> {
        self.kept_outline.as_ref().map_or_else(|| Cow::Owned(Outline::of(self)), Cow::Borrowed)
    }

    /// The name that the source gives to an operand: that of a variable, field or called method.
    pub fn name_of(&self, function: &Function, operand: Operand) -> Name {
        let Operand::Result(id) = operand else {
            return operand.as_text().unwrap_or_default();
        };
        let Some(instruction) = function.instructions.get(id.index()) else {
            return Name::default();
        };
        match instruction.op {
            Op::Read(variable) => self.variable(variable).name,
            Op::Free(name)
            | Op::Field { key: Operand::Constant(Constant::Text(name)), .. }
            | Op::Call(Callee::Method { name, .. } | Callee::Implicit { name, .. }, _) => name,
            Op::Import { import, .. } => {
                let mut words =
                    self.imports[import.index()].rsplit(|c: char| c != '_' && !c.is_alphanumeric());
                words.next().map(Name::from).unwrap_or_default()
            }
            Op::Typed { value, .. } | Op::Unwrap(value) | Op::Call(Callee::Value(value), _) => {
                self.name_of(function, value)
            }
            _ => Name::default(),
        }
    }
}
