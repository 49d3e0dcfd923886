//! What a regular expression proves about the text that it accepts, rejects or replaces.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::beginning;
use super::shape::Shape;
use crate::domain::marks;

/// Longer patterns prove nothing, which bounds the cost of parsing them.
const MAX_LENGTH: usize = 1_000;

const POSIX_CLASSES: [(&str, &str); 6] = [
    ("{Alnum}", "alnum"),
    ("{Alpha}", "alpha"),
    ("{Digit}", "digit"),
    ("{XDigit}", "xdigit"),
    ("{Lower}", "lower"),
    ("{Upper}", "upper"),
];

/// How much of the text a match must cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Anywhere,
    Start,
    Whole,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pattern {
    /// The marks of any matched text.
    pub matched: u64,
    /// The marks of text with no match anywhere.
    pub unmatched: u64,
    /// The marks of text once the run that the pattern matches at its start is removed.
    pub stripped: u64,
    /// The marks that follow from a match at the start of the text, and from there being none.
    prefix: u64,
    other_prefix: u64,
    /// Every match ends in one of a few domains, or, at the start of the text, is one.
    domains: Domains,
    /// Every match ends in a dot and one of a few endings.
    fixes_extension: bool,
    /// It matches only texts that it spells out.
    is_list: bool,
    finds_climb: bool,
    /// It matches at the start of any path that begins by climbing.
    pub finds_first_climb: bool,
    pub is_one_character: bool,
    anchored_at_start: bool,
    anchored_at_end: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Domains {
    #[default]
    Any,
    FixedFromStart,
    Fixed,
}

impl Pattern {
    /// A pattern in a dialect that cannot be read proves nothing.
    pub fn analyse(source: &str) -> Self {
        if source.len() > MAX_LENGTH {
            return Self::default();
        }
        let source = portable(source);
        let Some((plain, refusals)) = without_lookarounds(&source) else {
            return Self::of_plain(&source);
        };
        // Without its assertions a pattern matches more, so only what a match proves still holds.
        let mut pattern = Self {
            unmatched: 0,
            stripped: 0,
            other_prefix: 0,
            finds_climb: false,
            finds_first_climb: false,
            ..Self::of_plain(&plain)
        };
        for (before, refused) in refusals {
            pattern.prefix |= match refused.strip_prefix(".*") {
                Some(anywhere) if before.len() <= 1 => {
                    let anywhere = anywhere.trim_start_matches('?').trim_end_matches(".*");
                    Self::of_plain(anywhere).unmatched
                }
                _ => Self::of_plain(&format!("{before}(?:{refused})")).other_prefix,
            };
        }
        pattern
    }

    fn of_plain(source: &str) -> Self {
        // Unicode classes are slow to build, and every hazard is ASCII.
        let parse =
            |unicode| ParserBuilder::new().unicode(unicode).utf8(false).build().parse(source).ok();
        let Some(hir) = parse(false).or_else(|| parse(true)) else {
            return Self::default();
        };
        Self {
            matched: marks::lacking_all(|character| !may_consume(&hir, character)),
            unmatched: lacking_if_unmatched(&hir),
            prefix: if Shape::of(&literal_prefix(&hir)).has_fixed_host() || ends_host(&hir) {
                marks::FIXED_HOST
            } else {
                0
            } | beginning::if_matched(&hir),
            other_prefix: beginning::if_unmatched(&hir),
            stripped: lacking_once_stripped(&hir),
            domains: domains(&hir),
            is_list: is_list(&hir),
            finds_climb: beginning::finds_climb(&hir),
            finds_first_climb: beginning::finds_first_climb(&hir),
            is_one_character: matches!(hir.kind(), HirKind::Class(_)),
            fixes_extension: fixes_extension(&hir),
            anchored_at_start: hir.properties().look_set_prefix().contains(Look::Start),
            anchored_at_end: hir.properties().look_set_suffix().contains(Look::End),
        }
    }

    /// The marks of the whole text when the test passes, and when it fails.
    pub fn outcomes(self, extent: Extent) -> (u64, u64) {
        let from_start = extent != Extent::Anywhere || self.anchored_at_start;
        let to_end = extent == Extent::Whole || self.anchored_at_end;
        let passed = if from_start { self.prefix } else { 0 }
            | if to_end && self.fixes_extension { marks::KNOWN_EXTENSION } else { 0 }
            | if from_start && to_end { self.matched } else { 0 };
        let climbing = if self.finds_climb { marks::NO_DOT_DOT } else { 0 };
        let failed = if extent == Extent::Anywhere { self.unmatched | climbing } else { 0 }
            | if extent == Extent::Whole { 0 } else { self.other_prefix };
        (passed, failed)
    }

    /// Whether a text that passes the test is one of a few that the pattern spells out.
    pub fn lists_texts(self, extent: Extent) -> bool {
        self.is_list
            && (extent != Extent::Anywhere || self.anchored_at_start)
            && (extent == Extent::Whole || self.anchored_at_end)
    }

    /// Whether a host that passes the test is in one of a few domains.
    pub fn fixes_domain(self, extent: Extent) -> bool {
        let is_bounded = self.domains == Domains::Fixed
            || (self.domains == Domains::FixedFromStart && extent != Extent::Anywhere);
        is_bounded && (extent == Extent::Whole || self.anchored_at_end)
    }
}

/// The pattern less its lookarounds, if it has any, and what those at its top level refuse, each
/// after the pattern's text so far.
fn without_lookarounds(source: &str) -> Option<(String, Vec<(String, &str)>)> {
    const OPENERS: [&str; 4] = ["(?!", "(?=", "(?<!", "(?<="];
    let (mut plain, mut refusals) = (String::new(), Vec::new());
    let (mut depth, mut is_escaped, mut in_class, mut has_options) = (0, false, false, false);
    let mut open: Option<(usize, i32)> = None;
    for (at, character) in source.char_indices() {
        let is_syntax = !is_escaped && !in_class;
        in_class =
            if is_escaped { in_class } else { character == '[' || in_class && character != ']' };
        is_escaped = !is_escaped && character == '\\';
        if is_syntax && open.is_none() && OPENERS.iter().any(|each| source[at..].starts_with(each))
        {
            open = Some((at, depth));
        }
        plain.extend(open.is_none().then_some(character));
        match character {
            _ if !is_syntax => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            '|' => has_options |= depth == 0,
            _ => {}
        }
        if let Some((start, _)) = open.take_if(|&mut (_, outer)| outer == depth) {
            let refused = source[start..at].strip_prefix("(?!").filter(|_| depth == 0);
            let is_at_start = matches!(plain.trim_start_matches('^'), "" | "/" | "\\/");
            refusals
                .extend(refused.filter(|_| is_at_start).map(|refused| (plain.clone(), refused)));
        }
    }
    refusals.retain(|_| !has_options);
    (plain.len() < source.len()).then_some((plain, refusals))
}

/// For a pattern such as `^/+`.
fn lacking_once_stripped(hir: &Hir) -> u64 {
    let HirKind::Concat(parts) = hir.kind() else { return 0 };
    let [start, run] = &parts[..] else { return 0 };
    let (HirKind::Look(Look::Start), HirKind::Repetition(run)) = (start.kind(), run.kind()) else {
        return 0;
    };
    let starts = Extractor::new().extract(&run.sub);
    let climbs = starts
        .literals()
        .into_iter()
        .flatten()
        .any(|start| start.is_exact() && matches!(start.as_bytes(), b"../" | b"."));
    let lacking = beginning::if_unmatched(&run.sub) | if climbs { marks::NO_DOT_DOT } else { 0 };
    if run.max.is_none() && run.greedy { lacking } else { 0 }
}

/// Whether the pattern spells out the end of a URL's host, whatever subdomains it allows.
fn ends_host(hir: &Hir) -> bool {
    let HirKind::Concat(parts) = hir.kind() else { return false };
    let mut shape = Shape::default();
    for part in parts {
        match part.kind() {
            HirKind::Literal(literal) => {
                let text = String::from_utf8_lossy(&literal.0);
                shape = shape.then_text(&text);
                if shape.has_fixed_host() {
                    return text
                        .split('/')
                        .next()
                        .is_some_and(|host| host.trim_matches('.').contains('.'));
                }
            }
            _ if "/@?#\\".chars().any(|character| may_consume(part, character)) => return false,
            _ => {}
        }
    }
    false
}

fn is_list(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Class(_) => false,
        HirKind::Repetition(repetition) if repetition.max != Some(1) => false,
        kind => kind.subs().iter().all(is_list),
    }
}

fn domains(hir: &Hir) -> Domains {
    let endings = Extractor::new().kind(ExtractKind::Suffix).extract(hir);
    let Some(endings) = endings.literals().filter(|endings| !endings.is_empty()) else {
        return Domains::Any;
    };
    let is_below_domain = |text: &[u8]| text.iter().filter(|&&byte| byte == b'.').count() >= 2;
    let mut others = endings.iter().filter(|ending| !is_below_domain(ending.as_bytes())).peekable();
    match (others.peek().is_none(), others.all(|ending| ending.is_exact())) {
        (true, _) => Domains::Fixed,
        (_, true) if hir.properties().look_set().contains(Look::Start) => Domains::Fixed,
        (_, true) => Domains::FixedFromStart,
        _ => Domains::Any,
    }
}

/// Rewrites the escapes and classes on which dialects differ.
fn portable(source: &str) -> String {
    let mut portable = String::with_capacity(source.len());
    let mut characters = source.chars().peekable();
    let mut in_class = false;
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('Z') => portable.push_str("\\z"),
                // Java's names for the ASCII classes.
                Some('p')
                    if let Some((name, class)) = POSIX_CLASSES
                        .iter()
                        .find(|(name, _)| characters.clone().take(name.len()).eq(name.chars())) =>
                {
                    characters.nth(name.len() - 1);
                    portable.push_str(&if in_class {
                        format!("[:{class}:]")
                    } else {
                        format!("[[:{class}:]]")
                    });
                }
                Some('0') => portable.push_str("\\x00"),
                // Rust reads `\<` and `\>` as word boundaries.
                Some(literal @ ('<' | '>')) => portable.push(literal),
                escaped => portable.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' if in_class => portable.push_str("\\["),
            // A dash after a class escape, as in `[\w-.]`, is a literal elsewhere.
            '-' if in_class
                && ["\\w", "\\d", "\\s"].iter().any(|class| portable.ends_with(class)) =>
            {
                portable.push_str("\\-")
            }
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                portable.push(character);
            }
        }
    }
    portable
}

pub fn class_contains(class: &Class, character: char) -> bool {
    match class {
        Class::Unicode(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&character))
        }
        Class::Bytes(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&(character as u8)))
        }
    }
}

fn may_consume(hir: &Hir, character: char) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&(character as u8)),
        HirKind::Class(class) => class_contains(class, character),
        kind => kind.subs().iter().any(|part| may_consume(part, character)),
    }
}

/// The hazards that the pattern matches on their own, wherever they stand.
fn lacking_if_unmatched(hir: &Hir) -> u64 {
    match hir.kind() {
        HirKind::Literal(literal) => match &*literal.0 {
            // Removing these can leave a new one behind.
            b"../" | b"//" | b"/\\" => 0,
            text => str::from_utf8(text).map_or(0, marks::lacking_text),
        },
        HirKind::Class(class) => marks::lacking_all(|character| class_contains(class, character)),
        HirKind::Repetition(repetition) if repetition.min <= 1 => {
            lacking_if_unmatched(&repetition.sub)
        }
        HirKind::Capture(capture) => lacking_if_unmatched(&capture.sub),
        HirKind::Alternation(options) => {
            options.iter().map(lacking_if_unmatched).fold(0, |all, flags| all | flags)
        }
        HirKind::Concat(parts) => {
            let optional = |part: &&Hir| matches!(part.kind(), HirKind::Repetition(repetition) if repetition.min == 0);
            let mut required = parts.iter().filter(|part| !optional(part));
            match (required.next(), required.next()) {
                (Some(only), None) => lacking_if_unmatched(only),
                _ => 0,
            }
        }
        _ => 0,
    }
}

fn fixes_extension(hir: &Hir) -> bool {
    let is_bounded = |part: &&Hir| part.properties().maximum_len().is_some();
    let has_dot =
        |part: &Hir| matches!(part.kind(), HirKind::Literal(text) if text.0.starts_with(b"."));
    matches!(hir.kind(), HirKind::Concat(parts) if parts.iter().rev().take_while(is_bounded).any(has_dot))
}

/// The text that starts every match, taking an optional letter (`https?`) as absent.
fn literal_prefix(hir: &Hir) -> String {
    let parts = if let HirKind::Concat(parts) = hir.kind() {
        parts.as_slice()
    } else {
        std::slice::from_ref(hir)
    };
    let texts = parts.iter().map_while(|part| match part.kind() {
        HirKind::Look(_) => Some(""),
        HirKind::Literal(literal) => str::from_utf8(&literal.0).ok(),
        HirKind::Repetition(repetition)
            if repetition.min == 0 && matches!(repetition.sub.kind(), HirKind::Literal(_)) =>
        {
            Some("")
        }
        _ => None,
    });
    texts.collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn pattern() -> impl Strategy<Value = String> {
        let atoms = ["a", "-", "/", r"\\", r"\.", ".", "[^/]", r"[/\\]", r"\w", "^", "$"];
        proptest::sample::select(atoms.to_vec()).prop_map(String::from).prop_recursive(
            3,
            12,
            4,
            |inner| {
                let repeats = proptest::sample::select(vec!["?", "*", "+", "{2}"]);
                prop_oneof![
                    proptest::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
                    (inner.clone(), inner.clone())
                        .prop_map(|(one, other)| format!("(?:{one}|{other})")),
                    (inner, repeats).prop_map(|(part, repeat)| format!("(?:{part}){repeat}")),
                ]
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn what_an_outcome_proves_holds_of_the_text(
            source in pattern(),
            texts in proptest::collection::vec(r"[a/\\.-]{1,5}", 40),
        ) {
            let (passed, failed) = Pattern::analyse(&source).outcomes(Extent::Anywhere);
            let regex = regex::Regex::new(&source).unwrap();
            for text in texts {
                let proved = if regex.is_match(&text) { passed } else { failed };
                let disproved = [
                    (marks::NO_LEADING_DASH, text.starts_with('-')),
                    (marks::NO_LEADING_SLASH, text.starts_with('/')),
                    (marks::NO_LEADING_DOUBLE_SLASH, text.starts_with("//")),
                    (marks::NO_LEADING_SLASH_BACKSLASH, text.starts_with("/\\")),
                    (marks::NO_DOT_DOT, text.starts_with("../") || text.contains("a/../")),
                ];
                for (mark, is_false) in disproved {
                    prop_assert!(proved & mark == 0 || !is_false, "{source} on {text}");
                }
            }
        }
    }
}
