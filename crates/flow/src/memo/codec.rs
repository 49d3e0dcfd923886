//! Stores the engine's values with keys in place of numbers, and with each position counted from
//! the start of its function, so that the bytes do not change when other code does.

use std::cell::RefCell;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sluice_ir::Span;

use super::Keys;
use crate::link::{Cell, Func};
use crate::{Outcome, Site};

// Serde has no way to hand a context to derived code.
thread_local! { static KEYS: RefCell<Option<Arc<Keys>>> = const { RefCell::new(None) }; }

fn enter(keys: &Arc<Keys>) {
    KEYS.with_borrow_mut(|current| {
        if !current.as_ref().is_some_and(|current| Arc::ptr_eq(current, keys)) {
            *current = Some(keys.clone());
        }
    });
}

fn with_keys<T>(work: impl FnOnce(&Keys) -> T) -> T {
    KEYS.with_borrow(|keys| work(keys.as_ref().expect("only `encode` and `decode` use serde")))
}

pub fn encode(keys: &Arc<Keys>, value: &impl Serialize) -> Vec<u8> {
    encode_about(keys, value, 512)
}

/// For a value that takes about `size` bytes.
pub fn encode_about(keys: &Arc<Keys>, value: &impl Serialize, size: usize) -> Vec<u8> {
    enter(keys);
    postcard::to_extend(value, Vec::with_capacity(size)).expect("every list knows its length")
}

/// `None` if the bytes name something that this program lacks.
pub fn decode<'a, T: Deserialize<'a>>(keys: &Arc<Keys>, bytes: &'a [u8]) -> Option<T> {
    enter(keys);
    postcard::from_bytes(bytes).ok()
}

pub fn digest(keys: &Arc<Keys>, value: &impl Serialize) -> u64 {
    enter(keys);
    match postcard::to_slice(value, &mut [0; 96]) {
        Ok(bytes) => keys.bytes(bytes),
        Err(_) => keys.bytes(&encode(keys, value)),
    }
}

/// Bytes that are copied whole when written, and not at all when read.
#[derive(Clone, Copy, Deserialize)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn words(self) -> impl Iterator<Item = u64> + Clone + use<'a> {
        self.0.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
    }
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0)
    }
}

pub fn words(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

fn write_key<S: Serializer>(out: S, key: impl FnOnce(&Keys) -> u64) -> Result<S::Ok, S::Error> {
    postcard::fixint::le::serialize(&with_keys(key), out)
}

fn read_number<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    let key = postcard::fixint::le::deserialize(input)?;
    with_keys(|keys| keys.number_of(key)).ok_or_else(|| D::Error::custom("not in this program"))
}

impl Serialize for Func {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        write_key(out, |keys| keys.func(*self))
    }
}

impl<'de> Deserialize<'de> for Func {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read_number(input).map(Self)
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        write_key(out, |keys| keys.cell(*self))
    }
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read_number(input).map(Self)
    }
}

pub mod namespace {
    use serde::{Deserializer, Serializer};
    use sluice_ir::NamespaceId;

    pub fn serialize<S: Serializer>(namespace: &NamespaceId, out: S) -> Result<S::Ok, S::Error> {
        super::write_key(out, |keys| keys.namespace(*namespace))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<NamespaceId, D::Error> {
        super::read_number(input).map(NamespaceId)
    }
}

/// An outcome is only ever read for the very same program, so it needs no keys.
impl Outcome {
    pub fn to_bytes(&self) -> Vec<u8> {
        KEYS.set(None);
        postcard::to_allocvec(&(&self.flaws, &self.cut_short, &self.routes, &self.calls))
            .expect("every list knows its length")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        KEYS.set(None);
        let (flaws, cut_short, routes, calls) = postcard::from_bytes(bytes).ok()?;
        Some(Self { flaws, cut_short, routes, calls })
    }
}

impl Serialize for Site {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if KEYS.with_borrow(Option::is_none) {
            return (self.module, self.function, self.span).serialize(out);
        }
        let (func, home) = with_keys(|keys| {
            let func = keys.func_at(self.module, self.function);
            (func, keys.home(func))
        });
        let Span { start, end } = self.span;
        (func, start.wrapping_sub(home.start), end.wrapping_sub(start)).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Site {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if KEYS.with_borrow(Option::is_none) {
            let (module, function, span) = Deserialize::deserialize(input)?;
            return Ok(Self { module, function, span });
        }
        let (func, offset, length) = <(Func, u32, u32)>::deserialize(input)?;
        let home = with_keys(|keys| keys.home(func));
        let start = home.start.wrapping_add(offset);
        let span = Span::new(start, start.wrapping_add(length));
        Ok(Self { module: home.module, function: home.function, span })
    }
}
