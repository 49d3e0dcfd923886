//! Tells apart overloads that take the same number of arguments.

use sluice_ir::{Argument, Constant, Name, Op, Operand};
use smallvec::SmallVec;

use super::Run;
use super::calls::Targets;
use crate::domain::location::Root;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::link::Member;

/// More overloads than this may not fit in one value, so they are told apart before it is made.
pub const MAX_OVERLOADS: usize = 24;

impl Run<'_> {
    /// Of very many overloads, as a visitor has, those that name the class of an argument.
    pub fn exact_overloads(&self, all: &[Member]) -> Option<Vec<Member>> {
        let is_crowded = all.len() > MAX_OVERLOADS && self.call_depth == 0;
        let Op::Call(_, given) = self.current_op().filter(|_| is_crowded)? else {
            return None;
        };
        let classes = given.iter().enumerate().flat_map(|(index, argument)| {
            let value = match argument.operand() {
                Operand::Result(id) => self.registers[id.index()],
                _ => Value::EMPTY,
            };
            self.memory.get(value).iter().filter_map(move |atom| match atom.kind {
                Kind::Instance(class) => Some((index, self.link.function(class).name)),
                _ => None,
            })
        });
        let classes: SmallVec<[(usize, Name); 4]> = classes.collect();
        let is_exact = |member: &Member| {
            let Member::Method(method) = *member else { return false };
            let parameters = &self.link.function(method).parameters;
            let has = |&(index, class): &(usize, Name)| parameters[index].type_name == Some(class);
            parameters.len() == given.len() && classes.iter().any(has)
        };
        let all = if classes.is_empty() { &[] } else { all };
        Some(all.iter().copied().filter(is_exact).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    }

    /// Keeps the overloads that fewest arguments plainly do not fit.
    pub fn keep_fitting(&self, targets: &mut Targets, arguments: &Arguments) {
        let class_at = |target: &Atom, index: usize| {
            let Kind::Function(func) = target.kind else { return None };
            self.link.function(func).parameters.get(index)?.type_name
        };
        for (index, declared) in self.declared_arguments().into_iter().enumerate() {
            let is_exact =
                |target: &Atom| declared.is_some() && class_at(target, index) == declared;
            if targets.iter().any(is_exact) {
                targets.retain(|target| is_exact(target) || target.library().is_some());
            }
        }
        let misfits = |target: &Atom| {
            let given = arguments.positional.iter().enumerate();
            let misfits = given.filter(|&(at, &value)| self.is_misfit(class_at(target, at), value));
            target.library().is_none().then(|| misfits.count())
        };
        // A generic declaration fits anything, and is no rival of the methods that implement it.
        let has_body = |target: &&Atom| matches!(target.kind, Kind::Function(func) if !self.link.function(func).is_abstract);
        let fewest = (targets.iter().filter(has_body).filter_map(misfits).min())
            .or_else(|| targets.iter().filter_map(misfits).min());
        targets.retain(|target| misfits(target).is_none_or(|count| Some(count) == fewest));
    }

    /// The class of each argument of the current call that is a parameter of this function.
    fn declared_arguments(&self) -> SmallVec<[Option<Name>; 4]> {
        let call = self.function.instructions.get(self.at.index()).filter(|_| self.call_depth == 0);
        let Some(Op::Call(_, given)) = call.map(|call| &call.op) else { return SmallVec::new() };
        let declared = |argument: &Argument| {
            let Argument::Positional(operand) = *argument else { return None };
            let Op::Read(variable) = *self.defining_op(operand)? else { return None };
            self.function.parameters.iter().find(|each| each.variable == variable)?.type_name
        };
        given.iter().map(declared).collect()
    }

    /// Whether text is given for an object. A parameter has a type's name only if no text fits it.
    fn is_misfit(&self, class: Option<Name>, value: Value) -> bool {
        let is_object = |atom: &Atom| {
            matches!(
                atom.kind,
                Kind::Library(_)
                    | Kind::Instance(_)
                    | Kind::Function(_)
                    | Kind::Object(_)
                    | Kind::Shared(_)
            )
        };
        // A parameter of any class would have that class beside it.
        let is_text = |atom: &Atom| match atom.kind {
            Kind::Text(_) | Kind::Derived(_) | Kind::Constant(Constant::Text(_)) => true,
            Kind::Input(input) => {
                let path = &self.memory.locations[input];
                path.depth == 0 && matches!(path.root, Root::Parameter(_))
            }
            _ => false,
        };
        class.is_some() && self.any(value, is_text) && !self.any(value, is_object)
    }
}
