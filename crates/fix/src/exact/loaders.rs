//! Loads data with a loader that builds only plain values.

use sluice_ir::Language;
use sluice_lower::view::{Call, Node};

use super::draft::Draft;
use super::spelling::value_of;
use super::{Attempt, require};

const NO_SAFE_LOADER: &str = "this format has no safe loader, so the data's format must change";

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    match draft.language {
        Language::Python => pyyaml(draft, &call),
        Language::Java => snakeyaml(draft, &call),
        Language::Php => unserialize(draft, &call),
        _ => Err(NO_SAFE_LOADER),
    }?;
    draft.note("Data that names a class no longer gives an object of that class.");
    Ok("Load only plain data")
}

fn pyyaml<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let name = call.qualified();
    let function = pattern!(r"^yaml\.(?:unsafe_|full_)?load(_all)?$").captures(&name);
    let all = function.ok_or(NO_SAFE_LOADER)?.get(1).map_or("", |it| it.as_str());
    let has_tags = pattern!(r"add_(multi_)?constructor|YAMLObject").is_match(draft.view.text);
    require(!has_tags, "the file adds its own tags to the loader")?;
    if let Some(argument) = call.node.entry("Loader").or(call.positional(1)) {
        let loader = value_of(argument);
        let is_known = pattern!(r"^yaml\.C?(Unsafe|Full)?Loader$").is_match(&loader.qualified());
        require(is_known, "the loader is the project's own")?;
        draft.remove_item(argument);
    }
    let safe = match call.receiver {
        Some(module) => format!("{}.safe_load{all}", module.text()),
        None => draft.member("yaml", &format!("safe_load{all}"))?,
    };
    draft.edit(call.callee.range(), safe);
    Ok(())
}

fn snakeyaml<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let made = call.receiver.and_then(|it| it.resolved().call());
    let made =
        made.filter(|it| it.is_new && it.name.text().ends_with("Yaml")).ok_or(NO_SAFE_LOADER)?;
    let uses = call.receiver.map(|it| it.reads()).unwrap_or_default();
    let is_typed = |it: Call<'_>| it.name.text() == "loadAs";
    let wants_class =
        is_typed(call.clone()) || uses.iter().any(|it| it.method_call().is_some_and(is_typed));
    require(
        !wants_class && made.arguments.is_empty(),
        "the code asks the loader for its own classes",
    )?;
    let options = draft.module("org.yaml.snakeyaml.LoaderOptions")?;
    let constructor = draft.module("org.yaml.snakeyaml.constructor.SafeConstructor")?;
    draft.append(made.node, &format!("new {constructor}(new {options}())"));
    Ok(())
}

fn unserialize<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    require(call.qualified() == "unserialize" && call.arguments.len() == 1, NO_SAFE_LOADER)?;
    let results = call.node.assigned_by().map(|it| it.target.reads()).unwrap_or_default();
    let is_object = |it: &Node<'_>| {
        pattern!(r"^\s*(\??->|instanceof)").is_match(&draft.view.text[it.range().end..])
    };
    require(!results.iter().chain([&call.node]).any(is_object), "the code expects an object")?;
    draft.append(call.node, &format!("[{}]", draft.spelling.pair("allowed_classes", "false")));
    Ok(())
}
