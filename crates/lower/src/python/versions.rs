//! Libraries whose older releases have unsafe defaults, and whether a project allows those.

use sluice_ir::{Constant, Item, Name, Op, Operand};

use crate::Project;
use crate::paths::file_name;

/// Each with its first major version that is safe by default. Models name the earlier ones `old-NAME`.
const CHANGED: [(&str, u32); 1] = [("lxml", 5)];

/// The libraries of which the project's requirements name an older release.
pub struct OldReleases(Vec<&'static str>);

impl OldReleases {
    pub fn new(project: &Project<'_>) -> Self {
        let scripts = project.paths.iter().zip(project.modules);
        let scripts = scripts.filter(|(path, _)| file_name(path) == "setup.py");
        let lists = scripts.flat_map(|(_, module)| &module.functions[0].instructions);
        let items = lists.flat_map(|it| if let Op::List(items) = &it.op { &**items } else { &[] });
        let listed = items.filter_map(|item| match item {
            Item::One(Operand::Constant(Constant::Text(text))) => Some(text.as_str()),
            _ => None,
        });
        let lines = project.manifests.iter().flat_map(|(_, text)| text.lines());
        let requirements: Vec<&str> = lines.chain(listed).collect();
        let is_old = |&&(library, first_safe): &&(&str, u32)| {
            let versions = requirements.iter().filter_map(|line| least_major(line, library));
            versions.max().is_some_and(|major| major < first_safe)
        };
        Self(CHANGED.iter().filter(is_old).map(|changed| changed.0).collect())
    }

    /// The names that models may know an import by.
    pub fn library(&self, specifier: Name) -> Name {
        let package = specifier.split('.').next().unwrap_or_default();
        if self.0.contains(&package) {
            format!("old-{specifier}|{specifier}").into()
        } else {
            specifier
        }
    }
}

/// The major version that a line such as `name>=4.2` or `name = "^4"` starts from.
fn least_major(line: &str, library: &str) -> Option<u32> {
    let (before, rest) = line.split_once(library)?;
    if before.contains('#') || before.ends_with(|c: char| c.is_alphanumeric() || "-_".contains(c)) {
        return None;
    }
    let version = rest.trim_start_matches([' ', '=', '>', '<', '~', '^', '"', '\'', '(']);
    let operator = &rest[..rest.len() - version.len()];
    let major: u32 = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    match operator.trim() {
        "" => None,
        operator if operator.contains('<') => Some(major.saturating_sub(1)),
        _ => Some(major),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_writing_a_requirement_gives_its_least_version() {
        for (line, major) in [
            ("lxml>=4.2,<6", Some(4)),
            ("    \"lxml == 5.1.0\",", Some(5)),
            ("lxml = \"^4.9\"", Some(4)),
            ("lxml<5", Some(4)),
            ("lxml", None),
            ("types-lxml==2.0", None),
            ("lxml-stubs>=0.4", None),
            ("# lxml>=3", None),
        ] {
            assert_eq!(least_major(line, "lxml"), major, "{line}");
        }
    }
}
