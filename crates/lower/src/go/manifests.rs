//! What `go.mod` files say about where imports lead.

use rustc_hash::FxHashMap;

use crate::paths::{ancestors, common_length, join, parent};

/// The project's modules.
#[derive(Default)]
pub struct Manifests<'a> {
    by_directory: FxHashMap<&'a str, Manifest<'a>>,
    /// The directories of the modules with each path, in order.
    by_path: FxHashMap<&'a str, Vec<&'a str>>,
}

/// The module paths that one `go.mod` puts in the project, its own included, with their directories.
type Manifest<'a> = FxHashMap<&'a str, String>;

impl<'a> Manifests<'a> {
    pub fn new(files: &'a [(String, String)]) -> Self {
        let mut manifests = Self::default();
        for (path, text) in files {
            let directory = parent(path);
            let mut manifest = Manifest::default();
            for line in text.lines().filter_map(|line| line.split("//").next()) {
                let words = line.split_whitespace().map(|word| word.trim_matches(['"', '`']));
                let words: Vec<&str> = words.filter(|&word| word != "replace").collect();
                match words[..] {
                    ["module", name] => {
                        manifest.insert(name, directory.to_owned());
                        manifests.by_path.entry(name).or_default().push(directory);
                    }
                    [name, .., "=>", target] if target.starts_with('.') => {
                        manifest.extend(join(directory, target).map(|target| (name, target)));
                    }
                    _ => {}
                }
            }
            manifests.by_directory.insert(directory, manifest);
        }
        manifests.by_path.values_mut().for_each(|directories| directories.sort_unstable());
        manifests
    }

    pub fn covers(&self, directory: &str) -> bool {
        self.nearest(directory).is_some()
    }

    /// The directories that an import may lead to, the likeliest first: by the importer's own
    /// `go.mod`, and then as in a workspace, by any other's.
    pub fn directories(&self, importer: &str, import: &str) -> impl Iterator<Item = String> {
        let own = self.nearest(importer);
        ancestors(import).filter_map(move |module| {
            let root = own.and_then(|own| own.get(module)).map(String::as_str).or_else(|| {
                let directories = self.by_path.get(module)?;
                let after = directories.partition_point(|&directory| directory < importer);
                let neighbours = directories[after.saturating_sub(1)..].iter().take(2);
                neighbours.copied().max_by_key(|directory| common_length(directory, importer))
            })?;
            join(root, &import[module.len()..])
        })
    }

    fn nearest(&self, directory: &str) -> Option<&Manifest<'a>> {
        ancestors(directory).find_map(|directory| self.by_directory.get(directory))
    }
}
