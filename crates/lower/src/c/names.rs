//! What a name means: a local, a member, something of this file, or an import.

use sluice_ir::{Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::literals::standard_constant;
use super::places::Place;
use super::preprocess::{ANY_ARM, is_macro_like};
use super::specifiers::{Request, full_names};
use super::types::Type;

/// A name is also looked for in this many of the namespaces that the file opens.
const MAX_USINGS: usize = 3;

#[derive(Clone, Copy)]
pub struct Global {
    pub variable: VariableId,
    /// Other files may overload it.
    pub is_overloadable: bool,
}

impl<'t> Lowerer<'t> {
    /// A name as it is written, with an alias at its start replaced.
    pub fn written(&self, name: Node<'t>) -> Name {
        if name.kind() == Kind::Identifier && self.known.aliases.is_empty() {
            return name.name();
        }
        let mut segments = name.segments();
        if let Some(meaning) = self.known.aliases.get(segments[0]) {
            segments[0] = meaning.as_str();
        }
        Name::from(segments.join("::"))
    }

    /// The entry for a name in one of the file's tables.
    pub fn look_up<'a, T>(
        &self,
        table: &'a rustc_hash::FxHashMap<&'static str, T>,
        name: &str,
    ) -> Option<&'a T> {
        if table.is_empty() {
            return None;
        }
        let opened =
            self.known.usings.iter().take(MAX_USINGS).map(|it| format!("{it}::{name}").into());
        full_names(name, &self.scope).chain(opened).find_map(|full| table.get(&*full))
    }

    pub fn local(&self, name: Node<'t>) -> Option<VariableId> {
        (name.kind() == Kind::Identifier).then(|| self.builder.lookup(name.name())).flatten()
    }

    pub fn variable(&self, name: Node<'t>) -> Option<VariableId> {
        self.local(name).or_else(|| {
            let name = self.written(name);
            let is_member = self.frame.class.is_some_and(|class| self.has_field(class, &name));
            Some(self.look_up(&self.known.globals, &name).filter(|_| !is_member)?.variable)
        })
    }

    pub fn variable_type(&self, name: Node<'t>) -> Type<'t> {
        let declared = self.variable(name).and_then(|it| self.known.variable_types.get(&it));
        declared.copied().unwrap_or_default()
    }

    pub fn this(&mut self, span: Span) -> Option<Operand> {
        self.frame.class?;
        let receiver = self.builder.lookup("this".into())?;
        Some(self.builder.read(receiver, span))
    }

    pub fn named_place(&mut self, node: Node<'t>) -> Place {
        if let Some(variable) = self.variable(node) {
            return Place::Variable(variable);
        }
        let name = self.written(node);
        let constant = self.look_up(&self.known.constants, &name).copied();
        if let Some(value) = constant.or_else(|| standard_constant(node.last_name())) {
            return Place::Value(value);
        }
        if name == ANY_ARM {
            return Place::Value(Operand::Unknown);
        }
        // The class may be declared in a header, so a name's spelling has to say if it is a field.
        let is_field = self.frame.class.is_some_and(|class| {
            self.has_field(class, &name)
                || (node.kind() == Kind::Identifier && !looks_global(&name))
        });
        match is_field.then(|| self.this(node.span())).flatten() {
            Some(object) => Place::Field { object, key: Operand::text(name) },
            None => Place::External(name),
        }
    }

    pub fn import(&mut self, request: Request, name: &str, span: Span) -> Operand {
        self.builder.import_value(request.spell(name, &self.scope), span)
    }

    /// The class that a type's name or definition stands for.
    pub fn class_named(&mut self, node: Node<'t>) -> Operand {
        let (span, is_tag) = (node.span(), node.kind() == Kind::Class);
        let name = if is_tag { self.tag_name(node) } else { self.written(node) };
        if let Some(class) = self.look_up(&self.known.classes, &name).filter(|it| !it.is_part) {
            return self.builder.emit(Op::Function(class.id), span);
        }
        self.import(if is_tag { Request::Tag } else { Request::Type }, &name, span)
    }

    /// The name of a class; one that has none is known by where it is.
    pub fn tag_name(&self, class: Node<'t>) -> Name {
        match class.get(Role::Name) {
            Some(name) => self.written(name),
            None => Name::from(format!("#{}", class.span().start)),
        }
    }

    pub fn using(&mut self, node: Node<'t>) {
        let Some(target) = node.children().last().filter(|target| target.is_name()) else { return };
        let name = self.written(target);
        if let Some(alias) = node.get(Role::Name) {
            self.known.aliases.insert(alias.text(), name);
        } else if !node.text().starts_with("using namespace") {
            // In a class it names a base's member.
            if !self.known.classes.contains_key(&*self.scope) {
                self.known.aliases.insert(target.last_name(), name);
            }
        } else if name != "std" {
            self.builder.import(Request::Using.spell(&name, ""));
            if self.known.usings.len() < MAX_USINGS && !self.known.usings.contains(&name) {
                self.known.usings.push(name);
            }
        }
    }
}

fn looks_global(name: &str) -> bool {
    let is_constant = name.starts_with('k') && name[1..].starts_with(char::is_uppercase);
    is_macro_like(name)
        || is_constant
        || name.starts_with("g_")
        || matches!(
            name,
            "cin" | "cout" | "cerr" | "endl" | "stdin" | "stdout" | "stderr" | "errno" | "optarg"
        )
}
