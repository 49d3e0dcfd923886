//! The declared type of a container's items, for the lambdas and calls that are given them.

use super::Lowerer;
use super::grammar::Kind;
use super::syntax::Node;
use super::types::Type;

/// How the names of the standard containers end. The last type argument is their items'.
const CONTAINERS: [&str; 11] = [
    "List",
    "Set",
    "Map",
    "Collection",
    "Iterable",
    "Iterator",
    "Enumeration",
    "Stream",
    "Queue",
    "Deque",
    "Optional",
];

/// What a container's method does with the items.
#[derive(Clone, Copy, PartialEq)]
pub enum ItemUse {
    /// Its result holds them too.
    Keeps,
    /// Its result is one.
    Gives,
    /// It calls a function with each, and its result holds something else.
    Visits,
}

impl ItemUse {
    pub fn of(method: &str) -> Option<Self> {
        Some(match method {
            "stream" | "parallelStream" | "iterator" | "values" | "filter" | "peek" | "sorted"
            | "distinct" | "limit" | "skip" | "findFirst" | "findAny" => Self::Keeps,
            "get" | "next" | "nextElement" | "poll" | "getFirst" | "getLast" => Self::Gives,
            "forEach" | "forEachRemaining" | "map" | "flatMap" | "ifPresent" | "removeIf"
            | "anyMatch" | "allMatch" | "noneMatch" => Self::Visits,
            _ => return None,
        })
    }
}

impl<'t> Lowerer<'t> {
    /// The type of the items in a variable that is declared as a container.
    pub fn item_type(&self, holder: Node<'t>) -> Option<Type<'t>> {
        let name = (holder.kind() == Kind::Identifier).then(|| holder.name())?;
        let declared = *self.variable_types.get(&self.builder.lookup(name)?)?;
        CONTAINERS.iter().find(|end| declared.base_name().ends_with(*end))?;
        declared.last_argument()
    }
}
