//! Turns a named setting to its safe value, wherever it is written: as a keyword, an entry, an
//! assignment, a setter's argument, or the argument after its name.

use regex::Regex;
use sluice_ir::Language;
use sluice_lower::view::{Node, Shape};

use super::draft::Draft;
use super::input::origins;
use super::spelling::is_discarded;
use super::{Attempt, require};

pub const NOT_WRITTEN_OUT: &str = "the setting is not written out as a constant here";

#[derive(Clone, Copy)]
pub enum Safe {
    Boolean(bool),
    /// The library's default is safe.
    Absent,
    Code(&'static str),
    /// The same code, with one word replaced.
    Word(&'static str, &'static str),
}

/// A pattern for a setting's name in lower case with no underscores, and its safe value.
pub type Table = [(&'static str, Safe)];

const CERTIFICATES: &Table = &[
    ("verify(peer|peername|ssl|certs)?|sslverify|validatecert|checkhostname", Safe::Boolean(true)),
    ("rejectunauthorized|strictssl|curloptsslverifypeer", Safe::Boolean(true)),
    ("insecureskipverify|tlsinsecure|tlsallowinvalidcertificates", Safe::Boolean(false)),
    ("disablesslcertificatevalidation", Safe::Boolean(false)),
    ("curloptsslverifyhost", Safe::Code("2")),
    ("ssl|checkserveridentity", Safe::Absent),
    ("verifymode|certreqs|validate", Safe::Word("NONE", "REQUIRED")),
    (
        "createdefaulthttpscontext",
        Safe::Word("_create_unverified_context", "create_default_context"),
    ),
    ("nodetlsrejectunauthorized", Safe::Word("0", "1")),
    ("stricthostkeychecking", Safe::Word("no", "yes")),
];

const DEBUGGING: &Table =
    &[("(wp|yii)?debug|usedebugger", Safe::Boolean(false)), ("displayerrors", Safe::Code("'0'"))];

/// Methods that do nothing but turn a check off, and so can be left out of a chain.
const WAIVERS: &str =
    r"^(withoutVerifying|disableTLSCerts|trustManager|(set(SSL)?H|h)ostnameVerifier)$";

pub fn check_certificates(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    draft.note("A server whose certificate is self-signed or from a private authority is now refused. Trust that certificate instead.");
    let title = "Check the server's certificate";
    if apply(draft, draft.place, CERTIFICATES)? {
        return Ok(title);
    }
    let call = draft.call().map_err(|_| NOT_WRITTEN_OUT)?;
    if call.qualified() == "ssl._create_unverified_context" && call.arguments.is_empty() {
        let create = draft.member("ssl", "create_default_context")?;
        draft.edit(call.callee.range(), create);
        return Ok(title);
    }
    let is_constant =
        |it: &Node<'_>| !it.is_name() || it.text().chars().all(|it| !it.is_lowercase());
    let is_waiver =
        pattern!(WAIVERS).is_match(call.name.text()) && call.arguments.iter().all(is_constant);
    let receiver = call.receiver.filter(|_| is_waiver).ok_or(NOT_WRITTEN_OUT)?;
    if is_discarded(call.node) && receiver.call().is_none() {
        let statement = call.node.statement().and_then(|it| Some((it, it.block()?)));
        let (statement, block) = statement.ok_or(NOT_WRITTEN_OUT)?;
        let has_others =
            block.descendants().any(|it| it.parent() == Some(block) && it != statement);
        require(has_others, "a setting of the program turns the check off")?;
        draft.remove_statement(statement.range());
    } else {
        draft.edit(receiver.range().end..call.node.range().end, "");
    }
    Ok(title)
}

pub fn stop_debugging(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    require(apply(draft, draft.place, DEBUGGING)?, NOT_WRITTEN_OUT)?;
    Ok("Turn debug mode off")
}

/// Mends each of the table's settings in `place`, or in the options that its variables hold. It
/// tells whether there was one.
pub fn apply<'v>(draft: &mut Draft<'v>, place: Node<'v>, table: &Table) -> Attempt<bool> {
    let anchored = |(names, _): &(&str, Safe)| crate::pattern(&format!("^(set)?({names})$"));
    let patterns: Vec<Regex> = table.iter().map(anchored).collect();
    let place = place
        .parent()
        .filter(|it| setting(*it).is_some_and(|(key, _)| key == place))
        .unwrap_or(place);
    let options = origins(place).into_iter().filter(|it| *it == place || it.is_collection());
    let mut found = false;
    for (key, value) in options.flat_map(Node::descendants).filter_map(setting) {
        let name = key.label().to_ascii_lowercase().replace('_', "");
        let Some(row) = patterns.iter().position(|pattern| pattern.is_match(&name)) else {
            continue;
        };
        found |= set(draft, value, table[row].1)?;
    }
    Ok(found)
}

/// The name and the value of the setting that a node writes.
pub fn setting(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    if let Some(assignment) = node.assignment() {
        return Some((assignment.target, assignment.value?));
    }
    let Some(call) = node.call() else { return node.pair() };
    match call.arguments[..] {
        [value] if value.pair().is_none() => Some((call.name, value)),
        [.., key, value] if value.pair().is_none() && !value.is_collection() => Some((key, value)),
        _ => None,
    }
}

/// Gives a value that is a constant its safe form, and tells whether that changed it.
pub fn set<'v>(draft: &mut Draft<'v>, value: Node<'v>, safe: Safe) -> Attempt<bool> {
    let truth = match value.label().to_ascii_lowercase().as_str() {
        _ if value.call().is_some() || matches!(value.shape(), Shape::Member { .. }) => None,
        "true" | "1" | "on" => Some(true),
        "false" | "0" | "off" => Some(false),
        _ => None,
    };
    match safe {
        Safe::Boolean(wanted) if truth == Some(!wanted) => {
            let word = draft.spelling.boolean(wanted);
            let is_capitals =
                draft.language == Language::Php && value.text().starts_with(['T', 'F']);
            draft.replace(value, if is_capitals { word.to_uppercase() } else { word.to_owned() });
        }
        Safe::Code(code) if truth.is_some() && value.text() != code => draft.replace(value, code),
        Safe::Word(old, new) if value.label().ends_with(old) => {
            require(!value.is_name(), NOT_WRITTEN_OUT)?;
            draft.replace(value, value.text().replace(old, new));
        }
        Safe::Absent if truth == Some(false) || matches!(value.shape(), Shape::Function) => {
            // Elsewhere `ssl: false` asks for no TLS at all.
            if truth.is_some() && draft.language != Language::Python {
                return Ok(false);
            }
            draft.remove_item(
                value.parent().filter(|it| it.pair().is_some()).ok_or(NOT_WRITTEN_OUT)?,
            );
        }
        _ => return Ok(false),
    }
    Ok(true)
}
