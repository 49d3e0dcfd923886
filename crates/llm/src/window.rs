//! Noticing a prompt that a server has cut to its window.

/// No server has a smaller window, so a shorter prompt was not cut.
const SMALLEST_WINDOW: u64 = 1024;

/// Whether a server that says it read `reported` tokens has dropped some of the prompt.
pub(crate) fn was_cut<'a>(prompt: impl IntoIterator<Item = &'a str>, reported: u64) -> bool {
    let pieces: u64 = prompt.into_iter().map(pieces).sum();
    // A server that cuts fills its window, which is a power of two, or half of it.
    let fills_a_window = (reported.saturating_sub(4)..=reported.saturating_add(4))
        .any(|size| size >= SMALLEST_WINDOW && size.is_power_of_two());
    let least = if fills_a_window { pieces } else { pieces / 2 };
    pieces > SMALLEST_WINDOW && (1..least).contains(&reported)
}

/// Runs of word characters and of punctuation. Indentation and long names, which tokenizers treat
/// very differently, do not add to it.
fn pieces(text: &str) -> u64 {
    let class = |byte: &u8| (byte.is_ascii_whitespace(), byte.is_ascii_punctuation());
    let runs = text.as_bytes().chunk_by(|left, right| class(left) == class(right));
    runs.filter(|run| !run[0].is_ascii_whitespace()).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_far_below_the_prompt_or_at_a_window_means_a_cut() {
        let prompt = "        total = add(total, item)\n".repeat(750);
        let cut = |reported| was_cut([prompt.as_str()], reported);
        assert!(cut(2050) && cut(4096) && cut(300));
        assert!(!cut(4500) && !cut(8192) && !cut(0));
        assert!(!was_cut(["a short prompt"], 1));
    }
}
