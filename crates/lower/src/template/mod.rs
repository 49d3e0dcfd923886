//! Templates and pages.
//!
//! A template is a module of its host language, with a function that takes the context. Engines
//! with a language of their own are parsed to a [`document`]; those that embed JavaScript or Java
//! are given to that front end as a [`translation`]. Whatever either prints, includes or filters
//! is a call of a member of [`RUNTIME`], which models describe.

mod components;
mod document;
mod ejs;
mod embedded;
mod emit;
mod handlebars;
mod jinja;
mod jsp;
mod mapper;
mod markup;
mod names;
mod pug;
mod scripts;
mod settings;
mod tags;
#[cfg(test)]
mod tests;
mod tokens;
mod translation;

use std::ops::Range;

use sluice_ir::{Argument, Callee, Language, Name, Op, Operand, Span, TemplateName, VariableId};

use self::document::Document;
pub use self::document::MAX_NESTING;
pub use self::embedded::embedded_modules;
pub use self::mapper::mapper_name;
pub use self::names::{beside, names};
pub use self::settings::apply_settings;
use crate::builder::Builder;
use crate::paths::file_name;
use crate::{LOWERING_STACK, Lowered, Refusal};

/// The library through which templates print, include and call helpers.
pub const RUNTIME: &str = "$template";
/// In a translation: the function that renders, its variables, and a component's props.
pub const ENTRY: &str = "$render";
pub const CONTEXT: &str = "$context";
pub const PROPS: &str = "$props";
/// The helper that holds every message that the project flashes.
pub const FLASHED: &str = "flashed message";
/// Stands in a script for what the server prints there.
pub const HOLE: &str = "$hole";

/// An include is given at most this many locals, from among the last so many variables.
const MAX_LOCALS: usize = 48;
const RECENT_VARIABLES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Plain, or a template of whichever engine its tags suggest.
    Html,
    Jinja,
    Nunjucks,
    Twig,
    Handlebars,
    Mustache,
    Ejs,
    Pug,
    Jsp,
    Vue,
    Svelte,
    /// The SQL statements of a MyBatis interface.
    Mapper,
}

impl Format {
    /// From a file's extension, in any letter case.
    pub fn of_path(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        let (stem, extension) = path.rsplit_once('.')?;
        Some(match extension {
            "xml" if stem.ends_with("mapper") || stem.ends_with("dao") => Self::Mapper,
            "html" | "htm" | "xhtml" => Self::Html,
            "j2" | "jinja" | "jinja2" | "djhtml" => Self::Jinja,
            "njk" | "nunjucks" | "swig" => Self::Nunjucks,
            "twig" => Self::Twig,
            "hbs" | "handlebars" => Self::Handlebars,
            "mustache" | "hjs" => Self::Mustache,
            "ejs" => Self::Ejs,
            "pug" | "jade" => Self::Pug,
            "jsp" | "jspf" | "jspx" => Self::Jsp,
            "vue" => Self::Vue,
            "svelte" => Self::Svelte,
            _ => return None,
        })
    }
}

/// A file that is not code of one language.
pub struct Page<'a> {
    pub format: Format,
    pub path: &'a str,
    pub text: &'a str,
    /// The languages that the project has code in.
    pub hosts: &'a [Language],
    /// Whether an inline script is the project's own to fix.
    pub is_own_script: &'a dyn Fn(&str) -> bool,
}

type Modules = Vec<(Language, Lowered)>;

impl Page<'_> {
    /// A module for each language that may render the page, and one for its scripts.
    pub fn lower(&self) -> Result<Modules, Refusal> {
        let mut modules = stacker::maybe_grow(LOWERING_STACK, LOWERING_STACK, || self.modules())?;
        if !modules.is_empty() {
            let comments = self.comments(&modules);
            modules.iter_mut().for_each(|(_, it)| it.module.comments.clone_from(&comments));
        }
        Ok(modules)
    }

    fn modules(&self) -> Result<Modules, Refusal> {
        let Self { format, path, text, .. } = *self;
        let component = match format {
            Format::Vue => components::vue::translate(text),
            Format::Svelte => components::svelte::translate(path, text),
            Format::Mapper => {
                return Ok(Vec::from_iter(
                    mapper::lower(path, text)?.map(|it| (Language::Java, it)),
                ));
            }
            _ if !self.is_markup() => return Ok(Vec::new()),
            _ => return self.template_and_scripts(),
        };
        Ok(vec![(Language::JavaScript, component.lower(path, components::names(path))?)])
    }

    /// The same engines write settings, code and plain mail, which a browser does not run.
    fn is_markup(&self) -> bool {
        let file = file_name(self.path).to_ascii_lowercase();
        let has_tags = || self.text.contains("</") || self.text.contains("<br");
        let inner = file.rsplit('.').nth(1).filter(|_| file.matches('.').count() > 1);
        match (self.format, inner) {
            (Format::Html, _) => {
                names::is_under_root(self.path) || !scripts::is_documentation(self.text)
            }
            (Format::Pug | Format::Jsp, _) | (_, Some("html" | "htm")) => true,
            (
                _,
                Some("txt" | "js" | "ts" | "tsx" | "jsx" | "vue" | "java" | "py" | "md" | "xml"),
            ) => false,
            (Format::Jinja, _) | (_, Some(_)) => has_tags(),
            _ => true,
        }
    }

    fn template_and_scripts(&self) -> Result<Modules, Refusal> {
        let Self { format, path, text, .. } = *self;
        let mut modules = Vec::new();
        let scripts: Vec<Range<usize>> = if format == Format::Pug {
            let (code, scripts) = pug::translate(text);
            modules.push((Language::JavaScript, code.lower(path, self.names())?));
            scripts
        } else {
            self.add_templates(&mut modules)?;
            scripts::in_markup(text)
        };
        let own = scripts.into_iter().filter(|script| (self.is_own_script)(&text[script.clone()]));
        modules
            .extend(scripts::lower(format, path, text, own)?.map(|it| (Language::JavaScript, it)));
        Ok(modules)
    }

    fn add_templates(&self, modules: &mut Modules) -> Result<(), Refusal> {
        let Self { format, path, text, .. } = *self;
        let mut documents: [Option<Document>; 2] = [None, None];
        let has_layout = || names::needs_layout(path, text);
        for (host, engine) in self.engines() {
            let lowered = match engine {
                Format::Ejs => ejs::translate(text, has_layout()).lower(path, self.names()),
                Format::Jsp => jsp::translate(path, text).lower(path, self.names()),
                Format::Html => jsp::thymeleaf::translate(text).lower(path, self.names()),
                Format::Handlebars => {
                    let document =
                        documents[0].get_or_insert_with(|| handlebars::parse(text, has_layout()));
                    emit::lower(document, host, text, self.names())
                }
                _ => {
                    let document = documents[1].get_or_insert_with(|| jinja::parse(path, text));
                    emit::lower(document, host, text, self.names())
                }
            };
            // Other engines use the same marks in HTML, so a guess that fails is no error.
            let is_sure = format != Format::Html && (format != Format::Jsp || text.contains("<%"));
            match lowered {
                Ok(lowered) if is_sure => modules.push((host, lowered)),
                Ok(lowered) => modules.push((host, Lowered { errors: Vec::new(), ..lowered })),
                Err(Refusal::Unparsable(_)) if !is_sure => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(())
    }

    /// Each language that may render the page, and the syntax that it would read it in. In Java,
    /// HTML is Thymeleaf's.
    fn engines(&self) -> Vec<(Language, Format)> {
        let has = |mark: &str| self.text.contains(mark);
        let mut engines = match self.format {
            Format::Jsp => return vec![(Language::Java, Format::Jsp)],
            Format::Ejs => return vec![(Language::JavaScript, Format::Ejs)],
            Format::Jinja => vec![(Language::Python, Format::Jinja)],
            Format::Nunjucks => vec![(Language::JavaScript, Format::Jinja)],
            Format::Twig => {
                vec![(Language::Php, Format::Jinja), (Language::JavaScript, Format::Jinja)]
            }
            Format::Handlebars | Format::Mustache => {
                vec![
                    (Language::JavaScript, Format::Handlebars),
                    (Language::Java, Format::Handlebars),
                ]
            }
            _ => self.engines_of_html(),
        };
        // One that reads the request has flaws of its own, whoever renders it.
        engines.retain(|&(host, _)| {
            self.hosts.contains(&host) || (host == Language::Python && has("{{") && has("request."))
        });
        engines
    }

    /// A page with no tags still hides another of its name, if it lies where templates do.
    fn engines_of_html(&self) -> Vec<(Language, Format)> {
        let has = |mark: &str| self.text.contains(mark);
        let is_jinja = has("{%") || has("{{") || names::is_under_root(self.path);
        let in_node = match () {
            () if has("{% load ") || self.path.ends_with(".component.html") => None,
            () if has("<%") => Some(Format::Ejs),
            () if !has("{%") && ["{{{", "{{#", "{{>", "{{&"].into_iter().any(has) => {
                Some(Format::Handlebars)
            }
            () => is_jinja.then_some(Format::Jinja),
        };
        let is_thymeleaf =
            self.hosts.contains(&Language::Java) && jsp::thymeleaf::may_matter(self.text);
        let engines = [
            (Language::Python, is_jinja.then_some(Format::Jinja)),
            (Language::JavaScript, in_node),
            (Language::Java, is_thymeleaf.then_some(Format::Html)),
        ];
        engines.into_iter().filter_map(|(host, engine)| Some((host, engine?))).collect()
    }

    fn names(&self) -> Vec<TemplateName> {
        let mut names = names(self.path);
        if names::is_default_layout(self.path) && self.text.contains("body") {
            names.push(TemplateName { text: Name::from(names::DEFAULT_LAYOUT), is_usual: true });
        }
        names
    }

    /// A comment of any kind can speak of any module of its file.
    fn comments(&self, modules: &Modules) -> Vec<Span> {
        let own = modules.iter().flat_map(|(_, lowered)| lowered.module.comments.iter().copied());
        let mut comments: Vec<Span> = own.chain(markup::comments(self.text)).collect();
        comments.sort_unstable_by_key(|comment| (comment.start, std::cmp::Reverse(comment.end)));
        comments.dedup_by(|later, earlier| later.start < earlier.end);
        comments
    }
}

pub fn runtime_call(
    builder: &mut Builder,
    name: &str,
    arguments: Vec<Argument>,
    span: Span,
) -> Operand {
    let receiver = builder.emit(Op::Free(RUNTIME.into()), span);
    builder.emit(Op::Call(Callee::Method { receiver, name: name.into() }, arguments.into()), span)
}

pub fn runtime_member(builder: &mut Builder, name: &str, span: Span) -> Operand {
    let runtime = builder.emit(Op::Free(RUNTIME.into()), span);
    builder.field(runtime, name, span)
}

/// The named variables in scope, as keyword arguments for an included template.
pub fn locals(builder: &mut Builder, span: Span) -> Vec<Argument> {
    let variables = builder.module.variables.iter().enumerate().rev().take(RECENT_VARIABLES);
    let is_own = |name: Name| !name.is_empty() && !name.contains([' ', '$']) && name != "this";
    let visible: Vec<(Name, VariableId)> = variables
        .map(|(index, variable)| (variable.name, VariableId::new(index)))
        .filter(|&(name, variable)| is_own(name) && builder.lookup(name) == Some(variable))
        .take(MAX_LOCALS)
        .collect();
    let argument = |(name, variable)| Argument::Keyword(name, builder.read(variable, span));
    visible.into_iter().map(argument).collect()
}
