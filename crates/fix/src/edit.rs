//! A replacement in one file's text.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Bytes of the decoded text, to which findings' positions refer too.
    pub range: Range<usize>,
    /// A bare LF in it becomes the file's own line ending.
    pub replacement: String,
}
