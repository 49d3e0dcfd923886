//! Making, gathering and passing on taint.

use super::Run;
use crate::domain::digest;
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::trace::TraceId;
use crate::domain::value::{Atom, Atoms, Kind, Origin, Value};
use crate::facts::{Owner, Subject};
use crate::model::SourceKind;
use crate::{Certainty, Step, StepKind};

/// Objects whose fields are still to be searched.
type Holders = smallvec::SmallVec<[Location; 8]>;

/// Past this many atoms from one object, further inputs are taken whole.
const MAX_GATHERED: usize = 32;
const MAX_STRAINED_HOLDERS: usize = 24;
const MAX_KEPT_HOLDERS: usize = 128;
const MAX_STORED_STEPS: u32 = 10;
const MAX_DOUBTFUL_STORED_STEPS: u32 = 7;
/// An input that a limit has blurred is followed only this far towards a sink.
const MAX_BLURRED_STEPS: u32 = 3;
const MAX_DOUBTFUL_STEPS: u32 = 22;

impl Run<'_> {
    /// Input that enters at the current instruction.
    pub fn source(&mut self, kind: SourceKind, identity: u32) -> Value {
        let follows_local = self.world.options.audit || self.models.follows_local_input;
        if kind == SourceKind::Local && !follows_local {
            return Value::OPAQUE;
        }
        let trace = self.step(TraceId::NONE, StepKind::Source);
        let offset = self.span.start.wrapping_sub(self.function.span.start);
        let origin = Origin { kind, function: self.func, offset };
        self.note_supposed(origin);
        self.memory.one(Atom { kind: Kind::Source(origin), marks: Marks::NONE, identity, trace })
    }

    pub fn step(&mut self, before: TraceId, kind: StepKind) -> TraceId {
        self.memory.traces.step(before, Step { kind, site: self.site() })
    }

    /// Adds a step to the trace of the value's own taint.
    pub fn stepped(&mut self, value: Value, kind: StepKind) -> Value {
        if !self.any(value, Atom::is_taint) {
            return value;
        }
        let mut atoms = self.memory.atoms(value);
        for atom in atoms.0.iter_mut().filter(|atom| atom.is_taint()) {
            atom.trace = self.step_on(atom, kind);
        }
        self.memory.make(&atoms)
    }

    /// All the taint in a value and in whatever it holds, as text.
    pub fn flatten(&mut self, value: Value) -> Atoms {
        let mut taint = Atoms::default();
        self.gather(value, &mut taint);
        taint
    }

    pub fn flatten_value(&mut self, value: Value) -> Value {
        let taint = self.flatten(value);
        self.memory.make(&taint)
    }

    pub fn gather(&mut self, value: Value, taint: &mut Atoms) {
        self.gather_except(value, None, taint);
    }

    pub fn gather_except(&mut self, value: Value, skipped: Option<Key>, taint: &mut Atoms) {
        let mut holders = Holders::new();
        self.gather_own(value, taint, &mut holders);
        if holders.is_empty() {
            return;
        }
        let mut visited = std::mem::take(&mut self.memory.visited);
        // Pointers link a C program's structures into one, so only the nearest fields count.
        let mut behind_names = Holders::new();
        while let Some((holder, is_near)) = (holders.pop().map(|holder| (holder, true)))
            .or_else(|| behind_names.pop().map(|holder| (holder, false)))
        {
            if !visited.insert(holder) {
                continue;
            }
            if visited.len() > MAX_STRAINED_HOLDERS && self.is_strained() {
                break;
            }
            let has_buffers = self.models.has_buffers;
            let is_far = |key| !is_near || (has_buffers && matches!(key, Key::Name(_)));
            let is_read = |key| is_near || !matches!(key, Key::Name(_));
            if self.memory.locations[holder].is_input() {
                for (key, child) in
                    self.memory.locations.children(holder).filter(|it| is_read(it.0))
                {
                    if is_far(key) { &mut behind_names } else { &mut holders }.push(child);
                }
            }
            for (key, field) in self.written_fields(holder) {
                if Some(key) != skipped && is_read(key) {
                    self.gather_own(
                        field,
                        taint,
                        if is_far(key) { &mut behind_names } else { &mut holders },
                    );
                }
            }
        }
        // Emptying a large set would slow every later search.
        if visited.capacity() <= MAX_KEPT_HOLDERS {
            visited.clear();
            self.memory.visited = visited;
        }
    }

    fn gather_own(&mut self, value: Value, taint: &mut Atoms, holders: &mut Holders) {
        for index in value.range() {
            let mut atom = self.memory[index];
            match atom.kind {
                Kind::Object(object) if self.memory.locations[object].child_count > 0 => {
                    holders.push(object)
                }
                Kind::Input(input) => {
                    holders.extend(Some(input).filter(|_| {
                        self.wrote_inputs && self.memory.locations[input].child_count > 0
                    }));
                    // A method that hands on its whole object rarely means every field to be text.
                    let path = &self.memory.locations[input];
                    if self.is_global_input(&atom)
                        || (path.root == Root::Receiver
                            && path.depth == 0
                            && self.function.class.is_some())
                    {
                        continue;
                    }
                    atom.kind = Kind::Derived(input);
                }
                // What this function wrote to a shared buffer replaces what others did.
                Kind::Shared(_) if self.has_refilled(value) => {}
                Kind::Shared(allocation) => {
                    for fact in self
                        .facts(Subject::Fields(Owner::Shared(allocation)))
                        .iter()
                        .filter(|fact| fact.trace.is_some())
                    {
                        self.add_hints(std::slice::from_ref(fact), 0, taint);
                    }
                }
                _ => {}
            }
            if atom.is_taint() {
                if taint.len() >= MAX_GATHERED {
                    atom = self.memory.shortened(atom, 0);
                }
                atom.marks =
                    atom.marks.then(self.state.proofs.about(atom.identity).unwrap_or_default());
                atom.marks.flags &=
                    !(marks::HINT | marks::ATTACHED | marks::ASSUMED | marks::UNSURE);
                if (!self.models.is_harmless(atom.marks) || atom.is_source(SourceKind::Predictable))
                    && self.follows(&atom)
                {
                    taint.add(atom);
                }
            }
        }
    }

    pub fn certainty(&self, atom: &Atom) -> Certainty {
        let (doubt, steps) = (atom.marks.doubt(), atom.trace.length());
        // Stored or fetched text is mostly the program's own, so only its short and sure flows count.
        let is_stored = atom.is_source(SourceKind::Stored) || atom.is_source(SourceKind::Response);
        match doubt {
            4.. => Certainty::Guessed,
            1.. if steps > MAX_DOUBTFUL_STEPS => Certainty::Guessed,
            2.. if steps > MAX_BLURRED_STEPS && atom.input().is_some() => Certainty::Guessed,
            2.. if steps > MAX_STORED_STEPS && self.models.has_buffers => Certainty::Guessed,
            // Buffers are reused, and what one held earlier is not always forgotten.
            _ if steps > MAX_DOUBTFUL_STEPS && self.models.has_buffers => Certainty::Guessed,
            _ if is_stored && (doubt >= 2 || steps > MAX_STORED_STEPS) => Certainty::Guessed,
            1 if is_stored && steps > MAX_DOUBTFUL_STORED_STEPS => Certainty::Guessed,
            2.. => Certainty::Likely,
            _ => Certainty::Sure,
        }
    }

    pub fn follows(&self, atom: &Atom) -> bool {
        self.world.options.audit || self.certainty(atom) != Certainty::Guessed
    }

    /// A global is followed as an object, but not as taint: the facts say what input it holds.
    pub fn is_global_input(&self, atom: &Atom) -> bool {
        atom.input().is_some_and(|input| matches!(self.memory.locations[input].root, Root::Cell(cell) if self.link.is_global(cell)))
    }

    /// Something computed from `values` in an unknown way.
    pub fn derive(&mut self, values: &[Value]) -> Value {
        let mut taint = Atoms::default();
        for &value in values {
            if self.is_record(value) {
                taint.add_all(
                    &self
                        .flatten(value)
                        .into_iter()
                        .map(|atom| atom.doubted(Doubt::Slight))
                        .collect::<Atoms>(),
                );
            } else {
                self.gather(value, &mut taint);
            }
        }
        if taint.is_empty() {
            return Value::OPAQUE;
        }
        for atom in &mut taint.0 {
            (atom.identity, atom.trace) =
                (digest((atom.identity, self.salt)), self.step_on(atom, StepKind::Derived));
            atom.marks = atom.marks.unrooted();
            atom.marks.flags |= marks::ALTERED;
        }
        taint.add(Atom::OPAQUE);
        self.memory.make(&taint)
    }

    /// Whether the value is an object of several named fields, and holds no taint of its own.
    pub fn is_record(&self, value: Value) -> bool {
        let locations = &self.memory.locations;
        let has_fields = |object| {
            locations
                .children(object)
                .filter(|(key, _)| matches!(key, Key::Name(_)))
                .nth(1)
                .is_some()
        };
        self.any(value, |atom| matches!(atom.kind, Kind::Object(object) if has_fields(object)))
            && !self.any(value, Atom::is_taint)
    }

    /// A number computed from `values`: it carries no text, but it is as predictable as they are.
    pub fn number(&mut self, values: &[Value]) -> Value {
        let predictable = values
            .iter()
            .flat_map(|&value| self.memory.get(value))
            .filter(|atom| atom.is_source(SourceKind::Predictable));
        let mut atoms: Atoms = predictable.copied().collect();
        if atoms.is_empty() {
            return Value::OPAQUE;
        }
        atoms.add(Atom::OPAQUE);
        self.memory.make(&atoms)
    }

    /// Gives `marks` to all the taint in a value. An object that was checked or converted as a
    /// whole is text from here on.
    pub fn with_marks(&mut self, value: Value, marks: Marks) -> Value {
        if marks == Marks::NONE {
            return value;
        }
        let mut value = value;
        if marks.is_checked() || marks.has(marks::DECODED) {
            let objects = self.memory.filter(value, |atom| matches!(atom.kind, Kind::Object(_)));
            let contents = self.flatten_value(objects);
            if !contents.is_empty() {
                let (others, text) = (
                    self.memory.filter(value, |atom| !matches!(atom.kind, Kind::Object(_))),
                    self.text_atom(objects),
                );
                value = self.memory.join_all([others, contents, text]);
            }
        }
        if marks.has(marks::DECODED) {
            let salt = self.salt;
            value = self.memory.rewrite(value, |atom| {
                atom.is_taint().then(|| atom.renamed(salt).flagged(marks::ALTERED))
            });
        }
        self.memory.mark(value, marks)
    }

    /// The marks that hold of all the text in a value.
    pub fn content_marks(&mut self, value: Value) -> Marks {
        let marks = self.flatten(value).iter().map(|atom| atom.marks).reduce(Marks::merge);
        marks.map_or(self.models.harmless, |marks| Marks {
            safe: marks.safe,
            flags: marks.flags & (marks::CONTENT | marks::STRING),
        })
    }
}
