//! How many tokens a text takes. Each model has its own vocabulary, so this is an estimate.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Digit,
    Space,
    Sign,
    /// A token of its own: a line's end, or a character outside ASCII.
    Single,
}

/// The estimate for a text is the sum of those for its lines.
pub fn tokens(text: &str) -> usize {
    let (mut total, mut run, mut class, mut was_lower) = (0, 0, Class::Single, false);
    for character in text.chars() {
        let next = class_of(character);
        if next != class || (was_lower && character.is_ascii_uppercase()) {
            total += tokens_in_run(class, std::mem::take(&mut run));
        }
        (class, was_lower) = (next, character.is_ascii_lowercase());
        run += 1;
    }
    total + tokens_in_run(class, run)
}

/// For the budget of a run, so it errs on the high side.
pub(crate) fn estimate_tokens(text: &str) -> u64 {
    (tokens(text) as u64 * 4).div_ceil(3)
}

fn class_of(character: char) -> Class {
    match character {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        '0'..='9' => Class::Digit,
        ' ' | '\t' => Class::Space,
        '!'..='~' => Class::Sign,
        _ => Class::Single,
    }
}

fn tokens_in_run(class: Class, length: usize) -> usize {
    match class {
        Class::Letter => length.div_ceil(9),
        Class::Digit => length.div_ceil(2),
        // One space goes with the word that follows it.
        Class::Space => (length - 1).div_ceil(24),
        Class::Sign => length.div_ceil(3),
        Class::Single => length,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn words_are_split_where_their_case_changes() {
        assert_eq!(["", "name", "getUserName", "a = b;", "名前"].map(tokens), [0, 1, 3, 4, 2]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_takes_what_its_lines_do(text in "[a-cA-C0-9 \t\n(é]{0,80}") {
            prop_assert_eq!(tokens(&text), text.split_inclusive('\n').map(tokens).sum::<usize>());
        }
    }
}
