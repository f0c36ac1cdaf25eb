//! Integer levels replaced from a table.

use super::*;
use crate::ops::formula::MAX_EXACT_F32;

pub static LOOKUP_TABLE: Operator = Operator {
    schema: Schema {
        name: "LookupTable",
        summary: "Replaces each value of an integer image with its entry in a table.",
        details: "All channels share the table. Of equal keys, the last counts.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("keys")
                .about("The values to replace. Without them, 0, 1, 2 and so on.")
                .arity(Arity::List)
                .range(0.0, LAST_KEY as f64)
                .slider(0.0, 255.0),
            Param::float("values")
                .about("What each key becomes.")
                .arity(Arity::List)
                .slider(0.0, 255.0),
            Param::float("default_value")
                .about("What every other value becomes.")
                .default("0")
                .slider(0.0, 255.0),
            Param::dtype().about("The type to give.").default("F32"),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[
            ("keys", "[0, 1, 2, 3, 252, 253, 254, 255]"),
            ("values", "[0, 0, 0, 0, 255, 255, 255, 255]"),
            ("default_value", "128"),
            ("dtype", "U8"),
        ],
    },
    role: Role::Pixels,
    check: |cx| {
        if let Some(Err(cause)) = cx.input().dtype.map(require_integers) {
            return CheckError::argument("input", cause);
        }
        if let (Some(keys), Some(values)) = (cx.args.constant("keys"), cx.args.constant("values")) {
            require_pairs(keys, values).or_else(|cause| CheckError::argument("values", cause))?;
        }
        check_same(cx)
    },
    plan,
};

const LAST_KEY: usize = u16::MAX as usize;

fn require_integers(dtype: DType) -> Result<()> {
    if dtype.is_float() {
        fail!("it needs integers, not {dtype}; put a Cast before it");
    }
    Ok(())
}

fn require_pairs(keys: &[f64], values: &[f64]) -> Result<()> {
    if keys.len() != values.len() {
        fail!("it has {} keys and {} values; give one value a key", keys.len(), values.len());
    }
    Ok(())
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    require_integers(info.dtype)?;
    let (values, default) =
        (cx.numbers("values")?.unwrap_or_default(), cx.number("default_value")?);
    let keys: Vec<usize> = match cx.numbers("keys")? {
        Some(keys) => {
            require_pairs(&keys.values, &values.values)?;
            keys.values.iter().map(|&key| key as usize).collect()
        }
        None if values.values.len() > LAST_KEY + 1 => {
            fail!("{} values are past the limit of {}", values.values.len(), LAST_KEY + 1)
        }
        None => (0..values.values.len()).collect(),
    };
    // Rounding the length up keeps the kernels few. Indices are clamped, so the default goes at
    // both ends.
    let len = keys.iter().max().map_or(0, |last| last + 1).next_power_of_two().max(256);
    let mut entries = vec![default as f32; len + 2];
    keys.iter().zip(&values.values).for_each(|(key, &value)| entries[key + 1] = value as f32);
    let dtype = cx.args.dtype().unwrap_or(DType::F32);
    let is_rounded =
        |value: &&f64| value.abs() > MAX_EXACT_F32 && f64::from(**value as f32) != **value;
    if let Some(value) =
        values.values.iter().chain([&default]).find(is_rounded).filter(|_| !dtype.is_float())
    {
        fail!(
            "its table is F32, which would round {value}; look up a smaller number, and add the rest in an Expression"
        );
    }
    let changed = cx.pointwise(image, dtype, |tracer, pixel| {
        let table = tracer.table(entries);
        Ok(pixel.into_iter().map(|value| table.at(value + 1.0)).collect())
    })?;
    Ok(one(changed.into()))
}
