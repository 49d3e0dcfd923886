//! Carries out directives. No build settings are known, so every arm of a conditional is kept
//! where the result is still well-formed, and otherwise the first.

use super::is_macro_like;
use super::macros::Macros;
use super::tokens::{Class, Token};
use crate::c::Dialect;

// These say `ANY_ARM`, which the lowering takes for a choice that opens no scope.
const FIRST_ARM: &str = "if (__any_arm) {";
const NEXT_ARM: &str = "} else if (__any_arm) {";
const LAST_ARM: &str = "} else {";
const END_OF_ARMS: &str = "} ;";

pub struct Directives<'s> {
    text: &'s str,
    dialect: Dialect,
    pub out: Vec<Token<'s>>,
    pub macros: Macros<'s>,
    pub includes: Vec<&'s str>,
    open: Vec<Conditional<'s>>,
    /// How many brackets are open.
    depth: i32,
    /// The last token of code in `out`.
    last: &'s str,
}

struct Conditional<'s> {
    /// The token before it, and the depth there.
    before: (&'s str, i32),
    /// The least depth within it.
    shallowest: i32,
    arms: Vec<Arm<'s>>,
    is_live: bool,
    /// An arm is certainly taken, or the whole lies in dead code.
    is_settled: bool,
}

#[derive(Clone, Copy)]
struct Arm<'s> {
    /// Where its marker is in the output.
    start: usize,
    first: &'s str,
    last: &'s str,
    depth_at_end: i32,
}

impl<'s> Directives<'s> {
    pub fn run(text: &'s str, mut tokens: &[Token<'s>], dialect: Dialect) -> Self {
        let mut this = Self {
            text,
            dialect,
            out: Vec::with_capacity(tokens.len()),
            macros: Macros::new(tokens.len()),
            includes: Vec::new(),
            open: Vec::new(),
            depth: 0,
            last: ";",
        };
        while let [first, rest @ ..] = tokens {
            if first.starts_directive() {
                let (line, after) =
                    rest.split_at(rest.iter().take_while(|it| !it.starts_line).count());
                this.directive(line, after.first().map_or("", |next| next.text));
                tokens = after;
            } else {
                tokens = &tokens[if this.is_live() { this.code(tokens) } else { 1 }..];
            }
        }
        while !this.open.is_empty() {
            this.close(Token::END, "");
        }
        this
    }

    fn is_live(&self) -> bool {
        self.open.last().is_none_or(|conditional| conditional.is_live)
    }

    fn code(&mut self, tokens: &[Token<'s>]) -> usize {
        let start = self.out.len();
        let used = if self.is_defining(tokens) {
            self.out.push(tokens[0]);
            1
        } else {
            self.macros.expand(tokens, &mut self.out)
        };
        for token in &self.out[start..] {
            self.depth += token.nesting();
            self.last = token.text;
            if let Some(Conditional { shallowest, arms, .. }) = self.open.last_mut() {
                *shallowest = self.depth.min(*shallowest);
                if let Some(arm) = arms.last_mut().filter(|arm| arm.first.is_empty()) {
                    arm.first = token.text;
                }
            }
        }
        used
    }

    /// Whether a function's definition starts here. In another build its name may be a macro.
    fn is_defining(&self, tokens: &[Token<'s>]) -> bool {
        let follows_type =
            |last: &Token<'_>| matches!(last.class, Class::Type | Class::Name) || last.text == "*";
        self.depth == 0
            && matches!(tokens, [name, next, ..] if next.text == "(" && !is_macro_like(name.text))
            && self.out.last().is_some_and(follows_type)
    }

    fn directive(&mut self, line: &[Token<'s>], following: &str) {
        let [name, rest @ ..] = line else { return };
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                self.open.push(Conditional {
                    before: (self.last, self.depth),
                    shallowest: self.depth,
                    arms: Vec::new(),
                    is_live: false,
                    is_settled: !self.is_live(),
                });
                self.begin_arm(*name, rest);
            }
            "else" | "elif" | "elifdef" | "elifndef" => self.begin_arm(*name, rest),
            "endif" => self.close(*name, following),
            _ if !self.is_live() => {}
            "define" => self.macros.define(rest),
            "undef" => rest.iter().take(1).for_each(|name| self.macros.undefine(name.text)),
            "include" | "import" => {
                let written = rest.first().zip(rest.last()).and_then(|(first, last)| {
                    self.text.get(first.span.start as usize..last.span.end as usize)
                });
                self.includes.extend(written.map(|path| path.trim_matches(['"', '<', '>'])));
            }
            _ => {}
        }
    }

    /// The truth of a condition that is the same in every build.
    fn decide(&self, directive: &str, condition: &[Token<'_>]) -> Option<bool> {
        let words = condition.iter().map(|token| token.text);
        let mut words = words.filter(|word| !matches!(*word, "(" | ")" | "defined")).peekable();
        let is_negated = directive.ends_with("ndef") || words.next_if_eq(&"!").is_some();
        let truth = match words.next() {
            None | Some("1") => true,
            Some("0") => false,
            Some("__cplusplus") => self.dialect == Dialect::Cpp,
            _ => return None,
        } != is_negated;
        match words.next() {
            None => Some(truth),
            Some("&&" | ">=" | ">") if !truth && words.all(|word| word != "||") => Some(false),
            _ => None,
        }
    }

    fn end_arm(&mut self) {
        let Some(conditional) = self.open.last_mut().filter(|it| it.is_live) else { return };
        if let Some(arm) = conditional.arms.last_mut() {
            (arm.last, arm.depth_at_end) = (self.last, self.depth);
        }
        (self.last, self.depth) = conditional.before;
    }

    fn begin_arm(&mut self, directive: Token<'s>, condition: &[Token<'s>]) {
        self.end_arm();
        let truth =
            self.decide(directive.text, if directive.text == "else" { &[] } else { condition });
        let Some(conditional) = self.open.last_mut() else { return };
        conditional.is_live = !conditional.is_settled && truth != Some(false);
        if conditional.is_live {
            conditional.is_settled = truth.is_some();
            let marker = match (conditional.arms.is_empty(), conditional.is_settled) {
                (true, _) => FIRST_ARM,
                (false, false) => NEXT_ARM,
                (false, true) => LAST_ARM,
            };
            conditional.arms.push(Arm {
                start: self.out.len(),
                first: "",
                last: "",
                depth_at_end: 0,
            });
            self.out.push(directive.with(Class::Arm, marker));
        }
    }

    fn close(&mut self, directive: Token<'s>, following: &str) {
        self.end_arm();
        let Some(Conditional { before, shallowest, arms, is_settled, .. }) = self.open.pop() else {
            return;
        };
        let mut filled = arms.iter().filter(|arm| !arm.first.is_empty());
        let first = filled.clone().next().copied();
        let is_balanced =
            shallowest >= before.1 && filled.clone().all(|arm| arm.depth_at_end == before.1);
        let are_statements = is_balanced
            && matches!(before.0, ";" | "{" | "}" | ":")
            && filled.clone().all(|arm| matches!(arm.last, ";" | "}"))
            // It may be the end of a `do` loop.
            && !(before.0 == "}" && first.is_some_and(|arm| arm.first == "while" && arm.last == ";"));
        let is_choice = are_statements
            && first.is_some()
            && !(is_settled && arms.len() == 1)
            && !matches!(following, "else" | "catch")
            && !filled
                .clone()
                .any(|arm| matches!(arm.first, "else" | "catch" | "case" | "default"));
        if is_choice {
            self.out.push(directive.with(Class::Arm, END_OF_ARMS));
        } else {
            arms.iter().for_each(|arm| self.out[arm.start].class = Class::Blank);
            let are_items = is_balanced
                && before.1 > 0
                && matches!(before.0, "{" | ",")
                && filled.clone().all(|arm| arm.last == "," && arm.first != "else");
            let can_follow = are_statements && !filled.clone().any(|arm| arm.first == "else");
            if let Some(second) = filled.nth(1).filter(|_| !are_items && !can_follow) {
                self.out.truncate(second.start);
            }
        }
        let Some(first) = first else { return };
        (self.last, self.depth) = (first.last, first.depth_at_end);
        if let Some(outer) = self.open.last_mut() {
            outer.shallowest = outer.shallowest.min(shallowest);
            if let Some(arm) = outer.arms.last_mut().filter(|arm| arm.first.is_empty()) {
                arm.first = first.first;
            }
        }
    }
}
