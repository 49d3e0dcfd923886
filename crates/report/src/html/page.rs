//! The frame of every page: one file that loads nothing, and runs no script but its own.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::markup::spans;
use crate::{TOOL_NAME, TOOL_VERSION, printable};

const STYLE: &str = include_str!("page.css");

/// The policy allows the style and the script by their digests, so `style` and `on…` attributes in
/// the body have no effect.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page<'a> {
    pub title: &'a str,
    /// Rules to add to those of `page.css`.
    pub style: &'static str,
    /// Runs once the body is read. It may be empty.
    pub script: &'static str,
}

impl Page<'_> {
    /// Takes the body in parts, so that a long one need not be held whole.
    pub fn write(
        &self,
        body: impl IntoIterator<Item = Markup>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (opening, closing) = self.frame();
        out.write_all(opening.as_bytes())?;
        body.into_iter().try_for_each(|part| writeln!(out, "{}", part.0))?;
        out.write_all(closing.as_bytes())
    }

    pub fn render(&self, body: Markup) -> String {
        let (opening, closing) = self.frame();
        opening + &body.0 + &closing
    }

    fn frame(&self) -> (String, String) {
        // A browser takes its digests after it has made line ends uniform.
        let style = [STYLE, self.style].concat().replace('\r', "");
        let script = self.script.replace('\r', "");
        let policy = format!(
            "default-src 'none'; base-uri 'none'; form-action 'none'; style-src {}; script-src {}",
            allowed(&style),
            allowed(&script)
        );
        let opening = html! {
            (DOCTYPE) (PreEscaped("<html lang=\"en\">"))
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                meta name="generator" content={ (TOOL_NAME) " " (TOOL_VERSION) };
                title { (printable(self.title)) }
                style { (PreEscaped(style)) }
            }
            (PreEscaped("<body><main>\n"))
        };
        let closing = html! {
            (PreEscaped("</main>"))
            @if !script.is_empty() { script { (PreEscaped(script)) } }
            (PreEscaped("</body></html>\n"))
        };
        (opening.0, closing.0)
    }
}

fn allowed(inline: &str) -> String {
    match inline {
        "" => "'none'".to_owned(),
        _ => format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(inline))),
    }
}

/// One line of text in which only pairs of backticks keep their meaning.
pub fn prose(text: &str) -> Markup {
    let text = printable(text);
    html! {
        @for (part, is_code) in spans(&text) { @if is_code { code { (part) } } @else { (part) } }
    }
}

/// A link, unless the address is not one of the web's: another scanner's report may give any.
pub fn link(address: &str, text: &str) -> Markup {
    html! {
        @if address.starts_with("https://") || address.starts_with("http://") {
            a href=(printable(address)) { (printable(text)) }
        } @else { (printable(text)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_without_a_script_allows_none() {
        let page = Page { title: "</title><b>", ..Page::default() }.render(html! { p { "text" } });
        assert!(page.contains("script-src 'none'") && !page.contains("<script"), "{page}");
        assert!(page.contains("<title>&lt;/title&gt;&lt;b&gt;</title>"), "{page}");
    }

    #[test]
    fn only_backticks_and_web_addresses_become_markup() {
        assert_eq!(prose("use `<b>` or <i>").0, "use <code>&lt;b&gt;</code> or &lt;i&gt;");
        assert_eq!(prose("a ` alone").0, "a ` alone");
        assert_eq!(link("javascript:alert(1)", "rule").0, "rule");
        assert_eq!(link("https://a/\"", "rule").0, "<a href=\"https://a/&quot;\">rule</a>");
    }
}
