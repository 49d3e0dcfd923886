//! Calls of the standard library that are respelled, so that models can describe them.

use sluice_ir::{Callee, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::text;
use super::syntax::Node;
use crate::control::Lowering;

/// The model of a path that has no `..` left in it.
const ROOTED: &str = "#rooted";
const ROOTS: [&str; 3] = ["\"/\"", "string(filepath.Separator)", "string(os.PathSeparator)"];
/// The model of a search for a regular expression.
const SEARCH: &str = "#search";
/// Longer expressions are not searched for the request's path.
const MAX_SEARCHED_LENGTH: usize = 200;

impl<'t> Lowerer<'t> {
    pub fn library_call(&mut self, function: Node<'t>, call: Node<'t>) -> Option<Operand> {
        let (package, name) = self.package_member(function)?;
        let (mut arguments, span) = (call.items(Role::Arguments), call.span());
        let method = |this: &mut Self, name| Callee::Method {
            receiver: this.part(function, Role::Operand),
            name: Name::from(name),
        };
        Some(match (package, name) {
            // The writer gets the built text.
            ("fmt", "Fprintf") => {
                let (writer, callee) =
                    (self.expression(arguments.next()?), method(self, "Sprintf"));
                let (text, callee) = (self.apply(callee, arguments, span), method(self, "Fprint"));
                self.builder.call(callee, &[writer, text], span)
            }
            ("path" | "path/filepath", "Join" | "Clean") => {
                let first = arguments.next()?;
                // `if name[0] != '/' { name = "/" + name }` comes before many a `Clean(name)`.
                let is_completed = |it: &Node<'t>| {
                    it.sides_of("+").is_some_and(|(_, rest)| rest.text() == first.text())
                };
                let start = self.origin_of(first).filter(is_completed).unwrap_or(first).text();
                let (path, callee) = (self.joined(call), method(self, "Clean"));
                let path = self.builder.call(callee, &[path], span);
                let is_absolute = ROOTS.iter().any(|root| start.starts_with(root));
                if is_absolute || start.ends_with(".URL.Path") {
                    self.builder.call_free(ROOTED, &[path], span)
                } else {
                    path
                }
            }
            ("strings" | "bytes", "ContainsAny") => {
                let (subject, listed) = (arguments.next()?, arguments.next()?);
                let listed = self.sole_origin_of(listed).unwrap_or(listed);
                let listed = (listed.kind() == Kind::String).then(|| text(listed))?;
                let class: String =
                    listed.chars().map(|c| format!("\\x{{{:x}}}", c as u32)).collect();
                let operands = [Operand::text(format!("[{class}]")), self.expression(subject)];
                self.builder.call_free(SEARCH, &operands, span)
            }
            // It refuses a request whose own path has `..` in it.
            ("net/http", "ServeFile") if self.holds_request_path(arguments.nth(2)?) => {
                let mut given: Vec<Operand> =
                    call.items(Role::Arguments).map(|it| self.expression(it)).collect();
                given[2] = self.builder.call_free(ROOTED, &given[2..3], span);
                let callee = method(self, name);
                self.builder.call(callee, &given, span)
            }
            _ => return None,
        })
    }

    /// A call's arguments with slashes between them.
    fn joined(&mut self, call: Node<'t>) -> Operand {
        let parts =
            call.items(Role::Arguments).flat_map(|it| [Operand::text("/"), self.expression(it)]);
        match parts.skip(1).collect::<Box<[Operand]>>() {
            parts if parts.len() == 1 => parts[0],
            parts => self.builder.emit(Op::Concat(parts), call.span()),
        }
    }

    fn holds_request_path(&self, path: Node<'t>) -> bool {
        let source = self.sole_origin_of(path).unwrap_or(path).text();
        source.len() <= MAX_SEARCHED_LENGTH && source.contains(".URL.Path")
    }

    pub fn is_separator(&self, node: Node<'t>) -> bool {
        node.text().ends_with("Separator")
            && matches!(
                self.package_member(node),
                Some(("path/filepath", "Separator") | ("os", "PathSeparator"))
            )
    }
}
