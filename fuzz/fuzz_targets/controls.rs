//! `catalog.json`, `table.json`, and the checks of SBOMs, policies and CI among the other files.
#![no_main]

use std::io;

use sluice_controls::{Assessment, Catalog, Format, Repository, Scope, Standard, Table};
use sluice_fuzz::{Files, Project, default_config};
use sluice_scan::{Config, Survey};

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let config = default_config();
    let Some(standard) = standard(files, &config) else { return };
    let project = Project::new(files);
    let (target, mut scan) = (project.target(), project.scan(&config));
    let survey = Survey::new(&target, &config).unwrap();
    let repository =
        Repository::check(&standard.table, &survey, &[], "2030-01-01", &mut scan.result);
    let scope = Scope::new(&scan, &survey, &config, repository, Default::default()).unwrap();
    sluice_controls::refer(&mut scan.result, std::slice::from_ref(&standard.table));
    let assessment = Assessment::new(&standard, &scope, &scan.result);
    for format in [Format::Text { colour: false }, Format::Markdown, Format::Html, Format::Oscal] {
        assessment.write(format, &mut io::sink()).unwrap();
    }
    if !standard.table.controls.is_empty() {
        let mut written = Vec::new();
        sluice_controls::write_catalog(&standard, Default::default(), &mut written).unwrap();
        Catalog::parse("written", str::from_utf8(&written).unwrap()).unwrap();
    }
}

fn standard(files: &Files, config: &Config) -> Option<Standard> {
    let catalog = files.text("catalog.json").map(|text| Catalog::parse("catalog", &text));
    match (files.text("table.json"), catalog.transpose().ok()?) {
        (Some(text), catalog) => {
            let table = Table::parse("table", &text, &sluice_controls::known_rules(config)).ok()?;
            Standard::custom("table", table, catalog).ok()
        }
        (None, Some(catalog)) => Some(Standard::of_catalog(catalog)),
        (None, None) => Some(Standard::built_in(Table::built_in()[0].clone(), None)),
    }
}
