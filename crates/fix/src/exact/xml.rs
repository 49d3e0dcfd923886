//! Stops an XML parser from reading external entities.

use sluice_ir::Language;
use sluice_lower::view::{Call, Node};

use super::draft::Draft;
use super::settings::{self, Safe};
use super::spelling::value_of;
use super::{Attempt, require};

const ELSEWHERE: &str = "the parser is not made and kept in a variable here";

const ENTITIES: &settings::Table = &[(
    "resolveentities|featureexternal[gp]es|noent|replaceentities|substituteentities|resolveexternals",
    Safe::Boolean(false),
)];

const NO_DOCTYPE: &str =
    r#".setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);"#;

/// Java's parsers and factories, and the calls that make each safe. `@` is `XMLConstants`.
const JAVA: [(&str, &[&str]); 4] = [
    (
        r"DocumentBuilderFactory|SAXParserFactory|SAXReader|SAXBuilder|XMLReaderFactory",
        &[NO_DOCTYPE],
    ),
    (
        "XMLInputFactory",
        &[
            r#".setProperty("javax.xml.stream.supportDTD", false);"#,
            r#".setProperty("javax.xml.stream.isSupportingExternalEntities", false);"#,
        ],
    ),
    (
        "TransformerFactory",
        &[
            r#".setAttribute(@.ACCESS_EXTERNAL_DTD, "");"#,
            r#".setAttribute(@.ACCESS_EXTERNAL_STYLESHEET, "");"#,
        ],
    ),
    (
        "SchemaFactory",
        &[
            r#".setProperty(@.ACCESS_EXTERNAL_DTD, "");"#,
            r#".setProperty(@.ACCESS_EXTERNAL_SCHEMA, "");"#,
        ],
    ),
];

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    if draft.language == Language::Java {
        java(draft, &call)?;
    } else if !switch_off(draft, &call)? && !drop_flag(draft, &call) {
        let is_default = call.qualified().starts_with("lxml.etree.") && call.arguments.len() == 1;
        require(is_default && call.name.text() != "iterparse", ELSEWHERE)?;
        let etree = call.receiver.map(|it| format!("{}.XMLParser", it.text()));
        let parser =
            etree.map_or_else(|| draft.import_beside(call.name.text(), "XMLParser"), Ok)?;
        draft.append(call.node, &format!("{parser}(resolve_entities=False)"));
    }
    draft.note(
        "A document that declares its own entities may now be refused, or read without them.",
    );
    Ok("Stop the XML parser from reading external entities")
}

/// Mends the settings in the call, and those that are made on its parser.
fn switch_off<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt<bool> {
    let values = call.arguments.iter().copied().map(value_of);
    let mentions = values.chain(call.receiver).flat_map(Node::mentions);
    let mut found = false;
    for place in mentions.filter_map(Node::statement).chain([call.node]) {
        found |= settings::apply(draft, place, ENTITIES)?;
    }
    Ok(found)
}

/// PHP and Go ask for entities with a flag.
fn drop_flag(draft: &mut Draft<'_>, call: &Call<'_>) -> bool {
    let flags = pattern!(r"^\\?(LIBXML_(NOENT|DTDLOAD|DTDVALID|DTDATTR)|\w+\.XMLParseNoEnt)$");
    let split =
        |it: &Node<'_>| it.text().split('|').map(|it| it.trim().to_owned()).collect::<Vec<_>>();
    let values = call.arguments.iter().copied().map(value_of);
    let Some(argument) = values.clone().find(|it| split(it).iter().any(|it| flags.is_match(it)))
    else {
        return false;
    };
    let kept: Vec<String> = split(&argument).into_iter().filter(|it| !flags.is_match(it)).collect();
    match kept[..] {
        [] if call.arguments.last() == Some(&argument) => draft.remove_item(argument),
        [] => draft.replace(argument, "0"),
        _ => draft.replace(argument, kept.join(" | ")),
    }
    true
}

fn java<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let makers = std::iter::successors(Some(call.clone()), |call| call.receiver?.resolved().call());
    let row = |maker: Call<'v>| {
        let class = maker.receiver.filter(|_| !maker.is_new).unwrap_or(maker.name);
        let (_, calls) = JAVA.iter().find(|(names, _)| {
            names.split('|').any(|it| class.text().rsplit('.').next() == Some(it))
        })?;
        Some((maker.node, *calls))
    };
    let (maker, calls) = makers.take(6).find_map(row).ok_or(ELSEWHERE)?;
    let wraps_another = maker.call().is_some_and(|it| it.is_new && !it.arguments.is_empty());
    require(!wraps_another, "the reader wraps a parser that may not know the setting")?;
    let lines = |draft: &mut Draft<'v>, variable: &str| -> Attempt<String> {
        let lines =
            calls.iter().map(|call| format!("{variable}{call}")).collect::<Vec<_>>().join("\n");
        Ok(if lines.contains('@') {
            lines.replace('@', &draft.module("javax.xml.XMLConstants")?)
        } else {
            lines
        })
    };
    // A setter may throw, so it must be where the parser's own exceptions are handled.
    let handler = |node: Node<'v>| {
        node.ancestors().find(|it| it.text().starts_with("try") || *it == node.function())
    };
    let throws = calls == [NO_DOCTYPE] && !maker.text().contains("SAXBuilder")
        || calls[0].contains("setProperty(@");
    match maker.assigned_by() {
        Some(kept) if kept.node.function() == call.node.function() => {
            let uses = kept.target.reads().into_iter().filter_map(Node::method_call);
            let mut uses = uses.filter(|it| !it.name.text().starts_with("set"));
            let first_use = uses.next().ok_or(ELSEWHERE)?.node;
            let lines = lines(draft, kept.target.text())?;
            let is_reader = pattern!("SAXReader|XMLReaderFactory").is_match(maker.text());
            let is_handled = handler(call.node)
                .is_some_and(|it| pattern!(r"\b(SAX)?Exception\b").is_match(it.text()));
            require(
                !is_reader || is_handled,
                "nothing here handles the exception that the setting may throw",
            )?;
            if throws && handler(maker) != handler(first_use) {
                draft.insert_before(first_use, &lines)
            } else {
                draft.insert_after(maker, &lines)
            }
        }
        Some(_) => Err(ELSEWHERE),
        None => {
            let made =
                maker.call().filter(|it| !it.is_new).and_then(|it| it.receiver).ok_or(ELSEWHERE)?;
            let name = draft.fresh_name("factory");
            let lines =
                format!("{} {name} = {};\n{}", made.text(), maker.text(), lines(draft, &name)?);
            draft.hoist(maker, &lines, &name)
        }
    }
}
