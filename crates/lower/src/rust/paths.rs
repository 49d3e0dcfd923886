//! Paths, the `use` declarations that shorten them, and the values that they name.

use sluice_ir::{ImportId, Name, Op, Operand, Span, VariableId};
use smallvec::SmallVec;

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::specifier::{Form, GLOB, Specifier};
use crate::control::Lowering;
use crate::spelling::is_capitalised;

pub type Path = SmallVec<[Name; 4]>;

/// No real path is this long, and each `use` in a group copies its prefix.
const MAX_SEGMENTS: usize = 32;
/// Every path is looked up among this many of the enclosing blocks' imports.
const MAX_LOCAL_USES: usize = 256;

pub fn last_segment(path: &[Name]) -> &'static str {
    path.last().map_or("", |name| name.as_str())
}

/// A path's names, without type arguments. `<T as Trait>::f` is `T::f`.
pub fn segments(node: Node<'_>) -> Path {
    let (mut path, mut next) = (Path::new(), Some(node));
    while let Some(node) = next.filter(|_| path.len() < MAX_SEGMENTS) {
        next = match node.kind() {
            Kind::Identifier => {
                path.push(if node.text() == "$crate" { "crate".into() } else { node.name() });
                None
            }
            Kind::ScopedName => {
                path.push(node.own_name());
                node.get(Role::Path)
            }
            Kind::GenericType | Kind::TypeWrapper => node.get(Role::Type),
            Kind::GenericFunction => node.get(Role::Function),
            Kind::TraitType => node.get(Role::Trait),
            Kind::BracketedType => node.first(),
            _ => None,
        };
    }
    path.reverse();
    path
}

fn spelled(path: &[Name]) -> String {
    path.iter().map(|name| name.as_str()).collect::<SmallVec<[&str; 6]>>().join("::")
}

impl Lowerer<'_> {
    /// The path with its first name replaced by what a `use` or `Self` makes it stand for.
    pub fn path(&self, node: Node<'_>) -> Path {
        self.expanded(segments(node))
    }

    pub fn expanded(&self, path: Path) -> Path {
        let Some((&head, rest)) = path.split_first() else { return path };
        let local =
            self.local_uses.iter().rev().take(MAX_LOCAL_USES).find(|(name, _)| *name == head);
        let start = match local {
            _ if head == "Self" => self.self_type.as_ref().map(|own| &own.path),
            Some((_, start)) => Some(start),
            // A function may have the name of a module, which only `resolve` can tell apart.
            None if rest.is_empty() || is_capitalised(&head) => self.module.uses.get(&head),
            None => None,
        };
        start.map_or_else(|| path.clone(), |start| start.iter().chain(rest).copied().collect())
    }

    /// What follows a type's name is a member of it.
    pub fn path_value(&mut self, path: &[Name], span: Span) -> Operand {
        let Some(last) = path.len().checked_sub(1) else { return Operand::Unknown };
        let end = path.iter().position(|name| is_capitalised(name)).unwrap_or(last);
        let (item, members) = path.split_at(end + 1);
        let mut value = match item {
            [name] if *name == "None" => return Operand::NULL,
            [name] if let Some(variable) = self.variable(*name) => {
                self.builder.read(variable, span)
            }
            [name] if let Some((_, bound)) = self.generics.iter().rfind(|(own, _)| own == name) => {
                let Some(bound) = bound.clone() else { return Operand::Unknown };
                self.import(&bound, span)
            }
            _ => self.import(item, span),
        };
        for &member in members {
            value = self.builder.field(value, member, span);
        }
        value
    }

    pub fn name_value(&mut self, name: Name, span: Span) -> Operand {
        match self.builder.lookup(name) {
            Some(variable) => self.builder.read(variable, span),
            None => self.path_value(&self.expanded(Path::from_slice(&[name])), span),
        }
    }

    /// The local variable or the item of this module that has the name.
    pub fn variable(&self, name: Name) -> Option<VariableId> {
        self.builder.lookup(name).or_else(|| self.module.items.get(&name).copied())
    }

    /// A name that the models know, such as `u64`.
    pub fn library(&mut self, name: &str, span: Span) -> Operand {
        self.import(&[Name::from(name)], span)
    }

    fn import(&mut self, path: &[Name], span: Span) -> Operand {
        if let [name] = path
            && let Some(variable) = self.variable(*name)
        {
            return self.builder.read(variable, span);
        }
        let import = match self.module.imports.get(path) {
            Some(&known) => known,
            None => {
                let import = self.declare(Form::Reference, "", &spelled(path));
                self.module.imports.insert(Path::from_slice(path), import);
                import
            }
        };
        self.builder.emit(Op::Import { import, default: false }, span)
    }

    pub fn declare(&mut self, form: Form, name: &str, path: &str) -> ImportId {
        self.builder.import(Specifier { form, scope: &self.module.prefix, name, path }.spell())
    }

    pub fn use_declaration(&mut self, node: Node<'_>, is_local: bool) {
        let form = if node.find(Kind::Visibility).is_some() { Form::PublicUse } else { Form::Use };
        if let Some(tree) = node.get(Role::Argument) {
            self.use_tree(tree, &[], (!is_local).then_some(form));
        }
    }

    fn use_tree(&mut self, tree: Node<'_>, prefix: &[Name], form: Option<Form>) {
        let named = match tree.kind() {
            Kind::UseList => None,
            Kind::ScopedUseList | Kind::UseAs => tree.get(Role::Path),
            Kind::UseGlob => tree.first(),
            _ => Some(tree),
        };
        let own = named.map(segments).unwrap_or_default();
        let mut path: Path = prefix.iter().chain(&own).copied().take(MAX_SEGMENTS).collect();
        if path.len() > 1 && last_segment(&path) == "self" {
            path.pop();
        }
        match tree.kind() {
            Kind::UseList | Kind::ScopedUseList => {
                for member in tree.get(Role::List).unwrap_or(tree).children() {
                    self.nested(|this| this.use_tree(member, &path, form));
                }
            }
            Kind::UseGlob => {
                self.declare(form.unwrap_or(Form::Use), GLOB, &spelled(&path));
            }
            _ => {
                let name = tree.get(Role::Alias).map(Node::name).or(path.last().copied());
                self.alias(name.unwrap_or_default(), path, form);
            }
        }
    }

    /// Makes `name` stand for `path`: in the module, or with no form, in the enclosing block.
    pub fn alias(&mut self, name: Name, path: Path, form: Option<Form>) {
        match form {
            None => self.local_uses.push((name, self.expanded(path))),
            Some(form) => {
                self.declare(form, &name, &spelled(&path));
                self.module.uses.entry(name).or_insert(path);
            }
        }
    }
}
