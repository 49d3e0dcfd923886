//! Reasoning about strings: what literal text says of the holes in it, and what patterns allow.

pub mod backtracking;
pub mod beginning;
pub mod command;
pub mod conversions;
pub mod pattern;
pub mod shape;
pub mod template;
