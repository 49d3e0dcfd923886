//! Escapes input where it is built into HTML.

mod context;

use sluice_finding::{Flow, InputKind, Step, StepKind};
use sluice_ir::Language;
use sluice_lower::view::{Node, Shape};

use super::built::{Built, Hole};
use super::draft::Draft;
use super::input::origins;
use super::spelling::is_statement;
use super::{Attempt, require};

const MAY_BE_MARKUP: &str = "the value may be meant as markup";

const SCRIPT_HELPER: &str = "function escapeHtml(value@) {\n\
    \treturn String(value).replace(/[&<>\"']/g, (letter) => `&#${letter.charCodeAt(0)};`)$\n}";

const JAVA_HELPER: &str = r#"private static String escapeHtml(Object value) {
	return String.valueOf(value)
			.replace("&", "&amp;")
			.replace("<", "&lt;")
			.replace(">", "&gt;")
			.replace("\"", "&quot;")
			.replace("'", "&#39;");
}"#;

/// Java's escaping functions, each with the start of an import that shows its library is there.
const JAVA_LIBRARIES: [(&str, &str, &str); 2] = [
    ("org.owasp.encoder", "org.owasp.encoder.Encode", "forHtml"),
    ("org.springframework.web", "org.springframework.web.util.HtmlUtils", "htmlEscape"),
];

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let is_plain_input = |flow: &Flow| {
        matches!(flow.input, InputKind::Remote | InputKind::Stored | InputKind::Response)
    };
    require(draft.finding.flows.iter().all(is_plain_input), MAY_BE_MARKUP)?;
    let mut holes = Vec::new();
    for text in built_texts(draft)? {
        let outline = text.outline();
        for (index, hole) in
            text.holes().filter(|(_, it)| !it.is_number && draft.carries_input(it.value))
        {
            context::check(&(page_before(draft, text.whole) + &outline[..index]))?;
            require(!hole.value.resolved().is_collection(), MAY_BE_MARKUP)?;
            let is_text = |it: Node<'_>| {
                !pattern!(r"(?i)html|markup|markdown|render|template|json|xml|svg|escape|encode|toCharArray|bytes|<[a-z/]").is_match(it.text())
            };
            require(origins(hole.value).into_iter().all(is_text), MAY_BE_MARKUP)?;
            holes.push(hole);
        }
    }
    require(!holes.is_empty(), "the input is built into the page in another function")?;
    for hole in holes {
        let code = escaped(draft, hole)?;
        draft.fill_hole(hole, &code)?;
    }
    Ok("Escape the input for HTML")
}

/// The strings in which input first meets other text, or else the value that is printed whole.
fn built_texts<'v>(draft: &Draft<'v>) -> Attempt<Vec<Built<'v>>> {
    let mut texts: Vec<Built<'v>> = Vec::new();
    for flow in &draft.finding.flows {
        let steps = flow.steps.iter().filter(|step| step.kind == StepKind::Built);
        let spans: Option<Vec<_>> = steps.map(|step| draft.span(&step.location)).collect();
        let nodes = spans.ok_or(MAY_BE_MARKUP)?.into_iter().map(|span| draft.view.around(span));
        let nodes: Vec<Node<'v>> =
            nodes.map(|it| it.assignment().and_then(|it| it.value).unwrap_or(it)).collect();
        require(nodes.iter().all(|it| it.function() == draft.place.function()), MAY_BE_MARKUP)?;
        let is_join = |it: &Node<'_>| matches!(it.shape(), Shape::Join(_));
        let widened = nodes
            .into_iter()
            .map(|it| it.ancestors().skip(1).take_while(is_join).last().unwrap_or(it));
        let built: Vec<Built<'v>> =
            widened.filter_map(|it| Built::read(it).ok()).filter(Built::has_letters).collect();
        // Text with no tag may have other uses, such as a file's name, unless it is the last step.
        let tagged = built.iter().position(|it| it.outline().contains('<'));
        let last = built
            .len()
            .checked_sub(1)
            .filter(|&last| is_only_for_page(built[last].whole, draft.place));
        let text = match tagged.or(last).and_then(|index| built.into_iter().nth(index)) {
            Some(text) => text,
            None => printed(draft)?,
        };
        if !texts.iter().any(|it| it.whole == text.whole) {
            texts.push(text);
        }
    }
    Ok(texts)
}

fn is_only_for_page<'v>(text: Node<'v>, output: Node<'v>) -> bool {
    let is_sent = |it: &Node<'v>| {
        it.statement() == output.statement() || it.parent().is_some_and(is_statement)
    };
    match text.parent().and_then(Node::assignment) {
        Some(kept) => kept.target.is_name() && kept.target.reads().iter().all(is_sent),
        None => is_sent(&text),
    }
}

fn printed<'v>(draft: &Draft<'v>) -> Attempt<Built<'v>> {
    let prints = pattern!(r"^(echo|print(ln)?|write|append)$");
    let formats = pattern!(r"^(F?printf|format)$");
    let value = match draft.call() {
        // `<?= … ?>`
        _ if draft.view.text[..draft.place.range().start].trim_end().ends_with("<?=") => {
            draft.place
        }
        Ok(call) if prints.is_match(call.name.text()) && call.arguments.len() == 1 => {
            call.arguments[0]
        }
        Ok(call) if formats.is_match(call.name.text()) && Built::read(call.node)?.has_letters() => {
            call.node
        }
        _ => return Err(MAY_BE_MARKUP),
    };
    let text = Built::read(value)?;
    let steps = draft.finding.flows.iter().flat_map(|flow| &flow.steps);
    let is_page = |step: &Step| {
        step.kind != StepKind::Sink
            && pattern!(r"(?i)read|contents|body|<[a-z/]")
                .is_match(&step.location.excerpt.text[step.location.excerpt.marked.clone()])
    };
    let is_request = draft.finding.flows.iter().all(|flow| flow.input == InputKind::Remote);
    require(text.has_letters() || is_request && !steps.clone().any(is_page), MAY_BE_MARKUP)?;
    Ok(text)
}

/// The markup that the code above a string writes: a PHP page's, or else that of earlier literals.
fn page_before(draft: &Draft<'_>, text: Node<'_>) -> String {
    let start = text.range().start;
    let block = text.statement().and_then(Node::block).unwrap_or(text);
    let earlier = block.descendants().take_while(|it| it.range().start < start);
    let literals = earlier.filter_map(Node::constant_text).filter(|it| it.contains(['<', '>']));
    let page = match draft.language {
        Language::Php => {
            pattern!(r"(?s)<\?.*?(\?>|$)").replace_all(&draft.view.text[..start], "\0").into_owned()
        }
        _ => String::new(),
    };
    let is_inline = page.len() > 1;
    if is_inline { page.trim_end_matches('\0').to_owned() } else { literals.collect() }
}

fn escaped<'v>(draft: &mut Draft<'v>, hole: Hole<'v>) -> Attempt<String> {
    let value = hole.value.text();
    let function = match draft.language {
        Language::Python => draft.member("html", "escape")?,
        Language::Go => draft.member("html", "EscapeString")?,
        Language::Php => return Ok(format!("htmlspecialchars({value}, ENT_QUOTES)")),
        Language::Java => match JAVA_LIBRARIES
            .iter()
            .find(|row| draft.view.imports.iter().any(|it| it.path.starts_with(row.0)))
        {
            // Some of these refuse null.
            Some((_, class, method)) => {
                return Ok(format!("{}.{method}(String.valueOf({value}))", draft.module(class)?));
            }
            None => return add_helper(draft).map(|()| format!("escapeHtml({value})")),
        },
        _ => return add_helper(draft).map(|()| format!("escapeHtml({value})")),
    };
    Ok(format!("{function}({})", draft.as_text(hole.value, hole.is_text)?))
}

/// Neither Java nor JavaScript has an escaping function of its own.
fn add_helper(draft: &mut Draft<'_>) -> Attempt {
    if pattern!(r"(function|String) escapeHtml\(").is_match(draft.view.text)
        || draft.view.imports.iter().any(|it| it.local == "escapeHtml")
    {
        return Ok(());
    }
    require(!draft.uses_name("escapeHtml"), "the name `escapeHtml` has another meaning here")?;
    let (last, helper) = if draft.language == Language::Java {
        let class = draft.place.ancestors().filter(|it| matches!(it.shape(), Shape::Class)).last();
        let method = class.and_then(|class| {
            class
                .descendants()
                .rfind(|it| it.parent() == Some(class) && draft.own_indent(*it).is_some())
        });
        let method = method.ok_or("there is no class to put an escaping method in")?;
        require(
            class.is_some_and(|it| it.range().end > draft.line(method.range().end).end),
            "there is no class to put an escaping method in",
        )?;
        (
            method.range().end,
            draft.indented(JAVA_HELPER, draft.own_indent(method).unwrap_or_default()),
        )
    } else {
        let is_typed = draft.is_typescript();
        let helper = SCRIPT_HELPER
            .replace('@', if is_typed { ": unknown" } else { "" })
            .replace(")$", &format!("){}", draft.spelling.end));
        (draft.view.text.trim_end().len(), draft.indented(&helper, ""))
    };
    draft.insert_below(last, &format!("\n{helper}"));
    Ok(())
}
