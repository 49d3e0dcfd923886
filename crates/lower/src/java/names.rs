//! What a name means: a local, a member of an enclosing class, a type or an import.

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, Name, Op, Operand, Span, VariableId};
use smallvec::SmallVec;

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::spelling::is_capitalised;

/// The field by which an instance of an inner class reaches the instance that made it.
pub const OUTER: &str = "<outer>";

/// Each link of a chain of fields is tried as a name, so the length of a name is bounded.
const MAX_SEGMENTS: usize = 64;

/// The parts of a dotted name.
pub type Segments<'t> = SmallVec<[&'t str; 8]>;

#[derive(Default)]
pub struct Imports<'t> {
    /// The full name of each class that is imported by name.
    classes: FxHashMap<Name, Segments<'t>>,
    /// The class of each static member that is imported by name.
    members: FxHashMap<Name, Segments<'t>>,
    /// Every import as written.
    written: Vec<&'t str>,
}

pub struct ClassScope {
    pub id: FunctionId,
    pub name: Name,
    /// Its instances have an [`OUTER`] field.
    pub is_inner: bool,
    /// The receiver, while one of its instance methods is being lowered.
    pub this: Option<VariableId>,
    /// Variables numbered from here on were declared inside the class, and hide its fields.
    pub first_variable: usize,
    /// A static field has a variable.
    pub fields: FxHashMap<Name, Option<VariableId>>,
    /// Whether each method is static.
    pub methods: FxHashMap<Name, bool>,
}

#[derive(Clone, Copy)]
pub enum TypeBinding {
    /// With `outer`, an inner class of that class.
    Class { variable: VariableId, outer: Option<FunctionId> },
    /// With the class that it extends, if that is written as a simple name.
    Variable(Option<Name>),
}

/// The classes and type variables in scope that the file declares.
#[derive(Default)]
pub struct TypeScope {
    visible: FxHashMap<Name, TypeBinding>,
    /// Each name that is bound, innermost last, with what it meant before.
    hidden: Vec<(Name, Option<TypeBinding>)>,
}

impl TypeScope {
    pub fn bind(&mut self, (name, binding): (Name, TypeBinding)) {
        self.hidden.push((name, self.visible.insert(name, binding)));
    }

    pub fn depth(&self) -> usize {
        self.hidden.len()
    }

    /// Forgets what has been bound since it had that depth.
    pub fn return_to(&mut self, depth: usize) {
        for (name, before) in self.hidden.drain(depth..).rev() {
            match before {
                Some(binding) => self.visible.insert(name, binding),
                None => self.visible.remove(&name),
            };
        }
    }
}

/// Something that can be read and assigned.
#[derive(Clone, Copy)]
pub enum Place {
    Variable(VariableId),
    Field { object: Operand, key: Operand },
}

/// Where the file declares a variable.
#[derive(Clone, Copy)]
enum Binding {
    Variable(VariableId),
    /// An instance field of the enclosing class at this depth.
    Field(usize),
}

impl Imports<'_> {
    pub fn any_from(&self, package: &str) -> bool {
        self.written.iter().any(|import| import.starts_with(package))
    }
}

/// The file's header.
impl<'t> Lowerer<'t> {
    pub fn package(&mut self, node: Node<'t>) {
        self.builder.module.package = node.children().find_map(segments).map(|path| dotted(&path));
    }

    pub fn import(&mut self, node: Node<'t>) {
        let Some(name) = node.first() else { return };
        let Some(mut path) = segments(name) else { return };
        self.imports.written.push(name.text());
        let last = Name::from(path[path.len() - 1]);
        if node.find(Kind::Asterisk).is_some() {
            let import = self.builder.import(dotted(&path));
            self.builder.module.open_imports.push(import);
        } else if node.tokens().any(|token| token == "static") && path.len() > 1 {
            path.pop();
            self.imports.members.insert(last, path);
        } else {
            self.imports.classes.insert(last, path);
        }
    }

    /// The file's own package comes before its wildcard imports, and `java.lang` after them.
    pub fn open_implicit_imports(&mut self) {
        let own = self.builder.import(self.builder.module.package.unwrap_or_default());
        let language = self.builder.import("java.lang");
        self.builder.module.open_imports.insert(0, own);
        self.builder.module.open_imports.push(language);
    }
}

/// Variables and fields.
impl<'t> Lowerer<'t> {
    pub fn is_variable(&self, name: Name) -> bool {
        self.binding(name).is_some()
    }

    pub fn identifier(&mut self, name: Name, span: Span) -> Operand {
        match self.declared_place(name, span) {
            Some(place) => self.load(place, span),
            None => self.page_variable(name, span).unwrap_or_else(|| self.class_named(name, span)),
        }
    }

    /// The variable or field that assigning to a bare name sets.
    pub fn named_place(&mut self, name: Name, span: Span) -> Place {
        self.declared_place(name, span).unwrap_or_else(|| {
            let object = self.static_import(name, span).unwrap_or_else(|| self.this(span));
            Place::Field { object, key: Operand::text(name) }
        })
    }

    /// The variable behind `this.field` or `Class.field`, if it is a static of an enclosing class.
    pub fn own_static(&self, object: Node<'t>, field: Name) -> Option<VariableId> {
        let class = match object.kind() {
            Kind::This => self.classes.last()?,
            Kind::Identifier => &self.classes[self.enclosing_class(object.text())?],
            _ => return None,
        };
        *class.fields.get(&field)?
    }

    pub fn load(&mut self, place: Place, span: Span) -> Operand {
        match place {
            Place::Variable(variable) => self.builder.read(variable, span),
            Place::Field { object, key } => self.builder.emit(Op::Field { object, key }, span),
        }
    }

    pub fn store(&mut self, place: Place, value: Operand, span: Span) {
        match place {
            Place::Variable(variable) => {
                let value = self.typed(value, self.variable_types.get(&variable).copied(), span);
                self.builder.write(variable, value, span);
            }
            Place::Field { object, key } => self.builder.set_field(object, key, value, span),
        }
    }

    fn declared_place(&mut self, name: Name, span: Span) -> Option<Place> {
        Some(match self.binding(name)? {
            Binding::Variable(variable) => Place::Variable(variable),
            Binding::Field(depth) => {
                Place::Field { object: self.instance(depth, span), key: Operand::text(name) }
            }
        })
    }

    fn binding(&self, name: Name) -> Option<Binding> {
        let local = self.builder.lookup(name);
        for (depth, class) in self.classes.iter().enumerate().rev() {
            if local.is_some_and(|variable| variable.index() >= class.first_variable) {
                break;
            }
            if let Some(field) = class.fields.get(&name) {
                return Some(field.map_or(Binding::Field(depth), Binding::Variable));
            }
        }
        local.map(Binding::Variable)
    }
}

/// Receivers.
impl Lowerer<'_> {
    pub fn this(&mut self, span: Span) -> Operand {
        self.instance(self.classes.len().saturating_sub(1), span)
    }

    /// The instance of the enclosing class at `depth`; unknown in static code.
    pub fn instance(&mut self, depth: usize, span: Span) -> Operand {
        for (steps, class) in self.classes.iter().skip(depth).enumerate() {
            if steps > 0 && !class.is_inner {
                break;
            }
            if let Some(this) = class.this {
                let this = self.builder.read(this, span);
                return (0..steps).fold(this, |inner, _| self.builder.field(inner, OUTER, span));
            }
        }
        Operand::Unknown
    }

    /// The depth of the enclosing class with this name.
    pub fn enclosing_class(&self, name: &str) -> Option<usize> {
        self.classes.iter().rposition(|class| class.name == name)
    }
}

/// Classes.
impl Lowerer<'_> {
    pub fn type_binding(&self, name: Name) -> Option<TypeBinding> {
        self.types.visible.get(&name).copied()
    }

    /// The class from which the member `name` is imported.
    pub fn static_import(&mut self, name: Name, span: Span) -> Option<Operand> {
        let path = self.imports.members.get(&name)?.clone();
        Some(self.qualified(&path, span))
    }

    /// A class as written in a type: a name in scope and its members, or a full name.
    pub fn class_at(&mut self, path: &[&str], span: Span) -> Operand {
        match path {
            [] => Operand::Unknown,
            [head, _, ..] if !is_capitalised(head) => self.qualified(path, span),
            [head, members @ ..] => {
                let class = self.class_named(Name::from(head), span);
                self.select(class, members, span)
            }
        }
    }

    /// The class with this full name. Its package runs to the last lower-case segment.
    pub fn qualified(&mut self, path: &[&str], span: Span) -> Operand {
        let qualifiers = &path[..path.len() - 1];
        let length = qualifiers.iter().rposition(|segment| !is_capitalised(segment));
        let (package, classes) = path.split_at(length.map_or(qualifiers.len().min(1), |at| at + 1));
        let package = self.builder.import_value(dotted(package), span);
        self.select(package, classes, span)
    }

    /// The class that a front end knows by its dotted name.
    pub fn library_class(&mut self, name: &str, span: Span) -> Operand {
        self.qualified(&name.split('.').collect::<Segments<'_>>(), span)
    }

    /// Whether `a.b.C`, as an expression, is a package and a class rather than fields.
    pub fn is_qualified_class(&self, path: &[&str]) -> bool {
        let [package @ .., class] = path else { return false };
        let is_constant = !class.contains(char::is_lowercase);
        is_capitalised(class)
            && package.len() > usize::from(is_constant)
            && !package.iter().any(|segment| is_capitalised(segment))
            && !self.is_variable(Name::from(package[0]))
    }

    fn class_named(&mut self, name: Name, span: Span) -> Operand {
        match self.type_binding(name) {
            Some(TypeBinding::Class { variable, .. }) => return self.builder.read(variable, span),
            Some(TypeBinding::Variable(Some(bound)))
                if !matches!(self.type_binding(bound), Some(TypeBinding::Variable(_))) =>
            {
                return self.class_named(bound, span);
            }
            Some(TypeBinding::Variable(_)) => return Operand::Unknown,
            None => {}
        }
        if let Some(path) = self.imports.classes.get(&name).cloned() {
            return self.qualified(&path, span);
        }
        match self.static_import(name, span) {
            Some(class) => self.builder.field(class, name, span),
            None => self.builder.emit(Op::Free(name), span),
        }
    }

    fn select(&mut self, object: Operand, members: &[&str], span: Span) -> Operand {
        members.iter().fold(object, |object, &member| self.builder.field(object, member, span))
    }
}

/// The parts of a dotted name, without type arguments; `None` for any other syntax.
pub fn segments(mut node: Node<'_>) -> Option<Segments<'_>> {
    let mut path = Segments::new();
    while path.len() < MAX_SEGMENTS {
        match node.kind() {
            Kind::Identifier => {
                path.push(node.text());
                path.reverse();
                return Some(path);
            }
            Kind::ScopedName => path.push(node.children().last()?.text()),
            Kind::FieldAccess => path.push(node.get(Role::Field)?.text()),
            Kind::GenericType => {}
            _ => return None,
        }
        node = node.first()?;
    }
    None
}

fn dotted(path: &[&str]) -> Name {
    Name::from(&path.join("."))
}
