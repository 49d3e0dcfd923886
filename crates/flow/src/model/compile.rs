//! Checks written models and turns them into the form that the engine consults.

use sluice_ir::Constant;

use super::names::expand;
use super::{
    Callback, Condition, ConditionSpec, Convention, ConventionSpec, Entry, EntryId, Fill, Given,
    Handler, HandlerId, HandlerSpec, LazyPattern, Literal, Matching, ModelFile, ModelSpec, Models,
    Place, Predicate, Returns, Rule, RuleId, RuleSpec, SourceKind,
};
use crate::access::model::Vocabulary;
use crate::domain::marks::{self, Marks};

#[derive(Debug, thiserror::Error)]
#[error("model for {name}: {problem}")]
pub struct ModelError {
    pub name: String,
    pub problem: String,
}

/// Marks have one bit for each such rule, and for each further name that a rule reserves.
const TOO_MANY_RULES: &str =
    "too many rules have `flow.sources`; let this one's sinks name another";

type Checked<T> = Result<T, String>;

struct Compiler<'a> {
    rules: &'a [RuleSpec],
    models: Models,
    /// Every rule's reserved names, with their bits.
    reserved: Vec<(RuleId, &'a str, u64)>,
}

impl Models {
    /// The models of one language. Only the first 63 rules may have sources.
    pub fn compile(rules: &[RuleSpec], files: &[ModelFile]) -> Result<Self, ModelError> {
        let mut compiler = Compiler { rules, models: Self::default(), reserved: Vec::new() };
        let about = |name: &str| {
            let name = name.to_owned();
            move |problem| ModelError { name, problem }
        };
        for (index, rule) in rules.iter().enumerate() {
            compiler.add_rule(RuleId::new(index), rule).map_err(about(&rule.id))?;
        }
        compiler.note_sinks(files.iter().flat_map(|file| &file.models));
        let (checks, models): (Vec<_>, Vec<_>) =
            files.iter().flat_map(|file| &file.models).partition(|model| compiler.is_check(model));
        let about_model = |model: &ModelSpec, problem| {
            about(model.names.first().map_or("an entry without names", String::as_str))(problem)
        };
        for model in models {
            compiler.add_model(model).map_err(|problem| about_model(model, problem))?;
        }
        for convention in files.iter().flat_map(|file| &file.conventions) {
            compiler.add_convention(convention).map_err(about("a convention"))?;
        }
        compiler.models.access = Vocabulary::new(rules, files).map_err(about("a router"))?;
        compiler.models.names.link_inherited();
        for model in checks {
            compiler.add_to_inherited(model).map_err(|problem| about_model(model, problem))?;
        }
        Ok(compiler.models)
    }

    /// Compiles every pattern now, where `compile` leaves each to its first use.
    pub fn check_patterns(&self) -> Result<(), ModelError> {
        let conditions =
            self.entries.iter().flat_map(|entry| entry.when.iter().chain(&entry.unless));
        let in_conditions = conditions.filter_map(Condition::pattern);
        let in_conventions = self
            .conventions
            .iter()
            .flat_map(|each| each.parameters.iter().chain(&each.function).chain(&each.file));
        let in_rules = self.rules.iter().flat_map(Rule::patterns);
        in_conditions
            .chain(in_conventions)
            .chain(in_rules)
            .chain(self.access.patterns())
            .chain(self.handlers.iter().flat_map(|handler| &handler.numbers))
            .try_for_each(|pattern| match pattern.compiled() {
                Ok(_) => Ok(()),
                Err(error) => Err(ModelError {
                    name: format!("the pattern `{}`", pattern.source),
                    problem: error.to_string(),
                }),
            })
    }
}

impl<'a> Compiler<'a> {
    fn add_rule(&mut self, id: RuleId, rule: &'a RuleSpec) -> Checked<()> {
        if !rule.sources.is_empty() && id.bit() == 0 {
            return Err(TOO_MANY_RULES.into());
        }
        let safe = self.reserve_names(id, rule)?;
        if !rule.sources.contains(&SourceKind::Predictable) {
            self.models.harmless.safe |= safe | marks::INERT;
        }
        let choices = |lists: &[String]| -> Checked<Vec<u64>> {
            lists.iter().map(|marks| flags(marks.split_whitespace())).collect()
        };
        self.models.rules.push(Rule {
            excused_by: rule.excused_by.as_ref().map(LazyPattern::new),
            confirmed_by: rule.confirmed_by.as_ref().map(LazyPattern::new),
            excused_under: rule.excused_under.as_ref().map(LazyPattern::new),
            prelude_names: rule.prelude_names.as_ref().map(LazyPattern::new),
            option_rule: rule.option_rule.as_deref().and_then(|rule| self.rule(rule).ok()),
            sources: rule.sources.clone(),
            safe_when: choices(&rule.safe_when)?,
            library_when: choices(&rule.library_when)?,
            library_except: rule.library_except.as_ref().map(LazyPattern::new),
            library_names: rule.library_names.as_ref().map(LazyPattern::new),
            library_steps: rule.library_steps,
            library_markup: rule.library_markup,
            stored_when: choices(&rule.stored_when)?,
            safe,
            sink_names: rule.sink_names.as_ref().map(LazyPattern::new),
            compared_names: rule.compared_names.as_ref().map(LazyPattern::new),
            takes_literals: rule.sources == [SourceKind::Literal],
            report_at_source: rule.report_at_source,
            report_at_sink: rule.report_at_sink,
            backtracking: rule.backtracking,
            is_shallow: rule.shallow,
        });
        Ok(())
    }

    /// The first reserved name has the rule's own bit, and the others take bits that no rule has.
    fn reserve_names(&mut self, id: RuleId, rule: &'a RuleSpec) -> Checked<u64> {
        let mut safe = id.bit();
        for (index, names) in rule.reserved_names.iter().enumerate() {
            let has_no_sources =
                |at: usize| self.rules.get(at).is_none_or(|it| it.sources.is_empty());
            let mut spare = (0..63).rev().filter(|&at| has_no_sources(at)).map(|at| 1 << at);
            let spare = spare.find(|&bit| self.reserved.iter().all(|known| known.2 != bit));
            let bit = if index == 0 { safe } else { spare.ok_or(TOO_MANY_RULES)? };
            self.reserved.extend(names.split('|').map(|name| (id, name, bit)));
            safe |= bit;
        }
        Ok(safe)
    }

    /// Sees what the sinks of this language need of the analysis.
    fn note_sinks<'m>(&mut self, models: impl Iterator<Item = &'m ModelSpec>) {
        self.models.number = self.models.harmless;
        for model in models {
            self.models.backtracks |= model.backtracks.is_some();
            let overflows = model.fills.as_ref().and_then(|fill| fill.overflows.as_ref());
            if let Some(Ok(rule)) = overflows.map(|rule| self.rule(rule)) {
                self.models.number.safe &= !rule.bit();
                self.models.has_buffers = true;
            }
            if let Some(Ok(rule)) = overflows.or(model.sink.as_ref()).map(|rule| self.rule(rule)) {
                let RuleSpec { any_supplier, sources, .. } = &self.rules[rule.index()];
                self.models.follows_local_input |=
                    *any_supplier && sources.contains(&SourceKind::Local);
                for &(_, name, bit) in self.reserved.iter().filter(|known| known.0 == rule) {
                    if self.models.reserved.iter().all(|known| known.0 != name) {
                        self.models.reserved.push((name.into(), bit));
                    }
                }
            }
        }
    }

    fn add_model(&mut self, model: &ModelSpec) -> Checked<()> {
        if model.names.is_empty() {
            return Err("`names` is missing".into());
        }
        let mut bases = Vec::new();
        for base in &model.extends {
            self.models.names.insert_all(base, &mut |_, base| bases.push(base))?;
        }
        let only_extends = *model
            == ModelSpec {
                names: model.names.clone(),
                extends: model.extends.clone(),
                keeps_fields: model.keeps_fields,
                ..ModelSpec::default()
            };
        let id = EntryId::new(self.models.entries.len());
        if !only_extends {
            let entry = self.entry(model)?;
            self.models.entries.push(entry);
        }
        model.names.iter().try_for_each(|pattern| {
            self.models.names.insert_all(pattern, &mut |names, node| {
                bases.iter().for_each(|&base| names.add_base(node, base));
                self.models.keepers.extend(model.keeps_fields.then_some(node));
                if !only_extends {
                    names.add_entry(node, id);
                }
            })
        })
    }

    /// The rule that an entry's `sink` or `flag` names.
    fn rule_of(&self, model: &ModelSpec) -> Option<&RuleSpec> {
        let id = model.sink.as_ref().or(model.flag.as_ref())?;
        self.rules.iter().find(|rule| rule.id == *id)
    }

    /// Whether an entry only looks for a flaw, and says nothing of what the call does.
    fn is_check(&self, model: &ModelSpec) -> bool {
        let is_passive = |rule: &RuleSpec| rule.shallow || rule.sources == [SourceKind::Literal];
        let describes = model.returns.is_some()
            || model.source.is_some()
            || model.becomes.is_some()
            || !model.extends.is_empty();
        match model.sink {
            Some(_) => self.rule_of(model).is_some_and(is_passive),
            None => (model.flag.is_some() || model.backtracks.is_some()) && !describes,
        }
    }

    /// A check hides no alias or `prefix*`.
    fn add_to_inherited(&mut self, model: &ModelSpec) -> Checked<()> {
        let (id, entry) = (EntryId::new(self.models.entries.len()), self.entry(model)?);
        let audit_only = self.rule_of(model).is_some_and(|rule| rule.audit_only);
        self.models.entries.push(Entry { is_check: true, audit_only, ..entry });
        let names = &mut self.models.names;
        let mut add = |name: &str| names.add_to_inherited(name, id);
        model.names.iter().try_for_each(|pattern| expand(pattern, &mut add))
    }

    fn entry(&mut self, model: &ModelSpec) -> Checked<Entry> {
        if model.sink.is_some() == model.at.is_empty() {
            return Err("`sink` and `at` go together".into());
        }
        let mut entry = Entry {
            when: self.conditions(&model.when)?,
            unless: self.conditions(&model.unless)?,
            assigned: model.assigned,
            attribute: model.attribute,
            descriptor: model.descriptor,
            returns: model.returns.as_deref().map(|name| match name {
                "this" => Returns::Receiver,
                name => Returns::Named(self.models.names.insert(name)),
            }),
            source: model.source,
            flag: model.flag.as_deref().map(|rule| self.rule(rule)).transpose()?,
            from: model.from.as_deref().map(places).transpose()?,
            same: model.same.as_deref().map(Place::parse).transpose()?,
            marks: self.marks(&model.sanitizes, &model.marks)?,
            encodes: self.marks(&[], &model.encodes)?,
            becomes: model.becomes.as_deref().map(|name| self.models.names.insert(name)),
            text: model.text.clone(),
            exits: model.exits,
            stable: model.stable,
            pattern_flag: model.pattern_flag,
            ..Entry::default()
        };
        if model.decodes {
            entry.marks.flags |= marks::DECODED;
        }
        if let Some(rule) = &model.sink {
            entry.sink = Some((self.rule(rule)?, model.reading, places(&model.at)?));
        }
        if let Some(into) = &model.into {
            entry.into = Some((places(&into.from)?, Place::parse(&into.to)?));
        }
        if let Some(fill) = &model.fills {
            entry.fill = Some(Fill {
                at: Place::parse(&fill.at)?.0.first().ok_or("`fills` needs `at`")?.slot,
                appends: fill.appends,
                limit: Place::parse(&fill.limit)?,
                scans: Place::parse(&fill.scans)?,
                overflows: fill.overflows.as_deref().map(|rule| self.rule(rule)).transpose()?,
            });
        }
        if let Some(guard) = &model.guard {
            entry.guard = Some((
                Place::parse(&guard.at)?,
                guard.when,
                self.marks(&guard.sanitizes, &guard.marks)?,
            ));
        }
        if let Some(callback) = &model.callback {
            let (at, with) = (Place::parse(&callback.at)?, places(&callback.with)?);
            entry.callback = Some(Callback {
                at,
                with,
                types: self.given(&callback.types),
                returned: callback.returned,
            });
        }
        if let Some(handler) = &model.handler {
            entry.handler = Some((
                self.handler(handler)?,
                handler.at.as_deref().map(Place::parse).transpose()?,
            ));
        }
        if let Some(matching) = &model.backtracks {
            entry.matching = Some(Box::new(Matching {
                pattern: Place::parse(&matching.pattern)?,
                text: Place::parse(&matching.text)?,
                flags: Place::parse(&matching.flags)?,
                scan: matching.scan,
                is_compiled: matching.compiled,
                given: matching.given,
                least: matching.least,
            }));
        }
        if let Some(operation) = model.op {
            entry.operation = Some((operation, places(&model.on)?));
        }
        Ok(entry)
    }

    fn add_convention(&mut self, convention: &ConventionSpec) -> Checked<()> {
        if convention.parameters.is_empty()
            && convention.function.is_none()
            && convention.file.is_none()
        {
            return Err("it needs `parameters`, `function` or `file`".into());
        }
        let whole = |pattern: &String| LazyPattern::new(format!("^(?:{pattern})$"));
        let handler = self.handler(&convention.handler)?;
        self.models.conventions.push(Convention {
            parameters: convention.parameters.iter().map(whole).collect(),
            function: convention.function.as_ref().map(whole),
            file: convention.file.as_ref().map(LazyPattern::new),
            handler,
        });
        Ok(())
    }

    fn handler(&mut self, handler: &HandlerSpec) -> Checked<HandlerId> {
        let returns = handler.returns.as_deref().map(|rule| self.rule(rule)).transpose()?;
        let fragments = handler.fragments.as_deref().map(|rule| self.rule(rule)).transpose()?;
        let types = self.given(&handler.types);
        self.models.handlers.push(Handler {
            types,
            others: handler.others,
            fragments,
            numbers: handler.numbers.as_ref().map(LazyPattern::new),
            returns,
        });
        Ok(HandlerId::new(self.models.handlers.len() - 1))
    }

    fn given(&mut self, types: &[String]) -> Vec<Given> {
        let given = |name: &String| match name.as_str() {
            "" => Given::Nothing,
            "remote" => Given::Input(SourceKind::Remote),
            "response" => Given::Input(SourceKind::Response),
            "stored" => Given::Input(SourceKind::Stored),
            "local" => Given::Input(SourceKind::Local),
            "predictable" => Given::Input(SourceKind::Predictable),
            name => Given::Named(self.models.names.insert(name)),
        };
        types.iter().map(given).collect()
    }

    fn conditions(&mut self, conditions: &[ConditionSpec]) -> Checked<Vec<Condition>> {
        conditions.iter().map(|condition| self.condition(condition)).collect()
    }

    fn condition(&mut self, condition: &ConditionSpec) -> Checked<Condition> {
        if let (Some(path), Some(prefix)) = (&condition.at, &condition.bare_prefix) {
            let (path, prefix) = (Place::parse(path)?, Place::parse(prefix)?);
            return Ok(Condition::BarePrefix { path, prefix });
        }
        let constant = |literal: &Literal| match literal {
            Literal::Boolean(truth) => Constant::Boolean(*truth),
            Literal::Integer(number) => Constant::Integer(*number),
            Literal::Text(text) => Constant::Text(text.as_str().into()),
        };
        let pattern = |source: &Option<String>| source.as_ref().map(LazyPattern::new);
        let mut tests = Vec::new();
        if let Some(at) = &condition.at {
            let (place, names) = (Place::parse(at)?, &mut self.models.names);
            let predicates = [
                condition.is.as_ref().map(|literal| Predicate::Is(constant(literal))),
                condition.only.as_ref().map(|literal| Predicate::Only(constant(literal))),
                pattern(&condition.matches).map(Predicate::Matches),
                pattern(&condition.has).map(Predicate::Has),
                condition.type_name.as_ref().map(|name| Predicate::Type(names.insert_class(name))),
                condition.kind.map(Predicate::Kind),
                condition.below.map(Predicate::Below),
                condition.bits.map(Predicate::Bits),
            ];
            tests.extend(
                predicates.into_iter().flatten().map(|it| Condition::At(place.clone(), it)),
            );
            tests.extend(pattern(&condition.named).map(|it| Condition::Named(place.clone(), it)));
            tests.extend(pattern(&condition.says).map(|it| Condition::Says(place.clone(), it)));
            tests.extend(tests.is_empty().then_some(Condition::At(place, Predicate::Present)));
        }
        let others = [
            pattern(&condition.receiver).map(Condition::Receiver),
            pattern(&condition.within).map(Condition::Within),
            pattern(&condition.beside).map(Condition::Beside),
            pattern(&condition.under).map(Condition::Under),
            pattern(&condition.file).map(Condition::File),
            condition.fixed_route.then_some(Condition::FixedRoute),
            condition.in_response.then_some(Condition::InResponse),
        ];
        tests.extend(others.into_iter().flatten());
        let only = tests.pop().filter(|_| tests.is_empty());
        only.ok_or_else(|| "a condition has one test, or `at` alone".into())
    }

    fn marks(&self, sanitizes: &[String], marks: &[String]) -> Checked<Marks> {
        let bits = |rule: &String| {
            if rule == "*" {
                Ok(self.models.harmless.safe)
            } else if rule == "text" {
                Ok(self.models.number.safe)
            } else if let Some(known) = self.reserved.iter().find(|known| known.1 == rule) {
                Ok(known.2)
            } else {
                self.rule(rule).map(|rule| self.models.rule(rule).safe)
            }
        };
        let safe = sanitizes.iter().try_fold(0, |all, rule| bits(rule).map(|bits| all | bits))?;
        Ok(Marks { safe, flags: flags(marks.iter().map(String::as_str))? })
    }

    fn rule(&self, id: &str) -> Checked<RuleId> {
        self.rules
            .iter()
            .position(|rule| rule.id == id)
            .map(RuleId::new)
            .ok_or_else(|| format!("there is no rule `{id}`"))
    }
}

fn places(places: &[String]) -> Checked<Vec<Place>> {
    places.iter().map(|place| Place::parse(place)).collect()
}

fn flags<'a>(mut names: impl Iterator<Item = &'a str>) -> Checked<u64> {
    names.try_fold(0, |all, name| {
        marks::by_name(name)
            .map(|flags| all | flags)
            .ok_or_else(|| format!("there is no mark `{name}`"))
    })
}
