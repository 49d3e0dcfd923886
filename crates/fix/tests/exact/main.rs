//! The fixes that need no model.

mod cases;
mod programs;
mod project;
mod properties;
