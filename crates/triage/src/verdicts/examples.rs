//! Past verdicts on findings like a new one, for a judge to learn the project's habits from.

use sluice_finding::{Finding, Location};

use super::{Verdict, Verdicts};
use crate::{Corpus, Embeddings};

const MAX_EXAMPLES: usize = 3;
/// A cosine. Below it, two findings share little but their language's words.
const LEAST_SIMILARITY: f32 = 0.3;
const MAX_STEPS: usize = 6;

pub struct Examples<'a> {
    verdicts: Vec<&'a Verdict>,
    corpus: Corpus,
    embeddings: Option<&'a Embeddings<'a>>,
}

impl Default for Examples<'_> {
    fn default() -> Self {
        Self { verdicts: Vec::new(), corpus: Corpus::new(Vec::new()), embeddings: None }
    }
}

impl<'a> Examples<'a> {
    pub fn of(verdicts: &'a Verdicts, embeddings: Option<&'a Embeddings<'a>>) -> Self {
        let verdicts: Vec<&Verdict> = verdicts.iter().collect();
        let texts = verdicts.iter().map(|it| searched(&it.rule, &it.code)).collect();
        Self { verdicts, corpus: Corpus::new(texts), embeddings }
    }

    /// Best first. A lapsed verdict on the finding itself is left out: it would argue that the
    /// change which ended it does not matter.
    pub fn like(&self, finding: &Finding) -> Vec<&'a Verdict> {
        let query = searched(&finding.rule.id, &code_of(finding));
        let own = finding.fingerprint.to_string();
        let matches = self.corpus.nearest(&query, 2 * MAX_EXAMPLES, self.embeddings);
        let similar = matches.iter().filter(|it| it.score >= LEAST_SIMILARITY);
        let others = similar.map(|it| self.verdicts[it.index]).filter(|it| it.fingerprint != own);
        others.take(MAX_EXAMPLES).collect()
    }
}

fn searched(rule: &str, code: &[String]) -> String {
    format!("{rule}\n{}", code.join("\n"))
}

/// The expressions of its first trace, or else of its place. Of a long trace, the source and the end.
pub(super) fn code_of(finding: &Finding) -> Vec<String> {
    let steps =
        finding.flows.iter().take(1).flat_map(|flow| &flow.steps).map(|step| &step.location);
    let expression = |it: &Location| it.excerpt.text[it.excerpt.marked.clone()].to_owned();
    let mut code: Vec<String> = steps.chain([&finding.location]).map(expression).collect();
    code.dedup();
    code.drain(1..code.len().saturating_sub(MAX_STEPS - 1).max(1));
    code
}
