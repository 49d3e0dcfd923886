//! The names by which code asks for a template.

use sluice_ir::{Name, TemplateName};

use crate::paths::{join, parent};

/// Where engines look for templates unless told otherwise.
const ROOTS: [&str; 10] = [
    "templates",
    "template",
    "views",
    "view",
    "partials",
    "layouts",
    "jinja2",
    "jsp",
    "webapp",
    "WebContent",
];

/// Every ending of `path` that starts at a directory, with and without the file's extensions. A
/// directory's `index` also answers to the directory's name.
pub fn names(path: &str) -> Vec<TemplateName> {
    let mut names = Vec::new();
    let mut is_usual = true;
    let mut rest = path;
    loop {
        let file = rest.rfind('/').map_or(0, |slash| slash + 1);
        let stems = rest[file..].match_indices('.').map(|(dot, _)| &rest[..file + dot]);
        let directory = stems.clone().find_map(|stem| stem.strip_suffix("/index"));
        let spellings = stems.chain([rest]).map(|text| (text, is_usual));
        let spellings = spellings.chain(directory.map(|text| (text, false)));
        names.extend(
            spellings
                .filter(|(text, _)| !text.is_empty())
                .map(|(text, is_usual)| TemplateName { text: Name::from(text), is_usual }),
        );
        let Some((directory, below)) = rest.split_once('/') else { return names };
        (is_usual, rest) = (ROOTS.contains(&directory), below);
    }
}

/// Whether the file lies where an engine would look for it.
pub fn is_under_root(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|directory| ROOTS.contains(&directory))
}

/// What the template at `path` means by `name` if its engine looks beside it first.
pub fn beside(path: &str, name: &str) -> Option<String> {
    join(parent(path), name).filter(|_| !name.starts_with('/'))
}

/// Express's engines wrap a page in a default layout, which the page does not name. Such a
/// layout also answers to this.
pub const DEFAULT_LAYOUT: &str = "$layout";

pub fn is_default_layout(path: &str) -> bool {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    ["/layout", "/layouts/main"].iter().any(|ending| stem.ends_with(ending))
}

/// Whether a file is neither a whole document nor a part that other templates ask for.
pub fn needs_layout(path: &str, text: &str) -> bool {
    let is_part = |segment: &str| segment.starts_with("layout") || segment == "partials";
    !path.split('/').any(is_part) && !text.contains("<html") && !text.contains("<body")
}
