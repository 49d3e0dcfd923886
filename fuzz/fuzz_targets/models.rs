//! `models.toml` and a rule's `flow.toml`, compiled alone and applied to the other files.
#![no_main]

use sluice_flow::Options;
use sluice_flow::model::{ModelFile, Models, RuleSpec, SourceKind};
use sluice_fuzz::{Files, SCANNER, default_config, programs};
use sluice_rules::Document;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let document = |name| Document::new(name, files.text(name).unwrap_or_default());
    let (written, config) = (document("models.toml"), default_config());
    let Ok(file) = written.parse::<ModelFile>() else { return };
    let Ok(mut flow) = document("flow.toml").parse::<RuleSpec>() else { return };
    flow.sources.push(SourceKind::Remote);
    let named = config.rules.rules().into_iter().filter(|it| written.text().contains(it.id()));
    let rules = Vec::from_iter(named.map(|it| RuleSpec { id: it.id().into(), ..flow.clone() }));
    let Ok(models) = Models::compile(&rules, &[file]) else { return };
    if models.check_patterns().is_ok() {
        for (_, program) in programs(files) {
            SCANNER.run(|| sluice_flow::analyse(&program, &models, Options::default()));
        }
    }
}
