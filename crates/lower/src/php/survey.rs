//! What must be known of a body before it is lowered, since PHP declares no variables.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Name, Span};

use super::grammar::{Kind, Role};
use super::literals::{literal, plain_text};
use super::names::lower_case;
use super::syntax::Node;

/// An arrow function's variables count as its owner's, through this many levels.
const MAX_ARROWS: u32 = 4;

/// How a body uses one variable.
#[derive(Clone, Copy, Default)]
pub struct Usage<'t> {
    pub name: &'t str,
    /// Where its first mention starts, and its last mention.
    pub first: u32,
    pub last: Span,
    pub assignments: u32,
    /// What the last plain assignment gives it.
    pub value: Option<Node<'t>>,
    /// It is given something other than a literal.
    pub is_computed: bool,
    /// It is given something other than `0` or `1`.
    pub is_more_than_bit: bool,
    /// It is written as `$a[key] = …`, or as `$a[] = …`.
    pub is_keyed: bool,
    pub is_appended: bool,
    /// It is written as `$a .= …`.
    pub is_extended: bool,
    pub is_called: bool,
}

impl<'t> Usage<'t> {
    pub fn is_edited(&self) -> bool {
        self.is_keyed || self.is_appended
    }

    pub fn is_written(&self) -> bool {
        self.assignments > 0 || self.is_edited()
    }

    pub fn sole_value(&self) -> Option<Node<'t>> {
        self.value.filter(|_| self.assignments == 1)
    }
}

#[derive(Default)]
pub struct Survey<'t> {
    /// In order of first mention.
    pub usages: Vec<Usage<'t>>,
    pub positions: FxHashMap<&'t str, usize>,

    pub has_include: bool,
    /// Variables may be made by `extract` or through a computed name.
    pub has_unnamed_writes: bool,
}

impl<'t> Survey<'t> {
    pub fn of(body: Node<'t>) -> Self {
        let mut survey = Self::default();
        let mut pending = vec![(body, 0)];
        while let Some((node, arrows)) = pending.pop() {
            survey.visit(node);
            let (start, arrows) = (pending.len(), arrows + u32::from(node.kind() == Kind::Arrow));
            if node.is_definition() {
                pending.extend(node.find(Kind::Captures).map(|list| (list, arrows)));
            } else if arrows <= MAX_ARROWS {
                pending.extend(node.children().map(|child| (child, arrows)));
                pending[start..].reverse();
            }
        }
        survey
    }

    pub fn position(&mut self, name: &'t str) -> usize {
        *self.positions.entry(name).or_insert_with(|| {
            self.usages.push(Usage { name, first: u32::MAX, ..Usage::default() });
            self.usages.len() - 1
        })
    }

    fn mention(&mut self, name: &'t str, span: Span) -> &mut Usage<'t> {
        let position = self.position(name);
        let usage = &mut self.usages[position];
        (usage.first, usage.last) = (usage.first.min(span.start), usage.last.max(span));
        usage
    }

    fn usage(&mut self, node: Node<'t>) -> Option<&mut Usage<'t>> {
        Some(self.mention(node.variable()?, node.span()))
    }

    fn visit(&mut self, node: Node<'t>) -> Option<()> {
        match node.kind() {
            Kind::Variable => _ = self.usage(node),
            Kind::Assignment => self.target(node.first()?, node.get(Role::Right)),
            Kind::CompoundAssignment | Kind::ReferenceAssignment | Kind::Update | Kind::Catch => {
                self.target(node.get(Role::Name).or(node.first())?, None);
                self.usage(node.first()?)?.is_extended |= node.operator() == ".=";
            }
            Kind::ForEach => self.target(node.children().nth(1)?, None),
            Kind::Unset => node.children().for_each(|target| self.target(target, None)),

            Kind::Include => self.has_include = true,
            Kind::Call => self.call(node)?,
            _ => {}
        }
        Some(())
    }

    fn call(&mut self, call: Node<'t>) -> Option<()> {
        let callee = call.first()?;
        if callee.is_name("compact") {
            for name in call.arguments().filter_map(plain_text) {
                if let std::borrow::Cow::Borrowed(name) = name {
                    self.mention(name, call.span());
                }
            }
        } else if callee.is_name("call_user_func") || callee.is_name("call_user_func_array") {
            self.usage(call.argument(0)?)?.is_called = true;
        } else {
            self.has_unnamed_writes |= callee.is_name("extract");
            self.usage(callee)?.is_called = true;
        }
        Some(())
    }

    fn target(&mut self, target: Node<'t>, value: Option<Node<'t>>) {
        let mut pending = Vec::new();
        let mut next = Some((target, value));
        while let Some((node, value)) = next {
            match node.kind() {
                Kind::List | Kind::Pair => pending.extend(node.children()),
                Kind::VariableVariable => self.has_unnamed_writes = true,
                Kind::Subscript => self.element_target(node),
                _ => {
                    if let Some(usage) = self.usage(node) {
                        usage.assignments += 1;
                        usage.value = value;
                        usage.is_more_than_bit |=
                            !value.is_some_and(|it| matches!(it.text(), "0" | "1"));
                        usage.is_computed |= value.and_then(literal).is_none();
                    }
                }
            }
            next = pending.pop().map(|part| (part, None));
        }
    }

    fn element_target(&mut self, mut node: Node<'t>) {
        while let Some(inner) = node.first().filter(|inner| inner.kind() == Kind::Subscript) {
            node = inner;
        }
        let has_key = node.children().nth(1).is_some();
        if let Some(usage) = node.first().and_then(|array| self.usage(array)) {
            usage.is_computed = true;
            *if has_key { &mut usage.is_keyed } else { &mut usage.is_appended } = true;
        }
    }
}

/// What one part of a file must know of the others.
#[derive(Default)]
pub struct FileSurvey<'t> {
    /// The variables that it names with `global` or through `$GLOBALS`.
    pub globals: FxHashSet<&'t str>,
    /// For each function or method, by its lower-case name, a bit for each `&` parameter.
    pub by_reference: FxHashMap<Name, u32>,
}

impl<'t> FileSurvey<'t> {
    pub fn of(root: Node<'t>, text: &str) -> Self {
        let mut survey = Self::default();
        let has = |sign: &&str| memmem::find(text.as_bytes(), sign.as_bytes()).is_some();
        let mut pending = Vec::new();
        pending.extend(["global", "GLOBALS", "&$", "& $"].iter().any(has).then_some(root));
        while let Some(node) = pending.pop() {
            match node.kind() {
                Kind::Global => survey.globals.extend(node.children().filter_map(Node::variable)),
                Kind::Subscript => survey.globals.extend(global_element(node)),
                Kind::Function | Kind::Method => survey.note_signature(node),
                _ => {}
            }
            pending.extend(node.children());
        }
        survey
    }

    fn note_signature(&mut self, function: Node<'t>) {
        let parameters = (0..u32::BITS).zip(function.items(Role::Parameters));
        let bits: u32 =
            parameters.map(|(index, each)| u32::from(each.is_by_reference()) << index).sum();
        if bits != 0 {
            self.by_reference.insert(lower_case(function.own_name()), bits);
        }
    }
}

/// The name in `$GLOBALS['name']`.
pub fn global_element(subscript: Node<'_>) -> Option<&str> {
    let (array, key) = subscript.key_and_value()?;
    match plain_text(array?.variable().filter(|&name| name == "GLOBALS").and(Some(key))?)? {
        std::borrow::Cow::Borrowed(name) => Some(name),
        std::borrow::Cow::Owned(_) => None,
    }
}
