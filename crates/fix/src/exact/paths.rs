//! Keeps a path that is joined from a directory and input inside that directory.

use sluice_ir::Language;
use sluice_lower::view::{Call, Node, Shape};

use super::built::{Atom, Built, Unit};
use super::draft::{Draft, runs_once};
use super::input::{is_repeatable, origins, parts};
use super::spelling::Piece;
use super::{Attempt, require};

const JOINS: &str = r"^(os\.path\.join|path\.(posix\.)?(join|resolve)|path(/filepath)?\.Join|(java\.io\.)?File|(java\.nio\.file\.)?(Paths\.get|Path\.of))$";
const REFUSAL: &str = "path outside its directory";

/// A path, as a directory that the program chose and the parts that input is in.
struct Joined<'v> {
    path: Node<'v>,
    directory: Directory<'v>,
    inputs: Vec<Node<'v>>,
}

enum Directory<'v> {
    /// The first arguments of the call that joins the path, or its receiver.
    Segments(Vec<Node<'v>>),
    /// The start of a built string.
    Text(Vec<Piece<'v>>),
}

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    let values = call.receiver.into_iter().chain(call.arguments.iter().copied());
    let is_near = |it: &Node<'_>| it.function() == call.node.function();
    let candidates = values.flat_map(origins).flat_map(parts).filter(is_near);
    let mut joins: Vec<Joined<'_>> = candidates.filter_map(|it| joined(draft, it)).collect();
    joins.dedup_by(|inner, outer| outer.path.contains(inner.path));
    require(joins.len() < 2, "the path is joined in more than one place")?;
    let joined = joins.pop().ok_or("no directory is joined to the input here")?;
    match draft.language {
        Language::Go => clamp(draft, &joined),
        Language::Php => refuse_dots(draft, &joined),
        _ => guard(draft, &joined),
    }?;
    draft.note("A symbolic link inside the directory is still followed.");
    Ok("Keep the path inside its directory")
}

fn joined<'v>(draft: &Draft<'v>, path: Node<'v>) -> Option<Joined<'v>> {
    let is_input = |it: &Node<'v>| draft.carries_input(*it);
    let is_resolve =
        |it: &Call<'_>| draft.language == Language::Java && it.name.text() == "resolve";
    if let Some(call) =
        path.call().filter(|it| is_resolve(it) || pattern!(JOINS).is_match(&it.qualified()))
    {
        let mut segments: Vec<Node<'v>> =
            call.receiver.filter(|_| is_resolve(&call)).into_iter().collect();
        segments.extend(call.arguments);
        let rest = segments.split_off(segments.iter().position(is_input).filter(|&it| it > 0)?);
        let inputs = rest.into_iter().filter(is_input).collect();
        return Some(Joined { path, directory: Directory::Segments(segments), inputs });
    }
    let is_part = path.parent().is_some_and(|it| matches!(it.shape(), Shape::Join(_)));
    let built = Built::read(path).ok().filter(|it| it.atoms.len() > 1 && !is_part)?;
    let (first, _) = built.holes().find(|(_, hole)| is_input(&hole.value))?;
    let end = built.atoms[..first].iter().rposition(ends_directory)?;
    let pieces = Piece::of(&built.atoms[..end + usize::from(built.atoms[end].hole().is_some())]);
    let inputs = built.holes().map(|(_, hole)| hole.value).filter(is_input).collect();
    let is_path = !pieces.is_empty() && !built.outline().contains("://");
    is_path.then_some(Joined { path, directory: Directory::Text(pieces), inputs })
}

fn ends_directory(atom: &Atom<'_>) -> bool {
    match atom.unit {
        Unit::Letter(letter) => letter == '/',
        Unit::Hole(hole) => match hole.value.resolved().constant_text() {
            Some(text) => text.ends_with(['/', '\\']),
            None => pattern!(r"(?i)(dir|directory|root|folder|sep|separator)$")
                .is_match(hole.value.label()),
        },
    }
}

/// Go cannot throw, so `..` stops at the directory, as it does in `http.Dir`.
fn clamp<'v>(draft: &mut Draft<'v>, joined: &Joined<'v>) -> Attempt {
    let clean = draft.member("path/filepath", "Clean")?;
    for input in &joined.inputs {
        let before = draft.view.text[..input.range().start].trim_end_matches([' ', '+']);
        let is_segment =
            matches!(joined.directory, Directory::Segments(_)) || before.ends_with("/\"");
        require(is_segment, "the input is only part of a file's name")?;
        draft.replace(*input, format!("{clean}(\"/\"+{})", input.text()));
    }
    draft.note("A path that climbs out of the directory now names a file inside it.");
    Ok(())
}

/// PHP can normalise only a path that exists. Joined as text, a path leaves only by `..`.
fn refuse_dots<'v>(draft: &mut Draft<'v>, joined: &Joined<'v>) -> Attempt {
    require(joined.inputs.iter().all(|it| is_repeatable(*it)), "the input is computed by a call")?;
    require(runs_once(joined.path), "the path is joined in a condition")?;
    let (dots, refusal) = (draft.spelling.text(".."), draft.spelling.text(REFUSAL));
    let tests = joined.inputs.iter().map(|it| format!("strpos({}, {dots}) !== false", it.text()));
    let test = tests.collect::<Vec<_>>().join(" || ");
    draft.note("A name with `..` anywhere in it is now refused with an exception.");
    let check = format!("if ({test}) {{\n\tthrow new \\InvalidArgumentException({refusal});\n}}");
    draft.insert_before(joined.path, &check)
}

/// Adds a statement that throws, after the one that joins the path.
fn guard<'v>(draft: &mut Draft<'v>, joined: &Joined<'v>) -> Attempt {
    let kept_in = joined.path.assigned_by().map(|it| it.target).filter(|it| it.is_name());
    let stem = if draft.language == Language::Python { "file_path" } else { "filePath" };
    let path = kept_in.map_or_else(|| draft.fresh_name(stem), |it| it.text().to_owned());
    let (refusal, end) = (draft.spelling.text(REFUSAL), draft.spelling.end);
    let directory = directory(draft, joined, kept_in)?;
    let (declaration, check) = match draft.language {
        Language::Python => {
            let os = draft.module("os")?;
            let [path, directory] =
                [&path, &directory].map(|it| format!("{os}.path.abspath({it})"));
            let check = format!(
                "if {os}.path.commonpath([{path}, {directory}]) != {directory}:\n\traise ValueError({refusal})"
            );
            (String::new(), check)
        }
        Language::JavaScript => {
            let module = draft.module("path")?;
            let [path, directory] =
                [&path, &directory].map(|it| format!("{module}.resolve({it}) + {module}.sep"));
            let check = format!(
                "if (!({path}).startsWith({directory})) {{\n\tthrow new Error({refusal}){end}\n}}"
            );
            (format!("{} ", draft.declarator()), check)
        }
        _ => {
            let class = match (&joined.directory, joined.path.call()) {
                (Directory::Text(_), _) => "String".to_owned(),
                (_, Some(call)) if call.is_new => call.name.text().to_owned(),
                _ if kept_in.is_some() => "Path".to_owned(),
                _ => draft.module("java.nio.file.Path")?,
            };
            let [path, directory] = [java_path(draft, &path, &class)?, directory]
                .map(|it| it + ".toAbsolutePath().normalize()");
            let check = format!(
                "if (!{path}\n\t\t.startsWith({directory})) {{\n\tthrow new IllegalArgumentException({refusal});\n}}"
            );
            (format!("{class} "), check)
        }
    };
    draft.note(
        "A path outside the directory now throws. Catch that where a gentler answer is wanted.",
    );
    if kept_in.is_some() {
        return draft.insert_after(joined.path, &check);
    }
    let lines = format!("{declaration}{path} = {}{end}\n{check}", joined.path.text());
    draft.hoist(joined.path, &lines, &path)
}

/// The code for the directory, to be evaluated after `kept_in` is assigned. In Java it is a `Path`.
fn directory<'v>(
    draft: &mut Draft<'v>,
    joined: &Joined<'v>,
    kept_in: Option<Node<'v>>,
) -> Attempt<String> {
    let values = match &joined.directory {
        Directory::Segments(segments) => segments.clone(),
        Directory::Text(pieces) => {
            pieces.iter().filter_map(Piece::hole).map(|it| it.value).collect()
        }
    };
    let is_overwritten = |it: Node<'_>| kept_in.is_some_and(|target| target.text() == it.text());
    let is_stable = |it: &Node<'_>| is_repeatable(*it) && !parts(*it).any(is_overwritten);
    require(values.iter().all(is_stable), "the directory cannot be computed a second time")?;
    let is_java = draft.language == Language::Java;
    let (code, class) = match (&joined.directory, &values[..], joined.path.call()) {
        (Directory::Text(pieces), ..) if pieces.len() > 1 || values.is_empty() || is_java => {
            (draft.join(pieces)?, "String")
        }
        (_, [_, .., last], Some(call)) => {
            (format!("{})", &draft.view.text[call.node.range().start..last.range().end]), "Path")
        }
        (_, [only], Some(call)) if call.receiver == Some(*only) => (only.text().to_owned(), "Path"),
        _ => match values[0].declared_type().map(Node::text).filter(|it| *it != "var") {
            Some(class) => (values[0].text().to_owned(), class),
            None if is_java => (draft.as_text(values[0], false)?, "String"),
            None => (values[0].text().to_owned(), "String"),
        },
    };
    if is_java { java_path(draft, &code, class) } else { Ok(code) }
}

fn java_path(draft: &mut Draft<'_>, code: &str, class: &str) -> Attempt<String> {
    Ok(match class.rsplit('.').next() {
        Some("Path") => code.to_owned(),
        Some("File") => format!("{code}.toPath()"),
        _ => format!("{}.get({code})", draft.module("java.nio.file.Paths")?),
    })
}
