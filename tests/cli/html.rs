//! `--format html`, as text and in a browser.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{JAVASCRIPT, PYTHON, Project, Run, assert_has};

const MARKUP: &str = "<img src=x onerror=alert(1)>\"'&amp;<!--";
const WEAK_HASH: &str = "import hashlib\nhashlib.md5(b'')\n";

fn page(project: &Project, options: &[&str]) -> String {
    let run = project.run(&[&["scan", "--format=html"], options].concat());
    assert!(run.status < 2, "{}", run.stderr);
    run.stdout
}

/// Markup is in a path, a function's line, a note, and all that another scanner can say.
fn page_with_markup() -> String {
    let code = PYTHON.code.replace("'])", &format!("'])  # </code></script>{MARKUP}\u{202e}"));
    let rule = json!({
        "id": MARKUP,
        "helpUri": "javascript:alert(1)",
        "shortDescription": { "text": MARKUP },
        "fullDescription": { "text": MARKUP },
    });
    let place = json!({ "artifactLocation": { "uri": "hash.py" }, "region": { "startLine": 1 } });
    let result = json!({ "ruleId": MARKUP, "level": "error", "message": { "text": MARKUP }, "locations": [{ "physicalLocation": place }] });
    let driver = json!({ "name": "probe", "version": MARKUP, "rules": [rule] });
    let log = json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": [result] }] });
    let project = Project::new()
        .with(format!("{MARKUP}.py"), code)
        .with(format!("{MARKUP}/broken.py"), "def (:\n")
        .with("hash.py", WEAK_HASH)
        .with("probe.sarif", log.to_string());
    page(&project, &["--import=probe.sarif"])
}

/// What a script gives that has the drawn document as `page`. It runs outside the page's frame, as
/// the page allows no script but its own; `sandbox` is that frame's attribute.
pub fn in_browser(page: &str, sandbox: &str, script: &str) -> Value {
    let source = page.replace('&', "&amp;").replace('"', "&quot;");
    let project = Project::new().with(
        "frame.html",
        format!(
            "<!DOCTYPE html><meta charset=utf-8><script>function look(page) {{ {script} }}</script>\
             <iframe width=1000 height=700 sandbox=\"{sandbox}\" srcdoc=\"{source}\" onload=\"\
             document.body.textContent = '@@' + JSON.stringify(look(this.contentDocument)) + '@@'\">\
             </iframe>"
        ),
    );
    let mut chromium = Command::new("chromium");
    let options = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --user-data-dir=profile --dump-dom";
    chromium.current_dir(project.path("")).args(options.split(' '));
    if project.path("").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let shown = Run::of(chromium.arg(format!("file://{}", project.path("frame.html").display())));
    let text = shown.stdout.split("@@").nth(1).unwrap();
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    serde_json::from_str(&text).unwrap_or_else(|_| panic!("the script failed: {}", shown.stderr))
}

const WITH_SCRIPTS: &str = "allow-same-origin allow-scripts";

#[test]
fn the_page_has_the_trace_the_remedy_the_rule_and_what_was_not_read() {
    let project = Project::new().with("app.py", PYTHON.code).with("node_modules/a/index.js", "");
    let finding = project.scan(&[]).findings()[0].clone();
    assert_has(
        &page(&project, &[]),
        &[
            "1 finding in 1 source file; 1 path skipped.",
            "app.py:4:5",
            "1. source: remote input",
            "sink: used here",
            "<b>Remedy.</b>",
            "https://cwe.mitre.org/data/definitions/78.html",
            "node_modules: skipped: ",
            finding["fingerprint"].as_str().unwrap(),
        ],
    );
}

#[test]
fn a_clean_page_says_so_and_has_no_script() {
    let page = page(&Project::new().with("app.py", "print(1)\n"), &[]);
    assert_has(&page, &["No findings in 1 source file.", "script-src 'none'"]);
    assert!(!page.contains("<form"), "{page}");
}

#[test]
fn no_outside_text_becomes_markup() {
    let page = page_with_markup();
    assert_eq!(page.matches("</script>").count(), 1);
    for active in ["<img", "<!--", "href=\"javascript:", "\u{202e}"] {
        assert!(!page.contains(active), "`{active}` in {page}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_markup_as_text_and_needs_no_script() {
    let script = "const all = selector => [...page.querySelectorAll(selector)];
        const texts = selector => all(selector).filter(it => it.checkVisibility()).map(it => it.textContent);
        return {
            foreign: all('img, [onerror], a:not([href^=\"#\"], [href^=\"https://cwe.\"])').length,
            places: texts('.place'), lines: texts('.sink .line'), notes: texts('li'),
            filters: texts('form').length,
            styled: page.defaultView.getComputedStyle(all('.step')[0]).display,
        };";
    let page = page_with_markup();
    for (sandbox, filters) in [(WITH_SCRIPTS, 1), ("allow-same-origin", 0)] {
        let seen = in_browser(&page, sandbox, script);
        assert_eq!([&seen["foreign"], &seen["filters"]], [0, filters], "{seen}");
        assert_eq!(seen["styled"], "grid");
        assert_eq!(seen["places"][0], format!("{MARKUP}.py:4:5"));
        let line = format!("os.system(request.args['c'])  # </code></script>{MARKUP}\\u{{202e}}");
        assert_eq!(seen["lines"][0], line);
        assert_has(seen["notes"][0].as_str().unwrap(), &[MARKUP, "partly read"]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_policy_stops_a_script_or_a_style_that_is_not_the_pages_own() {
    let added =
        "<p id=added style='display: none'></p><script>document.title = 'ran'</script></main>";
    let page = page(&Project::new().with_flaws(&["app.py"]), &[]).replace("</main>", added);
    let script = "return [page.title == 'ran', page.getElementById('added').checkVisibility()];";
    assert_eq!(in_browser(&page, WITH_SCRIPTS, script), json!([false, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_filters_narrow_a_long_page_by_severity_weakness_and_file() {
    let project = Project::new()
        .with("web/App.js", JAVASCRIPT.code)
        .with("web/hash.py", WEAK_HASH)
        .with("old.py", WEAK_HASH.to_owned() + &"hashlib.md5(b'')\n".repeat(249));
    let script = "const form = page.forms[0], { weakness, file, fold, shown } = form.elements;
        const cards = selector => [...page.querySelectorAll(selector)].filter(it => it.checkVisibility()).length;
        const after = change => {
            change();
            form.dispatchEvent(new Event('input'));
            return `${cards('.finding')}, ${cards('.finding[open]')} open: ${shown.value}`;
        };
        return [
            after(() => {}),
            after(() => file.value = 'WEB/'),
            after(() => fold.click()),
            after(() => weakness.selectedIndex = 2),
            after(() => file.value = ''),
            after(() => form.reset()),
            after(() => form.elements.severity[1].checked = false),
        ];";
    assert_eq!(
        in_browser(&page(&project, &[]), WITH_SCRIPTS, script),
        json!([
            "252, 0 open: ",
            "2, 0 open: 2 of 252 shown",
            "2, 2 open: 2 of 252 shown",
            "1, 1 open: 1 of 252 shown",
            "251, 1 open: 251 of 252 shown",
            "252, 2 open: ",
            "1, 1 open: 1 of 252 shown",
        ])
    );
}
