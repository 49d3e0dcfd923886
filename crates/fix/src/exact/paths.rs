//! Keeps a path that is joined from a directory and input inside that directory.

use sluice_ir::Language;
use sluice_lower::view::{Node, Shape};

use super::built::{Atom, Built, Hole, Unit};
use super::draft::{Draft, runs_once};
use super::input::{is_repeatable, origins};
use super::spelling::Piece;
use super::{Attempt, require};

const JOINS: &str = r"^(os\.path\.join|path\.(posix\.)?(join|resolve)|path(/filepath)?\.Join|(java\.io\.)?File|(java\.nio\.file\.)?(Paths\.get|Path\.of))$";
const REFUSAL: &str = "path outside its directory";

/// A path, as a directory that the program chose and the parts that input is in.
struct Joined<'v> {
    path: Node<'v>,
    directory: Vec<Piece<'v>>,
    inputs: Vec<Node<'v>>,
}

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    let values = call.receiver.into_iter().chain(call.arguments.iter().copied());
    let values: Vec<Node<'_>> = values.filter(|it| draft.carries_input(*it)).collect();
    let [value] = values[..] else { return Err("the input is not in exactly one path") };
    let is_near = |it: &Node<'_>| it.function() == call.node.function();
    let candidates = origins(value).into_iter().flat_map(Node::descendants).filter(is_near);
    let mut joins: Vec<Joined<'_>> = candidates.filter_map(|it| joined(draft, it)).collect();
    joins.dedup_by(|inner, outer| outer.path.contains(inner.path));
    require(joins.len() < 2, "the path is joined in more than one place")?;
    let joined = joins.pop().ok_or("no directory is joined to the input here")?;
    if draft.language == Language::Go {
        clamp(draft, &joined)?;
    } else {
        guard(draft, &joined)?;
    }
    draft.note("A symbolic link inside the directory is still followed.");
    Ok("Keep the path inside its directory")
}

fn joined<'v>(draft: &Draft<'v>, path: Node<'v>) -> Option<Joined<'v>> {
    let is_input = |it: &Node<'v>| draft.carries_input(*it);
    if let Some(call) =
        path.call().filter(|it| it.arguments.len() > 1 && pattern!(JOINS).is_match(&it.qualified()))
    {
        let first = call.arguments.iter().position(is_input).filter(|&it| it > 0)?;
        let mut directory = Vec::new();
        for part in &call.arguments[..first] {
            if !directory.is_empty() {
                Piece::push_letter(&mut directory, '/');
            }
            directory.push(Piece::Hole(Hole::of(*part)));
        }
        return Some(Joined {
            path,
            directory,
            inputs: call.arguments.into_iter().filter(is_input).collect(),
        });
    }
    if let Some(call) =
        path.call().filter(|it| draft.language == Language::Java && it.name.text() == "resolve")
    {
        let base = call.receiver.filter(|it| !is_input(it))?;
        let directory = vec![Piece::Hole(Hole::of(base))];
        return call.arguments.iter().any(is_input).then_some(Joined {
            path,
            directory,
            inputs: call.arguments,
        });
    }
    let is_part = path.parent().is_some_and(|it| matches!(it.shape(), Shape::Join(_)));
    let built = Built::read(path).ok().filter(|it| it.atoms.len() > 1 && !is_part)?;
    let (first, _) = built.holes().find(|(_, hole)| is_input(&hole.value))?;
    let ends_directory = |atom: &Atom<'_>| match atom.unit {
        Unit::Letter(letter) => letter == '/',
        Unit::Hole(hole) => {
            pattern!(r"(?i)dir|root|folder|base|path|sep").is_match(hole.value.label())
        }
    };
    let end = built.atoms[..first].iter().rposition(ends_directory)?;
    let end = end + usize::from(built.atoms[end].hole().is_some());
    let directory = Piece::of(&built.atoms[..end]);
    let inputs = built.holes().map(|(_, hole)| hole.value).filter(is_input).collect();
    let is_address = built.outline().contains("://");
    (!directory.is_empty() && !is_address).then_some(Joined { path, directory, inputs })
}

/// Go cannot throw, so `..` stops at the directory, as it does in `http.Dir`.
fn clamp<'v>(draft: &mut Draft<'v>, joined: &Joined<'v>) -> Attempt {
    let clean = draft.member("path/filepath", "Clean")?;
    for input in &joined.inputs {
        let before = draft.view.text[..input.range().start].trim_end_matches([' ', '+']);
        let is_segment = joined.path.call().is_some_and(|it| it.name.text() == "Join")
            || before.ends_with("/\"");
        require(is_segment, "the input is only part of a file's name")?;
        draft.replace(*input, format!("{clean}(\"/\"+{})", input.text()));
    }
    draft.note("A path that climbs out of the directory now names a file inside it.");
    Ok(())
}

/// Adds a statement that throws, after the one that joins the path.
fn guard<'v>(draft: &mut Draft<'v>, joined: &Joined<'v>) -> Attempt {
    let is_fixed = |piece: &Piece<'_>| piece.hole().is_none_or(|it| is_repeatable(it.value));
    require(joined.directory.iter().all(is_fixed), "the directory is computed by a call")?;
    let kept_in = joined.path.assigned_by().map(|it| it.target).filter(|it| it.is_name());
    let path = kept_in.map_or_else(
        || {
            draft.fresh_name(if draft.language == Language::Python {
                "file_path"
            } else {
                "filePath"
            })
        },
        |it| it.text().to_owned(),
    );
    let class = joined.path.call().map_or("String", |it| {
        if it.is_new {
            it.name.text()
        } else if it.name.text().starts_with("format") {
            "String"
        } else {
            "Path"
        }
    });
    let (refusal, end) = (draft.spelling.text(REFUSAL), draft.spelling.end);
    let directory = draft.join(&joined.directory)?;
    let (declaration, check) = match draft.language {
        Language::Python => {
            let os = draft.module("os")?;
            let test = format!(
                "({os}.path.abspath({path}) + {os}.sep).startswith({os}.path.abspath({directory}) + {os}.sep)"
            );
            (String::new(), format!("if not {test}:\n\traise ValueError({refusal})"))
        }
        Language::JavaScript => {
            let module = draft.module("path")?;
            let test = format!(
                "({module}.resolve({path}) + {module}.sep).startsWith({module}.resolve({directory}) + {module}.sep)"
            );
            (
                format!("{} ", draft.declarator()),
                format!("if (!{test}) {{\n\tthrow new Error({refusal}){end}\n}}"),
            )
        }
        Language::Java => {
            let paths = draft.module("java.nio.file.Paths")?;
            let own = match class {
                "String" => format!("{paths}.get({path})"),
                "Path" => path.clone(),
                _ => format!("{path}.toPath()"),
            };
            let normal = ".toAbsolutePath().normalize()";
            let test = format!("{own}{normal}\n\t\t.startsWith({paths}.get({directory}){normal})");
            let class = if class == "Path" && kept_in.is_none() {
                draft.module("java.nio.file.Path")?
            } else {
                class.to_owned()
            };
            (
                format!("{class} "),
                format!("if (!{test}) {{\n\tthrow new IllegalArgumentException({refusal});\n}}"),
            )
        }
        // PHP can normalise only a path that exists. Joined as text, a path leaves only by `..`.
        _ => {
            let is_plain = joined.inputs.iter().all(|it| is_repeatable(*it));
            require(is_plain, "the input is computed by a call")?;
            let climbs = joined.inputs.iter().map(|it| {
                format!("strpos({}, {}) !== false", it.text(), draft.spelling.text(".."))
            });
            let test = climbs.collect::<Vec<_>>().join(" || ");
            draft.note("A name with `..` anywhere in it is now refused with an exception.");
            require(runs_once(joined.path), "the path is joined in a condition")?;
            return draft.insert_before(
                joined.path,
                &format!("if ({test}) {{\n\tthrow new \\InvalidArgumentException({refusal});\n}}"),
            );
        }
    };
    draft.note(
        "A path outside the directory now throws. Catch that where a gentler answer is wanted.",
    );
    match kept_in {
        Some(_) => draft.insert_after(joined.path, &check),
        None => draft.hoist(
            joined.path,
            &format!("{declaration}{path} = {}{end}\n{check}", joined.path.text()),
            &path,
        ),
    }
}
