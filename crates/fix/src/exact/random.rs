//! Draws from the system's secure generator, with the same range and type.

use sluice_ir::Language;
use sluice_lower::view::{Call, Node};

use super::draft::Draft;
use super::{Attempt, require};

const NO_TWIN: &str = "this generator has no secure twin with the same results";

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    match draft.language {
        Language::Python => python(draft, &call),
        Language::JavaScript => javascript(draft, &call),
        Language::Java => java(draft, &call),
        Language::Go => go(draft, &call),
        _ => php(draft, &call),
    }?;
    Ok("Use a secure random generator")
}

fn python<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    if let Some(made) = call.receiver.and_then(|it| it.resolved().call()) {
        require(made.qualified() == "random.Random" && made.arguments.is_empty(), NO_TWIN)?;
        let class = draft.member("random", "SystemRandom")?;
        draft.edit(made.callee.range(), class);
        return Ok(());
    }
    let twin = match call.qualified().strip_prefix("random.").ok_or(NO_TWIN)? {
        "choice" => draft.member("secrets", "choice")?,
        "getrandbits" => draft.member("secrets", "randbits")?,
        "randbytes" => draft.member("secrets", "token_bytes")?,
        method if call.receiver.is_some() => {
            format!("{}().{method}", draft.member("random", "SystemRandom")?)
        }
        method => format!("{}().{method}", draft.member("secrets", "SystemRandom")?),
    };
    draft.edit(call.callee.range(), twin);
    Ok(())
}

fn javascript<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    require(call.qualified() == "Math.random", NO_TWIN)?;
    let is_node =
        draft.imports_any(pattern!(r"^(crypto|fs|https?|os|path|express|koa|fastify|@nestjs)\b"));
    let fraction = if is_node {
        format!("{}(6).readUIntBE(0, 6) / 2 ** 48", draft.member("crypto", "randomBytes")?)
    } else {
        require(
            !draft.uses_name("crypto") || draft.view.text.contains("getRandomValues"),
            NO_TWIN,
        )?;
        draft.note("The global `crypto` is in every browser, and in Node.js from version 19.");
        "Number(crypto.getRandomValues(new BigUint64Array(1))[0] >> 11n) / 2 ** 53".to_owned()
    };
    let is_alone =
        call.node.parent().is_some_and(|it| it.assignment().is_some() || it.pair().is_some());
    draft.replace(call.node, if is_alone { fraction } else { format!("({fraction})") });
    Ok(())
}

fn java<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let is_math = pattern!(r"^(java\.lang\.)?(Strict)?Math\.random$").is_match(&call.qualified());
    let made = if is_math {
        Some(call.clone())
    } else {
        call.receiver.and_then(|it| it.resolved().call())
    };
    let made = made.ok_or("the generator is made elsewhere")?;
    let is_local = made.qualified().ends_with("ThreadLocalRandom.current")
        && call.arguments.len() < 2
        && made.node.assigned_by().is_none();
    let is_plain = made.is_new && pattern!(r"^(java\.util\.)?Random$").is_match(made.name.text());
    require(is_math || is_local || is_plain, NO_TWIN)?;
    let is_clock = |it: &Node<'_>| pattern!(r"(?i)time").is_match(it.text());
    require(
        made.arguments.iter().all(is_clock),
        "the generator has a seed, so its results may be relied on",
    )?;
    let class = match made.node.text().contains("java.") {
        true => "java.security.SecureRandom".to_owned(),
        false => draft.module("java.security.SecureRandom")?,
    };
    draft
        .replace(made.node, format!("new {class}(){}", if is_math { ".nextDouble()" } else { "" }));
    Ok(())
}

fn go<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let name = call.qualified();
    let function = pattern!(r"^math/rand(?:/v2)?\.(?:Read|Int(31|32|63|64)?[nN])$").captures(&name);
    let kind = match function.ok_or(NO_TWIN)?.get(1).map(|it| it.as_str()) {
        None => "int",
        Some("31" | "32") => "int32",
        Some(_) => "int64",
    };
    let rand = draft.module("crypto/rand")?;
    if call.name.text() == "Read" {
        draft.edit(call.callee.range(), format!("{rand}.Read"));
        return Ok(());
    }
    let (limit, big) = (call.positional(0).ok_or(NO_TWIN)?.text(), draft.module("math/big")?);
    let (drawn, error) = (draft.fresh_name("drawn"), draft.fresh_name("err"));
    let lines = format!(
        "{drawn}, {error} := {rand}.Int({rand}.Reader, {big}.NewInt(int64({limit})))\n\
         if {error} != nil {{\n\tpanic({error})\n}}"
    );
    draft.hoist(call.node, &lines, &format!("{kind}({drawn}.Int64())"))
}

fn php<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let prefix = call.qualified().strip_suffix("rand").map(str::to_owned);
    let prefix = prefix.filter(|it| matches!(it.as_str(), "" | "mt_")).ok_or(NO_TWIN)?;
    draft.replace(call.name, "random_int");
    if call.arguments.is_empty() {
        draft.append(call.node, &format!("0, {prefix}getrandmax()"));
    }
    Ok(())
}
