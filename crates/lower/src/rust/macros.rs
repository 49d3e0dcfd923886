//! Macros. Those of the standard library and a few common ones are lowered as what they expand to;
//! any other is a call of the member `!` of its name.

use rustc_hash::FxHashMap;
use sluice_ir::{Argument, BinaryOp, Callee, Entry, Item, Name, Op, Operand, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::attributes::items;
use super::calls::Operands;
use super::chains::Nature;
use super::definitions::MACRO_MARK;
use super::grammar::{Kind, Node, Role, Tree};
use super::literals::{Piece, format_pieces, literal, unquote};
use super::paths::{Path, last_segment, segments};
use super::statements::Destination;
use super::tokens::{inside, named, pieces, span_of};
use crate::builder::Label;
use crate::control::Lowering;

type Pieces<'a, 't> = SmallVec<[&'a [Node<'t>]; 8]>;

impl<'s> Lowerer<'s> {
    pub fn macro_call(&mut self, node: Node<'_>) -> (Operand, Nature) {
        let path = node.get(Role::Macro).map(|name| self.path(name)).unwrap_or_default();
        let Some(tree) = node.find(Kind::Tokens) else { return (Operand::Unknown, Nature::Plain) };
        if last_segment(&path) == "path" && self.uses_warp {
            return (self.warp_path(tree), Nature::Filter);
        }
        (self.expand(&path, tree, node.span()).unwrap_or(Operand::Unknown), Nature::Plain)
    }

    fn expand(&mut self, path: &Path, tree: Node<'_>, span: Span) -> Option<Operand> {
        let tokens = inside(tree);
        let given: Pieces<'_, '_> = pieces(&tokens).collect();
        Some(match last_segment(path) {
            "format" | "format_args" | "formatdoc" | "formatcp" | "format_compact"
            | "lazy_format" => self.format(&given, span)?,
            "concat" | "concatcp" | "indoc" => {
                let parts = given.iter().map(|piece| self.tokens_value(piece)).collect();
                self.builder.emit(Op::Concat(parts), span)
            }
            "write" | "writeln" | "writedoc" => {
                let (target, text) =
                    (self.tokens_value(given.first()?), self.format(&given[1..], span)?);
                if !self.is_text(target) {
                    return Some(self.builder.call_method(target, "write_fmt", &[text], span));
                }
                self.append(target, text, span);
                return None;
            }
            "vec" | "smallvec" | "join" | "try_join" | "params" => {
                let item =
                    if tokens.iter().any(|it| it.is_token(";")) { Item::Many } else { Item::One };
                let items = given.iter().map(|piece| item(self.tokens_value(piece))).collect();
                self.builder.emit(Op::List(items), span)
            }
            "try" => {
                let result = self.tokens_value(given.first()?);
                self.propagate(result, span)
            }
            "dbg" | "pin" | "ready" => self.tokens_value(given.first()?),
            "json" | "bson" => self.document(&tokens),
            "doc" | "context" | "hashmap" | "btreemap" | "phf_map" => self.object(&tokens, span),
            "matches" => self.matches(&tokens, span)?,
            "select" | "select_biased" => self.select(&tokens, span),
            "html" => {
                self.splices(tree);
                return None;
            }
            "stream" | "try_stream" => self.braced(tree, &tokens),
            "quote" | "quote_spanned" | "parse_quote" => self.mentioned(&tokens),
            name if self.control_macro(name, &given, span) => return None,
            _ => {
                let arguments: Operands = match tree.text().starts_with('{') {
                    true => [self.braced(tree, &tokens)].into_iter().collect(),
                    false => given.iter().map(|piece| self.unknown_argument(piece)).collect(),
                };
                if self.body.returns.is_optional {
                    // It may return an error.
                    let failure = self.failure();
                    self.builder.go_on_if(Operand::Unknown, failure);
                }
                let mut path = path.clone();
                *path.last_mut()? = Name::from([last_segment(&path), MACRO_MARK].concat());
                let name = self.path_value(&path, span);
                let result = self.builder.call_method(name, MACRO_MARK, &arguments, span);
                if let Some([row]) =
                    given.first().filter(|_| last_segment(&path).starts_with("query_as"))
                {
                    self.body.row = Some(self.declared(*row));
                }
                result
            }
        })
    }

    /// A macro in braces often wraps a block, or is one.
    fn braced(&mut self, tree: Node<'_>, tokens: &[Node<'_>]) -> Operand {
        let is_markup = tokens.iter().any(|token| matches!(token.text(), "#" | "</" | "<"));
        let block = match tokens.last() {
            _ if is_markup && !tokens.iter().any(|token| token.is_token("let")) => None,
            _ if tokens.iter().any(|token| token.is_token(";")) => Some(tree),
            last => last.copied().filter(|last| last.text().starts_with('{')),
        };
        let value = block.and_then(|block| {
            self.as_expression(&[block], |this, block| {
                this.perhaps_inline(block.span(), |this| this.inline(block, Default::default()))
            })
        });
        value.unwrap_or_else(|| self.mentioned(tokens))
    }

    /// Lowers a macro that has no value of note, and says whether it is one.
    fn control_macro(&mut self, name: &str, given: &[&[Node<'_>]], span: Span) -> bool {
        match (name, given) {
            ("assert" | "ensure" | "assert_eq" | "assert_ne", [first, rest @ ..]) => {
                let (failed, end) = (self.builder.label(), self.builder.label());
                self.assertion(name, first, rest.first().copied(), failed);
                self.builder.jump(end);
                self.builder.place(failed);
                self.abandon(name == "ensure", span);
                self.builder.place(end);
            }
            ("panic" | "unreachable" | "bail", _) => {
                self.side_effects(given);
                self.abandon(name == "bail", span);
            }
            (
                "print" | "println" | "eprint" | "eprintln" | "trace" | "debug" | "info" | "warn"
                | "error" | "log" | "event" | "anyhow" | "eyre",
                _,
            ) => {
                self.side_effects(given);
            }
            (
                "env" | "option_env" | "include" | "include_str" | "include_bytes" | "stringify"
                | "cfg" | "todo" | "unimplemented",
                _,
            ) => {}
            _ => return name.starts_with("debug_assert") || name.ends_with("_span"),
        }
        true
    }

    fn assertion(
        &mut self,
        name: &str,
        first: &[Node<'_>],
        second: Option<&[Node<'_>]>,
        failed: Label,
    ) {
        let Some(second) = second.filter(|_| name.starts_with("assert_")) else {
            let lowered =
                self.as_expression(first, |this, condition| this.require(condition, failed));
            return lowered.unwrap_or_default();
        };
        let (one, other) = (self.tokens_value(first), self.tokens_value(second));
        let test = self.builder.emit(Op::Binary(BinaryOp::Equal, one, other), span_of(first));
        if name == "assert_eq" {
            self.builder.go_on_if(test, failed)
        } else {
            self.builder.go_on_unless(test, failed)
        }
    }

    fn abandon(&mut self, with_error: bool, span: Span) {
        if with_error {
            self.leave(Operand::NULL, span)
        } else {
            self.builder.throw(Operand::Unknown)
        }
    }

    /// Of arguments that are only printed, those matter that pass something to a function.
    fn side_effects(&mut self, given: &[&[Node<'_>]]) {
        let has_arguments =
            |token: &Node<'_>| token.kind() == Kind::Tokens && token.first().is_some();
        for piece in given.iter().filter(|piece| piece.iter().any(has_arguments)) {
            self.unknown_argument(piece);
        }
    }

    /// A string may be a format, and a value may have a key or a sigil.
    fn unknown_argument(&mut self, piece: &[Node<'_>]) -> Operand {
        let is_key_end = |token: &Node<'_>| token.is_token("=") || token.is_token("=>");
        let value = piece.iter().position(is_key_end).map_or(piece, |end| &piece[end + 1..]);
        match value {
            [text] if text.kind() == Kind::String => {
                self.format(&[value], text.span()).unwrap_or(Operand::Unknown)
            }
            [sigil, rest @ ..] if sigil.is_token("%") || sigil.is_token("?") => {
                self.tokens_value(rest)
            }
            _ => self.tokens_value(value),
        }
    }

    fn format(&mut self, given: &[&[Node<'_>]], span: Span) -> Option<Operand> {
        let (template, given) = given.split_first()?;
        let mut lower = |piece: &&[Node<'_>]| match named(piece) {
            Some((name, value)) => (Some(Name::from(name)), self.tokens_value(value)),
            None => (None, self.tokens_value(piece)),
        };
        let arguments: SmallVec<[_; 4]> = given.iter().map(&mut lower).collect();
        let [template] = template
            .iter()
            .filter(|it| it.kind() == Kind::String)
            .collect::<SmallVec<[_; 1]>>()[..]
        else {
            let template = self.tokens_value(template);
            let parts = std::iter::once(template).chain(arguments.iter().map(|it| it.1)).collect();
            return Some(self.builder.emit(Op::Concat(parts), span));
        };
        let by_name: FxHashMap<Name, Operand> =
            arguments.iter().filter_map(|&(name, value)| Some((name?, value))).collect();
        let (text, mut positions) = (unquote(template.text()), 0..);
        let part = |piece| match piece {
            Piece::Literal(text) => Operand::text(text),
            Piece::Hole { is_numeric, argument } => {
                let position =
                    if argument.is_empty() { positions.next() } else { argument.parse().ok() };
                let given = match position {
                    Some(position) => {
                        Some(arguments.get(position).map_or(Operand::Unknown, |it| it.1))
                    }
                    None => by_name.get(&argument.into()).copied(),
                };
                let value =
                    given.unwrap_or_else(|| self.name_value(argument.into(), template.span()));
                if is_numeric {
                    self.builder.emit(Op::Number(value), span)
                } else {
                    self.displayed(value, span)
                }
            }
        };
        let parts = format_pieces(&text).map(part).collect();
        Some(self.builder.emit(Op::Concat(parts), span))
    }

    /// A wrapper that is made just to be printed, as those that escape text are, prints itself.
    pub fn displayed(&mut self, value: Operand, span: Span) -> Operand {
        let is_wrapper = matches!(self.builder.definition(value), Some(Op::Call(Callee::New(_), given)) if matches!(**given, [Argument::Positional(_)]));
        if !is_wrapper {
            return value;
        }
        let output = self.builder.emit(Op::Reference(Operand::text("")), span);
        self.builder.call_method(value, "fmt", &[output], span);
        self.builder.emit(Op::Dereference(output), span)
    }

    /// A JSON value.
    fn document(&mut self, tokens: &[Node<'_>]) -> Operand {
        let &[tree] = tokens else { return self.tokens_value(tokens) };
        let document = self.nested(|this| match (tree.kind(), tree.text().bytes().next()) {
            (Kind::Tokens, Some(b'{')) => this.object(&inside(tree), tree.span()),
            (Kind::Tokens, Some(b'[')) => {
                let items =
                    pieces(&inside(tree)).map(|item| Item::One(this.document(item))).collect();
                this.builder.emit(Op::List(items), tree.span())
            }
            _ => this.tokens_value(tokens),
        });
        document.unwrap_or(Operand::Unknown)
    }

    /// Entries written `key: value` or `key => value`, or a variable that is both.
    fn object(&mut self, tokens: &[Node<'_>], span: Span) -> Operand {
        let entry = |piece: &[Node<'_>]| {
            let end = piece.iter().position(|token| token.is_token(":") || token.is_token("=>"));
            let (key, value) = end.map_or((piece, piece), |end| (&piece[..end], &piece[end + 1..]));
            let is_computed = end.is_some_and(|end| piece[end].is_token(":"));
            let key = match key {
                [dots, rest @ ..] if dots.is_token("..") => {
                    return Entry::Spread(self.tokens_value(rest));
                }
                &[name] if !is_computed => literal(name).unwrap_or(Operand::text(name.text())),
                _ => self.tokens_value(key),
            };
            Entry::Pair(key, self.document(value))
        };
        let entries = pieces(tokens).map(entry).collect();
        self.builder.emit(Op::Map(entries), span)
    }

    /// `matches!(value, pattern)` is parsed as `match value{ pattern=>0}`.
    fn matches(&mut self, tokens: &[Node<'_>], span: Span) -> Option<Operand> {
        let subject = pieces(tokens).next()?;
        let end = tokens.iter().rposition(|token| !token.is_token(","))?;
        let (whole, comma) = (span_of(&tokens[..=end]), tokens.get(subject.len())?.span());
        let code = [
            &self.source[whole.start as usize..comma.start as usize],
            self.source.get(comma.end as usize..whole.end as usize)?,
        ]
        .join("{");
        let tree = self.reparse("match ", &code, whole.start, "=>0}")?;
        let node = tree.root().first()?.first()?;
        let arm = node.items(Role::Body).next()?;
        Some(self.in_macro(|this| {
            let subject = this.part(node, Role::Value);
            this.passes(span, |this, failed| this.arm_head(arm, subject, Operand::Unknown, failed))
        }))
    }

    /// Arms written `pattern = future => body`, of which any one runs.
    fn select(&mut self, mut tokens: &[Node<'_>], span: Span) -> Operand {
        let (result, end) = (self.builder.temporary(), self.builder.label());
        while let Some(arrow) = tokens.iter().position(|token| token.is_token("=>")) {
            let (head, rest) = (&tokens[..arrow], &tokens[arrow + 1..]);
            let length = match rest.first() {
                Some(block) if block.kind() == Kind::Tokens && block.text().starts_with('{') => 1,
                _ => pieces(rest).next().map_or(0, <[_]>::len),
            };
            let head = span_of(
                pieces(head)
                    .find(|piece| piece.iter().any(|it| it.is_token("=")))
                    .unwrap_or_default(),
            );
            let next = self.builder.label();
            self.builder.go_on_if(Operand::Unknown, next);
            self.scoped(|this| {
                if let Some(tree) =
                    this.reparse("let ", &this.source[head.range()], head.start, ";")
                {
                    this.in_macro(|this| tree.root().children().for_each(|it| this.statement(it)));
                }
                this.as_expression(&rest[..length], |this, body| {
                    this.deliver(body, Destination::Variable(result))
                });
            });
            self.builder.jump(end);
            self.builder.place(next);
            tokens = &rest[length..];
        }
        self.builder.place(end);
        self.builder.read(result, span)
    }

    /// Maud escapes what it splices into markup, but a splice may ask it not to.
    fn splices(&mut self, markup: Node<'_>) {
        for tree in markup.all_of(Kind::Tokens) {
            match tree.text().starts_with('(') {
                true => _ = self.tokens_value(&inside(tree)),
                false => _ = self.nested(|this| this.splices(tree)),
            }
        }
    }

    /// The items that a macro such as `lazy_static!` or `cfg_if!` declares.
    pub fn items_in_macro(&self, node: Node<'_>) -> Vec<Tree<'s>> {
        let node = node.first().filter(|_| node.kind() == Kind::Statement).unwrap_or(node);
        let Some(tree) = node.find(Kind::Tokens).filter(|_| node.kind() == Kind::Macro) else {
            return Vec::new();
        };
        let bodies = match node.get(Role::Macro).map(segments).as_deref().map(last_segment) {
            Some("cfg_if") => {
                tree.all_of(Kind::Tokens).filter(|it| it.text().starts_with('{')).collect()
            }
            _ => vec![tree],
        };
        let parse = |body| {
            let tokens = inside(body);
            tokens.iter().find(|token| {
                matches!(token.text(), "fn" | "mod" | "static" | "use" | "impl" | "struct")
            })?;
            let span = span_of(&tokens);
            let code = self.source[span.range()].replace("static ref ", "static     ");
            self.reparse("", &code, span.start, if code.ends_with([';', '}']) { "" } else { ";" })
        };
        bodies.into_iter().filter_map(parse).collect()
    }

    /// Defines the statics of a `lazy_static!` in a block, and says whether it is one.
    pub fn local_statics(&mut self, node: Node<'_>) -> bool {
        let name = node.get(Role::Macro).map_or("", Node::text);
        let declares = name.ends_with("lazy_static") || name.ends_with("thread_local");
        for tree in if declares { self.items_in_macro(node) } else { Vec::new() } {
            self.in_macro(|this| this.define_items(&items(tree.root()).collect::<Vec<_>>(), true));
        }
        declares
    }
}
