//! An input: some files, each after a line `=== PATH`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

#[derive(Clone)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn parse(input: &[u8]) -> Self {
        let (mut files, mut path) = (BTreeMap::<String, Vec<u8>>::new(), None);
        for line in input.split_inclusive(|&byte| byte == b'\n') {
            if let Some(named) = header(line) {
                path = Some(named);
            } else if let Some(path) = path {
                files.entry(path.into()).or_default().extend(line);
            }
        }
        Self(files)
    }

    /// Each path, with its text as a scan would read it.
    pub fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(path, bytes)| (&**path, sluice_scan::decode(bytes)))
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.0.get(path).map(|bytes| sluice_scan::decode(bytes))
    }

    /// Those in a directory, by their paths from it.
    pub fn below(&self, directory: &str) -> Self {
        let inside = self.0.iter().filter_map(|(path, bytes)| {
            Some((path.strip_prefix(directory)?.strip_prefix('/')?.into(), bytes.clone()))
        });
        Self(inside.collect())
    }

    /// Leaves out a file whose path the disk cannot take, such as one below another file.
    pub fn write(&self, root: &Path) {
        for (path, bytes) in &self.0 {
            let path = root.join(path);
            _ = fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes));
        }
    }
}

/// No path leads out of its root, or into a repository's own files.
fn header(line: &[u8]) -> Option<&str> {
    let path = str::from_utf8(line.strip_prefix(b"=== ")?).ok()?.trim_end();
    path.split(['/', '\\', ':'])
        .all(|part| !matches!(part, "" | "." | ".." | ".git"))
        .then_some(path)
}
