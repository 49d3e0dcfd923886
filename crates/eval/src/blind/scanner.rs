//! Any scanner as a reviewer: a case is vulnerable if its SARIF has a finding.

use std::time::Duration;

use super::{Case, Label, Measured, Review, Reviewer, Run};
use crate::groups::sorted_set;
use crate::matching::ends_with_segments;
use crate::{Error, Result, Scanner};

pub struct Scanning<'a> {
    pub name: &'a str,
    pub scanner: &'a Scanner,
    /// For each case.
    pub timeout: Duration,
}

impl Reviewer for Scanning<'_> {
    fn describe(&self) -> Run {
        // The command is what repeats the run. It is told nothing else.
        let command = self.scanner.published_command();
        Run { prompt_reference: Measured::of(command), ..Run::without_model(self.name) }
    }

    fn identity(&self) -> Result<String> {
        self.scanner.identity_for_files()
    }

    fn review(&self, case: &Case) -> Result<Review> {
        let Case { filename, language, source, .. } = case;
        let log = self.scanner.scan_file((filename, source), language, self.timeout)?;
        let mut notes = log.notifications.iter();
        if let Some(note) = notes.find(|note| ends_with_segments(&note.place.path, filename))
            && log.results.is_empty()
        {
            // Silence about a file that it could not read does not mean that the file is clean.
            return Err(Error::Outside(format!(
                "the scanner warned of the file: {:.200}",
                note.text
            )));
        }
        let rules = sorted_set(log.results.iter().map(|result| result.rule_id.as_str()));
        let tools = log.tools.iter().filter(|tool| !tool.name.is_empty());
        Ok(Review {
            label: Label::of(!rules.is_empty()),
            reason: (!rules.is_empty()).then(|| rules.join(", ")),
            tools: sorted_set(tools.map(ToString::to_string)),
        })
    }
}
