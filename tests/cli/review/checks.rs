//! A check that a change takes off a flow which is reported with it and without it.

use super::Repo;

/// It stops one trick of many, so the command is reported either way.
const WEAK: &str = "    if ';' in host:\n        return 'no'\n";

fn view(check: &str) -> String {
    let opening =
        "import os, re\nfrom flask import request\ndef view(mode):\n    host = request.args['h']\n";
    format!("{opening}{check}    os.system('ping ' + host)\n")
}

/// Where the review of one edit says that checks were removed. It may report nothing else.
#[track_caller]
fn lost(path: &str, before: &str, after: &str) -> Vec<String> {
    let repo = Repo::of(&[(path, before)]);
    assert!(!repo.0.scan(&[]).findings().is_empty(), "{before}");
    let report = repo.after(&[(path, after)]);
    let each = (0..report.findings().len()).flat_map(|number| {
        let places = report.places_at(&format!("/findings/{number}/change/removed_checks"));
        assert!(!places.is_empty(), "{after}");
        places
    });
    each.collect()
}

#[test]
fn a_weak_check_that_is_deleted_is_pointed_at() {
    let of_a_copy =
        "    low = host.lower()\n    if low.startswith('-'):\n        raise ValueError()\n";
    for check in [WEAK, of_a_copy] {
        assert_eq!(lost("app.py", &view(check), &view("")), ["app.py:5"]);
    }
    let longer = WEAK.replace("host:", "host or '|' in host:");
    assert_eq!(lost("app.py", &view(&longer), &view(WEAK)), ["app.py:5"]);
    let repo = Repo::of(&[("app.py", &view(WEAK))]);
    repo.commit(&[("app.py", &view(""))]);
    assert!(
        repo.run("review HEAD~..HEAD")
            .stdout
            .contains("has now lost a check; see what was removed at app.py:5")
    );
}

#[test]
fn so_is_one_around_the_sink_in_a_loop_or_outside_a_closure() {
    let wrapped = view("    if ';' not in host:\n    ");
    assert_eq!(lost("app.py", &wrapped, &view("")), ["app.py:5"]);

    let app = |outside: &str, inside: &str| {
        format!(
            "const {{ exec }} = require('child_process');\nrequire('express')().get('/', (req, res) => {{\n  \
             const hosts = req.query.hosts;\n{outside}  setTimeout(() => {{\n    for (const host of hosts.split(',')) {{\n\
             {inside}      exec('ping ' + host);\n    }}\n  }});\n}});\n"
        )
    };
    assert_eq!(
        lost("app.js", &app("  if (hosts.includes(';')) return;\n", ""), &app("", "")),
        ["app.js:4"]
    );
    assert_eq!(
        lost("app.js", &app("", "      if (host === 'gateway') continue;\n"), &app("", "")),
        ["app.js:6"]
    );
}

#[test]
fn a_test_that_guards_nothing_may_go() {
    for check in [
        "    if host is None:\n        return 'no'\n",
        "    if not host:\n        return 'no'\n",
        "    if not isinstance(host, str):\n        return 'no'\n",
        "    if len(host) == 0:\n        return 'no'\n",
        "    if mode.startswith('dry'):\n        return 'no'\n",
        "    if ';' in host:\n        print('odd')\n",
    ] {
        assert_eq!(lost("app.py", &view(check), &view("")), [""; 0], "{check}");
    }
}

#[test]
fn a_check_that_is_added_moved_or_rewritten_is_not_lost() {
    let helper = "def demand(it):\n    if ';' in it:\n        raise ValueError()\n";
    assert_eq!(lost("app.py", &view(""), &view(WEAK)), [""; 0]);
    for after in [
        view(&WEAK.replace("';'", "'&'")),
        view(&WEAK.replace("';' in", "\";\"   in")),
        view("    demand(host)\n") + helper,
        view(&format!("    print(1)\n    print(2)\n{WEAK}")),
        view(WEAK).replace("host", "name"),
    ] {
        let before = view(&format!("{WEAK}    print(1)\n    print(2)\n"));
        assert_eq!(lost("app.py", &before, &after), [""; 0], "{after}");
    }
}

#[test]
fn a_branch_that_only_reshapes_the_input_is_no_check() {
    let app = |branch: &str| {
        view("    host = trim(host)\n") + &format!("def trim(it):\n{branch}    return it.lower()\n")
    };
    let branch = "    if it.endswith('.'):\n        return it[:-1].lower()\n";
    assert_eq!(lost("app.py", &app(branch), &app("")), [""; 0]);
}
