//! Ways of spelling numbers and names that several languages share.

/// An integer without its suffix, written as in C: in any base, with any separators.
pub fn integer(literal: &str) -> Option<i64> {
    let digits = literal.replace(['_', '\''], "");
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', ..] => (8, &digits[..]),
        _ => (10, &digits[..]),
    };
    i64::from_str_radix(digits, radix).ok()
}

pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn capitalised(word: &str) -> String {
    let (initial, rest) = word.split_at(word.ceil_char_boundary(1));
    initial.to_uppercase() + rest
}

/// `userName` for `user-name`.
pub fn camel_case(name: &str) -> String {
    let (first, rest) = name.split_once('-').unwrap_or((name, ""));
    first.to_owned() + &rest.split('-').map(capitalised).collect::<String>()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn an_integer_is_read_in_every_base(n in 0..i64::MAX) {
            let written = format!("{n} {n:#x} 0X_{n:X} {n:#o} 0'{n:o} {n:#b}");
            for literal in written.split(' ') {
                prop_assert_eq!(integer(literal), Some(n), "{}", literal);
            }
        }
    }
}
