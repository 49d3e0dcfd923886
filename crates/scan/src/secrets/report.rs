//! From secrets to findings.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sluice_finding::{
    Confidence, Finding, Fingerprint, Flow, FlowId, InputKind, Likeness, LineIndex, PlaceName,
    ReportPath, Step, StepKind,
};
use sluice_flow::Site;
use sluice_ir::{FunctionId, Module, ModuleId};
use sluice_rules::Rule;
use sluice_rules::secrets::{Secret, SecretKind};

use super::{InSource, Masked};
use crate::Config;
use crate::findings::{Placed, step};
use crate::places::Place;
use crate::source::SourceFile;
use crate::unit::Unit;

/// The file that holds some secrets.
#[derive(Clone, Copy)]
pub(super) struct Holder<'a> {
    pub report_path: &'a ReportPath,
    pub project_path: &'a ReportPath,
    /// Not masked.
    pub text: &'a str,
    /// It is a test or a sample.
    pub is_illustration: bool,
}

impl<'a> From<&'a SourceFile> for Holder<'a> {
    fn from(file: &'a SourceFile) -> Self {
        let SourceFile { report_path, project_path, text, .. } = file;
        Self { report_path, project_path, text, is_illustration: file.is_illustration() }
    }
}

/// The folders and names of the keys that tests and samples serve TLS with.
const TLS_FOLDERS: [&str; 5] = ["cert", "certs", "certificates", "ssl", "tls"];
const TLS_ROLES: [&str; 4] = ["server", "client", "localhost", "cert"];

impl Holder<'_> {
    fn is_throwaway_key(&self) -> bool {
        let path = self.project_path.to_string().to_ascii_lowercase();
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let is_for_tls = folders.split(['/', '-', '_']).any(|word| TLS_FOLDERS.contains(&word))
            || name.split(['.', '-', '_']).any(|word| TLS_ROLES.contains(&word));
        self.is_illustration && is_for_tls && [".key", ".pem"].iter().any(|it| name.contains(it))
    }
}

/// `None` if the settings leave it out.
fn graded<'c>(
    secret: &Secret,
    file: Holder<'_>,
    config: &'c Config,
) -> Option<(&'c Rule, Confidence)> {
    let rule = config.rules.find(secret.kind.rule())?;
    let confidence = if secret.kind == SecretKind::PrivateKey && file.is_throwaway_key() {
        Confidence::Low
    } else {
        secret.confidence(file.is_illustration)
    };
    (confidence >= config.settings.min_confidence && config.settings.is_enabled(rule))
        .then_some((rule, confidence))
}

/// Whether [`findings`] would give any.
pub(super) fn any(secrets: &[Secret], file: Holder<'_>, config: &Config) -> bool {
    secrets.iter().any(|secret| graded(secret, file, config).is_some())
}

/// A finding for each secret that the settings ask for, in order.
pub(super) fn findings(
    file: Holder<'_>,
    secrets: &[Secret],
    masked: &Masked,
    config: &Config,
) -> Vec<Placed> {
    let lines = LineIndex::new(&masked.text);
    // Twins are counted whether reported or not, so that no setting renames a finding.
    let mut twins = FxHashMap::<Vec<u8>, usize>::default();
    let finding = |secret: &Secret| {
        let digest = secret.digest(file.text);
        let ordinal = *twins.entry(digest.clone()).and_modify(|count| *count += 1).or_default();
        let (rule, confidence) = graded(secret, file, config)?;
        let path = file.project_path.as_bytes();
        let place = PlaceName { path, symbol: "", expression: &digest, ordinal }.id();
        let mut location = lines.location(file.report_path.clone(), secret.range.clone());
        location.likeness = Likeness::only(&digest);
        let finding = Finding {
            rule: rule.info.clone(),
            severity: rule.info.severity,
            confidence,
            message: match secret.label {
                "" => rule.info.title.clone(),
                label => format!("{} ({label})", rule.info.title),
            },
            symbol: "".into(),
            flows: Vec::new(),
            fingerprint: Fingerprint::new(rule.id(), place),
            line_hash: masked.line_hash(location.start.line),
            location,
            also_reported_by: Vec::new(),
            dependency: None,
        };
        Some(Placed { span: secret.range.clone(), finding })
    };
    secrets.iter().filter_map(finding).collect()
}

/// The same for a source file, where a secret has a function around it, and maybe a way to its use.
pub(crate) fn in_unit(
    unit: &Unit,
    module: ModuleId,
    own: &InSource,
    masked: &Masked,
    places: &FxHashMap<Site, Place>,
    config: &Config,
) -> Vec<Placed> {
    let mut found = findings(unit.file(module).into(), &own.secrets, masked, config);
    for (symbol, Placed { span, finding }) in
        symbols(unit.module(module), &found).into_iter().zip(&mut found)
    {
        finding.symbol = symbol;
        let Some(steps) = own.uses.get(&span.start).filter(|steps| !steps.is_empty()) else {
            continue;
        };
        let literal = Step { kind: StepKind::Source, location: finding.location.clone() };
        // One more use of a secret is nothing new, so its flow is named for the literal alone.
        let source = PlaceName { path: b"", symbol: "", expression: b"", ordinal: 0 }.id();
        finding.flows.push(Flow {
            id: FlowId::new(finding.fingerprint, source),
            input: InputKind::Literal,
            is_route: false,
            confidence: finding.confidence,
            steps: [literal].into_iter().chain(steps.iter().map(|it| step(it, places))).collect(),
        });
    }
    found
}

/// The name of the innermost function around each finding.
fn symbols(module: &Module, found: &[Placed]) -> Vec<Arc<str>> {
    let mut functions: Vec<FunctionId> = (0..module.functions.len()).map(FunctionId::new).collect();
    let span = |function: &FunctionId| module.function(*function).span.range();
    functions.sort_by_key(|function| (span(function).start, std::cmp::Reverse(span(function).end)));
    let mut functions = functions.into_iter().peekable();
    let mut begun = Vec::new();
    let symbol = |placed: &Placed| {
        let at = placed.span.start;
        begun.extend(std::iter::from_fn(|| functions.next_if(|next| span(next).start <= at)));
        while begun.pop_if(|last| span(last).end <= at).is_some() {}
        begun.last().map(|&function| module.symbol(function)).unwrap_or_default().into()
    };
    found.iter().map(symbol).collect()
}
