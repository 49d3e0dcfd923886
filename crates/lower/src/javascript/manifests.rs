//! What `package.json` and `tsconfig.json` say about imports.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use crate::paths::{ancestors, file_name, join, parent};

/// How many files one configuration may extend in all, which also ends a cycle.
const MAX_EXTENDED: u32 = 16;

/// The conditions of `exports` and `imports` that are likeliest to name source code come first.
const CONDITIONS: [&str; 6] = ["source", "development", "import", "require", "node", "default"];

pub fn is_manifest(file_name: &str) -> bool {
    let is_config = file_name.starts_with("tsconfig") || file_name.starts_with("jsconfig");
    file_name == "package.json" || (is_config && file_name.ends_with(".json"))
}

pub fn is_readable_manifest(text: &str) -> bool {
    text.trim().is_empty() || parse(text).is_some()
}

#[derive(Default)]
pub struct Manifests<'a> {
    /// The `package.json` of each directory.
    packages: FxHashMap<&'a str, Value>,
    /// The directories of the packages with each name.
    directories: FxHashMap<String, Vec<&'a str>>,
    /// What the compiler configurations of each directory say.
    aliases: FxHashMap<&'a str, Vec<Aliases>>,
}

#[derive(Default)]
struct Aliases {
    base_url: Option<String>,
    /// `paths`, and the directory of the file that gives it.
    paths: Option<(Map<String, Value>, String)>,
}

impl<'a> Manifests<'a> {
    pub fn new(files: &'a [(String, String)]) -> Self {
        let mut this = Self::default();
        let mut configs = FxHashMap::default();
        for (path, text) in files {
            let Some(value) = parse(text) else { continue };
            if file_name(path) != "package.json" {
                configs.insert(path.as_str(), value);
                continue;
            }
            if let Some(name) = value["name"].as_str() {
                this.directories.entry(name.to_owned()).or_default().push(parent(path));
            }
            this.packages.insert(parent(path), value);
        }
        // The shortest name is `tsconfig.json`; the others are variants that it may refer to.
        let mut paths: Vec<&str> = configs.keys().copied().collect();
        paths.sort_unstable_by_key(|path| (path.len(), *path));
        for path in paths {
            let mut aliases = Aliases::default();
            this.apply_config(path, &configs, &mut aliases, &mut { MAX_EXTENDED });
            this.aliases.entry(parent(path)).or_default().push(aliases);
        }
        this
    }

    /// Each `package.json` with its directory, in no order.
    pub fn all(&self) -> impl Iterator<Item = (&'a str, &Value)> {
        self.packages.iter().map(|(&directory, manifest)| (directory, manifest))
    }

    /// The paths that `paths` and `baseUrl` give a specifier used in `directory`, best first.
    pub fn aliased(&self, directory: &str, specifier: &str) -> Vec<String> {
        let mut found = Vec::new();
        for aliases in ancestors(directory).filter_map(|it| self.aliases.get(it)).flatten() {
            if let Some((paths, home)) = &aliases.paths {
                found.extend(mapped(paths, specifier, aliases.base_url.as_ref().unwrap_or(home)));
            }
            found.extend(aliases.base_url.as_ref().and_then(|base| join(base, specifier)));
        }
        found.extend(self.module_alias(directory, specifier));
        found
    }

    /// What the `module-alias` package makes of a specifier.
    fn module_alias(&self, directory: &str, specifier: &str) -> Option<String> {
        let package = self.enclosing_package(directory)?;
        self.packages[package]["_moduleAliases"].as_object()?.iter().find_map(|(alias, target)| {
            let rest = specifier.strip_prefix(alias.as_str());
            let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            join(package, &format!("{}{rest}", target.as_str()?))
        })
    }

    /// The newest version of a dependency that its range allows, as `4_17_x` for `~4.17.4`.
    pub fn newest_allowed(&self, directory: &str, dependency: &str) -> Option<String> {
        let manifest = &self.packages[self.enclosing_package(directory)?];
        let range = manifest["dependencies"][dependency].as_str()?;
        let numbers: Vec<&str> =
            range.trim_start_matches(['^', '~', '=', 'v']).split('.').collect();
        let is_number = |part: &&&str| part.parse::<u32>().is_ok();
        let most = match range.as_bytes().first()? {
            b'^' => 1 + numbers.iter().take_while(|&&part| part == "0").count(),
            b'~' => 2,
            _ => 3,
        };
        let fixed: Vec<&str> = numbers.iter().take(most).take_while(is_number).copied().collect();
        let parts = [0, 1, 2].map(|index| fixed.get(index).copied().unwrap_or("x"));
        (!fixed.is_empty() && !range.contains(' ')).then(|| parts.join("_"))
    }

    /// The directory of the package that holds `directory`.
    pub fn enclosing_package<'d>(&self, directory: &'d str) -> Option<&'d str> {
        ancestors(directory).find(|it| self.packages.contains_key(it))
    }

    /// The paths that the enclosing package's `imports` gives a `#` specifier.
    pub fn private_import(&self, directory: &str, specifier: &str) -> Option<Vec<String>> {
        let package = self.enclosing_package(directory)?;
        Some(mapped(self.packages[package]["imports"].as_object()?, specifier, package))
    }

    /// The project's package that a specifier names, and the rest of the specifier. Of packages
    /// with one name, it is the nearest to `directory`.
    pub fn package<'s>(&self, directory: &str, specifier: &'s str) -> Option<(&'a str, &'s str)> {
        let (name, rest) = split_package(specifier);
        let shared = |other: &str| {
            other.split('/').zip(directory.split('/')).take_while(|(a, b)| a == b).count()
        };
        let nearest = self
            .directories
            .get(name)?
            .iter()
            .max_by_key(|it| (shared(it), std::cmp::Reverse(**it)))?;
        Some((nearest, rest))
    }

    /// The paths that a package declares for `subpath`, which is empty or starts with a slash.
    pub fn entries(&self, package: &str, subpath: &str) -> Vec<String> {
        let Some(manifest) = self.packages.get(package) else { return Vec::new() };
        let mut targets = Vec::new();
        match &manifest["exports"] {
            Value::Object(map) if map.keys().any(|key| key.starts_with('.')) => {
                return mapped(map, &format!(".{subpath}"), package);
            }
            exports if subpath.is_empty() => {
                let fields = ["source", "module", "main"].map(|field| &manifest[field]);
                [exports].into_iter().chain(fields).for_each(|it| leaves(it, &mut targets));
            }
            _ => {}
        }
        targets.into_iter().filter_map(|target| join(package, target)).collect()
    }

    fn apply_config(
        &self,
        path: &str,
        configs: &FxHashMap<&str, Value>,
        aliases: &mut Aliases,
        budget: &mut u32,
    ) {
        let Some(config) = configs.get(path).filter(|_| *budget > 0) else { return };
        *budget -= 1;
        let directory = parent(path);
        let mut bases = Vec::new();
        leaves(&config["extends"], &mut bases);
        for base in bases {
            let target = match self.package(directory, base) {
                Some((package, rest)) => join(package, rest),
                None => join(directory, base),
            };
            let spellings = target
                .iter()
                .flat_map(|it| ["", ".json", "/tsconfig.json"].map(|end| it.clone() + end));
            if let Some(base) = { spellings }.find(|it| configs.contains_key(it.as_str())) {
                self.apply_config(&base, configs, aliases, budget);
            }
        }
        let options = &config["compilerOptions"];
        if let Some(base_url) = options["baseUrl"].as_str() {
            aliases.base_url = join(directory, base_url);
        }
        if let Some(paths) = options["paths"].as_object() {
            aliases.paths = Some((paths.clone(), directory.to_owned()));
        }
    }
}

/// JSON with comments and trailing commas. That parser recurses without a limit, so it is given
/// only what the strict one refuses, and only if the text has too few brackets to nest deeply.
fn parse(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).ok().or_else(|| {
        let brackets = memchr::memchr2_iter(b'[', b'{', text.as_bytes()).count();
        let parse = || jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
        let needed = (brackets + 16) * (4 << 10);
        (brackets < 1 << 14).then(|| stacker::maybe_grow(needed, needed, parse))?
    })
}

/// Looks `specifier` up in a map whose keys may hold one `*`; the longest prefix wins.
fn mapped(map: &Map<String, Value>, specifier: &str, base: &str) -> Vec<String> {
    let patterns = map.iter().filter_map(|(key, value)| {
        let (prefix, suffix) = key.split_once('*')?;
        Some((prefix.len(), value, specifier.strip_prefix(prefix)?.strip_suffix(suffix)?))
    });
    let exact = map.get(specifier).map(|value| (0, value, ""));
    let Some((_, value, matched)) = exact.or_else(|| patterns.max_by_key(|it| it.0)) else {
        return Vec::new();
    };
    let mut targets = Vec::new();
    leaves(value, &mut targets);
    targets.into_iter().filter_map(|target| join(base, &target.replace('*', matched))).collect()
}

/// Every string in a target, whatever the conditions on it.
pub fn leaves<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| leaves(item, found)),
        Value::Object(map) => {
            let others = map.iter().filter(|(key, _)| !CONDITIONS.contains(&key.as_str()));
            let known = CONDITIONS.iter().filter_map(|&key| map.get(key));
            known.chain(others.map(|(_, it)| it)).for_each(|it| leaves(it, found));
        }
        _ => {}
    }
}

/// The package that a specifier names, and the rest of the specifier.
pub fn split_package(specifier: &str) -> (&str, &str) {
    let name_end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(name_end.map_or(specifier.len(), |(index, _)| index))
}
