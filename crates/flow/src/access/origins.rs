//! Where a value comes from: the caller's identity, the request, or a function's parameters.

use std::ops::{BitOr, BitOrAssign};

pub const CALLER: u16 = 1;
pub const INPUT: u16 = 1 << 1;
/// The request's body, or its whole form.
pub const BODY: u16 = 1 << 2;
/// Something that is named as a record's id.
pub const ID: u16 = 1 << 3;
/// The receiver. The parameters follow, as far as there are bits.
const FIRST_SLOT: u32 = 4;
const SLOTS: u16 = !0 << FIRST_SLOT;

/// Three sets of origins, by how much of each the value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origins {
    /// It is the thing itself, or a copy.
    whole: u16,
    /// It is a member of it, or says something about it.
    part: u16,
    /// A library made it from the thing, as a query does.
    derived: u16,
}

impl Origins {
    pub const NONE: Self = Self::of(0);

    pub const fn of(bits: u16) -> Self {
        Self { whole: bits, part: 0, derived: 0 }
    }

    /// Slot 0 is the receiver.
    pub fn slot(index: usize) -> Self {
        Self::of(1u16.checked_shl(FIRST_SLOT + index.min(16) as u32).unwrap_or(0))
    }

    pub fn part(self) -> Self {
        Self { whole: 0, part: self.whole | self.part, ..self }
    }

    /// As if each part stood for its whole.
    pub fn whole(self) -> Self {
        Self { whole: self.whole | self.part, ..self }
    }

    pub fn derived(self) -> Self {
        Self { whole: 0, part: 0, derived: self.all() }
    }

    fn all(self) -> u16 {
        self.whole | self.part | self.derived
    }

    pub fn has(self, bits: u16) -> bool {
        self.all() & bits == bits
    }

    pub fn has_directly(self, bit: u16) -> bool {
        (self.whole | self.part) & bit != 0
    }

    pub fn is_whole(self, bit: u16) -> bool {
        self.whole & bit != 0
    }

    /// Whether it has that origin, or would for some arguments.
    pub fn may_have(self, bit: u16) -> bool {
        self.all() & (bit | SLOTS) != 0
    }

    /// The same as a caller sees it, whose receiver and arguments have the origins `given`.
    pub fn given(self, given: &[Self]) -> Self {
        let own = |bits: u16| bits & !SLOTS;
        let mut result =
            Self { whole: own(self.whole), part: own(self.part), derived: own(self.derived) };
        for (index, &origins) in given.iter().enumerate() {
            let bit = Self::slot(index).whole;
            let ways = [
                (self.whole, origins),
                (self.part, origins.part()),
                (self.derived, origins.derived()),
            ];
            for (bits, origins) in ways {
                if bits & bit != 0 {
                    result |= origins;
                }
            }
        }
        result
    }
}

impl BitOr for Origins {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            whole: self.whole | other.whole,
            part: self.part | other.part,
            derived: self.derived | other.derived,
        }
    }
}

impl BitOrAssign for Origins {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl FromIterator<Origins> for Origins {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::NONE, Self::bitor)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn origins() -> impl Strategy<Value = Origins> {
        any::<[u16; 3]>().prop_map(|[whole, part, derived]| Origins { whole, part, derived })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn moving_code_into_a_helper_changes_nothing(
            inner in origins(),
            middle in prop::collection::vec(origins(), 0..14),
            outer in prop::collection::vec(origins(), 0..14),
        ) {
            let inlined: Vec<Origins> = middle.iter().map(|it| it.given(&outer)).collect();
            prop_assert_eq!(inner.given(&middle).given(&outer), inner.given(&inlined));
        }
    }
}
