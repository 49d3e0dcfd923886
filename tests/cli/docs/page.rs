//! The parts of a Markdown page that can be checked.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

use super::checkout;

#[derive(Default)]
pub struct Page {
    /// From the top of the checkout.
    pub path: String,
    pub blocks: Vec<Block>,
    /// The code that stands in prose and tables.
    pub spans: Vec<String>,
    /// The targets of links and pictures.
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

pub struct Block {
    /// What follows the fence: a language, and then attributes such as `status=1`.
    info: String,
    pub text: String,
}

/// A command of a shell block.
pub struct Step {
    pub command: String,
    pub status: i32,
    /// What a `console` block shows it to print.
    pub output: String,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let walk = |top| WalkDir::new(checkout().join(top)).sort_by_file_name();
        let entries = ["README.md", "CHANGELOG.md", "docs", "examples"].into_iter().flat_map(walk);
        let paths = entries.map(|entry| entry.unwrap().into_path());
        // Scorecards are left there by whoever tries the toy benchmark.
        let reports = checkout().join("examples/eval/reports");
        paths
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .filter(|path| !path.starts_with(&reports))
            .map(|path| Self::read(&path))
            .collect()
    }

    fn read(file: &Path) -> Self {
        let path = file.strip_prefix(checkout()).unwrap().display().to_string();
        let mut page = Self { path, ..Self::default() };
        // The text since the last heading or block began.
        let mut text = String::new();
        let mut info = String::new();
        for event in Parser::new_ext(&fs::read_to_string(file).unwrap(), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    info = match kind {
                        CodeBlockKind::Fenced(info) => info.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { info: info.clone(), text: text.clone() });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(code) => {
                    text += &code;
                    page.spans.push(code.into_string());
                }
                Event::Text(part) => text += &part,
                _ => {}
            }
        }
        page
    }
}

impl Block {
    pub fn language(&self) -> &str {
        self.info.split(' ').next().unwrap()
    }

    /// The path under which the reader is told to save it.
    pub fn file(&self) -> Option<&str> {
        self.attribute("file=")
    }

    /// None, unless it is a shell block.
    pub fn steps(&self) -> Vec<Step> {
        let prompt = match self.language() {
            "sh" => "",
            "console" => "$ ",
            _ => return Vec::new(),
        };
        let mut steps: Vec<Step> = Vec::new();
        for line in self.text.replace("\\\n", "").lines() {
            match line.strip_prefix(prompt) {
                Some(command) if command.is_empty() || command.starts_with('#') => {}
                Some(command) => {
                    steps.push(Step { command: command.into(), status: 0, output: String::new() });
                }
                None => steps.last_mut().unwrap().output += &format!("{line}\n"),
            }
        }
        let statuses = Vec::from_iter(self.attribute("status=").unwrap_or("0").split(','));
        assert!([1, steps.len()].contains(&statuses.len()), "{}\n{}", self.info, self.text);
        for (step, status) in steps.iter_mut().zip(statuses.iter().cycle()) {
            step.status = status.parse().unwrap();
        }
        steps
    }

    fn attribute(&self, key: &str) -> Option<&str> {
        self.info.split(' ').find_map(|word| word.strip_prefix(key))
    }
}

impl Step {
    /// The program and its arguments, without the variables that are set for it.
    pub fn words(&self) -> Vec<String> {
        let words = shlex::split(&self.command).unwrap();
        words.into_iter().skip_while(|word| word.contains('=')).collect()
    }
}
