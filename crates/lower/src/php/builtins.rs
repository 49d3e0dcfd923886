//! The built-in functions that a model cannot describe, since they act on variables, take a
//! language of their own, or are not functions at all.

use sluice_ir::{BinaryOp, Op, Operand};

use super::Lowerer;
use super::grammar::Kind;
use super::literals::{Piece, literal, pattern, pieces, plain_text, regular_expression};
use super::output::Context;
use super::syntax::Node;
use crate::control::Lowering;

/// A longer list of things to replace is not taken apart.
const MAX_REPLACEMENTS: usize = 40;
/// Nor is a longer expression looked at again where its variable is used.
const MAX_LOOKUP: usize = 1_000;

/// Filters that give their argument back, and promise only that it has no white space.
const ADDRESS_FILTERS: [&str; 2] = ["FILTER_VALIDATE_EMAIL", "FILTER_VALIDATE_URL"];

impl<'t> Lowerer<'t> {
    /// `None`, before anything is lowered, leaves the call to the models.
    pub fn built_in(&mut self, name: &str, call: Node<'t>) -> Option<Operand> {
        let span = call.span();
        match name {
            "exit" | "die" => Some(self.exit(call.argument(0), span)),
            "isset" => Some(self.isset(call)),
            "empty" => {
                let subject = call.argument(0)?;
                let value = self.filled_test(subject).unwrap_or_else(|| self.expression(subject));
                Some(self.builder.emit(Op::Not(value), span))
            }
            "compact" => self.compact(call),
            "extract" => self.extract(call),
            "get_defined_vars" => Some(self.defined_variables(span)),
            "func_get_args" => Some(self.all_arguments(span)),
            "func_get_arg" => {
                let (key, object) = (self.expression(call.argument(0)?), self.all_arguments(span));
                Some(self.builder.emit(Op::Field { object, key }, span))
            }
            "define" => self.define_constant(call),
            "header" => self.header(call),
            "printf" | "vprintf" => self.print_formatted(call, name == "vprintf"),
            "call_user_func" | "call_user_func_array" => {
                Some(self.call_value(call.argument(0)?, call, 1))
            }
            "preg_match" | "preg_match_all" => Some(self.filling(name, call, 2)),
            "preg_replace" | "preg_grep" | "preg_split" => {
                Some(self.filling(name, call, usize::MAX))
            }
            "parse_str" | "mb_parse_str" => Some(self.filling(name, call, 1)),
            "settype"
                if call.argument(1).and_then(plain_text)?.starts_with(['i', 'b', 'f', 'd']) =>
            {
                self.assign(call.argument(0)?, Operand::Unknown, span);
                Some(Operand::Unknown)
            }
            "stripslashes" => {
                let text = self.expression(call.argument(0)?);
                let [slashed, bare] = [r#"\'\""#, r#"'""#].map(Operand::text);
                Some(self.builder.call_free("str_replace", &[slashed, bare, text], span))
            }
            "strcmp" | "strcasecmp" => {
                let (one, other) = (call.argument(0)?, call.argument(1)?);
                let equal =
                    Op::Binary(BinaryOp::Equal, self.expression(one), self.expression(other));
                let equal = self.builder.emit(equal, span);
                Some(self.builder.emit(Op::Not(equal), span))
            }
            "strncmp" => {
                let (text, prefix) = (call.argument(0)?, call.argument(1)?);
                let arguments = [self.expression(text), self.expression(prefix)];
                let starts = self.builder.call_free("str_starts_with", &arguments, span);
                Some(self.builder.emit(Op::Not(starts), span))
            }
            "file_get_contents" | "fopen" | "readfile" | "file" | "simplexml_load_file"
                if self.is_address(call.argument(0)?) =>
            {
                let arguments: Vec<Operand> =
                    call.arguments().map(|it| self.expression(it)).collect();
                Some(self.builder.call_free("php:fetch", &arguments, span))
            }
            "curl_setopt_array" => self.set_each_option(call),
            "substr" | "end" | "array_pop" => {
                let name = self.expression(self.name_cut_to_extension(call)?);
                Some(self.builder.call_free("php:extension", &[name], span))
            }
            "str_replace" => self.replace_each(call),
            "strtr" => self.translate(call),
            "filter_var" => {
                let filter = call.argument(1)?;
                ADDRESS_FILTERS.iter().find(|name| filter.is_name(name))?;
                let accepted = regular_expression(r"^\S+$".into());
                let value = self.expression(call.argument(0)?);
                Some(self.builder.call_free("preg_match", &[accepted, value], span))
            }
            _ => None,
        }
    }

    /// A key that is set in a table is one of its keys, and a value that is not set is harmless.
    fn isset(&mut self, call: Node<'t>) -> Operand {
        let (Some(subject), None) = (call.argument(0), call.argument(1)) else {
            return Operand::Unknown;
        };
        match (subject.kind(), subject.key_and_value()) {
            (Kind::Subscript, Some((Some(table), key))) if literal(key).is_none() => {
                let (table, key) = (self.expression(table), self.expression(key));
                self.builder.emit(Op::Binary(BinaryOp::In, key, table), call.span())
            }
            _ => {
                let value = self.expression(subject);
                self.builder.call_free("isset", &[value], call.span())
            }
        }
    }

    /// The expression, or what it is last given if it is a variable with a short value.
    fn through_variable(&self, node: Node<'t>) -> Node<'t> {
        let value = node.variable().and_then(|name| self.scope.usage(name).value);
        value.filter(|value| value.span().range().len() <= MAX_LOOKUP).unwrap_or(node)
    }

    /// The `$name` of `end(explode('.', $name))`, `substr($name, strrpos($name, '.') + 1)` and
    /// `substr(strrchr($name, '.'), 1)`.
    fn name_cut_to_extension(&self, call: Node<'t>) -> Option<Node<'t>> {
        let seeks_dot = |node: Node<'t>, function, position| {
            node.is_call_of(function)
                && node.argument(position).and_then(plain_text).is_some_and(|it| it == ".")
        };
        let first = call.argument(0)?;
        if !call.is_call_of("substr") {
            let parts = self.through_variable(first);
            return parts.argument(1).filter(|_| seeks_dot(parts, "explode", 0));
        }
        let start = call.argument(1).filter(|_| call.argument(2).is_none())?;
        let position = start.first().filter(|_| start.kind() == Kind::Binary).unwrap_or(start);
        (seeks_dot(first, "strrchr", 1) || seeks_dot(position, "strrpos", 1)).then_some(first)
    }

    /// Whether a file's name is written like a web address.
    fn is_address(&self, name: Node<'t>) -> bool {
        let sounds_so = |node: Node<'t>| {
            let text = node.text().to_ascii_lowercase();
            text.len() <= MAX_LOOKUP && ["url", "endpoint"].iter().any(|word| text.contains(word))
        };
        let pieces = pieces(self.through_variable(name));
        let has_query =
            pieces.iter().any(|it| matches!(it, Piece::Text(text) if text.contains('?')));
        let is_named_so = has_query || (name.kind() == Kind::Variable && sounds_so(name));
        match pieces.first() {
            Some(Piece::Text(start)) => start.starts_with("http"),
            Some(&Piece::Hole(start)) => {
                is_named_so || (start.kind() != Kind::Call && sounds_so(start))
            }
            None => is_named_so,
        }
    }

    fn set_each_option(&mut self, call: Node<'t>) -> Option<Operand> {
        let options = self.through_variable(call.argument(1)?);
        for element in Some(options).filter(|it| it.kind() == Kind::Array)?.children() {
            if let Some((Some(option), value)) = element.key_and_value() {
                let arguments = [Operand::Unknown, self.expression(option), self.expression(value)];
                self.effect_of("curl_setopt", &arguments, element.span());
            }
        }
        Some(Operand::Unknown)
    }

    fn define_constant(&mut self, call: Node<'t>) -> Option<Operand> {
        let (name, value) = (plain_text(call.argument(0)?)?, call.argument(1)?);
        if value.text().contains('$') {
            self.declare_constant(&name, value);
        } else {
            self.hoist(call);
        }
        Some(Operand::Unknown)
    }

    /// Takes a header's name off its value.
    fn header(&mut self, call: Node<'t>) -> Option<Operand> {
        let (mut line, span) = (call.argument(0)?, call.span());
        if line.variable().is_some_and(|name| self.scope.usage(name).assignments == 1) {
            line = self.through_variable(line);
        }
        let format = line.is_call_of("sprintf").then_some(line);
        let mut pieces = pieces(format.map_or(Some(line), |format| format.argument(0))?);
        let Some(Piece::Text(start)) = pieces.first_mut() else { return None };
        let (name, value) = start.split_once(':')?;
        let (name, value) = (name.trim().to_ascii_lowercase(), value.trim_start());
        let is_markup =
            ["html", "xml"].iter().any(|kind| value.to_ascii_lowercase().contains(kind));
        if (name == "content-type" && value.contains('/') && !is_markup)
            || (name == "content-disposition" && value.starts_with("attachment"))
        {
            self.scope.page.context = Context::NoPage;
        }
        *start = match (name.as_str(), value.split_once('=')) {
            ("location", _) => value.to_owned().into(),
            ("refresh", Some((_, address))) => address.to_owned().into(),
            _ => return None,
        };
        let mut address = self.concatenation(pieces, span);
        if let Some(format) = format {
            let values = format.arguments().skip(1).map(|value| self.expression(value));
            let arguments: Vec<Operand> = std::iter::once(address).chain(values).collect();
            address = self.builder.call_free("sprintf", &arguments, span);
        }
        self.effect_of("php:redirect", &[address], span);
        Some(Operand::Unknown)
    }

    fn print_formatted(&mut self, call: Node<'t>, takes_list: bool) -> Option<Operand> {
        let before = self.scope.page.context;
        if let Some(format) = plain_text(call.argument(0)?) {
            self.scope.page.context = before.after(&format);
        }
        let arguments: Vec<Operand> = call.arguments().map(|each| self.expression(each)).collect();
        let function = if takes_list { "vsprintf" } else { "sprintf" };
        let text = self.builder.call_free(function, &arguments, call.span());
        self.print_parts(before, vec![text], call.span());
        Some(Operand::Unknown)
    }

    /// A call that may start with a pattern, and leaves its result in the argument at `filled`.
    fn filling(&mut self, name: &str, call: Node<'t>, filled: usize) -> Operand {
        let argument = |(index, node): (usize, Node<'t>)| {
            let is_pattern = index == 0 && name.starts_with("preg_");
            is_pattern
                .then(|| self.written_pattern(node))
                .flatten()
                .unwrap_or_else(|| self.expression(node))
        };
        let arguments: Vec<Operand> =
            call.arguments().take(filled).enumerate().map(argument).collect();
        let result = self.builder.call_free(name, &arguments, call.span());
        if let Some(target) = call.argument(filled) {
            self.assign(target, result, call.span());
        }
        result
    }

    /// A pattern without its delimiters. It may be built around constants, as in `'/^' . NAME . '$/'`.
    fn written_pattern(&mut self, node: Node<'t>) -> Option<Operand> {
        let is_fixed = node.variable().is_some_and(|name| self.scope.usage(name).assignments == 1);
        let mut pieces = pieces(if is_fixed { self.through_variable(node) } else { node });
        match &mut pieces[..] {
            [Piece::Text(whole)] => return pattern(whole),
            [Piece::Text(start), .., Piece::Text(end)] => {
                let delimiter = start.chars().next().filter(char::is_ascii_punctuation)?;
                let (tail, flags) =
                    end.rsplit_once(delimiter).filter(|it| !it.1.contains(['m', 'x']))?;
                *start =
                    format!("{}{}", if flags.contains('i') { "(?i)" } else { "" }, &start[1..])
                        .into();
                *end = tail.to_owned().into();
            }
            _ => return None,
        }
        Some(self.concatenation(pieces, node.span()))
    }

    /// `str_replace(['a', 'b'], …)` as one replacement after another.
    fn replace_each(&mut self, call: Node<'t>) -> Option<Operand> {
        let texts = |this: &Self, node: Node<'t>| {
            let kept = node.variable().and_then(|name| this.scope.usage(name).sole_value());
            let array = Some(kept.unwrap_or(node)).filter(|array| array.kind() == Kind::Array)?;
            let items = array.children().take(MAX_REPLACEMENTS).map(|item| literal(item.first()?));
            items.collect::<Option<Vec<Operand>>>()
        };
        let (sought, replacement) = (texts(self, call.argument(0)?)?, call.argument(1)?);
        let replacements =
            texts(self, replacement).or(literal(replacement).map(|it| vec![it; sought.len()]))?;
        let replacements = replacements.into_iter().chain(std::iter::repeat(Operand::text("")));
        Some(self.replaced(call.argument(2)?, sought.into_iter().zip(replacements).collect(), call))
    }

    /// The same for `strtr($text, ['a' => 'b', …])`.
    fn translate(&mut self, call: Node<'t>) -> Option<Operand> {
        let table = self.through_variable(call.argument(1)?);
        let table = Some(table).filter(|table| table.kind() == Kind::Array)?;
        let pairs = table.children().take(MAX_REPLACEMENTS).map(|entry| {
            let (old, new) = entry.key_and_value()?;
            literal(old?).zip(literal(new))
        });
        Some(self.replaced(call.argument(0)?, pairs.collect::<Option<_>>()?, call))
    }

    fn replaced(
        &mut self,
        text: Node<'t>,
        pairs: Vec<(Operand, Operand)>,
        call: Node<'t>,
    ) -> Operand {
        let text = self.expression(text);
        pairs.into_iter().fold(text, |text, (old, new)| {
            self.builder.call_free("str_replace", &[old, new, text], call.span())
        })
    }
}
