//! A route that checks less than it did.

use super::Repo;

/// No route has siblings enough for a scan to say anything.
const APP: &str = "from flask import Flask
from flask_login import current_user, login_required
from flask_security import roles_required
from models import Note
app = Flask(__name__)

@app.get('/notes/<int:note_id>')
@login_required
def note(note_id):
    return Note.query.filter_by(id=note_id, writer=current_user).one().text

@app.get('/figures')
@roles_required('admin')
def figures():
    return {}
";

fn rules_after(old: &str, new: &str) -> Vec<String> {
    assert!(APP.contains(old));
    let report = Repo::of(&[("app.py", APP)]).after(&[("app.py", &APP.replace(old, new))]);
    report.findings().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_route_that_loses_its_check_or_its_tie_to_the_caller_is_reported() {
    assert_eq!(rules_after("@login_required\n", ""), ["missing-authentication"]);
    assert_eq!(
        rules_after("@roles_required('admin')", "@login_required"),
        ["missing-authorization"]
    );
    assert_eq!(rules_after(", writer=current_user", ""), ["insecure-object-reference"]);
}

#[test]
fn a_check_that_is_replaced_or_moved_to_the_router_is_not_lost() {
    assert!(rules_after("@login_required", "@roles_required('writer')").is_empty());
    let moved = APP.replace("@login_required\n", "")
        + "@app.before_request\n@login_required\ndef everywhere():\n    pass\n";
    assert!(rules_after(APP, &moved).is_empty());
}
