//! Places: how a model points at a part of a call.

use sluice_ir::Name;
use smallvec::SmallVec;

use crate::domain::location::Key;

/// Alternatives, of which the first that a call has is meant. With none, it names nothing.
#[derive(Clone, Debug, Default)]
pub struct Place(pub SmallVec<[Selector; 1]>);

#[derive(Clone, Debug)]
pub struct Selector {
    pub slot: Slot,
    pub fields: Box<[Key]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Receiver,
    Position(usize),
    From(usize),
    Last,
    Keyword(Name),
    All,
    Result,
}

impl Place {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let selectors = text.split('|').map(|selector| Selector::parse(selector.trim()));
        selectors.collect::<Option<_>>().map(Self).ok_or_else(|| format!("`{text}` is not a place"))
    }

    pub fn is_receiver(&self) -> bool {
        self.0.first().is_some_and(|selector| selector.slot == Slot::Receiver)
    }

    pub fn is_first_argument(&self) -> bool {
        self.0.first().is_some_and(|selector| selector.slot == Slot::Position(0))
    }

    /// Whether it stands for any number of arguments.
    pub fn is_range(&self) -> bool {
        self.0.first().is_some_and(|selector| matches!(selector.slot, Slot::From(_) | Slot::All))
    }
}

impl Selector {
    fn parse(text: &str) -> Option<Self> {
        let (slot, fields) = match text.split_once("..") {
            Some((start, fields)) => {
                (Slot::From(start.parse().ok()?), fields.trim_start_matches('.'))
            }
            None => {
                let (head, fields) = text.split_once('.').unwrap_or((text, ""));
                let slot = match head {
                    "" => return None,
                    "this" => Slot::Receiver,
                    "last" => Slot::Last,
                    "*" => Slot::All,
                    "result" => Slot::Result,
                    name if name
                        .contains(|it: char| !it.is_alphanumeric() && !"_$".contains(it)) =>
                    {
                        return None;
                    }
                    name => {
                        name.parse().map_or_else(|_| Slot::Keyword(name.into()), Slot::Position)
                    }
                };
                (slot, fields)
            }
        };
        let key = |field: &str| match field {
            "*" => Key::Any,
            name => name.parse().map_or_else(|_| Key::Name(name.into()), Key::Index),
        };
        Some(Self { slot, fields: fields.split_terminator('.').map(key).collect() })
    }
}

#[test]
fn two_places_in_one_string_are_refused() {
    assert!(Place::parse("0|query").is_ok());
    assert!(Place::parse("0, 1").is_err());
}
