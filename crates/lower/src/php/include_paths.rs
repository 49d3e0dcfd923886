//! What is known of an included file's path, and the files that fit it.
//!
//! A pattern is a path in which `*` stands for anything unknown and `\0NAME\0` for a constant.
//! One that starts with [`ROOT`] runs from the project's root.

use rustc_hash::FxHashMap;
use sluice_ir::{ModuleId, Name};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::{Piece, pieces};
use super::symbols::{Symbol, split_name};
use super::syntax::Node;
use crate::paths::common_directories;

const ROOT: char = '\u{1}';
const CONSTANT: char = '\0';
/// Variables and constants are followed to their values this many times.
const MAX_STEPS: u32 = 4;
const MAX_PIECES: usize = 12;
const MAX_LENGTH: usize = 400;
/// A pattern that fits more files than this says too little.
const MAX_MATCHES: usize = 12;
/// Nor is one tried on more files than this.
const MAX_CANDIDATES: usize = 500;

impl<'t> Lowerer<'t> {
    pub fn include_pattern(&self, path: Node<'t>) -> Option<String> {
        Some(self.pattern(path, 0)).filter(|pattern| pattern != "*")
    }

    /// Tells the resolver of a constant that may be part of a path.
    pub fn note_path_constant(&mut self, name: &str, value: Node<'t>) {
        let pattern = self.pattern(value, 0);
        if pattern.contains(['/', ROOT, CONSTANT]) || pattern.ends_with(".php") {
            let name = split_name(name).1;
            self.builder.import(Symbol::PathConstant.named(&format!("{name} {pattern}")));
        }
    }

    fn pattern(&self, node: Node<'t>, steps: u32) -> String {
        let is_small = steps <= MAX_STEPS && node.span().range().len() <= MAX_LENGTH;
        let pieces = is_small.then(|| pieces(node)).filter(|pieces| pieces.len() <= MAX_PIECES);
        let part = |piece| match piece {
            Piece::Text(text) => text.replace('\\', "/"),
            Piece::Hole(hole) => self.hole_pattern(hole, steps + 1).unwrap_or_else(|| "*".into()),
        };
        let pattern = pieces.map(|pieces| pieces.into_iter().map(part).collect::<String>());
        pattern.filter(|pattern| pattern.len() <= MAX_LENGTH).unwrap_or_else(|| "*".into())
    }

    fn hole_pattern(&self, node: Node<'t>, steps: u32) -> Option<String> {
        let argument = || Some(self.pattern(node.argument(0)?, steps));
        Some(match node.kind() {
            Kind::Name => match split_name(node.text()).1 {
                "__FILE__" => format!("{ROOT}{}", self.path),
                "__DIR__" => format!("{ROOT}{}/..", self.path),
                "DIRECTORY_SEPARATOR" | "DS" => "/".into(),
                name => format!("{CONSTANT}{name}{CONSTANT}"),
            },
            Kind::Variable => self.pattern(self.scope.usage(node.variable()?).sole_value()?, steps),
            Kind::Call => match node.get(Role::Function)?.text().trim_start_matches('\\') {
                "realpath" => argument()?,
                "plugin_dir_path" => argument()? + "/../",
                "dirname" => {
                    let levels = node.argument(1).map_or(Ok(1), |levels| levels.text().parse());
                    argument()? + &"/..".repeat(levels.ok().filter(|&levels| levels < 20)?)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// The project's files, arranged for matching patterns.
#[derive(Default)]
pub struct Files<'a> {
    paths: &'a [String],
    /// The files of each name, and those directly inside a directory of each name.
    by_name: FxHashMap<&'a str, Vec<ModuleId>>,
    by_directory: FxHashMap<&'a str, Vec<ModuleId>>,
    /// Each constant's pattern, which is `*` if its definitions differ.
    constants: FxHashMap<&'a str, &'a str>,
}

impl<'a> Files<'a> {
    pub fn new(paths: &'a [String], imports: impl Iterator<Item = Name>) -> Self {
        let mut files = Self { paths, ..Self::default() };
        for (index, path) in paths.iter().enumerate() {
            let mut segments = path.rsplit('/');
            for table in [&mut files.by_name, &mut files.by_directory] {
                let segment = segments.next().unwrap_or_default();
                table.entry(segment).or_default().push(ModuleId::new(index));
            }
        }
        for (symbol, text) in imports.filter_map(Symbol::parse) {
            if let (Symbol::PathConstant, Some((name, pattern))) = (symbol, text.split_once(' ')) {
                let known = files.constants.entry(name).or_insert(pattern);
                *known = if *known == pattern { pattern } else { "*" };
            }
        }
        files
    }

    /// The files that an include in `from` may mean.
    pub fn matching(&self, pattern: &str, from: ModuleId) -> Vec<ModuleId> {
        let (pattern, own) = (self.expand(pattern, 0), &self.paths[from.index()]);
        let anchored = match pattern.rsplit_once(ROOT) {
            Some((_, from_root)) => normalise(from_root),
            None => normalise(&format!("{own}/../{pattern}")),
        };
        let mut found = Vec::new();
        if !pattern.starts_with(['*', '/']) {
            found = self.fitting(&anchored);
        }
        // The working directory, the include path and the start of the path are not known.
        if found.is_empty() && (pattern.contains('*') || !pattern.contains(ROOT)) {
            let tail = normalise(pattern.trim_start_matches(['*', ROOT]));
            found = self.fitting(&format!("*/{tail}"));
            let nearness = |module: &ModuleId| common_directories(&self.paths[module.index()], own);
            found.retain(|&module| module != from);
            let nearest = found.iter().map(nearness).max();
            found.retain(|module| Some(nearness(module)) == nearest);
            if found.len() > 1 && !tail.contains('*') {
                let depth = |module: &ModuleId| self.paths[module.index()].matches('/').count();
                let least = found.iter().map(depth).min();
                found.retain(|module| Some(depth(module)) == least);
            }
        }
        found.retain(|&module| module != from);
        if found.len() > MAX_MATCHES { Vec::new() } else { found }
    }

    fn expand(&self, pattern: &str, steps: u32) -> String {
        let part = |(index, part): (usize, &str)| match self.constants.get(part) {
            _ if index % 2 == 0 => part.to_owned(),
            Some(value) if steps < MAX_STEPS => self.expand(value, steps + 1),
            _ => "*".to_owned(),
        };
        let expanded: String = pattern.split(CONSTANT).enumerate().map(part).collect();
        if expanded.len() > MAX_LENGTH { "*".into() } else { expanded }
    }

    fn fitting(&self, pattern: &str) -> Vec<ModuleId> {
        if !pattern.contains('*') {
            let index = self.paths.binary_search_by(|path| path.as_str().cmp(pattern));
            if let Ok(index) = index {
                return vec![ModuleId::new(index)];
            }
        }
        let mut segments = pattern.rsplit('/');
        let [name, directory] = [(); 2].map(|()| segments.next().unwrap_or_default());
        let candidates = if name.contains('*') {
            self.by_directory.get(directory)
        } else {
            self.by_name.get(name)
        };
        let candidates =
            candidates.filter(|list| list.len() <= MAX_CANDIDATES).into_iter().flatten();
        candidates.copied().filter(|module| fits(pattern, &self.paths[module.index()])).collect()
    }
}

/// Resolves `.` and `..`. What would leave the root is dropped.
pub fn normalise(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// A leading `*/` stands for any directories, and any other `*` for part of one name.
fn fits(pattern: &str, path: &str) -> bool {
    let (is_tail, pattern) = pattern.strip_prefix("*/").map_or((false, pattern), |it| (true, it));
    let mut segments = path.rsplit('/');
    pattern.rsplit('/').all(|wanted| segments.next().is_some_and(|name| fits_name(wanted, name)))
        && (is_tail || segments.next().is_none())
}

fn fits_name(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*').zip(pattern.rsplit_once('*')) {
        Some(((start, _), (_, end))) => {
            name.strip_prefix(start).is_some_and(|it| it.ends_with(end))
        }
        None => pattern == name,
    }
}
