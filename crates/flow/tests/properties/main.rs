//! Properties of the engine, on random programs whose behaviour a small interpreter knows.

mod execution;
mod syntax;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sluice_flow::model::{ModelFile, Models, RuleSpec, SourceKind};
use sluice_flow::{Options, Outcome};
use sluice_ir::{Language, Program};

const MODELS: &str = r#"
model = [
  { names = ["receive"], source = "remote" },
  { names = ["run"], sink = "injection", at = ["0"] },
  { names = ["connection.send"], sink = "injection", at = ["0"] },
  { names = ["escape"], sanitizes = ["injection"] },
  { names = ["*.append"], op = "push", on = ["this", "0"] },
  { names = ["*.pop"], op = "pop", on = ["this"] },
]
"#;

fn analyse(text: &str, threads: usize) -> Outcome {
    let rule = RuleSpec {
        id: "injection".into(),
        sources: vec![SourceKind::Remote],
        ..RuleSpec::default()
    };
    let models = Models::compile(&[rule], &[toml::from_str::<ModelFile>(MODELS).unwrap()]).unwrap();
    let paths = vec!["app.py".to_owned()];
    let modules = vec![sluice_lower::lower(Language::Python, &paths[0], text).unwrap().module];
    let links = sluice_lower::resolve(
        Language::Python,
        &sluice_lower::Project { modules: &modules, paths: &paths, manifests: &[] },
    );
    let program = Program { modules, paths, links, is_test: vec![false], ..Program::default() };
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(sluice_flow::STACK_SIZE);
    pool.build().unwrap().install(|| {
        sluice_flow::analyse(&program, &models, Options { audit: true, lists_calls: true })
    })
}

/// The lines, counted from 0, of the places to fix.
fn reported_lines(text: &str) -> BTreeSet<usize> {
    analyse(text, 1)
        .flaws
        .iter()
        .map(|flaw| text[..flaw.site.span.start as usize].matches('\n').count())
        .collect()
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn input_that_reaches_a_sink_is_reported(mut script in syntax::script(true)) {
        let text = script.print();
        let (reached, reported) = (execution::tainted_sinks(&script), reported_lines(&text));
        let missed = reached.iter().find(|way| !way.iter().any(|line| reported.contains(line)));
        prop_assert_eq!(missed, None, "in\n{}", text);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn without_branches_or_helpers_nothing_else_is_reported(mut script in syntax::script(false)) {
        let text = script.print();
        let reached: BTreeSet<usize> = execution::tainted_sinks(&script).into_iter().flatten().collect();
        prop_assert_eq!(reached, reported_lines(&text), "in\n{}", text);
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn the_number_of_threads_changes_nothing(scripts in prop::collection::vec(syntax::script(true), 40)) {
        let numbered = scripts.into_iter().enumerate().map(|(index, mut script)| script.print().replace("step", &format!("step{index}_")));
        let text: String = numbered.collect();
        let outcome = analyse(&text, 1);
        prop_assert!(!outcome.flaws.is_empty());
        prop_assert_eq!(format!("{outcome:?}"), format!("{:?}", analyse(&text, 4)));
    }
}

#[test]
fn an_argument_keeps_its_class_down_a_long_chain_of_calls() {
    let link = |index| format!("def f{index}(it):\n    f{}(it)\n", index + 1);
    let chain: String = (0..500).map(link).collect();
    let text = format!(
        "def f500(it):\n    it.send(receive())\n{chain}def start():\n    f0(connection())\n"
    );
    assert_eq!(reported_lines(&text), BTreeSet::from([1]));
    assert!(analyse(&text, 1).cut_short.is_empty());
}
