//! An assessment for people, and for other tools.
//!
//! `sheet` and `facts` word it once; `text`, `markdown` and `html` only lay that out.

mod facts;
mod html;
mod json;
mod markdown;
pub(crate) mod sheet;
mod text;

use std::io::{self, Write};

use self::sheet::Sheet;
use crate::{Assessment, oscal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text {
        colour: bool,
    },
    Markdown,
    Html,
    /// Assessment results.
    Oscal,
    /// A scan's report, with the assessment beside the findings.
    Json,
    /// The findings alone, with their controls.
    Sarif,
}

impl Assessment<'_> {
    /// Returns a sentence for each thing that the format's limits left out.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<Vec<String>> {
        match format {
            Format::Text { colour } => text::write(&Sheet::new(self), colour, out)?,
            Format::Markdown => markdown::write(&Sheet::new(self), out)?,
            Format::Html => html::write(&Sheet::new(self), out)?,
            Format::Oscal => oscal::write_results(self, out)?,
            Format::Json => json::write(self, out)?,
            Format::Sarif => {
                return sluice_report::write(self.result, sluice_report::Format::Sarif, out);
            }
        }
        Ok(Vec::new())
    }
}
