//! Front ends, templates, manifests, import resolution, and the fixers' views of syntax.
#![no_main]

use sluice_fuzz::{Files, assert_within, programs};
use sluice_lower::view::View;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    programs(files);
    for (path, text) in files.texts() {
        let language = sluice_lower::language_of_path(path);
        let Some(view) = language.and_then(|it| View::parse(it, path, &text)) else { continue };
        for node in view.root().descendants() {
            assert_within(&text, node.span());
            node.constant_text();
        }
    }
}
