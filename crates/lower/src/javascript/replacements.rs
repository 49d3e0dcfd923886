//! Replacements that are meant to make text safe, and whose pattern shows that they do not.

use oxc_ast::ast::{Argument, CallExpression, RegExpFlags};
use sluice_ir::{Operand, Span};

use super::Lowerer;
use super::calls::callee_name;

/// What ends a tag or a literal.
const DELIMITERS: [char; 5] = ['<', '>', '"', '\'', '`'];

impl<'a> Lowerer<'a> {
    /// Shows the models a pattern as text, which they cannot read from a literal.
    pub(super) fn note_weak_replacement(&mut self, call: &'a CallExpression<'a>, span: Span) {
        let (Some("replace"), [target, Argument::StringLiteral(replacement)]) =
            (callee_name(call), &call.arguments[..])
        else {
            return;
        };
        let (source, is_global) = match target {
            Argument::StringLiteral(it) => (it.value.as_str(), false),
            Argument::RegExpLiteral(it) => {
                (it.regex.pattern.text.as_str(), it.regex.flags.contains(RegExpFlags::G))
            }
            _ => return,
        };
        let name = if source.to_ascii_lowercase().contains("script") {
            "#replaceTags"
        } else if !is_global && is_one_delimiter(source) {
            "#replaceFirst"
        } else {
            return;
        };

        let arguments = [source, replacement.value.as_str()].map(Operand::text);
        let result = self.builder.call_marker(name, &arguments, span);
        self.builder.discard(result);
    }
}

/// Whether a pattern is one delimiter, or a class that has one, wherever it stands.
fn is_one_delimiter(source: &str) -> bool {
    let source = source.trim_start_matches('(').trim_end_matches(')');
    match source.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(class) => {
            !class.starts_with('^') && !class.contains(']') && class.contains(DELIMITERS)
        }
        None => source.trim_start_matches('\\').strip_prefix(DELIMITERS) == Some(""),
    }
}
