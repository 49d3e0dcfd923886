//! Rejects a patch that gets rid of a finding by getting rid of the feature.
//!
//! It compares the code that can run, before and after. What it misses is for the tests to catch.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use sluice_finding::{Finding, Flow, InputKind, LineIndex, Location};
use sluice_ir::{Constant, Exit, Function, FunctionId, Module, Op, Operand};

use crate::edit::overlap;
use crate::patch::Edited;
use crate::source::range_of;

/// An error is a clause.
pub(super) fn check(
    finding: &Finding,
    file: &Edited<'_>,
    [old, new]: [&Module; 2],
) -> Result<(), String> {
    let (path, lines) = (&file.before.path, LineIndex::new(&file.before.text));
    let (old, new) = (Live::of(old, &file.before.text), Live::of(new, &file.after.text));
    let within = |places: &mut dyn Iterator<Item = &Location>| -> Vec<Range<usize>> {
        places.filter(|it| it.path == *path).map(|it| range_of(it, &lines)).collect()
    };

    let mut calls = BTreeMap::<&str, usize>::new();
    new.calls().for_each(|call| *calls.entry(&file.after.text[call]).or_default() += 1);
    for call in old.calls().filter(|call| !file.edits.touch(call)) {
        let count = calls.entry(&file.before.text[call.clone()]).or_default();
        let line = lines.position(call.start).line;
        *count = (count.checked_sub(1))
            .ok_or_else(|| format!("it keeps the code at {path}:{line} from running"))?;
    }

    let flagged = within(&mut std::iter::once(&finding.location));
    let is_replaced =
        || file.edits.placed().any(|(_, it)| new.calls().any(|call| overlap(&call, &it)));
    if old.calls().any(|it| flagged.contains(&it) && file.edits.touch(&it)) && !is_replaced() {
        return Err("it removes the call, and puts none in its place".to_owned());
    }

    let is_input =
        |flow: &&Flow| !matches!(flow.input, InputKind::Literal | InputKind::Predictable);
    let sources = within(&mut finding.flows.iter().filter(is_input).map(Flow::source));
    let trace = within(&mut finding.locations());
    for (name, reads) in old.reads.iter().filter(|(name, _)| !new.reads.contains_key(name)) {
        let is_in = |places: &[Range<usize>]| {
            places.iter().any(|place| reads.iter().any(|read| overlap(read, place)))
        };
        if is_in(&sources) && new.count(name.1) < old.count(name.1) {
            return Err(format!("it drops the input from `{}`", name.1));
        }
        if is_in(&trace) && new.values.contains(name) {
            return Err(format!("it leaves `{}` unused", name.1));
        }
    }
    Ok(())
}

/// A function's dotted name, and a name in it.
type Named<'a> = (String, &'a str);

/// What the code that can run does.
#[derive(Default)]
struct Live<'a> {
    calls: BTreeSet<(usize, usize)>,
    reads: BTreeMap<Named<'a>, Vec<Range<usize>>>,
    /// The variables, less those that only stand for an import.
    values: BTreeSet<Named<'a>>,
}

impl<'a> Live<'a> {
    fn of(module: &'a Module, text: &str) -> Self {
        let mut live = Self::default();
        let mut imports = BTreeSet::new();
        for (index, function) in module.functions.iter().enumerate() {
            let symbol = module.symbol(FunctionId::new(index));
            let declarations = declarations(function);
            for at in reachable(function) {
                let span = function.instructions[at].span.range();
                let name = match function.instructions[at].op {
                    _ if text.get(span.clone()).is_none_or(str::is_empty) => continue,
                    Op::Read(variable) => module.variable(variable).name.as_str(),
                    Op::Free(name) => name.as_str(),
                    Op::Call(..) => {
                        live.calls.insert((span.start, span.end));
                        continue;
                    }
                    Op::Write(variable, value) if is_import(function, value) => {
                        imports.insert(variable.index());
                        continue;
                    }
                    _ => continue,
                };
                if !name.is_empty() && !declarations.contains(&at) {
                    live.reads.entry((symbol.clone(), name)).or_default().push(span);
                }
            }
        }
        let variables = module.variables.iter().enumerate().filter(|(at, _)| !imports.contains(at));
        live.values =
            variables.map(|(_, it)| (module.symbol(it.owner), it.name.as_str())).collect();
        live
    }

    fn calls(&self) -> impl Iterator<Item = Range<usize>> {
        self.calls.iter().map(|&(start, end)| start..end)
    }

    /// How often any function reads a name.
    fn count(&self, name: &str) -> usize {
        self.reads.iter().filter(|(it, _)| it.1 == name).map(|(_, reads)| reads.len()).sum()
    }
}

/// The indices of the instructions that some path from the entry reaches.
fn reachable(function: &Function) -> impl Iterator<Item = usize> {
    let mut seen = BTreeSet::new();
    let mut waiting = vec![0];
    while let Some(index) = waiting.pop() {
        let Some(block) = function.blocks.get(index).filter(|_| seen.insert(index)) else {
            continue;
        };
        waiting.extend(block.handler.map(|it| it.index()));
        match block.exit {
            Exit::Jump(next) => waiting.push(next.index()),
            Exit::Branch { condition, if_true, if_false } => {
                let truth = match condition {
                    Operand::Constant(Constant::Boolean(truth)) => Some(truth),
                    Operand::Constant(Constant::Integer(number)) => Some(number != 0),
                    _ => None,
                };
                waiting.extend((truth != Some(false)).then_some(if_true.index()));
                waiting.extend((truth != Some(true)).then_some(if_false.index()));
            }
            Exit::Return(..) | Exit::Throw(_) => {}
        }
    }
    seen.into_iter().flat_map(|it| function.blocks[it].instructions.clone()).map(|it| it as usize)
}

/// The reads that only give a parameter its type or annotation.
fn declarations(function: &Function) -> BTreeSet<usize> {
    let declared = function.instructions.iter().filter_map(|instruction| match instruction.op {
        Op::Typed { value: Operand::Result(read), .. }
        | Op::Annotated { value: Operand::Result(read), .. } => Some(read.index()),
        _ => None,
    });
    declared.collect()
}

fn is_import(function: &Function, mut value: Operand) -> bool {
    while let Operand::Result(id) = value {
        match function.instructions[id.index()].op {
            Op::Import { .. } => return true,
            Op::Field { object, .. } => value = object,
            _ => break,
        }
    }
    false
}
