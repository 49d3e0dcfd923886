//! The closed list of flaws that a hunt can report, each as a rule.

use sluice_finding::{Confidence, Cwe, Family, LLM_SCANNER, RuleInfo, Severity};

pub struct Description {
    pub family: Family,
    title: &'static str,
    pub meaning: &'static str,
    remedy: &'static str,
    /// The broadest number in the family.
    cwe: u32,
    severity: Severity,
}

pub const FAMILIES: [Description; 9] = [
    Description {
        family: Family::Injection,
        title: "Injection",
        meaning: "input is interpreted as a query, command, code or template",
        remedy: "Keep the query, command or template constant, and pass input to it as data.",
        cwe: 77,
        severity: Severity::High,
    },
    Description {
        family: Family::Path,
        title: "Path traversal",
        meaning: "input chooses a file",
        remedy: "Resolve the path, and check that it lies in the folder that is meant.",
        cwe: 22,
        severity: Severity::High,
    },
    Description {
        family: Family::Deserialization,
        title: "Unsafe deserialization",
        meaning: "input is turned into live objects",
        remedy: "Read input with a format that gives only plain data.",
        cwe: 502,
        severity: Severity::High,
    },
    Description {
        family: Family::AccessControl,
        title: "Broken access control",
        meaning: "a check of identity, permission or ownership is absent or wrong",
        remedy: "Check who is calling, and that they may act on this object, before acting.",
        cwe: 284,
        severity: Severity::High,
    },
    Description {
        family: Family::OutputEncoding,
        title: "Unescaped output",
        meaning: "input lands unescaped in a page or a header",
        remedy: "Escape the value for the place where it is written.",
        cwe: 116,
        severity: Severity::Medium,
    },
    Description {
        family: Family::UntrustedDestination,
        title: "Untrusted destination",
        meaning: "input chooses the target of a request or a redirect",
        remedy: "Parse the address, and compare its scheme and host with a fixed list.",
        cwe: 441,
        severity: Severity::Medium,
    },
    Description {
        family: Family::Prototype,
        title: "Untrusted keys",
        meaning: "input chooses the keys of a merge or an assignment",
        remedy: "Copy only the keys that are expected.",
        cwe: 915,
        severity: Severity::Medium,
    },
    Description {
        family: Family::ConfigSecrets,
        title: "Lax setting",
        meaning: "a setting is lax, cryptography is weak or a credential is shipped",
        remedy: "Use the strict setting or a current algorithm, and keep credentials out of the code.",
        cwe: 16,
        severity: Severity::Medium,
    },
    Description {
        family: Family::Memory,
        title: "Memory error",
        meaning: "memory is used out of bounds or after it is freed",
        remedy: "Check each length against the size of its buffer, and each pointer's lifetime.",
        cwe: 119,
        severity: Severity::High,
    },
];

impl Description {
    pub fn rule(&self) -> RuleInfo {
        RuleInfo {
            id: format!("{LLM_SCANNER}/{}", self.family.name()),
            title: self.title.to_owned(),
            cwes: vec![Cwe(self.cwe)],
            severity: self.severity,
            precision: Confidence::Medium,
            description: format!("A language model suspects that {}.", self.meaning),
            remedy: self.remedy.to_owned(),
            url: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_is_scored_as_its_own_family() {
        for description in &FAMILIES {
            assert_eq!(description.rule().cwes[0].family(), Some(description.family));
        }
    }
}
