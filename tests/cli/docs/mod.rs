//! The README and the manual, against the real binary. `docs/contributing.md` says how a page marks
//! what is expected of its blocks.

mod commands;
mod examples;
mod links;
mod mentions;
mod page;
mod scene;

use std::path::Path;

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
