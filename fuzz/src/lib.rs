//! What the fuzz targets share.

mod files;
mod mutate;
mod programs;
mod project;

pub use files::Files;
pub use mutate::{cross, mutate};
pub use programs::{assert_within, programs};
pub use project::{Project, SCANNER, assert_reportable, default_config};

/// Declares a target whose input is [`Files`].
#[macro_export]
macro_rules! target {
    ($check:path) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $check(&$crate::Files::parse(input)));
        libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(input, size, most, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|one: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
            $crate::cross(one, other, out, seed)
        });
    };
}
