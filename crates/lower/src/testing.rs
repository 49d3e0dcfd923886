//! What the front ends' tests ask of a module.

use proptest::test_runner::{Config, RngSeed};
use sluice_ir::{Callee, Module, Op};

/// Settings under which a property test tries the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(cases) }
}

pub fn operations(module: &Module) -> impl Iterator<Item = &Op> {
    module.functions.iter().flat_map(|function| &function.instructions).map(|each| &each.op)
}

pub fn called_methods(module: &Module) -> Vec<&str> {
    let name = |op: &Op| match op {
        Op::Call(Callee::Method { name, .. }, _) => Some(name.as_str()),
        _ => None,
    };
    operations(module).filter_map(name).collect()
}
