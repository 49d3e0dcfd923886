//! The checks for an SBOM, a disclosure policy, and security tests in CI.

use serde_json::json;

use crate::support::{Project, assert_has};

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// The control's findings if it has any, and otherwise what was seen.
#[track_caller]
fn assert_says(control: &str, files: &[(&str, &str)], expected: &str) {
    let project =
        files.iter().fold(Project::new().with_git(), |it, (path, text)| it.with(path, text));
    let assessed = project.assessed(&format!("--control {control}"));
    match &assessed.messages(control)[..] {
        [] => assert_has(
            &format!("seen: {}", assessed.remarks(control, "checked")),
            &["seen: ", expected],
        ),
        messages => assert!(
            expected.starts_with(char::is_uppercase) && messages.concat().starts_with(expected),
            "{files:?}: {messages:?}"
        ),
    }
}

fn workflow(step: &str) -> String {
    format!("on:\n  push:\njobs:\n  check:\n    steps:\n      - {step}\n")
}

#[test]
fn a_policy_needs_an_address() {
    let section = "# Shop\n\nSee https://shop.example.\n\n## Security\n\nReport a vulnerability to\nsec [at] shop [dot] example.\n";
    let features = "# Shop\n\n## Security\n\nPasswords are hashed. See https://shop.example.\n\n## Bugs\n\nReport them to a@shop.example.\n";
    let template =
        "# Security Policy\n\n## Reporting a Vulnerability\n\nSay here how to report one.\n";
    let served = "public/.well-known/security.txt";
    for (path, text, expected) in [
        ("SECURITY.md", "# Policy\r\n\r\nWrite to sec@shop.example.\r\n", "at `SECURITY.md:3`"),
        (
            ".github/security.rst",
            "Report flaws at https://shop.example/form\n",
            "at `.github/security.rst:1`",
        ),
        ("README.md", section, "at `README.md:8`"),
        (
            served,
            "Contact: tel:+1-201-555-0123\nExpires: 2028-01-01T00:00:00Z\n",
            "security.txt:1`",
        ),
        (
            served,
            "Contact: mailto:a@shop.example\nExpires: 2027-01-14T00:00:00Z\n",
            "No security contact: the policy expired on 2027-01-14",
        ),
        (
            "README.md",
            "# Bugs\n\nReport security issues through\nhttps://shop.example/form.\n",
            "at `README.md:4`",
        ),
        ("SECURITY.md", template, "No security contact"),
        ("SECURITY.md", " \n", "No disclosure policy"),
        ("README.md", features, "No disclosure policy"),
        ("docs/security.md", features, "No disclosure policy"),
        (
            "tests/.well-known/security.txt",
            "Contact: mailto:a@shop.example\n",
            "No disclosure policy",
        ),
    ] {
        assert_says("cra-38", &[(path, text)], expected);
    }
}

#[test]
fn a_security_test_counts_only_where_ci_runs_it() {
    const NONE: &str = "No security tests in CI: no step";
    for (step, expected) in [
        ("uses: github/codeql-action/analyze@v3", "CodeQL at `.github/workflows/ci.yml:6`"),
        ("run: pip install bandit && bandit -r .", "Bandit at"),
        ("run: cargo +nightly fuzz run parse", "a fuzzer at"),
        ("run: pip install bandit", NONE),
        ("run: pytest  # and bandit, one day", NONE),
        ("name: Run semgrep", NONE),
        ("run: cat .github/semgrep.yml", NONE),
        ("run: grep -E 'sonar|semgrep|grype' title", NONE),
        ("run: echo 'npm audit'", NONE),
        ("uses: github/codeql-action/upload-sarif@v3", NONE),
    ] {
        assert_says("cra-36", &[(WORKFLOW, &workflow(step))], expected);
    }
    let manual =
        workflow("run: bandit -r . && git push").replace("  push:", "  workflow_dispatch:");
    assert_says("cra-36", &[(WORKFLOW, &manual)], NONE);
    assert_says(
        "cra-36",
        &[(".gitlab-ci.yml", "include:\n  - template: Jobs/SAST.gitlab-ci.yml\n")],
        "GitLab's scanners",
    );
    let script = ("ci/check", "#!/bin/sh\ncargo audit\n");
    assert_says("cra-36", &[script, (WORKFLOW, &workflow("run: ./ci/check"))], "at `ci/check:2`");
    assert_says(
        "cra-36",
        &[script],
        "No security tests in CI: the repository has no configuration",
    );
    let hooks =
        (".pre-commit-config.yaml", "repos:\n  - repo: local\n    hooks:\n      - id: gitleaks\n");
    assert_says("cra-36", &[hooks, (WORKFLOW, &workflow("run: pre-commit run -a"))], "gitleaks at");
    assert_says("cra-36", &[hooks, (WORKFLOW, &workflow("run: make"))], NONE);
}

#[test]
fn an_sbom_must_list_the_direct_dependencies() {
    let manifest =
        ("package.json", "{\"dependencies\": {\n\"@shop/cart\": \"1\",\n\"left_pad\": \"1\"}}");
    let cart = json!({ "group": "@shop", "name": "cart", "components": [{ "name": "left_pad" }] });
    let cyclone = json!({ "bomFormat": "CycloneDX", "components": [cart] }).to_string();
    let spdx = json!({ "spdxVersion": "SPDX-2.3", "packages": [{ "name": "npm:@shop/cart" }] })
        .to_string();
    let xml = "<bom xmlns='http://cyclonedx.org/schema/bom/1.5'><purl>pkg:npm/%40shop/cart@1</purl><name>left_pad</name></bom>";
    let tags = "SPDXVersion: SPDX-2.3\r\nPackageName: @shop/cart\r\nPackageName: left_pad\r\n";
    for (path, text, expected) in [
        ("bom.json", &*cyclone, "the SBOM `bom.json` was compared with `package.json`"),
        ("target/bom.xml", xml, "was compared"),
        ("legal/shop.spdx", tags, "was compared"),
        ("shop.spdx.json", &spdx, "Incomplete SBOM: it lacks `left_pad`"),
        ("pom.xml", "<plugin>\n<artifactId>cyclonedx-maven-plugin</artifactId>", "at `pom.xml:2`"),
        ("sbom.json", "{\"notes\": []}", "No SBOM"),
        ("examples/bom.json", &cyclone, "No SBOM"),
        (WORKFLOW, &workflow("uses: anchore/sbom-action@v0"), "to write an SBOM with Syft"),
        (WORKFLOW, &workflow("uses: anchore/sbom-action/download-syft@v0"), "No SBOM"),
    ] {
        assert_says("cra-34", &[manifest, (".gitignore", "target\n"), (path, text)], expected);
    }
}

#[test]
fn a_manifest_or_sbom_that_cannot_be_read_is_named_as_unchecked() {
    let project = Project::new().with("bom.json", r#"{"bomFormat": "CycloneDX"}"#);
    let project =
        project.with("package.json", r#"{"dependencies": {"a": "1",}}"#).with("sbom.json", "{");
    let assessed = project.assessed("");
    let unchecked = assessed.remarks("cra-34", "unchecked");
    assert!(unchecked.contains("`sbom.json` and `package.json` could not be read"), "{unchecked}");
}

#[test]
fn the_checks_read_the_repositorys_top_whatever_is_scanned_and_can_be_left_out() {
    let project =
        Project::new().with("SECURITY.md", "Write to sec@shop.example.\n").with("app/a.py", "");
    assert_eq!(project.assessed("app").status("cra-38"), "open-findings");
    assert_eq!(project.assessed("app/a.py").status("cra-38"), "unchecked");
    let project = project.with_git();
    assert_eq!(project.assessed("app/a.py").status("cra-38"), "no-findings");
    let without = project.assessed("--no-repository-checks");
    assert_eq!(["cra-34", "cra-36", "cra-38"].map(|id| without.status(id)), ["unchecked"; 3]);
}

#[test]
fn large_and_broken_files_are_read_in_linear_time() {
    let project = (Project::new().with("bom.json", r#"{"bomFormat": "CycloneDX"}"#))
        .with("pom.xml", "<!-- <build></build>".repeat(20_000))
        .with("go.mod", "require (\nrequire a v1\n".repeat(20_000))
        .with("package.json", "[".repeat(200_000))
        .with("Cargo.toml", format!("a = {}", "[".repeat(200_000)))
        .with("README.md", "# Security\n".repeat(20_000))
        .with("SECURITY.md", b"\xff\xfeW\0r\0i\0t\0e\0 \0a\0@\0b\0.\0d\0e\0")
        .with(WORKFLOW, workflow(&"a|".repeat(100_000)));
    let started = std::time::Instant::now();
    let assessed = project.assessed("");
    assert_eq!(
        [assessed.status("cra-36"), assessed.status("cra-38")],
        ["open-findings", "no-findings"]
    );
    assert!(started.elapsed().as_secs() < 60);
}

#[test]
fn no_link_leads_them_out_of_the_project() {
    let (project, beside) =
        (Project::new(), Project::new().with("policy", "Write to sec@shop.example.\n"));
    std::os::unix::fs::symlink(beside.path("policy"), project.path("SECURITY.md")).unwrap();
    assert_has(project.assessed("").messages("cra-38")[0], &["No disclosure policy"]);
}
