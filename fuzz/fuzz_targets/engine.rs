//! The flow engine on whatever the front ends give, with the built-in models.
#![no_main]

use sluice_flow::Options;
use sluice_fuzz::{Files, SCANNER, assert_within, default_config, programs};

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let (config, options) = (default_config(), Options { audit: true, lists_calls: true });
    for (language, program) in programs(files) {
        let models = config.rules.models(language).unwrap();
        for flaw in SCANNER.run(|| sluice_flow::analyse(&program, models, options)).flaws {
            let steps = flaw.flows.iter().flat_map(|flow| &flow.steps);
            for site in steps.map(|step| step.site).chain([flaw.site]) {
                assert_within(&files.text(&program.paths[site.module.index()]).unwrap(), site.span);
            }
        }
    }
}
