//! One numbering for the functions of every language, and what is known of each.

use std::ops::{Range, RangeInclusive};

use sluice_finding::ReportPath;
use sluice_ir::{Definition, Function, FunctionId, FunctionKind, ModuleId, index_type};
use sluice_scan::Linked;

use super::{Document, Index};

/// How much of a function's header is its signature.
const MAX_SIGNATURE_BYTES: usize = 240;

index_type!(
    @without_serde
    /// A function, a class or a file's top-level code.
    pub Func
);

#[derive(Clone, Copy)]
pub struct Home {
    pub program: usize,
    pub module: ModuleId,
    pub function: FunctionId,
}

pub struct Functions {
    homes: Vec<Home>,
    /// For each program, the numbers of each module's functions.
    numbers: Vec<Vec<Range<u32>>>,
}

impl Functions {
    pub fn new(programs: &[Linked<'_>]) -> Self {
        let (mut homes, mut numbers) = (Vec::new(), vec![Vec::new(); programs.len()]);
        for (program, linked) in programs.iter().enumerate() {
            for (index, code) in linked.program.modules.iter().enumerate() {
                let (first, module) = (homes.len() as u32, ModuleId::new(index));
                let own = (0..code.functions.len()).map(FunctionId::new);
                homes.extend(own.map(|function| Home { program, module, function }));
                numbers[program].push(first..homes.len() as u32);
            }
        }
        Self { homes, numbers }
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = Func> + use<> {
        (0..self.homes.len()).map(Func::new)
    }

    pub fn home(&self, func: Func) -> Home {
        self.homes[func.index()]
    }

    pub fn at(&self, program: usize, (module, function): Definition) -> Func {
        Func(self.numbers[program][module.index()].start + function.0)
    }

    /// Another function of the same module.
    pub fn beside(&self, func: Func, other: FunctionId) -> Func {
        Func(func.0 - self.home(func).function.0 + other.0)
    }

    pub fn of_module(
        &self,
        program: usize,
        module: ModuleId,
    ) -> impl Iterator<Item = Func> + use<> {
        self.numbers[program][module.index()].clone().map(Func)
    }
}

/// Whether its code lies between other functions, so that its span says little.
pub fn is_scattered(function: &Function) -> bool {
    use FunctionKind::{Class, Initializer, TopLevel};
    matches!(function.kind, TopLevel | Class | Initializer)
}

/// A function as people see it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionInfo {
    pub path: ReportPath,
    /// Its dotted name; empty for top-level code.
    pub symbol: String,
    /// Its header, on one line.
    pub signature: String,
    pub lines: RangeInclusive<u32>,
}

impl Index {
    pub(crate) fn symbol(&self, func: Func) -> String {
        self.masked(self.module(func).symbol(self.functions.home(func).function))
    }

    pub(crate) fn bytes(&self, func: Func, document: &Document) -> Range<usize> {
        match self.code(func) {
            Function { kind: FunctionKind::TopLevel, .. } => 0..document.text.len(),
            function => document.clamp(function.span.range()),
        }
    }

    /// From its start to its last parameter, or else to the end of the line that names it.
    pub(crate) fn header(&self, func: Func, document: &Document) -> Range<usize> {
        let (function, bytes) = (self.code(func), self.bytes(func, document));
        let start = &document.text[document.clamp(bytes.start..bytes.end.min(bytes.start + 2048))];
        let named = bytes.start + start.find(function.name.as_str()).unwrap_or(0);
        let parameters = function.parameters.iter().map(|it| it.span.end as usize);
        let last = parameters.filter(|end| bytes.contains(end)).fold(named, usize::max);
        bytes.start..document.line(document.line_at(last)).end.clamp(bytes.start, bytes.end)
    }

    pub(crate) fn info(&self, func: Func) -> Option<FunctionInfo> {
        let document = self.document(self.path(func)).ok()?;
        let header = match self.code(func).kind {
            FunctionKind::TopLevel => "",
            _ => &document.text[self.header(func, document)],
        };
        let header = &header[..header.floor_char_boundary(MAX_SIGNATURE_BYTES)];
        Some(FunctionInfo {
            path: document.path.clone(),
            symbol: self.symbol(func),
            signature: Vec::from_iter(header.split_whitespace()).join(" "),
            lines: document.lines_of(self.bytes(func, document)),
        })
    }

    /// The innermost function around a byte. A page's scripts come before the page itself.
    pub(crate) fn function_at(&self, document: &Document, offset: usize) -> Option<Func> {
        let around = self.functions_in(&document.path).filter(|&func| {
            let function = self.code(func);
            function.kind == FunctionKind::TopLevel || function.span.range().contains(&offset)
        });
        let line = document.line(document.line_at(offset));
        around.min_by_key(|&func| {
            let function = self.code(func);
            let is_idle =
                || !function.instructions.iter().any(|it| line.contains(&(it.span.start as usize)));
            let size = self.bytes(func, document).len();
            // A template is lowered once for each way to render it.
            let is_unused = function.is_on_demand && self.links.callers(func).is_empty();
            (is_scattered(function) && is_idle(), size, is_unused, is_idle())
        })
    }

    /// The function that a line belongs to. A header belongs to the function that it opens.
    pub(crate) fn function_on(&self, document: &Document, line: u32) -> Option<Func> {
        let bytes = document.line(line);
        let opened = self.functions_in(&document.path).filter(|&func| {
            let (function, span) = (self.code(func), self.code(func).span.range());
            !is_scattered(function) && bytes.contains(&span.start) && span.end > bytes.end
        });
        opened.min().or_else(|| self.function_at(document, document.code_start(line)))
    }

    /// The function that a line belongs to, if its file is analysed.
    pub fn function(&self, path: &ReportPath, line: u32) -> Option<FunctionInfo> {
        let document = self.document(path).ok().filter(|it| it.has_line(line))?;
        self.info(self.function_on(document, line)?)
    }

    /// The masked text of the function around a line. Outside any function, the lines nearby.
    pub fn source_at(&self, path: &ReportPath, line: u32) -> Option<String> {
        const NEARBY: u32 = 20;
        let document = self.document(path).ok().filter(|it| it.has_line(line))?;
        let lines = match self.function_on(document, line) {
            Some(func) if !is_scattered(self.code(func)) => {
                document.lines_of(self.bytes(func, document))
            }
            _ => document.around(line, NEARBY),
        };
        Some(Vec::from_iter(lines.map(|it| &document.text[document.line(it)])).join("\n"))
    }
}
