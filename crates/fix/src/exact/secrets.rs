//! Reads a secret from the environment in place of a literal.

use sluice_finding::StepKind;
use sluice_ir::Language;
use sluice_lower::view::{Binding, Node, Shape};

use super::draft::Draft;
use super::settings::setting;
use super::spelling::is_literal;
use super::{Attempt, require};

const CONSTANT: &str = "the language allows only a constant here";

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let source = draft.steps().find(|(kind, _)| *kind == StepKind::Source);
    let place = source.map_or(draft.place, |(_, span)| draft.view.around(span));
    require(
        is_literal(place) && place.constant_text().is_some(),
        "the secret is not a plain string literal",
    )?;
    let marked = source.map(|(_, span)| span).or(draft.span(&draft.finding.location));
    let is_whole = marked.is_some_and(|it| it.range().len() + 2 >= place.range().len());
    let is_address =
        draft.finding.rule.id == "hardcoded-connection-string" && !place.text().contains(' ');
    require(is_whole || is_address, "the secret is part of a longer text")?;
    let holder = place.parent().ok_or(CONSTANT)?;
    if let Some(name) = variable_behind(holder, place) {
        let code = format!("{}[{}]", draft.member("os", "environ")?, name.text());
        draft.replace(holder, code);
        return Ok(conclude(draft, name.label()));
    }
    let is_given = holder.pair().is_some_and(|(_, value)| value == place)
        || holder
            .assignment()
            .is_some_and(|it| it.kind == Binding::Whole && it.value == Some(place))
        || holder.call().is_some_and(|it| {
            it.receiver != Some(place)
                && !pattern!(r"(?i)equal|cmp|compare").is_match(it.name.text())
        })
        || draft.language == Language::Go
            && holder.call().is_none()
            && holder.text().starts_with("[]byte(");
    require(
        is_given,
        "the secret is compared or is a fallback, where an unset variable would pass as empty",
    )?;
    let is_default =
        holder.call().is_some_and(|it| pattern!(r"(?i)env|getProperty").is_match(&it.qualified()));
    require(!is_default, "the secret is the default of a setting")?;

    let name = variable_name(draft, holder, is_address);
    let quoted = draft.spelling.text(&name);
    let code = match draft.language {
        Language::Python => format!("{}[{quoted}]", draft.member("os", "environ")?),
        Language::JavaScript => {
            let is_browser = pattern!(r"\b(window|document)\.").is_match(draft.view.text);
            require(!is_browser, "code for a browser can keep no secret")?;
            let is_typed = draft.is_typescript();
            format!("process.env.{name}{}", if is_typed { "!" } else { "" })
        }
        Language::Java => format!("System.getenv({quoted})"),
        Language::Go => {
            make_variable(draft, place)?;
            format!("{}({quoted})", draft.member("os", "Getenv")?)
        }
        _ => {
            let declares = pattern!(r"^(const|static|public|protected|private|var|final)\b");
            require(place.statement().is_some_and(|it| !declares.is_match(it.text())), CONSTANT)?;
            format!("getenv({quoted})")
        }
    };
    draft.replace(place, code);
    Ok(conclude(draft, &name))
}

fn conclude(draft: &mut Draft<'_>, variable: &str) -> &'static str {
    draft.note(format!("Set `{variable}` in the environment before this code runs."));
    draft.note("Rotate the secret: the old one stays in the repository's history.");
    "Read the secret from the environment"
}

/// The name in Python's `os.getenv(name, secret)` or `os.getenv(name) or secret`.
fn variable_behind<'v>(holder: Node<'v>, secret: Node<'v>) -> Option<Node<'v>> {
    let read = holder.descendants().take(2).find_map(Node::call)?;
    let between = holder.view.text.get(read.node.range().end..secret.range().start);
    let is_alternative = between.is_some_and(|it| it.trim() == "or")
        && read.arguments.len() == 1
        && holder.range() == (read.node.range().start..secret.range().end);
    let is_read = matches!(read.qualified().as_str(), "os.getenv" | "os.environ.get");
    let name = read.positional(0).filter(|it| it.constant_text().is_some())?;
    (is_read && (is_alternative || read.positional(1) == Some(secret))).then_some(name)
}

/// A Go constant cannot come from a call.
fn make_variable<'v>(draft: &mut Draft<'v>, literal: Node<'v>) -> Attempt {
    let Some(statement) = literal.statement().filter(|it| it.text().starts_with("const")) else {
        return Ok(());
    };
    let declared: Vec<_> = statement.descendants().filter_map(Node::assignment).collect();
    let is_in_constant =
        |it: &Node<'_>| it.statement().is_some_and(|it| it.text().starts_with("const"));
    require(
        declared.len() == 1 && !declared[0].target.reads().iter().any(is_in_constant),
        CONSTANT,
    )?;
    let start = statement.range().start;
    draft.edit(start..start + "const".len(), "var");
    Ok(())
}

/// In capitals, from the name that the code gives the secret, or else from the rule's.
fn variable_name(draft: &Draft<'_>, holder: Node<'_>, is_address: bool) -> String {
    let is_word = |it: &&str| pattern!(r"^_*[A-Za-z][\w.-]{1,40}$").is_match(it);
    let holder = if matches!(holder.shape(), Shape::Other) {
        holder.parent().unwrap_or(holder)
    } else {
        holder
    };
    let is_named = |it: &&str| {
        holder.call().is_none() || pattern!(r"(?i)^set.*(pass|secret|key|token)").is_match(it)
    };
    let given = setting(holder).map(|(key, _)| key.label()).filter(is_word).filter(is_named);
    let fallback = match draft.finding.rule.id.trim_start_matches("hardcoded-") {
        _ if is_address => "CONNECTION_URL",
        "password" if pattern!(r"(?i)connect").is_match(holder.label()) => "DATABASE_PASSWORD",
        kind => kind,
    };
    let words = pattern!(r"([a-z0-9])([A-Z])").replace_all(given.unwrap_or(fallback), "${1}_$2");
    let name = words.replace(['-', '.'], "_").to_ascii_uppercase();
    let name = name.trim_matches('_').trim_start_matches("SET_");
    // A shell sets `PWD`, and other programs may set names as plain as these.
    let is_vague =
        matches!(name, "PWD" | "PASS" | "KEY" | "TOKEN" | "SECRET" | "PASSWORD" | "URL" | "URI");
    if is_vague { format!("APP_{name}") } else { name.to_owned() }
}
