//! The blind lab: a reviewer labels small programs without the answers, and is scored apart.
//!
//! [`Keys::export`] turns a [`Suite`] into a [`Packet`] and keeps the answers. [`predict`] puts each
//! case to a [`Reviewer`], though anyone may write the [`Predictions`]. [`Keys::score`] gives the
//! [`Record`]. Nothing here runs a fixture's code.

mod baselines;
mod comments;
mod diff_format;
mod family;
mod fixture;
mod keys;
mod packet;
mod predict;
mod predictions;
mod publishable;
mod record;
mod report;
mod scanner;
mod values;

pub use baselines::{Keywords, LongerSibling};
pub use family::Family;
pub use fixture::{Fixture, Suite};
pub use keys::{ExportOptions, Keys};
pub use packet::{Case, Packet};
pub use predict::{Review, Reviewer, predict};
pub use predictions::{Label, Predictions, ResultKind, Row, Run, Verification};
pub use record::Record;
pub use scanner::Scanning;
pub use values::Measured;
