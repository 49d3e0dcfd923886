//! The code that a finished scan has read.

use sluice_finding::ReportPath;
use sluice_ir::{Language, Program};

use crate::Scan;

/// A source file or template, as a scan read it.
pub struct Analysed<'a> {
    pub path: &'a ReportPath,
    pub text: &'a str,
    pub in_tests: bool,
}

/// The analysed files of one language.
pub struct Code<'a> {
    pub language: Language,
    pub program: &'a Program,
    /// The text of each of the program's modules.
    pub texts: Vec<&'a str>,
}

impl Code<'_> {
    pub fn is_standard_library(&self, name: &str) -> bool {
        self.language == Language::Python && sluice_lower::is_python_standard_library(name)
    }
}

impl Scan {
    /// A page may be listed several times.
    pub fn analysed(&self) -> impl Iterator<Item = Analysed<'_>> {
        let files = self.units.iter().flat_map(|unit| &unit.files);
        files.map(|it| Analysed { path: &it.report_path, text: &it.text, in_tests: it.in_tests })
    }

    pub fn code(&self) -> Vec<Code<'_>> {
        let code = self.units.iter().filter_map(|unit| {
            Some(Code {
                language: unit.files.first()?.language,
                program: &unit.program,
                texts: unit.files.iter().map(|file| file.text.as_str()).collect(),
            })
        });
        code.collect()
    }
}
