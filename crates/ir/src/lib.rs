//! The intermediate form that every language is lowered to.
//!
//! A [`Module`] is one source file: a list of functions, each a control-flow graph of
//! three-address [`Instruction`]s. A [`Program`] is the modules of one language with their
//! imports resolved.

mod code;
mod display;
mod lazy;
mod module;
mod name;
mod operands;
mod outline;
mod program;

pub use code::*;
pub use lazy::LazyList;
pub use module::*;
pub use name::Name;
pub use outline::{Outline, Use};
pub use program::*;

use serde::{Deserialize, Serialize};

/// A range of bytes in a module's decoded text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// Declares an index into one particular table.
#[macro_export]
macro_rules! index_type {
    ($(#[$meta:meta])* $visibility:vis $name:ident) => {
        $crate::index_type!(
            @without_serde $(#[$meta])* #[derive(serde::Serialize, serde::Deserialize)] $visibility $name
        );
    };
    (@without_serde $(#[$meta:meta])* $visibility:vis $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
