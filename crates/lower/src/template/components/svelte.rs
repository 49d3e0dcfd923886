//! Svelte's components, and the pages of SvelteKit.

use std::ops::Range;

use sluice_ir::Span;

use super::{Component, is_component};
use crate::paths::file_name;
use crate::template::markup::{Attribute, Braces, Element, comment_end};
use crate::template::tags::{find_in_code, first_word, span, trimmed};
use crate::template::translation::Translation;
use crate::template::{PROPS, RUNTIME};

pub fn translate<'t>(path: &str, text: &'t str) -> Translation<'t> {
    let (mut component, mut depth, mut at) = (Component::new(text), 0, 0);
    load_data(&mut component, path);
    while let Some(start) = memchr::memchr2(b'<', b'{', &text.as_bytes()[at..]).map(|it| at + it) {
        at = if text[start..].starts_with('{') {
            let close = find_in_code(text, start + 1, b"}");
            let end = text.len().min(close + 1);
            block(
                &mut component,
                span(start..end),
                trimmed(text, start + 1..close, &[]),
                &mut depth,
            );
            end
        } else if let Some(element) = Element::at(text, start, Braces::Bare) {
            tag(&mut component, &element)
        } else {
            comment_end(text, start).unwrap_or(start + 1)
        };
    }
    component.markup.write(&"}".repeat(depth));
    component.finish("", "")
}

/// A page's `data` is what the `load` functions beside it give.
fn load_data(component: &mut Component<'_>, path: &str) {
    let stem = file_name(path).strip_suffix(".svelte");
    let Some(stem) = stem.filter(|stem| matches!(*stem, "+page" | "+layout")) else { return };
    let loaded = |module| format!("{module}.load({RUNTIME}.event)");
    let (server, shared) = (loaded("$server"), loaded("$shared"));
    component.shared.write(&format!(
        "import * as $server from './{stem}.server'; import * as $shared from './{stem}';"
    ));
    component.setup.write(&format!("{PROPS} = {{ data: {RUNTIME}.any ? {server} : {shared} }};"));
}

/// Translates the inside of a pair of braces. `depth` counts the open blocks.
fn block(component: &mut Component<'_>, whole: Span, inner: Range<usize>, depth: &mut usize) {
    let code = component.markup.at(whole);
    let Some(sign) = code.source[inner.clone()].bytes().next().filter(|it| b"#:/@".contains(it))
    else {
        return;
    };
    let keyword = first_word(&code.source[inner.start + 1..inner.end]);
    let rest = trimmed(code.source, inner.start + 1 + keyword.len()..inner.end, &[]);
    match (sign, keyword) {
        (b'@', "html") => component.print(whole, rest),
        (b'@', "const") => _ = code.write(";const ").copy(rest).write("\n;"),
        (b'@', "render") => _ = code.write(";").expression(rest).write(";"),
        (b'#', _) => {
            *depth += 1;
            open_block(code, keyword, rest);
        }
        (b':', "then") if *depth > 0 && !rest.is_empty() => {
            code.write(";let ").copy(rest).write(" = $awaited;");
        }
        (b'/', "if" | "each" | "await" | "key" | "snippet") if *depth > 0 => {
            *depth -= 1;
            code.write("}");
        }
        _ => {}
    }
}

fn open_block(code: &mut Translation<'_>, keyword: &str, header: Range<usize>) {
    let text = &code.source[..header.end];
    let split = |word: &str| {
        let at = header.start + text[header.start..].rfind(word)?;
        Some((header.start..at, at + word.len()..header.end))
    };
    match keyword {
        "each" if let Some((items, names)) = split(" as ") => {
            let item = names.start..find_in_code(text, names.start, b",(");
            code.write(";for (let ")
                .copy(item.clone())
                .write(" of ")
                .expression(items)
                .write(") {");
            let index =
                text[item.end..].strip_prefix(',').map(|rest| first_word(rest.trim_start()));
            if let Some(index) = index.filter(|index| !index.is_empty()) {
                code.write("let ").write(index).write(" = ").unknown().write(";");
            }
        }
        "await" => {
            let (promise, name) =
                split(" then").unwrap_or((header.clone(), header.end..header.end));
            code.write(";{ const $awaited = ").expression(promise).write(";");
            if !text[name.clone()].trim().is_empty() {
                code.write("let ").copy(name).write(" = $awaited;");
            }
        }
        "snippet" => _ = code.write(";function ").copy(header).write("{"),
        _ => _ = code.write(";{"),
    }
}

/// Gives the end of what it has translated.
fn tag<'t>(component: &mut Component<'t>, element: &Element<'t>) -> usize {
    let text = component.markup.source;
    if element.is_closing {
        return element.end();
    } else if element.is("style") {
        return element.raw_content(text).end;
    } else if element.is("script") {
        if element.attribute("src").is_some()
            || element.attribute("type").is_some_and(|it| it.value.contains("json"))
        {
            return element.raw_content(text).end;
        }
        let is_shared = element.attribute("module").or(element.attribute("context")).is_some();
        return component.add_script(element, is_shared);
    }
    let mut props = Vec::new();
    for attribute in &element.attributes {
        let Some(value) = sole_expression(text, attribute) else { continue };
        component.markup.at(attribute.span);
        match attribute.name {
            "bind:innerHTML" | "srcdoc" => component.print(attribute.span, value),
            name if name.starts_with("on:")
                || (name.starts_with("on") && !is_component(element)) =>
            {
                component.handle(value);
            }
            name if name.trim_start_matches("bind:").contains(':') => {}
            name => props.push((name.trim_start_matches("bind:"), value)),
        }
    }
    if !props.is_empty() && is_component(element) {
        let code = component.begin_child(element);
        for (name, value) in props {
            match name {
                "" => code.copy(value),
                _ => code.string(name).write(": ").expression(value),
            };
            code.write("\n,");
        }
        code.write("});");
    }
    element.end()
}

/// The inside of a value that is one pair of braces.
fn sole_expression(text: &str, attribute: &Attribute<'_>) -> Option<Range<usize>> {
    let Range { start, end } = attribute.range;
    let close =
        attribute.value.starts_with('{').then(|| find_in_code(&text[..end], start + 1, b"}"))?;
    let inner = trimmed(text, start + 1..close, &[]);
    let is_remark = text[inner.clone()].starts_with(['@', '/']);
    (close + 1 == end && !inner.is_empty() && !is_remark).then_some(inner)
}
