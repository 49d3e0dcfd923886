//! Which variable a name means. A name bound anywhere in a function is local to all of it.

use ruff_python_ast::{
    Alias, ExceptHandler, ExceptHandlerExceptHandler, Expr, Identifier, Pattern, Stmt,
};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, Name, Op, Operand, Span, VariableId};

use super::{Lowerer, intern};

/// The names that a class body has bound so far. Its methods do not see them.
pub struct ClassScope {
    pub id: FunctionId,
    pub has_bases: bool,
    /// A language model calls it.
    pub is_tool: bool,
    pub members: FxHashMap<Name, Member>,
}

#[derive(Clone, Copy)]
pub enum Member {
    Field(VariableId),
    Method(FunctionId),
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_globals(&mut self) {
        let bindings = self.bindings(self.source.body());
        for name in bindings.bound.iter().chain(&self.source.global_names) {
            self.global(*name);
        }
    }

    /// Declares the names that a function's body binds, after its parameters.
    pub(super) fn declare_locals(&mut self, body: &'a [Stmt]) {
        let bindings = self.bindings(body);
        for &name in &bindings.global {
            let variable = self.global(name);
            self.builder.bind(name, variable);
        }
        let function = self.builder.current_function();
        for name in bindings.bound {
            let owner = self.builder.lookup(name).map(|id| self.builder.module.variable(id).owner);
            if owner != Some(function)
                && !bindings.global.contains(&name)
                && !bindings.nonlocal.contains(&name)
            {
                self.builder.declare(name);
            }
        }
    }

    /// Declares the variables of a comprehension's `for` in the innermost scope.
    pub(super) fn declare_target(&mut self, target: &'a Expr) {
        let mut bindings = Bindings::default();
        bindings.target(target);
        for name in bindings.bound {
            self.builder.declare(name);
        }
    }

    pub(super) fn read_name(&mut self, name: Name, span: Span) -> Operand {
        match self.member(name) {
            Some(Member::Field(variable)) => self.builder.read(variable, span),
            Some(Member::Method(method)) => self.builder.emit(Op::Function(method), span),
            None => self.builder.read_name(name, span),
        }
    }

    pub(super) fn write_name(&mut self, name: Name, value: Operand, span: Span) {
        let variable = match (self.member(name), &mut self.class) {
            (Some(Member::Field(variable)), _) => variable,
            (_, Some(class)) => {
                let variable = self.builder.static_field(class.id, name);
                class.members.insert(name, Member::Field(variable));
                variable
            }
            (_, None) => self.builder.lookup(name).unwrap_or_else(|| self.builder.declare(name)),
        };
        self.builder.write(variable, value, span);
    }

    pub(super) fn member(&self, name: Name) -> Option<Member> {
        self.class.as_ref()?.members.get(&name).copied()
    }

    /// Whether the module leaves this name to the built-ins.
    pub(super) fn is_builtin(&self, name: Name) -> bool {
        self.member(name).is_none() && self.builder.lookup(name).is_none()
    }

    fn global(&mut self, name: Name) -> VariableId {
        *self.globals.entry(name).or_insert_with(|| {
            let variable = self.builder.new_variable(name, FunctionId::TOP_LEVEL);
            self.builder.bind(name, variable);
            self.builder.export(name, variable);
            variable
        })
    }

    fn bindings(&self, body: &'a [Stmt]) -> Bindings<'a> {
        let mut bindings = Bindings { pending: vec![body], ..Bindings::default() };
        while let Some(block) = bindings.pending.pop() {
            block.iter().for_each(|statement| bindings.statement(statement));
        }
        if let (Some(first), Some(last)) = (body.first(), body.last()) {
            let scopes = &mut bindings.inner_scopes;
            scopes.sort_unstable_by_key(|scope| scope.start());
            for &(offset, name) in self.source.walrus_targets(first.range().cover(last.range())) {
                let next = scopes.get(scopes.partition_point(|scope| scope.end() <= offset));
                if !next.is_some_and(|scope| scope.contains(offset)) {
                    bindings.bound.push(name);
                }
            }
        }
        bindings
    }
}

/// The name that an import binds: `a` for `import a.b`.
pub fn imported_name(alias: &Alias) -> Name {
    let name = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
    Name::from(name.split_once('.').map_or(name, |(package, _)| package))
}

/// The name that an `except` clause binds. Python 2's `except E, error` also parses as a pair
/// of classes, so the spelling of the second decides.
pub fn caught_name(handler: &ExceptHandlerExceptHandler) -> Option<Name> {
    if let Some(Expr::Tuple(pair)) = handler.type_.as_deref()
        && let (false, [_, Expr::Name(name)]) = (pair.parenthesized, &pair.elts[..])
        && !name.id.starts_with(char::is_uppercase)
    {
        return Some(intern(&name.id));
    }
    handler.name.as_ref().map(intern)
}

/// What one scope's statements bind. Work lists keep deep syntax off the stack.
#[derive(Default)]
struct Bindings<'a> {
    bound: Vec<Name>,
    global: Vec<Name>,
    nonlocal: Vec<Name>,
    inner_scopes: Vec<TextRange>,
    pending: Vec<&'a [Stmt]>,
}

impl<'a> Bindings<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(node) => self.definition(&node.name, node.range),
            Stmt::ClassDef(node) => self.definition(&node.name, node.range),
            Stmt::Assign(node) => node.targets.iter().for_each(|target| self.target(target)),
            Stmt::Delete(node) => node.targets.iter().for_each(|target| self.target(target)),
            Stmt::AugAssign(node) => self.target(&node.target),
            Stmt::AnnAssign(node) => self.target(&node.target),
            Stmt::TypeAlias(node) => self.target(&node.name),
            Stmt::Import(node) => self.bound.extend(node.names.iter().map(imported_name)),
            Stmt::ImportFrom(node) => {
                self.bound.extend(node.names.iter().map(imported_name).filter(|name| *name != "*"));
            }
            Stmt::Global(node) => self.global.extend(node.names.iter().map(intern)),
            Stmt::Nonlocal(node) => self.nonlocal.extend(node.names.iter().map(intern)),
            Stmt::For(node) => {
                self.target(&node.target);
                self.pending.extend([&node.body[..], &node.orelse]);
            }
            Stmt::While(node) => self.pending.extend([&node.body[..], &node.orelse]),
            Stmt::If(node) => {
                self.pending.push(&node.body);
                self.pending.extend(node.elif_else_clauses.iter().map(|clause| &clause.body[..]));
            }
            Stmt::With(node) => {
                let targets = node.items.iter().filter_map(|item| item.optional_vars.as_deref());
                targets.for_each(|target| self.target(target));
                self.pending.push(&node.body);
            }
            Stmt::Try(node) => {
                self.pending.extend([&node.body[..], &node.orelse, &node.finalbody]);
                for ExceptHandler::ExceptHandler(handler) in &node.handlers {
                    self.bound.extend(caught_name(handler));
                    self.pending.push(&handler.body);
                }
            }
            Stmt::Match(node) => {
                for case in &node.cases {
                    self.pattern(&case.pattern);
                    self.pending.push(&case.body);
                }
            }
            Stmt::Return(_)
            | Stmt::Raise(_)
            | Stmt::Assert(_)
            | Stmt::Expr(_)
            | Stmt::Pass(_)
            | Stmt::Break(_)
            | Stmt::Continue(_)
            | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    fn definition(&mut self, name: &Identifier, range: TextRange) {
        self.bound.push(intern(name));
        self.inner_scopes.push(range);
    }

    fn target(&mut self, target: &Expr) {
        let mut pending = smallvec::SmallVec::from_buf([target]);
        while let Some(target) = pending.pop() {
            match target {
                Expr::Name(name) => self.bound.push(intern(&name.id)),
                Expr::Tuple(tuple) => pending.extend(&tuple.elts),
                Expr::List(list) => pending.extend(&list.elts),
                Expr::Starred(starred) => pending.push(&starred.value),
                _ => {}
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) {
        let mut pending = vec![pattern];
        while let Some(pattern) = pending.pop() {
            match pattern {
                Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => {}
                Pattern::MatchSequence(node) => pending.extend(&node.patterns),
                Pattern::MatchOr(node) => pending.extend(&node.patterns),
                Pattern::MatchMapping(node) => {
                    pending.extend(&node.patterns);
                    self.bound.extend(node.rest.as_ref().map(intern));
                }
                Pattern::MatchClass(node) => {
                    pending.extend(&node.arguments.patterns);
                    pending.extend(node.arguments.keywords.iter().map(|keyword| &keyword.pattern));
                }
                Pattern::MatchStar(node) => self.bound.extend(node.name.as_ref().map(intern)),
                Pattern::MatchAs(node) => {
                    pending.extend(node.pattern.as_deref());
                    self.bound.extend(node.name.as_ref().map(intern));
                }
            }
        }
    }
}
