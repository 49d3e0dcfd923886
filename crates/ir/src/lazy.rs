//! Lists that are decoded only when they are first used. Most of a cached program's code never is.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone)]
pub struct LazyList<T> {
    items: OnceLock<Vec<T>>,
    encoded: Box<[u8]>,
}

impl<T> From<Vec<T>> for LazyList<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items: items.into(), encoded: Box::default() }
    }
}

impl<T> Default for LazyList<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: DeserializeOwned> Deref for LazyList<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        self.items.get_or_init(|| {
            postcard::from_bytes(&self.encoded).expect("whoever stores a module checks its bytes")
        })
    }
}

impl<T: DeserializeOwned> DerefMut for LazyList<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        _ = self.len();
        self.items.get_mut().expect("it has just been decoded")
    }
}

impl<'a, T: DeserializeOwned> IntoIterator for &'a LazyList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: DeserializeOwned> IntoIterator for &'a mut LazyList<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: DeserializeOwned> IntoIterator for LazyList<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(mut self) -> Self::IntoIter {
        std::mem::take(&mut *self).into_iter()
    }
}

impl<T: DeserializeOwned + fmt::Debug> fmt::Debug for LazyList<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}

impl<T: Serialize> Serialize for LazyList<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Some(items) = self.items.get() else { return out.serialize_bytes(&self.encoded) };
        let bytes = postcard::to_extend(items, Vec::with_capacity(items.len() * 24));
        out.serialize_bytes(&bytes.map_err(S::Error::custom)?)
    }
}

impl<'de, T> Deserialize<'de> for LazyList<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self { items: OnceLock::new(), encoded: <&[u8]>::deserialize(input)?.into() })
    }
}
