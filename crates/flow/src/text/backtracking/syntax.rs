//! Reads the syntax that backtracking engines share, keeping each choice as it was written.
//!
//! `regex_syntax` refuses lookarounds, atomic groups and backreferences, and merges the very
//! alternatives whose overlap matters here.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

const MAX_NESTING: u32 = 40;

pub enum Tree {
    Set(ClassUnicode),
    Sequence(Vec<Tree>),
    Choice(Vec<Tree>),
    Repeat { body: Box<Tree>, min: u32, max: Option<u32>, is_lazy: bool },
    Capture(usize, Box<Tree>),
    Backreference(usize),
    Inner(Scope, Box<Tree>),
    Assert(Assertion),
}

/// A part that is matched by itself, and never backtracked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Atomic,
    Ahead(bool),
    Behind(bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assertion {
    Start,
    End,
    LineStart,
    LineEnd,
    Boundary(bool),
}

#[derive(Clone, Copy, Default)]
struct Flags {
    caseless: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
}

struct Parser<'s> {
    rest: &'s str,
    flags: Flags,
    /// The name of each capturing group so far, which may be empty.
    groups: Vec<&'s str>,
    depth: u32,
}

/// Gives nothing for a faulty pattern, or one with recursion or conditionals.
pub fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser { rest: source, flags: Flags::default(), groups: Vec::new(), depth: 0 };
    parser.choice().filter(|_| parser.rest.is_empty())
}

impl<'s> Parser<'s> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, or all that is left.
    fn until(&mut self, end: &str) -> &'s str {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    fn skip_comments(&mut self) {
        loop {
            if self.flags.verbose {
                self.rest = self.rest.trim_start();
            }
            if self.eat("(?#") {
                self.until(")");
            } else if self.flags.verbose && self.eat("#") {
                self.until("\n");
            } else {
                return;
            }
        }
    }

    fn choice(&mut self) -> Option<Tree> {
        let mut options = vec![self.sequence()?];
        while self.eat("|") {
            options.push(self.sequence()?);
        }
        Some(Tree::Choice(options))
    }

    fn sequence(&mut self) -> Option<Tree> {
        let mut parts = Vec::new();
        self.skip_comments();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let mut part = self.atom()?;
            self.skip_comments();
            if let Some((min, max)) = self.bounds() {
                part = Tree::Repeat { body: part.into(), min, max, is_lazy: self.eat("?") };
                if self.eat("+") {
                    part = Tree::Inner(Scope::Atomic, part.into());
                }
                self.skip_comments();
            }
            parts.push(part);
        }
        Some(Tree::Sequence(parts))
    }

    fn bounds(&mut self) -> Option<(u32, Option<u32>)> {
        for (sign, min, max) in [("*", 0, None), ("+", 1, None), ("?", 0, Some(1))] {
            if self.eat(sign) {
                return Some((min, max));
            }
        }
        let (inside, rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        let bounds = match inside.split_once(',').unwrap_or((inside, inside)) {
            (min, "") => (min.parse().ok()?, None),
            ("", max) => (0, Some(max.parse().ok()?)),
            (min, max) => (min.parse().ok()?, Some(max.parse().ok()?)),
        };
        self.rest = rest;
        Some(bounds)
    }

    fn atom(&mut self) -> Option<Tree> {
        Some(match self.next()? {
            '(' => self.group()?,
            '[' => Tree::Set(self.class()?),
            '\\' => self.escape()?,
            '.' => Tree::Set(negated(set(if self.flags.dot_all { "" } else { "\n\n" }))),
            '^' if self.flags.multiline => Tree::Assert(Assertion::LineStart),
            '$' if self.flags.multiline => Tree::Assert(Assertion::LineEnd),
            '^' => Tree::Assert(Assertion::Start),
            '$' => Tree::Assert(Assertion::End),
            '*' | '+' | '?' => return None,
            literal => Tree::Set(self.folded(range(literal, literal))),
        })
    }

    fn group(&mut self) -> Option<Tree> {
        let scopes = [
            ("?>", Scope::Atomic),
            ("?=", Scope::Ahead(true)),
            ("?!", Scope::Ahead(false)),
            ("?<=", Scope::Behind(true)),
            ("?<!", Scope::Behind(false)),
        ];
        let outer = self.flags;
        if let Some((_, scope)) = scopes.into_iter().find(|(opening, _)| self.eat(opening)) {
            return Some(Tree::Inner(scope, self.group_body(outer)?.into()));
        }
        if self.eat("?P=") {
            return self.named_reference(")");
        }
        let name = if self.eat("?<") || self.eat("?P<") { self.until(">") } else { "" };
        if !name.is_empty() || !self.eat("?") {
            let index = self.groups.len();
            self.groups.push(name);
            return Some(Tree::Capture(index, self.group_body(outer)?.into()));
        }
        let mut is_on = true;
        loop {
            match self.next()? {
                ')' => return Some(Tree::Sequence(Vec::new())),
                ':' | '|' => return self.group_body(outer),
                '-' => is_on = false,
                'i' => self.flags.caseless = is_on,
                'm' => self.flags.multiline = is_on,
                's' => self.flags.dot_all = is_on,
                'x' => self.flags.verbose = is_on,
                'a' | 'd' | 'u' | 'L' | 'U' => {}
                _ => return None,
            }
        }
    }

    fn group_body(&mut self, outer: Flags) -> Option<Tree> {
        self.depth += 1;
        let body = if self.depth > MAX_NESTING { None } else { self.choice() };
        (self.depth, self.flags) = (self.depth - 1, outer);
        body.filter(|_| self.eat(")"))
    }

    fn named_reference(&mut self, end: &str) -> Option<Tree> {
        let name = self.until(end);
        self.groups.iter().position(|&known| known == name).map(Tree::Backreference)
    }

    fn escape(&mut self) -> Option<Tree> {
        let before = self.rest;
        Some(match self.next()? {
            'A' | 'G' => Tree::Assert(Assertion::Start),
            'z' | 'Z' => Tree::Assert(Assertion::End),
            letter @ ('b' | 'B') => Tree::Assert(Assertion::Boundary(letter == 'b')),
            'K' => Tree::Sequence(Vec::new()),
            'k' if self.eat("<") => self.named_reference(">")?,
            digit @ '1'..='9' => Tree::Backreference(digit as usize - '1' as usize),
            'Q' => {
                let quoted = self.until("\\E").chars();
                Tree::Sequence(quoted.map(|it| Tree::Set(self.folded(range(it, it)))).collect())
            }
            _ => {
                self.rest = before;
                let class = self.escaped_set()?;
                Tree::Set(self.folded(class))
            }
        })
    }

    /// What follows a backslash, where it stands for one character.
    fn escaped_set(&mut self) -> Option<ClassUnicode> {
        let letter = self.next()?;
        let class = match letter {
            'd' | 'D' => set("09"),
            'w' | 'W' => set("09AZ__az"),
            's' | 'S' => set("\t\r  "),
            'h' | 'H' => set("\t\t  "),
            'R' => return Some(set("\n\r")),
            'p' | 'P' if self.eat("{") => property(self.until("}"))?,
            'p' | 'P' => property(self.next()?.encode_utf8(&mut [0; 4]))?,
            _ => return self.escaped_character(letter).map(|only| range(only, only)),
        };
        Some(if letter.is_ascii_uppercase() { negated(class) } else { class })
    }

    fn escaped_character(&mut self, letter: char) -> Option<char> {
        let (digits, radix) = match letter {
            'x' | 'u' if self.eat("{") => (self.until("}"), 16),
            'x' => (self.digits(2, 16), 16),
            'u' => (self.digits(4, 16), 16),
            'U' => (self.digits(8, 16), 16),
            '0' => (Some(self.digits(2, 8)).filter(|it| !it.is_empty()).unwrap_or("0"), 8),
            '1'..='3' => {
                let rest = self.digits(2, 8).chars().filter_map(|digit| digit.to_digit(8));
                return char::from_u32(rest.fold(letter.to_digit(8)?, |code, it| code * 8 + it));
            }
            'c' => return self.next().map(|control| char::from(control as u8 & 0x1f)),
            _ => {
                let control = "btnvfr".find(letter).map(|index| char::from(8 + index as u8));
                return Some(control.unwrap_or(if letter == 'e' { '\x1b' } else { letter }));
            }
        };
        let code = u32::from_str_radix(digits, radix).ok()?;
        // Halves of UTF-16 pairs stay apart from each other and from all ordinary text.
        char::from_u32(code).or_else(|| char::from_u32(code + 0xf_0000))
    }

    fn digits(&mut self, most: usize, radix: u32) -> &'s str {
        let count = self.rest.chars().take(most).take_while(|it| it.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    fn class(&mut self) -> Option<ClassUnicode> {
        let is_negated = self.eat("^");
        let mut class = set("");
        // A leading bracket is a member, except in the `[^]` that stands for any character.
        let follows = |rest: &str| rest.is_empty() || rest.starts_with(['*', '+', '{', ')', '|']);
        if !(is_negated && self.rest.strip_prefix(']').is_some_and(follows)) && self.eat("]") {
            class = set("]]");
        }
        while !self.eat("]") {
            if self.rest.starts_with("&&[") {
                return None;
            }
            let mut member = self.member()?;
            if let Some(low) = only(&member).filter(|_| !self.rest.starts_with("-]"))
                && self.eat("-")
            {
                let high = self.member()?;
                class.union(&only(&high).map_or_else(|| set("--"), |high| range(low, high)));
                member.union(&high);
            }
            class.union(&member);
        }
        let class = self.folded(class);
        Some(if is_negated { negated(class) } else { class })
    }

    fn member(&mut self) -> Option<ClassUnicode> {
        let name = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"));
        if let Some((class, rest)) = name.and_then(|(name, rest)| Some((property(name)?, rest))) {
            self.rest = rest;
            return Some(class);
        }
        match self.next()? {
            '\\' => self.escaped_set(),
            literal => Some(range(literal, literal)),
        }
    }

    /// Adds the other case of each ASCII letter. Folding all of Unicode is slow and adds nothing.
    fn folded(&self, mut class: ClassUnicode) -> ClassUnicode {
        if self.flags.caseless {
            let mut letters = set("AZaz");
            letters.intersect(&class);
            for letters in letters.iter() {
                let [low, high] =
                    [letters.start(), letters.end()].map(|it| char::from(it as u8 ^ 0x20));
                class.push(ClassUnicodeRange::new(low, high));
            }
        }
        class
    }
}

fn range(low: char, high: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(low, high)])
}

/// The ranges that `pairs` gives the two ends of.
fn set(pairs: &str) -> ClassUnicode {
    let pairs = pairs.as_bytes().chunks(2);
    ClassUnicode::new(pairs.map(|ends| ClassUnicodeRange::new(ends[0].into(), ends[1].into())))
}

fn negated(mut class: ClassUnicode) -> ClassUnicode {
    class.negate();
    class
}

fn only(class: &ClassUnicode) -> Option<char> {
    match class.ranges() {
        [range] if range.start() == range.end() => Some(range.start()),
        _ => None,
    }
}

/// A POSIX class or a Unicode property.
fn property(name: &str) -> Option<ClassUnicode> {
    let source = match regex_syntax::ast::ClassAsciiKind::from_name(&name.to_ascii_lowercase()) {
        Some(_) => format!("[[:{}:]]", name.to_ascii_lowercase()),
        None => format!("\\p{{{name}}}"),
    };
    match regex_syntax::parse(&source).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        _ => None,
    }
}
