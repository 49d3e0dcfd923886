//! Variables that are reached by name at run time: by included files, `extract`, `compact` and `$$`.
//!
//! Variables stay variables. They are copied to a shared object before an `include` and back after.

use sluice_ir::{BinaryOp, Callee, Entry, Op, Operand, ParameterKind, Span, VariableId};

use super::Lowerer;
use super::grammar::Kind;
use super::literals::plain_text;
use super::survey::Usage;
use super::symbols::Symbol;
use super::syntax::Node;
use super::variables::{Binding, is_superglobal};
use crate::control::Lowering;

/// How many variables a file may copy in all, so that the work grows with its size.
pub fn budget(length: usize) -> usize {
    10_000 + length / 4
}

impl<'t> Lowerer<'t> {
    pub fn enter_script(&mut self) {
        let span = Span::default();
        let shared = self.builder.parameter("".into(), ParameterKind::Positional, None, span);
        self.scope.shared = Some(shared);
        self.scope.script_end = Some((self.builder.label(), self.builder.temporary()));
        self.take_shared(|_| true);
    }

    pub fn leave_script(&mut self) {
        let Some((end, result)) = self.scope.script_end else { return };
        let span = Span::new(self.text.len() as u32, self.text.len() as u32);
        self.builder.place(end);
        // Literals are of little use to the includer, and a summary has room for few writes.
        let mut names = std::mem::take(&mut self.scope.unshared);
        names.retain(|name| !self.is_blade() && self.scope.usage(name).is_computed);
        self.share(names, None);
        let result = self.builder.read(result, span);
        self.builder.return_value(result, span);
    }

    /// Gives a function that includes files an object to share its variables through.
    pub fn prepare_includes(&mut self, span: Span) {
        if self.scope.survey.has_include {
            let (shared, map) =
                (self.builder.temporary(), self.builder.emit(Op::Map([].into()), span));
            self.builder.write(shared, map, span);
            self.scope.shared = Some(shared);
        }
    }

    pub fn note_unshared(&mut self, name: &'t str) {
        let is_own = !is_superglobal(name) && name != "GLOBALS";
        if is_own && self.scope.shared.is_some() && self.scope.unshared.last() != Some(&name) {
            self.scope.unshared.push(name);
        }
    }

    pub fn include(&mut self, node: Node<'t>) -> Option<Operand> {
        let (path, span) = (node.first()?, node.span());
        let value = self.expression(path);
        if !matches!(value, Operand::Constant(_)) {
            self.effect_of("include", &[value], span);
        }
        let (Some(pattern), Some(shared)) = (self.include_pattern(path), self.scope.shared) else {
            return Some(Operand::Unknown);
        };
        let in_loop = self.scope.breakables.contains(&true);
        let mut names = std::mem::take(&mut self.scope.unshared);
        if in_loop {
            names.extend(self.variables(|usage| usage.is_written()).iter().map(|(it, _)| it.name));
        }
        let names = self.share(names, Some(span));
        if self.scope.branches > 0 {
            self.scope.unshared = names;
        }
        let script = self.import(Symbol::Script, &pattern, span);
        let shared = self.builder.read(shared, span);
        let result = self.builder.call(Callee::Value(script), &[shared], span);
        // What `extract` left in the shared object is not what the included file assigned.
        let is_extracted = self.scope.survey.has_unnamed_writes && !self.scope.is_script();
        if !is_extracted {
            self.take_shared(|usage| in_loop || usage.last.start >= span.end);
        }
        Some(result)
    }

    /// The wanted variables of this scope, unless the file has used up its budget.
    pub fn variables(
        &mut self,
        wanted: impl Fn(&Usage<'t>) -> bool,
    ) -> Vec<(Usage<'t>, VariableId)> {
        let mut found = Vec::new();
        if !self.afford(self.scope.survey.usages.len()) {
            return found;
        }
        for usage in self.scope.survey.usages.clone() {
            if wanted(&usage)
                && !is_superglobal(usage.name)
                && usage.name != "GLOBALS"
                && (usage.name != "this" || self.scope.is_script())
                && let Binding::Variable(variable) = self.binding(usage.name)
            {
                found.push((usage, variable));
            }
        }
        found
    }

    fn afford(&mut self, count: usize) -> bool {
        self.sharing_budget.checked_sub(count).map(|left| self.sharing_budget = left).is_some()
    }

    /// Copies variables to the shared object, and gives their names without repeats.
    fn share(&mut self, mut names: Vec<&'t str>, at: Option<Span>) -> Vec<&'t str> {
        let Some(shared) = self.scope.shared.filter(|_| self.afford(names.len())) else {
            return Vec::new();
        };
        names.sort_unstable();
        names.dedup();
        for &name in &names {
            let span = at.unwrap_or_else(|| self.scope.usage(name).last);
            let (object, binding) = (self.builder.read(shared, span), self.binding(name));
            let value = self.read_binding(binding, span);
            self.builder.set_field(object, Operand::text(name), value, span);
        }
        names
    }

    fn take_shared(&mut self, wanted: impl Fn(&Usage<'t>) -> bool) {
        let Some(shared) = self.scope.shared else { return };
        let object = self.builder.read(shared, Span::default());
        for (usage, variable) in self.variables(wanted) {
            let span = usage.last;
            let value = self.builder.field(object, usage.name, span);
            self.builder.write(variable, value, span);
        }
    }

    /// `extract($array)`: any variable that is used later may be one of its entries.
    pub fn extract(&mut self, call: Node<'t>) -> Option<Operand> {
        let (array, span) = (self.expression(call.argument(0)?), call.span());
        // Only the keys of a request are likely to be the names of the code's own variables.
        let is_request = call.argument(0)?.variable().is_some_and(is_superglobal);
        let keeps_existing =
            !is_request || call.argument(1).is_some_and(|flag| flag.is_name("EXTR_SKIP"));
        let is_exposed = |usage: &Usage<'t>| {
            usage.last.start >= span.end
                && !(keeps_existing && usage.first < span.start && usage.is_computed)
        };
        let parameters = &self.builder.function().parameters;
        let last_parameter = parameters.last().map(|parameter| parameter.variable);
        for (usage, variable) in self.variables(is_exposed) {
            if Some(variable) > last_parameter {
                let own = self.builder.read(variable, span);
                let entry = self.builder.field(array, usage.name, span);
                let value = self.builder.emit(Op::Either(own, entry), span);
                self.builder.write(variable, value, span);
                self.note_unshared(usage.name);
            }
        }
        // The array stands in for the shared object, so that its keys stay apart.
        if let Some(shared) = self.scope.shared.filter(|_| !self.scope.is_script()) {
            self.builder.write(shared, array, span);
        }
        Some(Operand::Unknown)
    }

    pub fn compact(&mut self, call: Node<'t>) -> Option<Operand> {
        let mut entries = Vec::new();
        for argument in call.arguments() {
            let listed = argument.all_of(Kind::Element).filter_map(Node::first);
            for name in std::iter::once(argument).chain(listed) {
                if let Some(std::borrow::Cow::Borrowed(text)) = plain_text(name) {
                    let value = self.read_variable(text, name.span());
                    entries.push(Entry::Pair(Operand::text(text), value));
                }
            }
        }
        Some(self.builder.emit(Op::Map(entries.into()), call.span()))
    }

    /// `get_defined_vars()`, which is also what `$$name` is read from.
    pub fn defined_variables(&mut self, span: Span) -> Operand {
        let variables = self.variables(|usage| usage.first < span.start);
        let entry = |(usage, variable): (Usage<'t>, _)| {
            Entry::Pair(Operand::text(usage.name), self.builder.read(variable, span))
        };
        let entries = variables.into_iter().map(entry).collect();
        self.builder.emit(Op::Map(entries), span)
    }

    /// `$$name = value`, which may set any variable that is used later and not computed by name.
    pub fn write_by_name(&mut self, name: Operand, value: Operand, span: Span) {
        for (usage, _) in self.variables(|usage| usage.last.start >= span.end && !usage.is_computed)
        {
            let next = self.builder.label();
            let test = Op::Binary(BinaryOp::Equal, name, Operand::text(usage.name));
            let test = self.builder.emit(test, span);
            self.builder.go_on_if(test, next);
            self.write_variable(usage.name, value, span);
            self.builder.place(next);
        }
    }
}
