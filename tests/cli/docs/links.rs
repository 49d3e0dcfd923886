//! Links and pictures lead somewhere, and each page is led to.

use std::collections::BTreeSet;

use super::page::Page;
use super::{assert_none, checkout};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

#[test]
fn each_link_resolves_and_each_page_has_one() {
    let pages = Page::all();
    let file_of = |page: &Page| checkout().join(&page.path).canonicalize().unwrap();
    let (mut faults, mut linked) = (Vec::new(), BTreeSet::from(["README.md"]));
    for page in &pages {
        for link in page.links.iter().filter(|it| !it.contains("://")) {
            let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
            let own = file_of(page);
            let file = if path.is_empty() { own } else { own.with_file_name(path) }.canonicalize();
            let target = pages.iter().find(|it| file.as_ref().is_ok_and(|to| *to == file_of(it)));
            let headings = target.iter().flat_map(|it| &it.headings);
            let has_anchor = headings.map(|it| anchor(it)).any(|it| it == fragment);
            if file.is_err() || !(fragment.is_empty() || has_anchor) {
                faults.push(format!("{}: {link} leads nowhere", page.path));
            }
            linked.extend(target.map(|it| it.path.as_str()).filter(|&it| it != page.path));
        }
    }
    let lone = pages.iter().filter(|it| !linked.contains(it.path.as_str()));
    assert_none(faults.into_iter().chain(lone.map(|it| format!("nothing links to {}", it.path))));
}
