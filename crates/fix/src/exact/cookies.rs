//! Sets a cookie's `Secure` or `HttpOnly` attribute.

use sluice_ir::Language;
use sluice_lower::view::{Call, Node};

use super::draft::Draft;
use super::settings::{self, NOT_WRITTEN_OUT, Safe};
use super::{Attempt, require};

/// Functions that take both attributes by position, and that of `Secure`. `HttpOnly` is next.
const POSITIONAL: [(&str, usize); 5] = [
    ("setcookie", 5),
    ("setrawcookie", 5),
    ("session_set_cookie_params", 3),
    ("SetCookie", 5),
    ("set_cookie", 6),
];

pub fn set_secure(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let names = "(session|remember)?(cookie|is)?secure|httpsonly";
    if !settings::apply(draft, draft.place, &[(names, Safe::Boolean(true))])? {
        add_secure(draft)?;
    }
    draft.note("Browsers now send this cookie only over HTTPS, or to localhost.");
    Ok("Mark the cookie as Secure")
}

pub fn set_http_only(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let names = "(sessioncookie|use)?httponly(cookie)?";
    if !settings::apply(draft, draft.place, &[(names, Safe::Boolean(true))])? {
        let call = draft.call()?;
        require(set_by_position(draft, &call, 1)?, NOT_WRITTEN_OUT)?;
    }
    draft.note("The page's own scripts can no longer read this cookie.");
    Ok("Mark the cookie as HttpOnly")
}

fn set_by_position<'v>(draft: &mut Draft<'v>, call: &Call<'v>, offset: usize) -> Attempt<bool> {
    let row = POSITIONAL.iter().find(|(name, ..)| *name == call.name.label());
    let value = row.and_then(|(_, position)| call.positional(position + offset));
    value.map_or(Ok(false), |value| {
        require(settings::set(draft, value, Safe::Boolean(true))?, NOT_WRITTEN_OUT).map(|()| true)
    })
}

/// For a cookie that is given no `Secure` by name.
fn add_secure(draft: &mut Draft<'_>) -> Attempt {
    let call = draft.call().map_err(|_| NOT_WRITTEN_OUT)?;
    if set_by_position(draft, &call, 0)? {
        return Ok(());
    }
    let last = *call.arguments.last().unwrap_or(&call.node);
    let options = Some(last.resolved()).filter(|it| it.is_collection());
    let has_secure = |list: Node<'_>| list.entry("secure").or(list.entry("Secure")).is_some();
    require(!has_secure(call.node) && !options.is_some_and(has_secure), NOT_WRITTEN_OUT)?;
    let secure = draft.spelling.pair("secure", draft.spelling.boolean(true));
    match (draft.language, options, call.name.text()) {
        (Language::Python, _, name) if name.ends_with("cookie") => {
            let is_spread = call.arguments.iter().any(|it| it.text().starts_with("**"));
            require(!is_spread, NOT_WRITTEN_OUT)?;
            draft.append(call.node, &secure);
        }
        (Language::Go, Some(cookie), _) => draft.append(cookie, "Secure: true"),
        (Language::Java, _, "addCookie") if last.is_name() => {
            draft.insert_before(call.node, &format!("{}.setSecure(true);", last.text()))?;
        }
        (Language::Java, _, "build") => draft.insert(call.name.range().start, "secure(true)."),
        (Language::JavaScript, Some(options), _) if call.arguments.len() > 2 => {
            draft.append(options, &secure);
        }
        (Language::JavaScript, _, name)
            if call.arguments.len()
                == 2 + usize::from(call.receiver.is_none() && name == "setCookie") =>
        {
            draft.append(call.node, &format!("{{ {secure} }}"));
        }
        _ => return Err(NOT_WRITTEN_OUT),
    }
    Ok(())
}
