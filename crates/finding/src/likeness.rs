//! What an expression looks like, by which it is known again after a move or a renaming.

use xxhash_rust::xxh3::xxh3_64;

use crate::NormalisedText;

/// More than a formatter's spacing leaves of any expression that counts in full.
const MAX_TEXT_BYTES: usize = 2048;

/// Digests of an expression, from the strictest to the loosest. Baselines store them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Likeness {
    /// Of its normalised text.
    pub text: u64,
    /// Of that text without the names of variables and functions. Literals and members stay.
    pub shape: u64,
    /// Of the last name that it calls or assigns, or else of its last member or its shape.
    pub action: u64,
    /// Of the text of its literals, less what is put into them.
    pub words: u64,
}

impl Likeness {
    /// `expression` is from [`NormalisedText::expression`].
    pub fn of(expression: &[u8]) -> Self {
        let (mut shape, mut words) = (Vec::with_capacity(expression.len()), Vec::new());
        let (mut action, mut member, mut depth, mut is_assigned) = (None, None, 0_usize, false);
        let (mut rest, mut is_joined) = (expression, false);
        while let [first, tail @ ..] = rest {
            let length = match first {
                b'"' | b'`' => memchr::memchr(*first, tail).map_or(rest.len(), |end| end + 2),
                _ if is_in_name(first) => rest.iter().take_while(|byte| is_in_name(byte)).count(),
                _ => 1,
            };
            let (token, after) = rest.split_at(length);
            rest = after;
            match first {
                b'"' | b'`' => {
                    let known = words.len();
                    add_words(token, &mut words);
                    shape.extend_from_slice(&words[known..]);
                    shape.push(b'"');
                    is_joined |= depth == 0;
                    // A plain word in brackets is more likely the key by which input is read.
                    if depth > 0 && words[known..].iter().all(is_in_name) {
                        words.truncate(known);
                    }
                    continue;
                }
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            let is_member = [&b"."[..], b"->", b"::"].iter().any(|mark| shape.ends_with(mark));
            let is_called = after.starts_with(b"(");
            if is_in_name(first) && depth == 0 && !is_assigned {
                member = if is_member { Some(token) } else { member };
                is_assigned = is_member && after.starts_with(b"=");
                action = if is_called || is_assigned { Some(token) } else { action };
            }
            // PHP's request data is in variables such as `$_GET`.
            let is_variable = is_in_name(first) && !is_member && !token.starts_with(b"$_");
            shape.extend_from_slice(if is_variable { b"_" } else { token });
        }
        // Text that is only put together does the same whatever it says.
        let joining = is_joined.then_some(&b"\""[..]);
        let shape = xxh3_64(&shape);
        Self {
            text: xxh3_64(expression),
            shape,
            action: action.or(member).or(joining).map_or(shape, xxh3_64),
            words: xxh3_64(&words),
        }
    }

    pub(crate) fn of_text(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        Self::of(NormalisedText::new(text, []).expression(0..text.len()))
    }

    /// Of a value that is like nothing but itself.
    pub fn only(value: &[u8]) -> Self {
        let text = xxh3_64(value);
        Self { text, shape: text, action: text, words: text }
    }
}

/// Leaves out what names a variable in some language: `{name}`, `${name}`, `$name` and `%s`.
fn add_words(literal: &[u8], words: &mut Vec<u8>) {
    let (mut depth, mut in_variable) = (0_usize, false);
    for &byte in literal {
        in_variable = matches!(byte, b'$' | b'%') || (in_variable && is_in_name(&byte));
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            b'"' | b'`' => {}
            _ => words.extend((depth == 0 && !in_variable).then_some(byte)),
        }
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the text, the shape and the action are alike.
    fn alike(left: &str, right: &str) -> [bool; 3] {
        let (left, right) = (Likeness::of_text(left), Likeness::of_text(right));
        [left.text == right.text, left.shape == right.shape, left.action == right.action]
    }

    #[test]
    fn each_digest_forgives_more() {
        assert_eq!(alike("os.system('a' + b)", "os.system(\n  \"a\"+b,\n)"), [true; 3]);
        assert_eq!(alike("db.query('a' + b)", "pool.query('a' + name)"), [false, true, true]);
        assert_eq!(alike("db.query('a' + b)", "db().query(f(b))"), [false, false, true]);
        assert_eq!(alike("a.innerHTML = b", "c.innerHTML = f(b)"), [false, false, true]);
        assert_eq!(alike("run(quote(a))", "start(quoted(b))"), [false, true, false]);
        assert_eq!(alike("'<p>' + a", "'<b>' + a + '</b>'"), [false, false, true]);
        assert_eq!(alike("os.system(b)", "os.popen(b)"), [false; 3]);
    }

    #[test]
    fn the_words_of_a_string_do_not_depend_on_how_it_is_built() {
        let words = |text| Likeness::of_text(text).words;
        for text in ["'ls %s -l' % a['k']", "f'ls {b} -l'", "`ls ${name} -l`", "\"ls $name -l\""] {
            assert_eq!(words(text), words("'ls ' + a + ' -l'"), "{text}");
        }
        assert_ne!(words("'cat ' + a"), words("'ls ' + a"));
    }

    #[test]
    fn other_inputs_have_other_shapes() {
        assert_eq!(alike("req.query.a", "request.query.a"), [false, true, true]);
        assert_eq!(alike("request.GET", "self.request.GET"), [false, false, true]);
        assert_eq!(alike("req.query.a", "req.query.b"), [false; 3]);
        assert_eq!(alike("$_GET['a']", "$_POST['a']"), [false; 3]);
    }
}
