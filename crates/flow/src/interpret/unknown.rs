//! Calls whose target is not known.

use super::Run;
use super::calls::{MAX_GUESSES, Targets};
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::Node;
use sluice_ir::{FunctionKind, Name, Operand};
use smallvec::SmallVec;

const MAX_IMPLEMENTATIONS: usize = 8;
/// What an unknown object gives for a key is its own data, seldom the key.
const LOOKUP_VERBS: [&str; 6] = ["get", "find", "fetch", "lookup", "query", "select"];

/// The same for `get`, when its name says what the key is.
const LOOKUP_LINKS: [&str; 6] = ["By", "With", "For", "_by_", "_with_", "_for_"];

impl Run<'_> {
    /// A method that no known class of the receiver has.
    pub fn call_unresolved(&mut self, name: Name, arguments: &Arguments) -> Value {
        if let Some(result) = self.call_common_method(name, arguments) {
            return result;
        }
        let (link, guesses) = (self.link, self.link.methods_named(name));
        let extensions: Targets = (guesses.iter().take(MAX_IMPLEMENTATIONS))
            .filter(|&&method| link.function(method).is_extension)
            .map(|&method| Atom::new(Kind::Function(method)))
            .collect();
        if !extensions.is_empty() {
            return self.call_targets(&extensions, arguments);
        }
        let is_known = |atom: &Atom| {
            !matches!(
                atom.kind,
                Kind::Opaque | Kind::Input(_) | Kind::Derived(_) | Kind::Object(_) | Kind::Test(_)
            ) && atom.kind != Atom::MISSING.kind
        };
        // The implementations of one interface count as one guess.
        let is_interface = guesses
            .iter()
            .take(MAX_IMPLEMENTATIONS)
            .any(|&method| link.function(method).is_abstract);
        if guesses.len() > if is_interface { MAX_IMPLEMENTATIONS } else { MAX_GUESSES }
            || self.any(arguments.receiver, is_known)
            || self.is_collection(arguments.receiver)
        {
            return self.call_unknown(arguments);
        }
        let guesses = self
            .memory
            .make(&guesses.iter().map(|&method| Atom::new(Kind::Function(method))).collect());
        let targets = self.targets(guesses, arguments);
        if targets.is_empty() {
            return self.call_unknown(arguments);
        }
        let was_guessing = std::mem::replace(&mut self.is_guessing, true);
        let guessed = self.perhaps(|this| this.call_targets(&targets, arguments));
        self.is_guessing = was_guessing;
        let own = self.derive(&[arguments.receiver]);
        let either = self.memory.join(guessed, own);
        self.memory.mark(either, Doubt::Slight.into())
    }

    /// Taint passes through, and functions among the arguments are called with it.
    pub fn call_unknown(&mut self, arguments: &Arguments) -> Value {
        if self.models.has_buffers {
            self.fill_blank_buffers(arguments);
        }
        let has_function = |value| {
            self.any(value, |atom| matches!(atom.kind, Kind::Function(_) | Kind::Collector(_)))
        };
        if self.call_depth == 0 && self.is_statement() && !arguments.values().any(has_function) {
            return Value::OPAQUE;
        }
        let mut derived = self.derive_from_call(arguments);
        let is_data = |atom: &Atom| {
            matches!(
                atom.kind,
                Kind::Source(_) | Kind::Derived(_) | Kind::Text(_) | Kind::Constant(_)
            )
        };
        let is_object = !arguments.receiver.is_empty()
            && !self.any(arguments.receiver, |atom| is_data(atom) || atom.marks.has(marks::STATIC));
        if is_object && arguments.values().any(|value| self.any(value, Atom::is_taint)) {
            let doubt = lookup_doubt(self.name_of(Operand::Result(self.at)));
            derived = self.memory.mark(derived, doubt.into());
        }
        let returned = self.call_function_arguments(arguments, derived);
        let unknown = self.library_value(Node::UNKNOWN, 0);
        let is_library = self.any(arguments.receiver, |atom| atom.library().is_some());
        self.memory.join_all([derived, returned, if is_library { unknown } else { Value::EMPTY }])
    }

    pub fn derive_from_call(&mut self, arguments: &Arguments) -> Value {
        // A project object's unseen method is inherited from a library, and knows none of its fields.
        let is_own = self.any(arguments.receiver, |atom| matches!(atom.kind, Kind::Instance(_)));
        let receiver =
            self.memory.filter(arguments.receiver, |atom| !is_own || atom.reference().is_none());
        let mut values: SmallVec<[Value; 6]> =
            arguments.positional.iter().copied().chain([receiver]).collect();
        // Named arguments are as often options or a template's variables as the text to work on,
        // and so are those that a wrapper hands on unseen.
        let named = arguments.keywords.iter().map(|&(_, value)| value);
        for option in named.chain([arguments.spread, arguments.keyword_spread]) {
            values.push(self.memory.mark(option, Doubt::Slight.into()));
        }
        let derived = self.derive(&values);
        self.memory.mark(derived, Marks::of(marks::FOREIGN))
    }

    /// Calls each function among the arguments with `given`, and gives the taint that they return.
    pub fn call_function_arguments(&mut self, arguments: &Arguments, given: Value) -> Value {
        let link = self.link;
        let is_callback = |atom: &Atom| match atom.kind {
            Kind::Function(func) => link.function(func).kind != FunctionKind::Class,
            kind => matches!(kind, Kind::Collector(_)),
        };
        let mut returned = Value::EMPTY;
        for argument in arguments.values() {
            if self.any(argument, is_callback) {
                let callback = self.memory.filter(argument, is_callback);
                let result = self.call_back(callback, &[given; 3]);
                let result = self.memory.filter(result, |atom| atom.constant().is_none());
                returned = self.memory.join(returned, result);
            }
        }
        returned
    }
}

/// How doubtful it is that an unseen method of this name gives back its arguments.
pub fn lookup_doubt(name: Name) -> Doubt {
    let starts =
        |verb: &&str| name.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb));
    match LOOKUP_VERBS.into_iter().find(starts) {
        Some("get") if !LOOKUP_LINKS.iter().any(|link| name.contains(link)) => Doubt::Strong,
        Some(_) => Doubt::Entire,
        None => Doubt::Slight,
    }
}
