//! Interned strings.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize};
use ustr::Ustr;

/// An interned string. Its hash differs between runs, so never let it decide an order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Name(Ustr);

impl Name {
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

impl Default for Name {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<Name> = std::sync::LazyLock::new(|| Name::from(""));
        *EMPTY
    }
}

/// Hashes the address, which unlike the text costs no memory access.
impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_char_ptr().hash(hasher);
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Name {
    fn from(text: &T) -> Self {
        Self(intern(text.as_ref()))
    }
}

/// Most names were met a moment ago, and the shared table costs a lock and a trip to memory.
fn intern(text: &str) -> Ustr {
    const SLOTS: usize = 4096;
    thread_local! {
        static RECENT: [Cell<(u64, Option<Ustr>)>; SLOTS] = const { [const { Cell::new((0, None)) }; SLOTS] };
    }
    let hash = rustc_hash::FxBuildHasher.hash_one(text);
    RECENT.with(|recent| {
        let slot = &recent[hash as usize % SLOTS];
        let known = Some(slot.get()).filter(|&(own, _)| own == hash).and_then(|(_, name)| name);
        let name = known.filter(|name| name.as_str() == text).unwrap_or_else(|| Ustr::from(text));
        slot.set((hash, Some(name)));
        name
    })
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        <&str>::deserialize(input).map(Self::from)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self::from(text.as_str())
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), out)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}
