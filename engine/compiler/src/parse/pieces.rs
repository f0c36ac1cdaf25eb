//! One level of RON, as slices of its text.

use ron::value::RawValue;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// The text of one value, without the space and comments around it.
pub struct Piece<'a>(pub &'a str);
pub struct Name<'a>(pub &'a str);
pub struct Fields<'a>(pub Vec<(Name<'a>, Piece<'a>)>);
pub struct Entries<'a>(pub Vec<(Piece<'a>, Piece<'a>)>);
/// A tuple's items: `(value, ..)`.
pub struct Items<'a>(pub Vec<Piece<'a>>);

impl<'a> Deserialize<'a> for Piece<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(from).map(|raw| Self(raw.trim().get_ron()))
    }
}

/// Reads `$type` by making the deserializer call `$request`, and answering it with `$visit`.
macro_rules! visited {
    ($type:ident, $request:ident($($with:expr),*), $visit:item) => {
        impl<'a> Deserialize<'a> for $type<'a> {
            fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
                struct Visit;
                impl<'a> Visitor<'a> for Visit {
                    type Value = $type<'a>;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str(stringify!($type))
                    }

                    $visit
                }
                from.$request($($with,)* Visit)
            }
        }
    };
}

visited!(
    Name,
    deserialize_identifier(),
    fn visit_borrowed_str<E>(self, name: &'a str) -> Result<Name<'a>, E> {
        Ok(Name(name))
    }
);
visited!(
    Fields,
    deserialize_struct("", &[]),
    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Fields<'a>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Fields)
    }
);
visited!(
    Entries,
    deserialize_map(),
    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Entries<'a>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entries)
    }
);
visited!(
    Items,
    deserialize_tuple(0),
    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Items<'a>, A::Error> {
        std::iter::from_fn(|| seq.next_element().transpose()).collect::<Result<_, _>>().map(Items)
    }
);
