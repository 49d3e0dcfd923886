//! Reads enough HTML to tell whether escaping makes a value safe where it stands.

use crate::exact::{Attempt, require};

/// `before` is the markup before the value, with NUL for each other value.
pub fn check(before: &str) -> Attempt {
    let mut raw = pattern!(r"(?i)<(/?)(?:script|style)\b|<!--|(-->)").captures_iter(before);
    let is_raw = raw
        .by_ref()
        .last()
        .is_some_and(|it| it.get(2).is_none() && it.get(1).is_none_or(|it| it.is_empty()));
    require(
        !is_raw,
        "the value is in a script, style or comment, where escaping HTML does not help",
    )?;
    let tags = pattern!(r#"<[A-Za-z/\x00](?:[^>"']|"[^"]*"|'[^']*')*>"#);
    let rest = &before[tags.find_iter(before).last().map_or(0, |tag| tag.end())..];
    if !pattern!(r#"<([A-Za-z/\x00]|$)|=\s*["']"#).is_match(rest) {
        return Ok(());
    }
    let attribute =
        pattern!(r#"^(?:[^"']|"[^"]*"|'[^']*')*?([\w:@.-]+)\s*=\s*(?:"([^"]*)|'([^']*))$"#)
            .captures(rest);
    let attribute = attribute.ok_or("the value is in a tag, outside any quotes")?;
    let is_code = pattern!(r"(?i)^(on|style$|srcdoc$|[:@]|(v|x|ng|hx)-)").is_match(&attribute[1]);
    require(!is_code, "the value is in an attribute that holds code")?;
    let is_address = pattern!(r"(?i)(href|src|action|data|poster)$").is_match(&attribute[1]);
    let start = attribute.get(2).or(attribute.get(3)).map_or("", |it| it.as_str());
    let is_fixed =
        pattern!(r"^(/[^/\x00]|[#?]|mailto:|https?://[^/\x00]+/|[\w.-]+[/?])").is_match(start);
    require(
        !is_address || is_fixed,
        "the value may choose an address's scheme, which escaping does not stop",
    )
}
