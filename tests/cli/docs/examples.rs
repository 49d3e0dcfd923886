//! Examples of files load.

use serde_json::{Deserializer, Value};

use super::assert_none;
use super::page::{Block, Page};
use crate::support::Project;

/// Gives the TOML to whatever reads its kind, beside the files that its page has the reader save.
fn refusal(block: &Block, page: &Page) -> Option<String> {
    let project = Project::new().with("app.py", "");
    for (path, block) in page.blocks.iter().filter_map(|it| Some((it.file()?, it))) {
        project.write(path, &block.text);
    }
    let (text, own) = (block.text.as_str(), "example/example.toml");
    project.write(own, text);
    let run = if text.contains("[[pair]]") {
        project.run(&["eval", "blind", "export", "--fixtures=example", "--output=cases.json"])
    } else {
        let settings = if text.starts_with("[[model]]") || text.starts_with("[[convention]]") {
            format!("python.model-files = ['{own}']")
        } else if text.starts_with("id = ") {
            format!("rule-files = ['{own}']")
        } else {
            text.to_owned()
        };
        project.with("sluice.toml", settings).run(&["scan", "app.py"])
    };
    (run.status != 0).then(|| format!("{}: {}{text}", page.path, run.stderr))
}

fn blocks_in<'a>(language: &str, pages: &'a [Page]) -> Vec<(&'a Block, &'a Page)> {
    let blocks = pages.iter().flat_map(|page| page.blocks.iter().map(move |block| (block, page)));
    let blocks = Vec::from_iter(blocks.filter(|it| it.0.language() == language));
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn toml_is_accepted() {
    let pages = Page::all();
    assert_none(blocks_in("toml", &pages).into_iter().filter_map(|it| refusal(it.0, it.1)));
}

#[test]
fn json_is_well_formed() {
    let pages = Page::all();
    assert_none(blocks_in("json", &pages).into_iter().filter_map(|(block, page)| {
        let error =
            Deserializer::from_str(&block.text).into_iter::<Value>().find_map(Result::err)?;
        Some(format!("{}: {error}\n{}", page.path, block.text))
    }));
}
