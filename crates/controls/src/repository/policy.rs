//! Whether the repository says how to report a vulnerability, and to whom.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::{Lack, Place, Tree, file_name, line_at, pattern};

/// Where forges look for a project's standing documents.
const DIRECTORIES: [&str; 6] = ["", ".github", ".gitlab", ".well-known", "docs", "doc"];
const ENDINGS: [&str; 6] = ["", "md", "markdown", "rst", "txt", "adoc"];

/// A policy this short may be no more than a link to the real one.
const POINTER_LINES: usize = 5;

/// Of Markdown or AsciiDoc, or underlined as in reStructuredText.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?mR)^(?:#{1,6}|={1,6})[ \t]+(.+)$|^(\w.*)\r?\n(?:={3,}|-{3,}|~{3,}|\^{3,})[ \t]*$")
});
static SECURITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)security|vulnerab|disclos"));
static REPORTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(report|contact|disclos|submit|e-?mail|send|notify|reach out)")
});
static OF_FLAWS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)vulnerabilit|disclos|security[ -](issue|bug|problem|flaw|concern|polic|report)")
});
static SECURITY_FLAWS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)security\s(vulnerabilit|issue|bug|problem|flaw)"));
static PARAGRAPH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[^\n]*\S[^\n]*\n?)+"));
/// A mail address, even one that is hidden from robots, or a forge's private channel.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) [\w.+-]+ (?: @ | \s*[\[({<]\s*at\s*[\])}>]\s* ) [\w-]+
                (?: \. | \s*[\[({<]\s*dot\s*[\])}>]\s* ) [a-z]{2,}
            | \b[\w.-]+ \s at \s [\w-]+ \s dot \s [a-z]{2,} | (?: \bsecurity | \( [\w.-]+ ) \s at \s [\w-]+ \. [a-z]{2,}
            | security/advisories/new | private \s vulnerability \s report
            | security \W{0,3} \s tab\b | confidential \s issue",
    )
});
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[\w-]+\.\w"));
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^(contact|expires):[ \t]*(\S+)"));

/// A file, or a section of one.
struct Policy {
    file: PathBuf,
    text: String,
    bytes: Range<usize>,
}

pub(super) fn check(tree: &mut Tree<'_>, today: &str) -> String {
    let policies = policies(tree);
    let contacts = Vec::from_iter(policies.iter().map(|it| (it, it.contact(today))));
    match contacts.iter().min_by_key(|(_, contact)| contact.is_err()) {
        Some((_, Ok(place))) => {
            format!("a disclosure policy gives an address or a link, at {}", tree.name_of(place))
        }
        Some((policy, Err(why))) => {
            let place = policy.place(policy.bytes.start);
            let seen = format!("there is a policy at {}", tree.name_of(&place));
            tree.report(Lack::Contact, Some(place), why);
            seen
        }
        None => {
            tree.report(Lack::Policy, None, "none was found in the usual files");
            "a `SECURITY` file, a `security.txt`, and a section of `README` or `CONTRIBUTING` \
             were looked for"
                .to_owned()
        }
    }
}

/// Whole files first.
fn policies(tree: &Tree<'_>) -> Vec<Policy> {
    let served = tree.own_files(|it| it.ends_with(".well-known/security.txt")).cloned();
    let (mut whole, mut sections) = (Vec::new(), Vec::new());
    for file in tree.files_in(&DIRECTORIES).into_iter().chain(served) {
        let name = file_name(&file);
        let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
        let is_wanted = matches!(stem, "security" | "readme" | "contributing");
        let text = (is_wanted && ENDINGS.contains(&ending)).then(|| tree.read(&file)).flatten();
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else { continue };
        // A manual's page of that name is more often about the product's own features.
        let is_manual = file.parent().is_some_and(|it| file_name(it).starts_with("doc"));
        if stem == "security" && !is_manual {
            whole.push(Policy { bytes: 0..text.len(), file, text });
        } else if let Some(bytes) = section(&text).or_else(|| paragraph(&text)) {
            sections.push(Policy { file, text, bytes });
        }
    }
    whole.extend(sections);
    whole
}

/// The first that is headed as security's, and tells of reporting flaws.
fn section(text: &str) -> Option<Range<usize>> {
    let headings = Vec::from_iter(HEADING.find_iter(text));
    let ends = headings.iter().skip(1).map(|it| it.start()).chain([text.len()]);
    let sections = headings.iter().zip(ends).filter(|(it, _)| SECURITY.is_match(it.as_str()));
    sections.map(|(heading, end)| heading.start()..end).find(|bytes| {
        let body = &text[bytes.clone()];
        REPORTING.is_match(body) && OF_FLAWS.is_match(body)
    })
}

/// The first that tells of reporting flaws and has somewhere to turn, under any heading.
fn paragraph(text: &str) -> Option<Range<usize>> {
    let is_policy = |body: &str| {
        REPORTING.is_match(body)
            && SECURITY_FLAWS.is_match(body)
            && (LINK.is_match(body) || ADDRESS.is_match(body))
    };
    PARAGRAPH.find_iter(text).find(|it| is_policy(it.as_str())).map(|it| it.range())
}

impl Policy {
    /// Or why there is none.
    fn contact(&self, today: &str) -> Result<Place, String> {
        let text = &self.text[self.bytes.clone()];
        let field = |name: &str| {
            let fields =
                FIELD.captures_iter(text).filter(|_| file_name(&self.file) == "security.txt");
            fields.filter(|it| it[1].eq_ignore_ascii_case(name)).find_map(|it| it.get(2))
        };
        let expiry = field("expires").and_then(|it| it.as_str().get(..10));
        if let Some(day) =
            expiry.filter(|day| day.parse::<jiff::civil::Date>().is_ok() && *day < today)
        {
            return Err(format!("the policy expired on {day}"));
        }
        // Any link may be the way to report, once the text has spoken of that.
        let link = || {
            let start = REPORTING.find(text).map(|it| it.start());
            let after = start.and_then(|start| LINK.find_at(text, start));
            after.or_else(|| {
                LINK.find(text).filter(|_| text.trim().lines().count() <= POINTER_LINES)
            })
        };
        let found = field("contact").or_else(|| ADDRESS.find(text)).or_else(link);
        let found = found.ok_or("the policy gives no mail address or link for reports")?;
        Ok(self.place(self.bytes.start + found.start()))
    }

    fn place(&self, offset: usize) -> Place {
        Place(self.file.clone(), line_at(&self.text, offset))
    }
}
