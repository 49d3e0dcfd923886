//! Records that a request can fill from its whole body.

use sluice_ir::{Entry, FunctionId, Name, Op};

use super::code::{Code, Expr};
use super::conduct::Study;
use super::endpoint::Endpoint;
use super::model::{Meaning, Role};
use super::origins::BODY;
use super::resolve::Thing;
use super::spelling::plain;
use super::{Fault, Weakness};
use crate::link::Func;

pub fn mass_assignments(study: &Study<'_>, endpoints: &[Endpoint<'_>]) -> Vec<Fault> {
    let code = study.code;
    let mut faults = Vec::new();
    for endpoint in endpoints {
        for used in endpoint.uses.iter().filter(|it| it.assigned.is_whole(BODY)) {
            let fields = used.model.map(|model| code.fields_of(model)).unwrap_or_default();
            if fields.iter().any(|&name| code.words.does(name, Role::Fields)) {
                continue;
            }
            let field =
                fields.iter().find(|name| code.words.means(Meaning::PrivilegedField, &plain(name)));
            let is_account = code.words.means(Meaning::Account, &used.kind);
            let including = field.map_or(String::new(), |name| format!(", `{name}` included"));
            let detail = format!(
                "{} lets the request set every field of {}{including}",
                endpoint.title(),
                code.kind_as_written(used)
            );
            let is_likely = (field.is_some() || (is_account && fields.is_empty()))
                && !endpoint.checks_privilege();
            faults.push(endpoint.fault_at(study, used, Weakness::Assignment, detail, is_likely));
        }
        if endpoint.changes && !endpoint.checks_privilege() && !endpoint.is_for_admins {
            faults.extend(
                code.forms_of(endpoint)
                    .into_iter()
                    .filter_map(|form| open_form(study, endpoint, form)),
            );
        }
    }
    faults
}

/// A form or serializer that takes every field of its model, a privileged one among them.
fn open_form(study: &Study<'_>, endpoint: &Endpoint<'_>, form: Func) -> Option<Fault> {
    let code = study.code;
    let nested = code
        .statics(form)
        .flat_map(|it| code.functions(it.1))
        .filter(|&it| code.function(it).class.is_some());
    let settings: Vec<(Name, Expr)> =
        nested.chain([form]).flat_map(|class| code.statics(class)).collect();
    let given = |role| settings.iter().filter(move |it| code.words.does(it.0, role)).map(|it| it.1);
    let model = given(Role::Model).next()?;
    let every = given(Role::Fields).next().map_or(given(Role::Omits).next(), |fields| {
        Some(fields).filter(|&it| {
            code.text(it).is_some_and(|text| code.words.means(Meaning::EveryField, &text))
        })
    })?;
    let omitted = code.chain(given(Role::Omits)).texts;
    let class = code.functions(model).first().copied();
    let fields = class.map(|class| code.fields_of(class)).unwrap_or_default();
    let is_privileged = |name: &Name| code.words.means(Meaning::PrivilegedField, &plain(name));
    let is_redeclared = |name: &Name| code.statics(form).any(|it| it.0 == *name);
    let field =
        fields.iter().find(|it| is_privileged(it) && !omitted.contains(it) && !is_redeclared(it));
    // A library's account has privileged fields that are out of sight.
    let is_account =
        class.is_none() && code.words.means(Meaning::Account, &code.kind_named(&code.name(model)));
    if field.is_none() && !(is_account && omitted.iter().filter(|it| is_privileged(it)).count() < 2)
    {
        return None;
    }
    let site = code.site(every.at().or(model.at())?);
    let (name, field) = (
        code.function(form).name,
        field.map_or("its privileges".to_owned(), |it| format!("`{it}`")),
    );
    let detail = format!(
        "`{name}` lets {} set every field of `{}`, {field} included",
        endpoint.title(),
        code.name(model)
    );
    Some(Fault {
        weakness: Weakness::Assignment,
        site,
        steps: vec![endpoint.route.site, site],
        detail,
        is_likely: true,
    })
}

impl Code<'_> {
    /// A view class and the classes in its settings, and those that the handler calls.
    fn forms_of(&self, endpoint: &Endpoint<'_>) -> Vec<Func> {
        let calls =
            self.instructions(endpoint.route.handler).filter_map(|it| self.call(it.0.expr()));
        let class = endpoint.route.class.into_iter();
        let named =
            class.clone().flat_map(|class| self.statics(class)).flat_map(|it| self.functions(it.1));
        let all = calls
            .filter(|it| !it.arguments.is_empty())
            .flat_map(|call| self.targets(&call))
            .chain(named)
            .chain(class);
        all.filter(|&it| self.is_class(it)).collect()
    }

    /// The names of a model's fields: its class's, or the keys of its module's schemas.
    pub fn fields_of(&self, model: Func) -> Vec<Name> {
        if self.is_class(model) {
            let own = |class: Func| {
                let function = self.function(class);
                let set =
                    self.tables(self.module_id(class)).fields.iter().filter(move |(_, sets)| {
                        sets.iter().any(|it| self.things(it.0).contains(&Thing::Instance(class)))
                    });
                let listed = function.fields.iter().map(|field| field.name);
                let setters = self
                    .methods(class)
                    .filter_map(|it| self.function(it).name.strip_prefix("set").map(Name::from));
                listed
                    .chain(setters)
                    .chain(self.statics(class).map(|it| it.0))
                    .chain(set.map(|it| *it.0))
            };
            let mut names: Vec<Name> = self.lineage(model).into_iter().flat_map(own).collect();
            names.sort_by_key(|name| name.as_str());
            if !names.is_empty() || self.module(model).semantics.static_types {
                return names;
            }
        }
        let count = self.module(model).functions.len();
        let maps = (0..count)
            .flat_map(|index| self.instructions(self.link.sibling(model, FunctionId::new(index))))
            .filter_map(|(_, op)| if let Op::Map(entries) = op { Some(entries) } else { None });
        maps.flatten()
            .filter_map(|entry| if let Entry::Pair(key, _) = *entry { key.as_text() } else { None })
            .collect()
    }
}
