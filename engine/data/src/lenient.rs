//! Numbers in JSON, YAML and RON, however a tool or a person spelled them.

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;

/// An integer, which may also be written as `1.0`, `"1"` or `true`.
#[derive(Clone, Copy)]
pub struct Whole(pub i64);

/// A float, which may also be written in quotes.
#[derive(Clone, Copy)]
pub struct Real(pub f32);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl Visitor<'_> for Expect {
            type Value = i64;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number")
            }
            fn visit_bool<E>(self, value: bool) -> Result<i64, E> {
                Ok(value.into())
            }
            fn visit_i64<E>(self, value: i64) -> Result<i64, E> {
                Ok(value)
            }
            fn visit_u64<E: de::Error>(self, value: u64) -> Result<i64, E> {
                let wrong = |_| E::invalid_value(Unexpected::Unsigned(value), &"one that fits I64");
                value.try_into().map_err(wrong)
            }
            fn visit_f64<E: de::Error>(self, value: f64) -> Result<i64, E> {
                let whole = Some(value as i64).filter(|&whole| whole as f64 == value);
                whole.ok_or_else(|| E::invalid_value(Unexpected::Float(value), &self))
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<i64, E> {
                match (text.trim().parse(), text.trim().parse()) {
                    (Ok(whole), _) => Ok(whole),
                    (_, Ok(real)) => self.visit_f64(real),
                    _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
                }
            }
        }
        deserializer.deserialize_any(Expect).map(Self)
    }
}

impl<'de> Deserialize<'de> for Real {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl Visitor<'_> for Expect {
            type Value = f32;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }
            fn visit_i64<E>(self, value: i64) -> Result<f32, E> {
                Ok(value as f32)
            }
            fn visit_u64<E>(self, value: u64) -> Result<f32, E> {
                Ok(value as f32)
            }
            fn visit_f64<E>(self, value: f64) -> Result<f32, E> {
                Ok(value as f32)
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<f32, E> {
                text.trim().parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
            }
        }
        deserializer.deserialize_any(Expect).map(Self)
    }
}
