//! Adds the imports that a fix needs, and removes those that it leaves unused.

use sluice_ir::{Language, Span};
use sluice_lower::view::{Import, Node, View};

use super::draft::Draft;
use super::spelling::{is_literal, is_statement};
use super::{Attempt, require};

const NAME_TAKEN: &str = "the name of a module that the fix needs has another meaning here";

impl<'v> Draft<'v> {
    pub fn imports_any(&self, pattern: &regex::Regex) -> bool {
        self.view.imports.iter().any(|import| pattern.is_match(&import.path))
    }

    /// What this file calls a module, or in Java a class, importing it if need be.
    pub fn module(&mut self, path: &str) -> Attempt<String> {
        let is_visible = |import: &&Import| {
            let function = self.view.around(import.item).function();
            function.contains(self.place) && import.item.start < self.place.span().start
        };
        let mut visible = self.view.imports.iter().filter(is_visible);
        let is_below = |import: &Import| {
            import.local == import.path && import.path.starts_with(&format!("{path}."))
        };
        let known = visible.clone().find(|import| import.path == path).map(|it| it.local.as_str());
        if let Some(local) = known.or(visible.any(is_below).then_some(path)) {
            let is_shadowed = self.place.function().descendants().any(|node| {
                node.assignment().is_some_and(|it| it.target.text() == local && !is_import(it.node))
            });
            require(!is_shadowed, NAME_TAKEN)?;
            return Ok(local.to_owned());
        }
        let name = path.rsplit(['.', '/']).next().unwrap_or(path);
        let is_taken = self.uses_name(name);
        match self.language {
            Language::Java if is_taken || self.view.text.contains(path) => return Ok(path.into()),
            Language::Java => self.import_class(path),
            Language::Go if is_taken => {
                let alias = path.replace('/', "");
                require(!self.uses_name(&alias), NAME_TAKEN)?;
                self.import_package(path, &format!("{alias} \"{path}\""));
                return Ok(alias);
            }
            _ if is_taken => return Err(NAME_TAKEN),
            Language::Go => self.import_package(path, &format!("\"{path}\"")),
            Language::Python => self.import_module(path, &format!("import {path}")),
            _ => self.import_script(path)?,
        }
        Ok(name.to_owned())
    }

    /// What this file calls a module's member.
    pub fn member(&mut self, module: &str, member: &str) -> Attempt<String> {
        let path = format!("{module}.{member}");
        match self.view.imports.iter().find(|import| import.path == path) {
            Some(import) => Ok(import.local.clone()),
            None => match self.module(module) {
                Err(_) if self.language == Language::Python && !self.uses_name(member) => {
                    self.import_module(module, &format!("from {module} import {member}"));
                    Ok(member.to_owned())
                }
                module => Ok(format!("{}.{member}", module?)),
            },
        }
    }

    /// Imports `name` in the same way as the function `sibling`, which is from the same module.
    pub fn import_beside(&mut self, sibling: &str, name: &str) -> Attempt<String> {
        let imports = &self.view.imports;
        let import = imports.iter().find(|it| it.local == sibling).ok_or(NAME_TAKEN)?;
        let (module, old) = import.path.rsplit_once('.').ok_or(NAME_TAKEN)?;
        if let Some(known) = imports.iter().find(|it| it.path == format!("{module}.{name}")) {
            return Ok(known.local.clone());
        }
        require(!self.uses_name(name), NAME_TAKEN)?;
        let item = &self.view.text[import.item.range()];
        let renamed = if item.contains('=') {
            item.replacen(sibling, name, 1).replace(&format!(").{old}"), &format!(").{name}"))
        } else {
            name.to_owned()
        };
        let statement = &self.view.text[import.statement.range()];
        if uses(self.view, sibling) == 1 {
            self.edit(import.item.range(), renamed);
        } else if item.contains('=') && statement != item {
            self.insert_after(self.view.around(import.item), &statement.replace(item, &renamed))?;
        } else {
            self.insert(import.item.range().end, format!(", {renamed}"));
        }
        Ok(name.to_owned())
    }

    pub fn uses_name(&self, name: &str) -> bool {
        uses(self.view, name) > 0 || self.view.imports.iter().any(|import| import.local == name)
    }

    /// Go refuses to compile an unused import, and linters report one.
    pub fn drop_imports_unused_in(&mut self, after: &View<'_>) {
        let imports = &self.view.imports;
        for (index, import) in imports.iter().enumerate() {
            let is_kept = after.imports.iter().any(|it| it.local == import.local);
            if !is_kept || uses(after, &import.local) > 0 || uses(self.view, &import.local) == 0 {
                continue;
            }
            let beside =
                |index: usize| imports.get(index).filter(|it| it.statement == import.statement);
            let (item, statement) = (import.item.range(), import.statement.range());
            match (index.checked_sub(1).and_then(beside), beside(index + 1)) {
                (Some(before), _) => self.edit(before.item.range().end..item.end, ""),
                (None, Some(next)) => self.edit(item.start..next.item.range().start, ""),
                (None, None) if self.is_removable(import) => self.remove_statement(statement),
                (None, None) => {}
            }
        }
    }

    fn is_removable(&self, import: &Import) -> bool {
        let statement = self.view.around(import.statement).statement();
        let is_whole = statement.is_some_and(|it| it.span() == import.statement);
        let is_all = |it: Node<'_>| it.block().is_none_or(|block| block.span() == it.span());
        self.language == Language::Go || (is_whole && !statement.is_some_and(is_all))
    }

    fn top_statements(&self) -> impl Iterator<Item = Node<'v>> + use<'v> {
        let root = self.view.root();
        root.descendants().filter(move |node| is_statement(*node) && node.parent() == Some(root))
    }

    /// The imports that open the file, each with its statement.
    fn leading_imports(&self) -> Vec<(&'v Import, Span)> {
        let statements = self.top_statements().skip_while(|it| !is_import(*it));
        let leading: Vec<Span> =
            statements.take_while(|it| is_import(*it)).map(Node::span).collect();
        let with_statement = |import: &'v Import| {
            let statement = *leading.iter().find(|it| it.contains(import.item))?;
            (statement.end <= self.place.span().start).then_some((import, statement))
        };
        self.view.imports.iter().filter_map(with_statement).collect()
    }

    /// Puts a line among `peers` in the order of their paths. It fails if there are none.
    fn insert_sorted(&mut self, peers: &[(&Import, Span)], path: &str, line: &str) -> bool {
        let Some((_, first)) = peers.first() else { return false };
        let start = self.line(first.range().start).start;
        let indent = &self.view.text[start..first.range().start];
        let line = format!("{}{line}\n", if indent.trim().is_empty() { indent } else { "" });
        match peers.iter().take_while(|(import, _)| import.path.as_str() < path).last() {
            Some((_, before)) => self.insert_below(before.range().end, &line),
            None => self.insert(start, line),
        }
        true
    }

    /// Puts a line below the file's docstring, directives or package, and above its code.
    fn insert_at_top(&mut self, line: &str) {
        let is_header = |it: &Node<'_>| {
            it.descendants()
                .nth(1)
                .is_some_and(|first| is_literal(first) && first.range().start == it.range().start)
                || pattern!(r"^(package\s|from __future__)").is_match(it.text())
        };
        match (self.top_statements().take_while(is_header).last(), self.top_statements().next()) {
            (Some(header), _) => self.insert_below(header.range().end, &format!("\n{line}\n")),
            (None, first) => {
                let start = self.line(first.map_or(0, |it| it.range().start)).start;
                // A comment that touches the first statement belongs to it.
                let comment =
                    pattern!(r"(?m)(^(//|/\*| \*|# ).*\n)+\z").find(&self.view.text[..start]);
                let comment = comment.map(|it| it.start()).filter(|&it| it > 0);
                self.insert(comment.unwrap_or(start), format!("{line}\n\n"));
            }
        }
    }

    fn import_module(&mut self, path: &str, line: &str) {
        let mut peers = self.leading_imports();
        peers.retain(|(import, _)| !import.path.starts_with("__future__"));
        let first = peers.first().map(|(_, statement)| self.line(statement.range().start).start);
        peers.retain(|(import, statement)| {
            let package = import.path.split('.').next().unwrap_or_default();
            self.view.text[statement.range()].starts_with("import")
                && sluice_lower::is_python_standard_library(package)
        });
        match first {
            _ if self.insert_sorted(&peers, path, line) => {}
            Some(first) => self.insert(first, format!("{line}\n")),
            None => self.insert_at_top(line),
        }
    }

    fn import_class(&mut self, path: &str) {
        let (package, _) = path.rsplit_once('.').unwrap_or_default();
        let mut peers = self.leading_imports();
        let is_covered = peers.iter().any(|(it, _)| it.path == format!("{package}.*"));
        peers.retain(|(_, it)| !self.view.text[it.range()].starts_with("import static"));
        let line = format!("import {path};");
        if !is_covered && !self.insert_sorted(&peers, path, &line) {
            self.insert_at_top(&line);
        }
    }

    fn import_package(&mut self, path: &str, item: &str) {
        let is_listed = |it: &&Import| {
            it.statement == it.item
                && self.view.text[self.line(it.item.range().start)]
                    .trim()
                    .starts_with(&self.view.text[it.item.range()])
        };
        let listed: Vec<_> =
            self.view.imports.iter().filter(is_listed).map(|it| (it, it.item)).collect();
        let standard = listed.iter().take_while(|(it, _)| !it.path.contains('.')).count();
        if !self.insert_sorted(&listed[..standard.max(1).min(listed.len())], path, item) {
            self.insert_at_top(&format!("import {item}"));
        }
    }

    fn import_script(&mut self, module: &str) -> Attempt {
        let is_module =
            self.top_statements().any(|it| pattern!(r"^(im|ex)port\s").is_match(it.text()));
        require(
            is_module || self.view.text.contains("require(") || self.view.text.contains("exports"),
            "the file is not a Node.js module",
        )?;
        let prefix = if pattern!(r#"['"]node:"#).is_match(self.view.text) { "node:" } else { "" };
        let (source, end) = (self.spelling.text(&format!("{prefix}{module}")), self.spelling.end);
        let line = match is_module {
            true if self.is_typescript() => {
                format!("import * as {module} from {source}{end}")
            }
            true => format!("import {module} from {source}{end}"),
            false => format!("{} {module} = require({source}){end}", self.declarator()),
        };
        if !self.insert_sorted(&self.leading_imports(), module, &line) {
            self.insert_at_top(&line);
        }
        Ok(())
    }

    /// JavaScript's word for a variable that does not change.
    pub fn declarator(&self) -> &'static str {
        let is_old = self.view.text.contains("var ") && !self.view.text.contains("const ");
        if is_old { "var" } else { "const" }
    }
}

fn is_import(node: Node<'_>) -> bool {
    node.view.imports.iter().any(|import| node.span().contains(import.item))
        && node.descendants().all(|it| it.function() == node.function())
        && !pattern!(r"^(if|try|def|class)\b").is_match(node.text())
}

/// How often the code outside the imports has this name.
fn uses(view: &View<'_>, name: &str) -> usize {
    let name = name.split('.').next().unwrap_or(name);
    let is_imported = |node: Node<'_>| view.imports.iter().any(|it| it.item.contains(node.span()));
    let is_use = |node: &Node<'_>| node.is_name() && node.text() == name && !is_imported(*node);
    view.root().descendants().filter(is_use).count()
}
