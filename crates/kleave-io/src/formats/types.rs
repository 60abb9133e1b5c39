//! The type that a column takes in a format whose columns have one.

use crate::Cell;
use crate::extended::{Appended, Kind};

/// The one type that holds all of a column's values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Integer,
    Real,
    Boolean,
    Date,
    DateTime,
    Time,
    Text,
}

impl Type {
    pub fn of_added(column: &Appended) -> Self {
        match column.kind {
            Kind::Integer => Self::Integer,
            Kind::Float => Self::Real,
            Kind::Text => Self::Text,
        }
    }
}

/// The types that can hold every value seen so far, as bits.
#[derive(Clone, Copy)]
pub(crate) struct Holders(u8);

impl Default for Holders {
    fn default() -> Self {
        Self::ANY
    }
}

impl Holders {
    const ANY: Self = Self(!0);
    const NARROWEST_FIRST: [Type; 6] =
        [Type::Integer, Type::Real, Type::Boolean, Type::Date, Type::DateTime, Type::Time];

    fn of(cell: &Cell<'_>) -> Self {
        let types: &[Type] = match cell {
            Cell::Empty => return Self::ANY,
            Cell::Integer(value) if value.unsigned_abs() > 1 << 53 => &[Type::Integer],
            Cell::Integer(_) => &[Type::Integer, Type::Real],
            Cell::Number(_) | Cell::Single(_) => &[Type::Real],
            Cell::Digits(digits) if digits.parse::<i64>().is_ok() => return Self::of(&Cell::digits(digits)),
            Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => &[Type::Real],
            Cell::Bool(_) => &[Type::Boolean],
            Cell::Date(text) if text.contains('T') => &[Type::DateTime],
            Cell::Date(text) if text.contains(':') => &[Type::Time],
            Cell::Date(text) if text.len() == "2000-01-01".len() => &[Type::Date, Type::DateTime],
            _ => &[],
        };
        Self(types.iter().map(|&kind| 1 << kind as u8).sum())
    }

    pub fn add(&mut self, cell: &Cell<'_>) {
        self.0 &= Self::of(cell).0;
    }

    /// Text, unless there are values and some other type holds them all.
    pub fn narrowest(self) -> Type {
        let holds = |kind: &Type| self.0 != Self::ANY.0 && self.0 & 1 << *kind as u8 != 0;
        Self::NARROWEST_FIRST.into_iter().find(holds).unwrap_or(Type::Text)
    }
}
