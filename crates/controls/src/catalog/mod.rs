//! Reads the controls of an OSCAL catalog in JSON. Whatever else it holds is ignored.

mod download;
mod prose;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use sluice_scan::Survey;

use self::prose::{Parameter, Prose};
use crate::input::{self, InputError, TOKEN_FORM, is_token};

const OTHER_MODELS: [&str; 6] = [
    "assessment-plan",
    "assessment-results",
    "component-definition",
    "mapping-collection",
    "plan-of-action-and-milestones",
    "system-security-plan",
];

#[derive(Debug)]
pub struct Catalog {
    /// Its file, or its address without any credentials.
    pub source: String,
    pub title: String,
    pub version: String,
    /// In the catalog's order, with each enhancement after its control.
    pub controls: Vec<CatalogControl>,
    /// The ids of those that are withdrawn, which are not among the controls.
    pub withdrawn: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct CatalogControl {
    pub id: String,
    /// The id as people write it.
    pub label: String,
    pub title: String,
    /// As plain text on one line; empty if it has none.
    pub statement: String,
    pub statement_id: Option<String>,
}

#[derive(Deserialize)]
struct Document {
    catalog: Root,
}

#[derive(Deserialize)]
struct Root {
    metadata: Metadata,
    #[serde(default)]
    params: Vec<Parameter>,
    #[serde(default)]
    groups: Vec<Group>,
    #[serde(default)]
    controls: Vec<Control>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Metadata {
    title: String,
    version: String,
    oscal_version: String,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    params: Vec<Parameter>,
    #[serde(default)]
    groups: Vec<Group>,
    #[serde(default)]
    controls: Vec<Control>,
}

#[derive(Deserialize)]
struct Control {
    id: String,
    title: String,
    #[serde(default)]
    params: Vec<Parameter>,
    #[serde(default)]
    props: Vec<Property>,
    #[serde(default)]
    parts: Vec<Part>,
    #[serde(default)]
    controls: Vec<Control>,
}

#[derive(Deserialize)]
struct Part {
    name: String,
    id: Option<String>,
    prose: Option<String>,
    #[serde(default)]
    props: Vec<Property>,
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: String,
    class: Option<String>,
}

/// All that a catalog declares, at any depth. A statement may use any parameter.
#[derive(Default)]
struct Contents<'a> {
    controls: Vec<&'a Control>,
    parameters: Vec<&'a Parameter>,
}

impl Catalog {
    /// From a file, or from an address that starts with `https://` or `http://`.
    pub fn load(source: &Path) -> Result<Self, InputError> {
        if let Some(address) = source.to_str().filter(|it| download::is_address(it)) {
            let name = download::without_credentials(address);
            let text = download::text(address).map_err(|cause| InputError::new(&name, cause))?;
            return Self::parse(&name, &text);
        }
        let name = source.display().to_string();
        Self::parse(&name, &Survey::read(source).map_err(|cause| InputError::new(&name, cause))?)
    }

    /// `name` is where the text is from.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        let refused = |cause: String| InputError::new(name, cause);
        check_root(&input::parse(name, text)?).map_err(refused)?;
        let Root { metadata, params, groups, controls } =
            input::parse::<Document>(name, text)?.catalog;
        if !metadata.oscal_version.trim().trim_start_matches(['v', 'V']).starts_with("1.") {
            let version = metadata.oscal_version;
            return Err(refused(format!(
                "its `oscal-version` is `{version}`, and sluice reads 1.x"
            )));
        }
        let (top, mut contents) = (Group { params, groups, controls }, Contents::default());
        contents.add_group(&top);
        let mut prose = Prose::new(&contents.parameters, text.len());
        let mut catalog = Self {
            source: name.to_owned(),
            title: prose::plain(&metadata.title),
            version: input::one_line(&metadata.version),
            controls: Vec::new(),
            withdrawn: BTreeSet::new(),
        };
        let mut ids = BTreeSet::new();
        for control in contents.controls {
            let refused = |cause| refused(format!("in the control `{}`: {cause}", control.id));
            if !ids.insert(&control.id) {
                return Err(refused("its id is repeated".to_owned()));
            } else if control.is_withdrawn() {
                catalog.withdrawn.insert(control.id.clone());
            } else {
                catalog.controls.push(control.read(&mut prose).map_err(refused)?);
            }
        }
        if catalog.controls.is_empty() {
            return Err(refused("it has no controls".to_owned()));
        }
        Ok(catalog)
    }
}

fn check_root(keys: &BTreeMap<String, IgnoredAny>) -> Result<(), String> {
    if keys.contains_key("catalog") {
        return Ok(());
    }
    Err(if keys.contains_key("profile") {
        "it is an OSCAL profile, and no catalog: a profile only selects controls from catalogs. \
         Give the catalog that it resolves to, which is often published beside it"
            .to_owned()
    } else if let Some(model) = OTHER_MODELS.iter().find(|it| keys.contains_key(**it)) {
        format!("its root is OSCAL's `{model}`, and not `catalog`")
    } else if keys.contains_key("framework") {
        "it is a table of controls, and no OSCAL catalog; --table takes those".to_owned()
    } else {
        "it is no OSCAL catalog: its root has no key `catalog`".to_owned()
    })
}

impl<'a> Contents<'a> {
    fn add_group(&mut self, group: &'a Group) {
        self.parameters.extend(&group.params);
        group.controls.iter().for_each(|control| self.add_control(control));
        group.groups.iter().for_each(|group| self.add_group(group));
    }

    fn add_control(&mut self, control: &'a Control) {
        self.controls.push(control);
        self.parameters.extend(&control.params);
        control.controls.iter().for_each(|control| self.add_control(control));
    }
}

impl Control {
    fn is_withdrawn(&self) -> bool {
        self.props
            .iter()
            .any(|it| it.name == "status" && it.value.eq_ignore_ascii_case("withdrawn"))
    }

    fn read(&self, prose: &mut Prose<'_>) -> Result<CatalogControl, String> {
        let statement = self.parts.iter().find(|part| part.name == "statement");
        let statement_id = statement.and_then(|part| part.id.clone());
        if let Some(id) = [&self.id].into_iter().chain(&statement_id).find(|id| !is_token(id)) {
            return Err(format!("`{id}` is no id: {TOKEN_FORM}"));
        }
        let mut written = String::new();
        statement.inspect(|part| part.write(&mut written));
        Ok(CatalogControl {
            id: self.id.clone(),
            label: label(&self.props).map_or(self.id.clone(), input::one_line),
            title: prose::plain(&self.title),
            statement: prose.filled(&written)?,
            statement_id,
        })
    }
}

impl Part {
    /// Its prose and that of its parts, depth first, each after its label.
    fn write(&self, out: &mut String) {
        let label = label(&self.props).filter(|_| self.name != "statement");
        out.extend(label.into_iter().chain(self.prose.as_deref()).flat_map(|text| [text, " "]));
        self.parts.iter().for_each(|part| part.write(out));
    }
}

/// A label with a class is a spelling for some special use.
fn label(properties: &[Property]) -> Option<&str> {
    let labels = properties.iter().filter(|it| it.name == "label" && !it.value.trim().is_empty());
    labels.min_by_key(|it| it.class.is_some()).map(|it| &*it.value)
}
