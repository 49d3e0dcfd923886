//! A project's functions, the links between them, and its files' masked text.
//!
//! `names` finds what each instruction refers to, and `links` joins that with the calls that the
//! engine resolved. A file becomes a `document` only when something of it is shown.

mod comments;
mod document;
mod functions;
mod links;
mod literals;
mod names;

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sluice_finding::{ReportPath, ScanResult};
use sluice_ir::{Function, Module, ModuleId};
use sluice_scan::{Codebase, Config, Mask, Progress, ScanError, Scanner, Target};

pub(crate) use document::Document;
pub use functions::FunctionInfo;
pub(crate) use functions::{Func, Functions, is_scattered};
pub(crate) use links::{Link, Links};
pub(crate) use names::{Names, Origin, Spot};

pub struct Index {
    codebase: Codebase,
    files: FxHashMap<ReportPath, File>,
    pub(crate) functions: Functions,
    /// One for each program.
    names: Vec<Names>,
    pub(crate) links: Links,
}

#[derive(Default)]
struct File {
    /// A page may have several, in several programs.
    modules: Vec<(usize, ModuleId)>,
    document: OnceLock<Result<Document, String>>,
}

impl Index {
    /// Scans the target, which after an earlier scan is mostly read from the cache.
    pub fn build(scanner: &Scanner, target: &Target, config: &Config) -> Result<Self, ScanError> {
        Self::build_watched(scanner, target, config, &|_| {})
    }

    pub fn build_watched(
        scanner: &Scanner,
        target: &Target,
        config: &Config,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self, ScanError> {
        let codebase = scanner.codebase(target, config, progress)?;
        Ok(scanner.run(|| Self::of(codebase)))
    }

    fn of(codebase: Codebase) -> Self {
        let mut files: FxHashMap<_, _> =
            codebase.paths().map(|path| (path.clone(), File::default())).collect();
        let programs: Vec<_> =
            (0..codebase.program_count()).map(|it| codebase.program(it)).collect();
        for (number, linked) in programs.iter().enumerate() {
            for module in (0..linked.program.modules.len()).map(ModuleId::new) {
                files
                    .entry(linked.path(module).clone())
                    .or_default()
                    .modules
                    .push((number, module));
            }
        }
        let functions = Functions::new(&programs);
        let names: Vec<Names> = programs.iter().map(|it| Names::new(it.program)).collect();
        let links = Links::new(&programs, &names, &functions);
        Self { codebase, files, functions, names, links }
    }

    /// What the scan behind the index found.
    pub fn result(&self) -> &ScanResult {
        self.codebase.result()
    }

    /// Lets a file that the user has named be shown, even if a scan leaves it out.
    pub fn admit(&mut self, file: &Path) -> Result<ReportPath, ScanError> {
        let path = self.codebase.admit(file)?;
        self.files.entry(path.clone()).or_default();
        Ok(path)
    }

    /// Hides these secrets too, such as those that outside scanners found.
    pub fn also_mask(&mut self, mask: Mask) {
        self.codebase.also_mask(mask);
        self.files.values_mut().for_each(|file| _ = file.document.take());
    }

    /// Any text, with every known secret hidden.
    pub fn masked(&self, text: impl Into<String>) -> String {
        let mut text = text.into();
        self.codebase.mask(&mut text);
        text
    }

    /// Outside text as one line of a prompt or a report. It is masked before it is cut, since a
    /// part of a secret would not be recognised.
    pub fn one_line(&self, text: &str, most_chars: usize) -> String {
        let text = self.masked(text);
        let words = text.split(|it: char| it.is_whitespace() || it.is_control());
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        words.join(" ").chars().take(most_chars).collect()
    }

    /// Sorted. Not all of them are text.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &ReportPath> {
        self.codebase.paths()
    }

    pub(crate) fn is_test_file(&self, path: &ReportPath) -> bool {
        self.codebase.is_test(path)
    }

    /// A file's document, unless the file is quickly seen to lack a text.
    pub(crate) fn document_holding(&self, path: &ReportPath, text: &str) -> Option<&Document> {
        self.codebase.may_match(path, |own| own.contains(text)).then(|| self.document(path).ok())?
    }

    /// In every language.
    pub(crate) fn functions_named(&self, name: &str) -> Vec<Func> {
        let mut found = Vec::new();
        for (number, names) in self.names.iter().enumerate() {
            let Some(module) = self.codebase.program(number).program.modules.first() else {
                continue;
            };
            let own = names.functions(names::folded(module, name.into()));
            found.extend(own.iter().map(|&definition| self.functions.at(number, definition)));
        }
        found
    }

    /// Or why it cannot be read.
    pub(crate) fn document(&self, path: &ReportPath) -> Result<&Document, &str> {
        let file = self.files.get(path).ok_or("not among the scanned files")?;
        let read = || {
            let modules: Vec<&Module> = file.modules.iter().map(|&it| self.module_at(it)).collect();
            io::Result::Ok(Document::new(path.clone(), self.codebase.text(path)?, &modules))
        };
        let document = file.document.get_or_init(|| read().map_err(|cause| cause.to_string()));
        document.as_ref().map_err(String::as_str)
    }

    /// Every function of a file, its top-level code included.
    pub(crate) fn functions_in(&self, path: &ReportPath) -> impl Iterator<Item = Func> {
        let modules = self.files.get(path).into_iter().flat_map(|file| &file.modules);
        modules.flat_map(|&(program, module)| self.functions.of_module(program, module))
    }

    pub(crate) fn path(&self, func: Func) -> &ReportPath {
        let home = self.functions.home(func);
        self.codebase.program(home.program).path(home.module)
    }

    pub(crate) fn module(&self, func: Func) -> &Module {
        let home = self.functions.home(func);
        self.module_at((home.program, home.module))
    }

    pub(crate) fn code(&self, func: Func) -> &Function {
        self.module(func).function(self.functions.home(func).function)
    }

    pub(crate) fn names(&self, func: Func) -> &Names {
        &self.names[self.functions.home(func).program]
    }

    pub(crate) fn program(&self, func: Func) -> &sluice_ir::Program {
        self.codebase.program(self.functions.home(func).program).program
    }

    pub(crate) fn is_test(&self, func: Func) -> bool {
        self.program(func).is_test[self.functions.home(func).module.index()]
    }

    fn module_at(&self, (program, module): (usize, ModuleId)) -> &Module {
        &self.codebase.program(program).program.modules[module.index()]
    }
}
