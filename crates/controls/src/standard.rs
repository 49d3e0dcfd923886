//! The controls that are to be assessed: a table's, in a catalog's words if there is one.

use std::collections::BTreeMap;

use crate::{Catalog, CatalogControl, Entry, InputError, Table};

/// The name of the framework of a catalog that has no table.
const UNNAMED: &str = "catalog";

pub struct Standard {
    /// Only the controls to assess, each with a title and a statement.
    pub table: Table,
    /// The catalog's controls that the table says nothing of.
    pub unlisted: Vec<CatalogControl>,
    /// Where the catalog is from.
    pub catalog: Option<String>,
    /// The ids of a built-in table's controls that the catalog lacks, as a baseline does.
    pub beyond_catalog: Vec<String>,
    /// Only some controls were asked for.
    pub is_selection: bool,
}

impl Standard {
    pub fn built_in(mut table: Table, catalog: Option<Catalog>) -> Self {
        let Some(catalog) = catalog else { return Self::new(table) };
        let mut entries: BTreeMap<String, Entry> =
            table.controls.drain(..).map(|it| (it.id.clone(), it)).collect();
        let mut standard = Self::new(Table { title: catalog.title, ..table });
        for control in catalog.controls {
            match entries.remove(&control.id) {
                Some(entry) => standard.table.controls.push(entry.worded_as(control)),
                None => standard.unlisted.push(control),
            }
        }
        standard.beyond_catalog = entries.into_keys().collect();
        standard.catalog = Some(format!("`{}`, version {}", catalog.source, catalog.version));
        standard
    }

    /// With the built-in table for the catalog. If there is none, no control is checked.
    pub fn of_catalog(catalog: Catalog) -> Self {
        let table = Table::built_in().iter().find(|table| table.is_for(&catalog)).cloned();
        let empty = || Table { framework: UNNAMED.to_owned(), ..Table::default() };
        Self::built_in(table.unwrap_or_else(empty), Some(catalog))
    }

    /// A user's table, from the file `name`. It may name no control that the catalog lacks.
    pub fn custom(name: &str, table: Table, catalog: Option<Catalog>) -> Result<Self, InputError> {
        let given: BTreeMap<&str, &CatalogControl> =
            catalog.iter().flat_map(|it| &it.controls).map(|it| (&*it.id, it)).collect();
        for (index, entry) in table.controls.iter().enumerate() {
            let cause = match (&catalog, given.get(&*entry.id)) {
                (Some(catalog), None) => catalog.why_not(&entry.id),
                (None, _) if entry.title.is_empty() => {
                    "it has no `title`; write one, or give its catalog with --catalog".to_owned()
                }
                (_, control) if control.is_none_or(|it| it.statement.is_empty()) => {
                    if !entry.statement.is_empty() {
                        continue;
                    }
                    "it has no `statement`, and no catalog gives it one".to_owned()
                }
                _ => continue,
            };
            return Err(entry.error(name, index, cause));
        }
        Ok(Self::built_in(table, catalog))
    }

    /// Keeps only the controls with these ids or labels, unless there are none.
    pub fn select(&mut self, names: &[String]) -> Result<(), String> {
        let entries = self.table.controls.iter().map(|it| [&*it.id, it.label()]);
        let all =
            Vec::from_iter(entries.chain(self.unlisted.iter().map(|it| [&*it.id, &it.label])));
        let id_of = |name: &String| {
            let found = all.iter().find(|own| own.iter().any(|it| it.eq_ignore_ascii_case(name)));
            found.map(|[id, _]| id.to_string()).ok_or_else(|| {
                let example = all.first().map_or("", |[id, _]| id);
                format!(
                    "there is no control `{name}` in {}; its first is `{example}`",
                    self.title()
                )
            })
        };
        let ids = names.iter().map(id_of).collect::<Result<Vec<_>, _>>()?;
        self.is_selection = !ids.is_empty();
        if self.is_selection {
            self.table.controls.retain(|it| ids.contains(&it.id));
            self.unlisted.retain(|it| ids.contains(&it.id));
        }
        Ok(())
    }

    pub fn title(&self) -> &str {
        &self.table.title
    }

    fn new(mut table: Table) -> Self {
        if table.title.is_empty() {
            table.title.clone_from(&table.framework);
        }
        let (unlisted, beyond_catalog) = Default::default();
        Self { table, unlisted, catalog: None, beyond_catalog, is_selection: false }
    }
}

impl Table {
    /// Ids alone do not tell: many catalogs have an `ac-3`.
    fn is_for(&self, catalog: &Catalog) -> bool {
        let shared = catalog.controls.iter().filter_map(|control| {
            let entry = self.controls.iter().find(|entry| entry.id == control.id)?;
            Some(if entry.title.eq_ignore_ascii_case(&control.title) { 1 } else { -1 })
        });
        shared.sum::<i32>() > 0
    }
}

impl Catalog {
    fn why_not(&self, id: &str) -> String {
        let source = &self.source;
        let is_meant = |it: &&CatalogControl| {
            it.id.eq_ignore_ascii_case(id) || it.label.eq_ignore_ascii_case(id)
        };
        match self.controls.iter().find(is_meant) {
            _ if self.withdrawn.contains(id) => format!("it is withdrawn in {source}"),
            Some(meant) => format!("there is no such control in {source}; write `{}`", meant.id),
            None => format!("there is no such control in {source}"),
        }
    }
}

impl Entry {
    /// Its id as people write it.
    pub fn label(&self) -> &str {
        if self.label.is_empty() { &self.id } else { &self.label }
    }

    /// A control that its catalog gives no named statement stands for that itself.
    pub(crate) fn statement_id(&self) -> String {
        self.statement_id.clone().unwrap_or_else(|| format!("{}_smt", self.id))
    }

    fn worded_as(self, control: CatalogControl) -> Self {
        let CatalogControl { id, label, title, statement, statement_id } = control;
        Self {
            title: if title.is_empty() { self.title } else { title },
            statement: if statement.is_empty() { self.statement } else { statement },
            label,
            statement_id: statement_id.or(Some(id)),
            ..self
        }
    }
}
