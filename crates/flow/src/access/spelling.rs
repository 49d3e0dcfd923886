//! How code spells an expression, in a form that is the same for every language and naming style.
//!
//! `$request->headers->get('X-Api-Key')` is `request.headers.get(xapikey)`: names are in lower case
//! without punctuation, a call shows the name or text of its first argument, a constant key is a
//! member, and an imported name is written as its library knows it.

use sluice_ir::{Callee, Constant, Op, Operand};

use super::code::{Code, Expr};

/// Members and calls shown, from the end.
const MAX_LINKS: u32 = 8;
const MAX_NAME: usize = 48;

pub fn push_name(out: &mut String, name: &str) {
    let kept = name.bytes().filter(u8::is_ascii_alphanumeric).take(MAX_NAME);
    out.extend(kept.map(|byte| char::from(byte.to_ascii_lowercase())));
}

pub fn plain(name: &str) -> String {
    let mut out = String::new();
    push_name(&mut out, name);
    out
}

/// The words of a path or name, in lower case with a dot on each side of each.
pub fn words(text: &str) -> String {
    let (mut out, mut last) = (String::from("."), ' ');
    for letter in text.chars().chain([' ']) {
        let is_letter = letter.is_ascii_alphanumeric();
        let starts_word = letter.is_ascii_uppercase() && last.is_ascii_lowercase();
        if (starts_word || !is_letter) && !out.ends_with('.') {
            out.push('.');
        }
        out.extend(is_letter.then(|| letter.to_ascii_lowercase()));
        last = letter;
    }
    out
}

impl Code<'_> {
    pub fn spelling(&self, expr: Expr) -> String {
        let mut out = String::new();
        self.spell(expr, MAX_LINKS, &mut out);
        out
    }

    fn spell(&self, expr: Expr, links: u32, out: &mut String) {
        let (expr, Some(links)) = (self.bare(expr), links.checked_sub(1)) else { return };
        let member = |object, name: &str, out: &mut String| {
            self.spell(expr.beside(object), links, out);
            out.push('.');
            push_name(out, name);
        };
        match self.op(expr) {
            Some(&Op::Read(variable)) => {
                let name = self.module(expr.func).variable(variable).name;
                match self.writes(self.module_id(expr.func), variable) {
                    &[value] if name.is_empty() || self.is_library(value) => {
                        self.spell(value, links, out);
                    }
                    _ => push_name(out, &name),
                }
            }
            Some(&Op::Import { import, .. }) => {
                let target = self.link.untracked_program().links.imports
                    [self.module_id(expr.func).index()][import.index()];
                let Some(library) = target.library.filter(|_| target.namespace.is_none()) else {
                    return push_name(out, &self.name(expr));
                };
                // A name such as `#version.…` is for models alone.
                let first = library.split('|').find(|it| !it.starts_with('#')).unwrap_or_default();
                for (index, segment) in first.split('.').enumerate() {
                    out.extend((index > 0).then_some('.'));
                    push_name(out, segment);
                }
            }
            Some(&Op::Field { object, key }) => member(object, &self.name(expr.beside(key)), out),
            Some(&(Op::Nth(results, _) | Op::Element(results))) => {
                self.spell(expr.beside(results), links, out);
            }
            Some(Op::Call(callee, arguments)) => {
                match *callee {
                    Callee::Method { receiver, name } => member(receiver, &name, out),
                    Callee::Value(it) | Callee::New(it) => self.spell(expr.beside(it), links, out),
                    _ => push_name(out, &self.name(expr)),
                }
                out.push('(');
                match arguments.first().map(|first| first.operand()) {
                    Some(Operand::Constant(Constant::Integer(number))) => {
                        out.push_str(&number.to_string());
                    }
                    Some(first) => push_name(out, &self.name(expr.beside(first))),
                    None => {}
                }
                out.push(')');
            }
            _ => push_name(out, &self.name(expr)),
        }
    }

    /// Whether it is a library, or a member of one.
    fn is_library(&self, mut expr: Expr) -> bool {
        while let Some(&Op::Field { object, .. }) = self.op(expr) {
            expr = expr.beside(object);
        }
        let Some(&Op::Import { import, .. }) = self.op(expr) else { return false };
        self.link.import(self.module_id(expr.func), import).0.is_none()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn naming_styles_are_spelled_alike(parts in prop::collection::vec("[a-z]{2,6}", 1..5)) {
            let capital = |part: &String| part[..1].to_uppercase() + &part[1..];
            let camel: String = parts.iter().map(capital).collect();
            for style in [camel, parts.join("_"), parts.join("-").to_uppercase()] {
                prop_assert_eq!(words(&style), format!(".{}.", parts.join(".")));
                prop_assert_eq!(plain(&style), parts.concat());
            }
        }
    }
}
