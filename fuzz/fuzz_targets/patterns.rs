//! The analysers of regular expressions: each line is a guard, a replacement and a slow match.
#![no_main]

use sluice_flow::Options;
use sluice_fuzz::{Files, SCANNER, default_config, programs};

const CODE: &str = r#"
=== app.js
require("express")().get("/", (req, res) => {
  if (new RegExp(PATTERN, "i").test(req.query.a)) eval(req.query.a);
  res.send(req.query.b.replace(new RegExp(PATTERN, "gu"), ""));
});
=== app.py
import os, re, flask
if re.fullmatch(PATTERN, text := flask.request.args["a"]):
    os.system(text)
=== app.php
<?php if (preg_match(PATTERN, $_GET["a"])) system($_GET["a"]);
"#;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let config = default_config();
    for pattern in files.text("patterns").unwrap_or_default().lines().take(2) {
        let code = CODE.replace("PATTERN", &serde_json::to_string(pattern).unwrap());
        for (language, program) in programs(&Files::parse(code.as_bytes())) {
            let models = config.rules.models(language).unwrap();
            SCANNER.run(|| sluice_flow::analyse(&program, models, Options::default()));
        }
    }
}
