//! From an alert to a finding, with the code that is at its place now.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sluice_finding::{
    ColumnUnit, Confidence, Excerpt, Finding, Fingerprint, Flow, FlowId, InputKind, Likeness,
    Location, Note, NoteKind, PlaceId, PlaceName, Position, ReportPath, RuleInfo, Step, StepKind,
};
use sluice_report::sarif_reader::{Place, distinct};
use sluice_scan::{Code, Mask, Survey};

use crate::alert::{Alert, Subject};
use crate::merge::{Claim, Detail};
use crate::paths::Located;
use crate::secret;
use crate::sheet::Sheet;

const LONGEST_TEXT: usize = 700;
const COMMIT_DIGITS: usize = 12;

/// An alert, with the way from its report's paths to ours.
pub(crate) struct Entry<'a> {
    pub alert: Alert,
    pub located: &'a Located,
    pub is_sbom: bool,
}

impl<'a> Entry<'a> {
    pub fn file(&self) -> Option<&'a Path> {
        self.located.get(&self.alert.place.path).map(PathBuf::as_path)
    }
}

/// The scanned files that reports name.
pub(crate) struct Tree<'a> {
    pub survey: &'a Survey<'a>,
    sheets: FxHashMap<ReportPath, Sheet<'a>>,
}

/// A place as a finding holds it.
pub(crate) struct Named {
    pub location: Location,
    pub symbol: Arc<str>,
    pub id: PlaceId,
}

impl<'a> Tree<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        texts: &'a BTreeMap<PathBuf, String>,
        code: &[Code<'a>],
    ) -> Self {
        let modules =
            code.iter().flat_map(|code| code.program.paths.iter().zip(&code.program.modules));
        let modules: FxHashMap<&String, _> = modules.collect();
        let sheets = texts.iter().map(|(file, text)| {
            let (shown, own) = (survey.report_path(file), survey.project_path(file));
            let module = modules.get(&own.to_string()).copied();
            (shown.clone(), Sheet::new(shown, own, text, module))
        });
        Self { survey, sheets: sheets.collect() }
    }

    pub fn sheet(&self, file: &Path) -> Option<&Sheet<'a>> {
        self.sheets.get(&self.survey.report_path(file))
    }

    /// As the report spells it, if it is not in the project.
    pub fn report_path(&self, place: &Place, located: &Located) -> ReportPath {
        match located.get(&place.path) {
            Some(file) => self.survey.report_path(file),
            None if place.path.is_empty() => self.survey.report_path(self.survey.root()),
            None => place.path.as_str().into(),
        }
    }

    pub fn same_scope(&self, one: &Location, other: &Location) -> bool {
        self.sheets.get(&one.path).is_none_or(|sheet| {
            let function =
                |place: &Location| Some(sheet.function_at(sheet.lines.offset(place.start)?));
            function(one) == function(other)
        })
    }

    /// The values that an alert calls secret.
    pub fn secrets<'e>(&'e self, entry: &'e Entry<'_>) -> Vec<&'e str> {
        let Subject::Secret(leak) = &entry.alert.subject else { return Vec::new() };
        let found = self.find(entry).map(|(sheet, range)| &sheet.text[range]);
        secret::values(leak, found.unwrap_or(&entry.alert.place.snippet))
    }

    pub fn may_hash_a_secret(&self, place: &Location, mask: &Mask) -> bool {
        let sheet = self.sheets.get(&place.path);
        let hashed = sheet.and_then(|sheet| sheet.hashed_text(place.start.line));
        let hashed = hashed.unwrap_or(&place.excerpt.text);
        mask.text(hashed) != hashed
    }

    /// A finding whose code cannot be shown is reported all the same, with the reason.
    pub fn note_if_unseen(&self, entry: &Entry<'_>) -> Option<Note> {
        let Alert { place, subject, rule, .. } = &entry.alert;
        let why = match entry.file().map(|file| (file, self.sheet(file))) {
            _ if matches!(subject, Subject::Secret(leak) if leak.commit.is_some()) => return None,
            _ if place.path.is_empty() => return None,
            Some((_, Some(sheet))) if sheet.lines.line(place.start_line?).is_some() => return None,
            Some((_, Some(_))) => {
                "a line that this file does not have; the report may be out of date"
            }
            Some((file, None)) if file.symlink_metadata().is_ok() => {
                "this path, which the scan did not read"
            }
            Some((_, None)) | None => "this path, which is not in the scanned tree",
        };
        let reason = format!("{} names {why}", rule.origin().0);
        let path = self.report_path(place, entry.located);
        Some(Note { path, line: None, kind: NoteKind::Skipped, reason })
    }

    pub fn claim(&self, entry: Entry<'_>, mask: &Mask) -> Claim {
        let found = self.find(&entry);
        let mut confidence = entry.alert.rule.precision;
        let leak = match &entry.alert.subject {
            Subject::Secret(leak) => Some(leak),
            _ => None,
        };
        let in_tests = entry.file().is_some_and(|file| self.survey.is_test_code(file));
        if in_tests && !leak.is_some_and(|leak| leak.has_known_format) {
            confidence = Confidence::Low;
        }

        let Entry { alert, located, .. } = &entry;
        let (place, commit) = (&alert.place, leak.and_then(|leak| leak.commit.as_ref()));
        let value = leak.and_then(|leak| leak.value.as_ref());
        let has_columns = place.start_column.is_some()
            && place.end_column.is_some()
            && (place.start_line, place.start_column) < (place.end_line, place.end_column);
        let (named, detail) = match found.clone() {
            Some((sheet, range)) if has_columns || value.is_some() => {
                (name(sheet, range), Detail::Columns)
            }
            Some((sheet, range)) => (name(sheet, range), Detail::Lines),
            None => {
                let is_current = place.start_line.is_some() && commit.is_none();
                let named = self.unseen(place, located, value.unwrap_or(&alert.message));
                (named, if is_current { Detail::Lines } else { Detail::File })
            }
        };
        let mut finding = finding(described(&alert.rule, mask), named, confidence);
        if !alert.message.trim().is_empty() {
            finding.message = tidy(&alert.message, mask).trim_end_matches('.').to_owned();
        }
        if let (Some(commit), None) = (commit, &found) {
            finding.message += &format!(" (in commit {:.COMMIT_DIGITS$})", tidy(commit, mask));
        }
        let sheet = found.map(|(sheet, _)| sheet).filter(|_| leak.is_none());
        finding.line_hash = sheet.and_then(|sheet| sheet.line_hash(finding.location.start.line));
        finding.flows = self.flows(&entry, &finding);
        Claim { finding, detail, is_exempt: false }
    }

    /// A place with no code to show. `what` stands for the code in its identity.
    pub fn unseen(&self, place: &Place, located: &Located, what: &str) -> Named {
        let position =
            |line: Option<u32>| Position { line: line.unwrap_or(1), column: 1, utf16_column: 1 };
        let location = Location {
            path: self.report_path(place, located),
            start: position(place.start_line),
            end: position(place.end_line),
            excerpt: Excerpt { text: "".into(), marked: 0..0 },
            likeness: Likeness::only(what.as_bytes()),
        };
        let own = located.get(&place.path).map(|file| self.survey.project_path(file));
        let path = own.as_ref().unwrap_or(&location.path).as_bytes();
        let id = PlaceName { path, symbol: "", expression: what.as_bytes(), ordinal: 0 }.id();
        Named { location, symbol: "".into(), id }
    }

    fn find(&self, entry: &Entry<'_>) -> Option<(&Sheet<'a>, Range<usize>)> {
        let (sheet, alert) = (self.sheet(entry.file()?)?, &entry.alert);
        let range = match &alert.subject {
            Subject::Secret(leak) => secret::find(alert, leak, sheet),
            _ => sheet.range(&alert.place, alert.columns),
        };
        Some((sheet, range?))
    }

    fn step(&self, place: &Place, unit: ColumnUnit, located: &Located) -> Named {
        let sheet = located.get(&place.path).and_then(|file| self.sheet(file));
        let found = sheet.and_then(|sheet| Some(name(sheet, sheet.range(place, unit)?)));
        found.unwrap_or_else(|| self.unseen(place, located, ""))
    }

    /// The shortest trace from each source.
    fn flows(&self, entry: &Entry<'_>, finding: &Finding) -> Vec<Flow> {
        let flow = |places: &Vec<Place>| {
            let named =
                places.iter().map(|place| self.step(place, entry.alert.columns, entry.located));
            let mut named: Vec<Named> = named.collect();
            named.dedup_by(|next, last| next.location == last.location);
            let (source, last) = (named.first()?.id, named.len() - 1);
            let steps = named.into_iter().enumerate().map(|(index, Named { location, .. })| {
                let kind = match index {
                    0 => StepKind::Source,
                    _ if index == last => StepKind::Sink,
                    _ => StepKind::Through,
                };
                Step { kind, location }
            });
            let (id, confidence) = (FlowId::new(finding.fingerprint, source), finding.confidence);
            (last > 0).then(|| Flow {
                id,
                input: InputKind::Unknown,
                is_route: false,
                confidence,
                steps: steps.collect(),
            })
        };
        let mut flows: Vec<Flow> = entry.alert.flows.iter().filter_map(flow).collect();
        flows.sort_by_key(|flow| (flow.id, flow.steps.len()));
        flows.dedup_by_key(|flow| flow.id);
        flows.sort_by_key(|flow| flow.steps.len());
        flows
    }
}

fn name(sheet: &Sheet<'_>, range: Range<usize>) -> Named {
    let (symbol, id) = sheet.name(range.clone());
    Named { location: sheet.location(range), symbol, id }
}

/// One that says no more than its rule does.
pub(crate) fn finding(rule: Arc<RuleInfo>, place: Named, confidence: Confidence) -> Finding {
    Finding {
        severity: rule.severity,
        confidence,
        message: rule.title.trim_end_matches('.').to_owned(),
        location: place.location,
        symbol: place.symbol,
        flows: Vec::new(),
        fingerprint: Fingerprint::new(&rule.id, place.id),
        line_hash: None,
        also_reported_by: Vec::new(),
        dependency: None,
        rule,
    }
}

/// The rule as every format can show it: masked, short, and with nothing missing that one requires.
pub(crate) fn described(rule: &RuleInfo, mask: &Mask) -> Arc<RuleInfo> {
    let or = |text: String, other: &str| if text.is_empty() { other.to_owned() } else { text };
    let id = tidy(&rule.id, mask);
    let title = or(tidy(&rule.title, mask), &id);
    let is_link = |url: &&String| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/?#@&=+,;".contains(&byte);
        (url.starts_with("https://") || url.starts_with("http://"))
            && url.bytes().all(is_plain)
            && mask.text(url) == **url
    };
    Arc::new(RuleInfo {
        description: or(tidy(&rule.description, mask), &title),
        remedy: tidy(&rule.remedy, mask),
        url: rule.url.as_ref().filter(is_link).cloned(),
        id,
        title,
        cwes: distinct(rule.cwes.clone()),
        severity: rule.severity,
        precision: rule.precision,
    })
}

/// Masked first, since a value that is cut or respaced is no longer recognised.
pub(crate) fn tidy(text: &str, mask: &Mask) -> String {
    let mut line = mask.text(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_TEXT {
        line.truncate(line.floor_char_boundary(LONGEST_TEXT));
        line.push('…');
    }
    line
}
