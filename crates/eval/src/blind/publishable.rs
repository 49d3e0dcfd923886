//! Why a result must not be quoted as a measure of its reviewer.

use super::keys::Manifest;
use super::{Family, Predictions, ResultKind, Run};

/// Without any of these, the fixtures are too narrow for a claim about security review.
const REQUIRED: [Family; 5] = [
    Family::Authorization,
    Family::Injection,
    Family::Races,
    Family::SupplyChain,
    Family::Payments,
];

/// None if it may be published.
pub fn objections(manifest: &Manifest, predictions: &Predictions, is_first: bool) -> Vec<String> {
    let run = &predictions.run;
    let mut reasons = Vec::new();
    match (predictions.result_kind, predictions.is_product_result) {
        (Some(ResultKind::HarnessBaseline), _) => {
            return vec!["a baseline measures the fixtures, and is no product's score".to_owned()];
        }
        (Some(ResultKind::ProductRun), Some(true)) => {}
        _ => reasons.push(
            "the run is not declared a product's, by `result_kind` and `is_product_result`"
                .to_owned(),
        ),
    }
    reasons.extend(authors_among_reviewers(manifest, predictions).map(|author| {
        format!("the makers of {author} wrote these fixtures, so its score on them is not blind")
    }));
    let has_model =
        run.model.0.as_ref().is_some_and(|model| !model.eq_ignore_ascii_case(Run::NONE));
    if manifest.public && has_model {
        reasons.push("the answers are public, so the model may have learned them".to_owned());
    }
    if run.uncontaminated != Some(true) {
        let reason = "the run does not declare, by `uncontaminated`, that the reviewer neither \
                      wrote nor read the fixtures and had only the export";
        reasons.push(reason.to_owned());
    }
    if !is_first {
        reasons.push("this reviewer had other labels for this export scored before".to_owned());
    }
    let absent = absent_fields(run);
    if !absent.is_empty() {
        reasons.push(format!("the run cannot be repeated without its {}", absent.join(", ")));
    }
    let lacking = REQUIRED.into_iter().filter(|family| !has(manifest, *family));
    reasons.extend(lacking.map(|family| format!("the fixtures have no pair of {family}")));
    reasons
}

/// What holds of the result even if it may be published.
pub fn limitations(manifest: &Manifest) -> Vec<String> {
    let always = [
        "The cases are small and far easier than real code: quote this beside a figure from real code.",
        "Only labels are scored. Nothing was run, and a right label may have a wrong reason.",
    ];
    let mut limitations = always.map(str::to_owned).to_vec();
    if !has(manifest, Family::Agents) {
        limitations
            .push("No pair is about agents, so this says nothing of AI security.".to_owned());
    }
    if !manifest.languages.is_empty() {
        limitations.push(format!("Only pairs in {} were exported.", manifest.languages.join(", ")));
    }
    limitations
}

fn has(manifest: &Manifest, family: Family) -> bool {
    manifest.answers.values().any(|answer| answer.family == family)
}

/// The scanners name themselves in their SARIF, so running one under another name hides nothing.
fn authors_among_reviewers<'m>(
    manifest: &'m Manifest,
    predictions: &Predictions,
) -> impl Iterator<Item = &'m String> {
    let Run { runner, model, tools, .. } = &predictions.run;
    let sources = predictions.predictions.iter().flat_map(|row| &row.scanner_sources);
    let names = runner.0.iter().chain(&model.0).chain(tools.0.iter().flatten()).chain(sources);
    let names: Vec<_> = names.map(|name| name.to_lowercase()).collect();
    let authors = manifest.written_by.iter();
    authors.filter(move |author| names.iter().any(|name| name.contains(&author.to_lowercase())))
}

fn absent_fields(run: &Run) -> Vec<&'static str> {
    let texts = [
        ("tool_commit", &run.tool_commit),
        ("model", &run.model),
        ("provider", &run.provider),
        ("runner", &run.runner),
        ("agent_host", &run.agent_host),
        ("execution_mode", &run.execution_mode),
        ("cases_sha256", &run.cases_sha256),
    ];
    let absent = texts.into_iter().filter(|(_, text)| text.0.is_none()).map(|(name, _)| name);
    absent.chain(run.tools.0.is_none().then_some("tools")).collect()
}
