//! What a change introduces.
