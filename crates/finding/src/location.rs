//! Places in files, in the units that people and other tools count.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::Likeness;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: ReportPath,
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
    pub excerpt: Excerpt,
    pub likeness: Likeness,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.path, self.start.line, self.start.column)
    }
}

/// Every field counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    /// In Unicode scalar values.
    pub column: u32,
    pub utf16_column: u32,
}

/// The first line of a location, or the part of a long line around its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub text: Arc<str>,
    /// The bytes of `text` that belong to the location.
    pub marked: Range<usize>,
}

/// A path with forward slashes. It keeps the bytes of a name that is not UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReportPath(Arc<[u8]>);

impl ReportPath {
    /// The way from `base` to `path`. Both are absolute and free of links.
    pub fn relative(path: &Path, base: &Path) -> Self {
        let shared = path.iter().zip(base).take_while(|(left, right)| left == right).count();
        let up = base.iter().skip(shared).map(|_| &b".."[..]);
        let down = path.iter().skip(shared).map(|name| name.as_encoded_bytes());
        let parts: Vec<&[u8]> = up.chain(down).collect();
        if parts.is_empty() { Self::from(".") } else { Self(parts.join(&b'/').into()) }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl From<&str> for ReportPath {
    fn from(path: &str) -> Self {
        Self(path.as_bytes().into())
    }
}

impl fmt::Display for ReportPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for ReportPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\"{}\"", self.0.escape_ascii())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_go_up_then_down() {
        let relative = |path, base| ReportPath::relative(Path::new(path), Path::new(base));
        assert_eq!(relative("/a/b/c.py", "/a"), "b/c.py".into());
        assert_eq!(relative("/a/b/c.py", "/a/bb/d"), "../../b/c.py".into());
        assert_eq!(relative("/a", "/a"), ".".into());
    }
}
