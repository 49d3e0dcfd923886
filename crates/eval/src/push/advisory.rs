//! Fixed flaws, from OSV advisories or from the label format of the `real` benchmark.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use sluice_finding::Family;
use sluice_report::sarif_reader::{cwes_in_value, items};

use super::filter::family_named;
use crate::benchmarks::{github, real};
use crate::validate::files_to_check;
use crate::weakness::{self, Cwe};
use crate::{Error, Result, files, pattern};

static COMMIT_LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(https://[^/?#]+/[^?#]+?)(?:/-|/pull/\d+)?/commits?/([0-9a-fA-F]{7,64})\b")
});

/// One advisory and one commit that fixes it.
#[derive(Clone, Debug)]
pub struct Advisory {
    pub id: String,
    pub text: String,
    pub url: String,
    pub cwes: Vec<Cwe>,
    pub family: String,
    pub fix: String,
    /// The commit in which `sites` were labelled.
    pub vulnerable: Option<String>,
    pub sites: Vec<real::Site>,
    pub label_source: String,
}

/// Also returns a note on each advisory that cannot be used.
pub fn read_all(paths: &[PathBuf]) -> Result<(Vec<Advisory>, Vec<String>)> {
    let (mut advisories, mut notes) = (Vec::new(), Vec::new());
    for path in files_to_check(paths, &[".json", ".jsonl"])? {
        let values: Vec<Value> = files::read_json_lines(&path)?;
        if values.first().is_some_and(|first| first.get("repo").is_some()) {
            for entry in real::entries(&path)? {
                let id = entry.id.clone();
                match labelled(entry, &path)? {
                    Some(advisory) => advisories.push(advisory),
                    None => notes.push(format!("{id} names no fix")),
                }
            }
            continue;
        }
        // The answer to a query of OSV's API holds several.
        let records = values.iter().flat_map(|value| {
            value["vulns"].as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
        });
        for record in records {
            let found = from_osv(record, &path)?;
            let id = files::plain(&record["id"]);
            if !record["withdrawn"].is_null() {
                notes.push(format!("{id} is withdrawn"));
            } else if found.is_empty() {
                notes.push(format!("{id} names no fix commit"));
            } else {
                advisories.extend(found);
            }
        }
    }
    Ok((advisories, notes))
}

fn labelled(entry: real::Entry, path: &Path) -> Result<Option<Advisory>> {
    let cwes: Vec<_> = entry.cwes.iter().filter_map(|label| weakness::parse(label)).collect();
    let named = entry.family.as_deref().map(family_named).transpose();
    let named = named.map_err(|error| Error::invalid(path, format!("{}: {error}", entry.id)))?;
    Ok(entry.fixed.map(|fix| Advisory {
        id: entry.id,
        text: entry.advisory_text,
        url: github(&entry.repo),
        family: named.unwrap_or_else(|| family_of(&cwes)),
        cwes,
        fix,
        vulnerable: Some(entry.vulnerable).filter(|commit| !commit.is_empty()),
        sites: entry.sites,
        label_source: entry.label_source,
    }))
}

fn from_osv(record: &Value, path: &Path) -> Result<Vec<Advisory>> {
    let not_osv =
        || Error::invalid(path, "neither OSV, which has an `id`, nor labels with a `repo`");
    let id = record["id"].as_str().ok_or_else(not_osv)?;
    let version = record["schema_version"].as_str().unwrap_or("1.0.0");
    if !version.starts_with("1.") {
        let cause = format!("{id} has schema_version {version}, and this release reads only 1.x");
        return Err(Error::invalid(path, cause));
    }
    let affected = || items(&record["affected"]).iter();
    let details = [record].into_iter().chain(affected()).map(|it| &it["database_specific"]);
    let cwes = details.flat_map(|it| [&it["cwe_ids"], &it["cwes"]]).flat_map(cwes_in_value);
    let cwes: Vec<_> = cwes.collect();
    let text = ["summary", "details"].map(|key| record[key].as_str().unwrap_or_default());
    let advisory = |(url, fix): (String, String)| Advisory {
        id: id.to_owned(),
        text: text.join("\n\n").trim().to_owned(),
        url,
        cwes: cwes.clone(),
        family: family_of(&cwes),
        fix,
        vulnerable: None,
        sites: Vec::new(),
        label_source: String::new(),
    };

    let links = |kind: &str| {
        let of_kind = items(&record["references"]).iter().filter(|link| link["type"] == kind);
        let found = of_kind.filter_map(|link| COMMIT_LINK.captures(link["url"].as_str()?));
        found.map(|parts| (parts[1].to_owned(), parts[2].to_lowercase())).collect::<Vec<_>>()
    };
    let ranges =
        affected().flat_map(|it| items(&it["ranges"]).iter()).filter(|it| it["type"] == "GIT");
    let ends = ranges.flat_map(|range| {
        let end = |event: &Value| {
            Some((range["repo"].as_str()?.to_owned(), event["fixed"].as_str()?.to_owned()))
        };
        items(&range["events"]).iter().filter_map(end)
    });
    // A range often ends at a release, and not at the fix. GitHub's advisories call every link WEB.
    let choices = [links("FIX"), ends.collect(), links("WEB")];
    let mut fixes = choices.into_iter().find(|fixes| !fixes.is_empty()).unwrap_or_default();
    // One commit may be linked twice, and by a shortened id.
    fixes.sort_by(|one, other| other.1.cmp(&one.1));
    fixes.dedup_by(|shorter, longer| longer.1.starts_with(&shorter.1));
    Ok(fixes.into_iter().map(advisory).collect())
}

fn family_of(cwes: &[Cwe]) -> String {
    cwes.iter().find_map(|cwe| cwe.family()).map_or(Family::UNKNOWN, Family::name).to_owned()
}
