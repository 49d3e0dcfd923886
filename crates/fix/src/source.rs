//! A file as bytes and as the text that a scan made of them. Edits are made to the text, and
//! carried back so that no other byte changes.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use sluice_finding::{LineIndex, Location, ReportPath};
use sluice_ir::Language;
use sluice_scan::Target;

use crate::edit::{Edit, Edits};

/// What the text has for bytes that are no character.
const UNREADABLE: char = char::REPLACEMENT_CHARACTER;

#[derive(Debug)]
pub struct Source {
    pub path: ReportPath,
    /// The absolute path.
    pub file: PathBuf,
    pub bytes: Vec<u8>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
}

impl Source {
    pub(crate) fn read(target: &Target, path: &ReportPath) -> io::Result<Self> {
        let file = target.file(path);
        let bytes = target.bytes(&file)?;
        Ok(Self::new(path.clone(), file, bytes))
    }

    fn new(path: ReportPath, file: PathBuf, bytes: Vec<u8>) -> Self {
        Self { path, file, text: sluice_scan::decode(&bytes), bytes }
    }

    /// A template has none.
    pub(crate) fn language(&self) -> Option<Language> {
        sluice_lower::language_of_path(&self.path.to_string())
            .or_else(|| sluice_lower::language_of_shebang(self.text.lines().next()?))
    }

    /// The edit with the line ending of the line that it is on, if it lies within the text.
    pub(crate) fn fitted(&self, Edit { range, replacement }: Edit) -> Option<Edit> {
        self.text.get(range.clone())?;
        let ending = self.text[range.start..].find('\n').map(|distance| range.start + distance);
        let ending = ending.or_else(|| self.text.rfind('\n')).unwrap_or(0);
        if !self.text[..ending].ends_with('\r') {
            return Some(Edit { range, replacement });
        }
        Some(Edit { range, replacement: replacement.replace("\r\n", "\n").replace('\n', "\r\n") })
    }

    /// Nothing if a replacement quotes unreadable bytes, and it is not plain which.
    pub(crate) fn edited(&self, edits: &Edits) -> Option<Self> {
        let (encoding, mark) = self.encoding();
        let ends_lines_with_return = self.text.contains('\n') && !self.bytes.contains(&b'\n');
        let mut reader = Reader { source: self, encoding, in_text: 0, in_bytes: mark };
        let mut bytes = self.bytes[..mark].to_vec();
        for Edit { range, replacement } in edits.iter() {
            reader.up_to(range.start, |_, raw| bytes.extend(raw));
            let mut unreadable = Vec::new();
            reader.up_to(range.end, |it, raw| unreadable.extend((it == UNREADABLE).then_some(raw)));
            let quoted = replacement.matches(UNREADABLE).count();
            if quoted > 0 && quoted != unreadable.len() {
                return None;
            }
            let mut unreadable = unreadable.into_iter();
            for character in replacement.chars() {
                match character {
                    UNREADABLE => bytes.extend(unreadable.next()?),
                    '\n' if ends_lines_with_return => encoding.write('\r', &mut bytes),
                    _ => encoding.write(character, &mut bytes),
                }
            }
        }
        bytes.extend(&self.bytes[reader.in_bytes..]);
        let edited = Self::new(self.path.clone(), self.file.clone(), bytes);
        // Bytes that come to stand side by side may read as something else.
        let (old_end, new_end) =
            edits.placed().last().map_or((0, 0), |(it, new)| (it.range.end, new.end));
        (edited.text.len() == new_end + self.text.len() - old_end).then_some(edited)
    }

    /// With the length of the byte-order mark.
    fn encoding(&self) -> (Encoding, usize) {
        match self.bytes[..] {
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8, 3),
            [0xFF, 0xFE, ..] => (Encoding::Utf16 { is_big_endian: false }, 2),
            [0xFE, 0xFF, ..] => (Encoding::Utf16 { is_big_endian: true }, 2),
            _ => (Encoding::Utf8, 0),
        }
    }
}

/// The bytes of the text that a location stands for.
pub(crate) fn range_of(location: &Location, lines: &LineIndex<'_>) -> Range<usize> {
    let offset = |position| lines.offset(position).unwrap_or(0);
    let start = offset(location.start);
    start..offset(location.end).max(start)
}

impl Encoding {
    fn write(self, character: char, bytes: &mut Vec<u8>) {
        let Self::Utf16 { is_big_endian } = self else {
            return bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
        };
        for unit in character.encode_utf16(&mut [0; 2]) {
            bytes.extend(if is_big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() });
        }
    }
}

/// Goes through the text and the bytes side by side.
struct Reader<'a> {
    source: &'a Source,
    encoding: Encoding,
    in_text: usize,
    in_bytes: usize,
}

impl<'a> Reader<'a> {
    /// Visits each character before an offset of the text, with the bytes that it was read from.
    fn up_to(&mut self, end: usize, mut visit: impl FnMut(char, &'a [u8])) {
        for character in self.source.text[self.in_text..end].chars() {
            let rest = &self.source.bytes[self.in_bytes..];
            let width = match self.encoding {
                Encoding::Utf16 { .. } => rest.len().min(2 * character.len_utf16()),
                Encoding::Utf8 if character != UNREADABLE => character.len_utf8(),
                Encoding::Utf8 => match rest[..rest.len().min(4)].utf8_chunks().next() {
                    Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
                    _ => UNREADABLE.len_utf8(),
                },
            };
            visit(character, &rest[..width]);
            self.in_bytes += width;
        }
        self.in_text = end;
    }
}

#[cfg(test)]
impl Source {
    pub(crate) fn of(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(name.into(), name.into(), bytes.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::edit::edit;

    fn replaced(bytes: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
        let source = Source::of("a.py", bytes);
        let start = source.text.find(old).unwrap();
        let mut edits = Edits::default();
        edits.add(source.fitted(edit(start..start + old.len(), new)).unwrap());
        Some(source.edited(&edits)?.bytes)
    }

    #[test]
    fn new_lines_end_as_their_neighbours_do() {
        assert_eq!(replaced(b"a\nb\r\nc", "b", "1\n2").unwrap(), b"a\n1\r\n2\r\nc");
        assert_eq!(replaced(b"a\r\nb", "b", "1\n2").unwrap(), b"a\r\n1\r\n2");
        assert_eq!(replaced(b"a\rb\r", "b", "1\n2").unwrap(), b"a\r1\r2\r");
    }

    #[test]
    fn unreadable_bytes_are_carried_into_a_replacement() {
        assert_eq!(replaced(b"f('\xE9')", "f('\u{fffd}')", "g(\u{fffd})").unwrap(), b"g(\xE9)");
        assert_eq!(replaced(b"\xE9 \xE8", "\u{fffd} \u{fffd}", "\u{fffd}"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_other_byte_changes(
            mark in prop::sample::select(vec![&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"]),
            before in prop::collection::vec(prop_oneof![0..0x40_u8, 0x80..0xFE_u8], 0..40),
            after in prop::collection::vec(any::<u8>(), 0..40),
            new in "[a-zé語😀]{1,6}",
        ) {
            let (encoding, _) = Source::of("a", mark).encoding();
            let around = |middle: &str| {
                let mut bytes = [mark, &before[..before.len() / 2 * 2]].concat();
                middle.chars().for_each(|it| encoding.write(it, &mut bytes));
                [bytes, after.clone()].concat()
            };
            prop_assert_eq!(replaced(&around("OLD"), "OLD", &new), Some(around(&new)));
        }
    }
}
