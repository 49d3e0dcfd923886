//! Tells apart overloads that take the same number of arguments.

use sluice_ir::{Argument, Constant, Name, Op};
use smallvec::SmallVec;

use super::Run;
use super::calls::Targets;
use crate::domain::location::Root;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};

impl Run<'_> {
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
