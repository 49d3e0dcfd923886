//! An exact fix, as a report offers it.

use crate::Position;

/// Edits of the finding's own file. It holds no secret.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// In whole sentences.
    pub description: String,
    /// In order. Each position is in the file as it is, and no two overlap or meet.
    pub replacements: Vec<Replacement>,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub start: Position,
    /// Just past the last character that goes.
    pub end: Position,
    pub text: String,
}
