//! Input that is matched against a pattern which backtracks.

use sluice_ir::{Argument, Callee, Constant, FunctionKind, Name, Op, Operand};
use smallvec::SmallVec;

use super::Run;
use super::guards::Query;
use super::sinks::Onward;
use crate::domain::location::Key;
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::summary::{Arguments, Room, Sink};
use crate::domain::value::{Atom, Kind, Value};
use crate::facts::{Fact, Subject};
use crate::model::{Growth, Matching, Node, Reading, Scan};
use crate::text::backtracking::{Search, may_backtrack};

/// Patterns are looked for this deep in a table.
const MAX_TABLE_DEPTH: u32 = 3;
/// And a pattern is followed back to its table through this many instructions.
const MAX_TABLE_STEPS: usize = 8;

impl Run<'_> {
    /// A pattern with its flags written inline.
    pub fn compile_pattern(&mut self, source: Value, flags: Value) -> Value {
        let pattern = self.likely_constant(source).and_then(|it| self.with_flags(it, flags));
        pattern.map_or(Value::OPAQUE, |pattern| self.memory.constant(pattern))
    }

    fn with_flags(&self, pattern: Constant, flags: Value) -> Option<Constant> {
        let (Constant::Text(source) | Constant::Pattern { source, .. }) = pattern else {
            return None;
        };
        let named = self.memory.get(flags).iter().filter_map(Atom::library);
        let named = named.flat_map(|node| self.models.entries(node)).flat_map(|it| it.pattern_flag);
        let letters: String = self.likely_text(flags).unwrap_or("").chars().chain(named).collect();
        let inline: String = "imsx".chars().filter(|&flag| letters.contains(flag)).collect();
        Some(Constant::Pattern {
            source: if inline.is_empty() { source } else { format!("(?{inline}){source}").into() },
            global: letters.contains('g')
                || matches!(pattern, Constant::Pattern { global: true, .. }),
        })
    }

    pub fn check_matching(&mut self, matching: &Matching, arguments: &Arguments) {
        let [mut pattern, mut text, flags] = [&matching.pattern, &matching.text, &matching.flags]
            .map(|place| self.select_joined(place, arguments, Value::EMPTY));
        if let Some(kind) = matching.given {
            let input = self.source(kind, self.salt);
            text = self.memory.mark(input, Doubt::Marked.into());
        } else if matching.text.0.is_empty() && self.is_list(pattern) {
            [pattern, text] = [0, 1].map(|index| self.field(pattern, Key::Index(index)));
        }
        if !self.any(text, Atom::is_taint) {
            return;
        }
        self.need_constant(pattern);
        let is_pattern = |constant: &Constant| {
            matches!(constant, Constant::Pattern { .. }) || !matching.is_compiled
        };
        let mut patterns: SmallVec<[Constant; 4]> =
            self.memory.get(pattern).iter().filter_map(Atom::constant).collect();
        patterns.retain(|constant| *constant != Constant::Null);
        if patterns.is_empty() && !self.is_text(pattern) {
            let table =
                self.operands_at(&matching.pattern).first().and_then(|&it| self.table_of(it));
            let facts = table.map_or(&[][..], |name| self.facts(Subject::Patterns(name)));
            patterns.extend(facts.iter().filter_map(|fact| Atom::new(fact.kind).constant()));
            text = self.memory.mark(text, Doubt::Slight.into());
        }
        for pattern in patterns.into_iter().filter(is_pattern) {
            if let Some(Constant::Pattern { source, global }) = self.with_flags(pattern, flags) {
                let repeats = global && matching.scan == Scan::First;
                let scan = if repeats { Scan::Every } else { matching.scan };
                self.check_search(Search { source, scan }, text, matching.least);
            }
        }
    }

    fn check_search(&mut self, search: Search, text: Value, least: Option<Growth>) {
        let Some(slow) = search.slowest_text().filter(|it| Some(it.growth) >= least) else {
            return;
        };
        let Some(rule) = self.models.backtracking_rule(slow.growth) else { return };
        // The length of a text that still takes no time to speak of.
        let longest = match slow.growth {
            Growth::Quadratic => Marks::SOME_ROOM,
            Growth::Cubic => Marks::at_most(2_048),
            Growth::Exponential => Marks::at_most(32),
        };
        // Much of the text that programs match is one line, or one header.
        let needs_lines = slow.needs_lines();
        let text = self.memory.filter(text, |atom| {
            atom.is_taint() && !(needs_lines && atom.marks.has(marks::lacking_character('\n')))
        });
        let is_unlikely = needs_lines && slow.growth == Growth::Quadratic;
        let marks = if is_unlikely { Doubt::Entire.into() } else { Marks::NONE };
        let (site, room) = (self.site(), Room { size: longest.length_class(), is_count: false });
        let sink = Sink {
            rule,
            reading: Reading::Text,
            site,
            anchor: Some(site),
            room: Some(room),
            search: Some(search),
        };
        self.sink(sink, text, Onward { marks, ..Onward::default() });
    }

    /// Tells of the patterns that are stored under a name. Tables are merged, copied and looped
    /// over in more ways than values can follow, but the name stays.
    pub fn note_patterns(&mut self, name: Name, value: Value, depth: u32) {
        let is_declaration = matches!(
            self.function.kind,
            FunctionKind::TopLevel | FunctionKind::Class | FunctionKind::Initializer
        );
        for index in value.range() {
            let (source, global) = match self.memory[index].kind {
                Kind::Constant(Constant::Pattern { source, global }) => (source, global),
                Kind::Constant(Constant::Text(source)) if depth > 0 && source.contains('\\') => {
                    (source, false)
                }
                Kind::Object(table) if is_declaration && depth < MAX_TABLE_DEPTH => {
                    for (_, entry) in self.written_fields(table) {
                        self.note_patterns(name, entry, depth + 1);
                    }
                    continue;
                }
                _ => continue,
            };
            if may_backtrack(&source) && !self.writes_local() {
                let pattern = Kind::Constant(Constant::Pattern { source, global });
                self.publish(Subject::Patterns(name), Fact::new(pattern));
            }
        }
    }

    /// A parser gives its patterns to one function that holds the text, which so is their table.
    pub fn note_given_pattern(&mut self, callee: Name, given: &[Argument]) {
        if let [Argument::Positional(Operand::Constant(pattern @ Constant::Pattern { .. })), ..] =
            *given
            && self.models.names.member(Node::ANY, callee).is_none()
        {
            let pattern = self.memory.constant(pattern);
            self.note_patterns(callee, pattern, 0);
        }
    }

    fn writes_local(&self) -> bool {
        matches!(self.current_op(), Some(&Op::Write(variable, _)) if !self.module.variable(variable).shared)
    }

    /// The field that an operand is read from, or the table that it is an entry of.
    fn table_of(&self, mut operand: Operand) -> Option<Name> {
        let mut function = self.function;
        for _ in 0..MAX_TABLE_STEPS {
            let Operand::Result(at) = operand else { return None };
            operand = match function.instructions[at.index()].op {
                Op::Field { key: Operand::Constant(Constant::Text(name)), .. } | Op::Free(name) => {
                    return Some(name);
                }
                Op::Field { object, .. } => object,
                Op::Call(Callee::Method { receiver, .. }, ref given)
                    if let [Argument::Positional(table)] = given[..]
                        && let Operand::Result(owner) = receiver
                        && matches!(function.instructions[owner.index()].op, Op::Free(_)) =>
                {
                    table
                }
                Op::Element(inner)
                | Op::Typed { value: inner, .. }
                | Op::Call(Callee::Method { receiver: inner, .. }, _) => inner,
                Op::Read(variable) => match function.last_write(variable, at) {
                    Some(written) => written,
                    None if function.parameters.iter().any(|it| it.variable == variable) => {
                        if !function.name.is_empty() {
                            return Some(function.name);
                        }
                        function = self.link.function(self.link.enclosing(self.func).nth(1)?);
                        self.iterated_with(function)?
                    }
                    None => return Some(self.module.variable(variable).name),
                },
                _ => return None,
            };
        }
        None
    }

    /// The receiver of the call in `parent` that is given this function.
    fn iterated_with(&self, parent: &sluice_ir::Function) -> Option<Operand> {
        let own = self.link.locate(self.func).1;
        let is_own = |argument: &Argument| {
            matches!(argument, Argument::Positional(Operand::Result(at))
                if matches!(parent.instructions[at.index()].op, Op::Function(id) if id == own))
        };
        parent.instructions.iter().find_map(|instruction| match &instruction.op {
            Op::Call(Callee::Method { receiver, .. }, given) if given.iter().any(is_own) => {
                Some(*receiver)
            }
            _ => None,
        })
    }

    /// The length of some input, which a comparison may bound.
    pub fn length_of_input(&mut self, value: Value) -> Value {
        if self.models.backtracks && self.any(value, Atom::is_taint) {
            self.query(Query::Length(value))
        } else {
            Value::OPAQUE
        }
    }

    /// `left < right` or `left <= right`, where one is a length and the other a limit.
    pub fn compare_length(&mut self, operands: [Operand; 2]) -> Option<Value> {
        let values = operands.map(|operand| self.operand(operand));
        let (side, text) = (0..2).find_map(|side| match self.query_of(values[side])? {
            Query::Length(text) => Some((side, text)),
            _ => None,
        })?;
        // A local variable is as often an index, which a loop takes to the text's end.
        let is_setting = match self.defining_op(operands[1 - side]) {
            Some(&Op::Read(variable)) => self.module.variable(variable).shared,
            Some(Op::Field { .. }) => self.name_of(operands[0]) != self.name_of(operands[1]),
            Some(_) => false,
            None => true,
        };
        let limit = match self.likely_constant(values[1 - side]) {
            Some(Constant::Integer(limit)) if limit > 1 => Marks::at_most(limit),
            None if is_setting => Marks::SHORT,
            _ => return None,
        };
        let [if_true, if_false] = [0, 1].map(|it| if it == side { limit } else { Marks::NONE });
        Some(self.check(text, if_true, if_false))
    }
}
