//! JSON values that may be of the wrong type without ending the parse. COCO files reach hundreds of
//! megabytes, so nothing here goes through an untyped tree, as serde's untagged enums would.

use crate::lenient::{Real, Whole};
use serde::de::value::Error as ScalarError;
use serde::de::{IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;
use std::marker::PhantomData;

#[derive(Default)]
pub enum Loose<T> {
    /// Missing, or null.
    #[default]
    Absent,
    Valid(T),
    Invalid,
}

impl<T> Loose<T> {
    pub fn valid(&self) -> Option<&T> {
        if let Self::Valid(value) = self { Some(value) } else { None }
    }

    pub fn into_valid(self) -> Option<T> {
        if let Self::Valid(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy)]
pub enum Scalar<'a> {
    Flag(bool),
    Whole(i64),
    /// An integer too large for `i64`.
    Large(u64),
    Real(f64),
    Text(&'a str),
}

impl Scalar<'_> {
    fn read<T: for<'de> Deserialize<'de>>(self) -> Option<T> {
        let read: Result<T, ScalarError> = match self {
            Self::Flag(value) => T::deserialize(value.into_deserializer()),
            Self::Whole(value) => T::deserialize(value.into_deserializer()),
            Self::Large(value) => T::deserialize(value.into_deserializer()),
            Self::Real(value) => T::deserialize(value.into_deserializer()),
            Self::Text(value) => T::deserialize(value.into_deserializer()),
        };
        read.ok()
    }
}

/// A type that says which JSON values it can be made of. `None` is a value of the wrong type.
pub trait FromJson: Sized {
    fn from_scalar(_: Scalar<'_>) -> Option<Self> {
        None
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A) -> Result<Option<Self>, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| None)
    }

    fn from_object<'de, A: MapAccess<'de>>(object: A) -> Result<Option<Self>, A::Error> {
        IgnoredAny.visit_map(object).map(|_| None)
    }
}

impl FromJson for i64 {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        scalar.read().map(|Whole(number)| number)
    }
}

impl FromJson for f32 {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        scalar.read().map(|Real(number)| number)
    }
}

impl FromJson for String {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        Some(match scalar {
            Scalar::Flag(value) => value.to_string(),
            Scalar::Whole(value) => value.to_string(),
            Scalar::Large(value) => value.to_string(),
            Scalar::Real(value) => value.to_string(),
            Scalar::Text(value) => value.to_owned(),
        })
    }
}

/// Invalid if any element is.
impl<T: FromJson> FromJson for Vec<T> {
    fn from_list<'de, A: SeqAccess<'de>>(mut list: A) -> Result<Option<Self>, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = list.next_element::<Loose<T>>()? {
            let Loose::Valid(element) = element else {
                return IgnoredAny.visit_seq(list).map(|_| None);
            };
            elements.push(element);
        }
        Ok(Some(elements))
    }
}

impl<'de, T: FromJson> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any(PhantomData))
    }
}

struct Any<T>(PhantomData<T>);

fn valid_or_invalid<T>(value: Option<T>) -> Loose<T> {
    value.map_or(Loose::Invalid, Loose::Valid)
}

impl<'de, T: FromJson> Visitor<'de> for Any<T> {
    type Value = Loose<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Loose<T>, E> {
        Ok(Loose::Absent)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Loose<T>, E> {
        Ok(valid_or_invalid(T::from_scalar(Scalar::Flag(value))))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Loose<T>, E> {
        Ok(valid_or_invalid(T::from_scalar(Scalar::Whole(value))))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Loose<T>, E> {
        Ok(valid_or_invalid(T::from_scalar(
            value.try_into().map_or(Scalar::Large(value), Scalar::Whole),
        )))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Loose<T>, E> {
        Ok(valid_or_invalid(T::from_scalar(Scalar::Real(value))))
    }

    fn visit_str<E>(self, value: &str) -> Result<Loose<T>, E> {
        Ok(valid_or_invalid(T::from_scalar(Scalar::Text(value))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Loose<T>, A::Error> {
        T::from_list(list).map(valid_or_invalid)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Loose<T>, A::Error> {
        T::from_object(object).map(valid_or_invalid)
    }
}
