//! From a value of any Arrow type to a cell that says the same.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};
use chrono::DateTime;

use crate::Cell;
use crate::cell::clock;

/// The key of a field's metadata that names a type which is stored as another.
pub(crate) const EXTENSION: &str = "ARROW:extension:name";
pub(crate) const UUID: &str = "arrow.uuid";
/// Parquet's months, days and milliseconds, for which Arrow has no one type.
pub(crate) const INTERVAL: &str = "kleave.interval";
/// Polars' widest integers, which Arrow lacks too.
pub(crate) const INT128: &str = "kleave.int128";
pub(crate) const UINT128: &str = "kleave.uint128";
const PERIOD: &str = "pandas.period";

fn extension(field: &Field) -> &str {
    field.metadata().get(EXTENSION).map_or("", |name| name.as_str())
}

/// Whether a field's numbers or bytes stand for something that is no quantity.
pub(crate) fn is_disguised(field: &Field) -> bool {
    [UUID, INTERVAL, PERIOD].contains(&extension(field))
}

/// A chunk of `field` without its dictionary, and with the types that only metadata explains as text.
pub(crate) fn readable(field: &Field, array: ArrayRef) -> Result<ArrayRef, ArrowError> {
    let spell = |spell: &dyn Fn(&[u8]) -> String| -> ArrayRef {
        Arc::new(array.as_fixed_size_binary().iter().map(|bytes| bytes.map(spell)).collect::<StringArray>())
    };
    let wide = |bytes: &[u8]| u128::from_le_bytes(bytes.try_into().unwrap_or_default());
    Ok(match (extension(field), array.data_type()) {
        (UUID, DataType::FixedSizeBinary(16)) => spell(&|bytes| {
            let hex = format!("{:032x}", wide(bytes).swap_bytes());
            [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
        }),
        (INT128, DataType::FixedSizeBinary(16)) => spell(&|bytes| (wide(bytes) as i128).to_string()),
        (UINT128, DataType::FixedSizeBinary(16)) => spell(&|bytes| wide(bytes).to_string()),
        (INTERVAL, DataType::FixedSizeBinary(12)) => spell(&|bytes| {
            let [months, days, millis] = [0, 1, 2].map(|part| u32::from_le_bytes(bytes.as_chunks().0[part]));
            format!("P{months}M{days}DT{}S", f64::from(millis) / 1000.0)
        }),
        (PERIOD, DataType::Int64) => {
            let details = field.metadata().get("ARROW:extension:metadata");
            let details: serde_json::Value =
                details.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
            let frequency = details["freq"].as_str().unwrap_or_default();
            let spell =
                |ordinal| period(ordinal, frequency).unwrap_or_else(|| format!("{ordinal} {frequency}"));
            Arc::new(
                array.as_primitive::<Int64Type>().iter().map(|at| at.map(spell)).collect::<StringArray>(),
            )
        }
        (_, DataType::Dictionary(_, values)) if values.is_string() => cast(&array, &DataType::Utf8View)?,
        (_, DataType::Dictionary(_, values)) => cast(&array, values)?,
        // Parquet lacks some units of time, and holds them as plain integers.
        (_, kind) if kind != field.data_type() && field.data_type().is_temporal() => {
            cast(&array, field.data_type())?
        }
        _ => array,
    })
}

/// A period as pandas prints it, from its number since 1970.
fn period(ordinal: i64, frequency: &str) -> Option<String> {
    let at = |steps: i64, seconds: i64, format: &str| {
        Some(DateTime::from_timestamp(steps.checked_mul(seconds)?, 0)?.format(format).to_string())
    };
    let day = |days: i64| at(days, 86_400, "%F");
    let (unit, anchor) = frequency.split_once('-').unwrap_or((frequency, "SUN"));
    let year = |per_year: i64| ordinal.div_euclid(per_year).saturating_add(1970);
    match unit.trim_start_matches(|c: char| c.is_ascii_digit()) {
        "Y" | "A" => Some(year(1).to_string()),
        "Q" => Some(format!("{}Q{}", year(4), ordinal.rem_euclid(4) + 1)),
        "M" => Some(format!("{}-{:02}", year(12), ordinal.rem_euclid(12) + 1)),
        "W" => {
            let end =
                ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"].iter().position(|day| *day == anchor)?;
            let last = ordinal.checked_mul(7)?.checked_add(end as i64 - 4)?;
            Some(format!("{}/{}", day(last.checked_sub(6)?)?, day(last)?))
        }
        "D" => day(ordinal),
        "h" | "H" => at(ordinal, 3600, "%F %R"),
        "min" | "T" => at(ordinal, 60, "%F %R"),
        "s" | "S" => at(ordinal, 1, "%F %T"),
        _ => None,
    }
}

/// The cell at a row of a [`readable`] chunk.
#[inline]
pub(crate) fn cell(array: &dyn Array, row: usize) -> Cell<'_> {
    match array.data_type() {
        _ if array.is_null(row) => Cell::Empty,
        DataType::Null => Cell::Empty,
        DataType::Float64 => Cell::Number(array.as_primitive::<Float64Type>().value(row)),
        DataType::Float32 => Cell::Single(array.as_primitive::<Float32Type>().value(row)),
        DataType::Float16 => Cell::Single(array.as_primitive::<Float16Type>().value(row).to_f32()),
        DataType::Int64 => Cell::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Int32 => Cell::Integer(array.as_primitive::<Int32Type>().value(row).into()),
        DataType::Utf8 => Cell::Text(array.as_string::<i32>().value(row).as_bytes().into()),
        DataType::LargeUtf8 => Cell::Text(array.as_string::<i64>().value(row).as_bytes().into()),
        DataType::Utf8View => Cell::Text(array.as_string_view().value(row).as_bytes().into()),
        DataType::Boolean => Cell::Bool(array.as_boolean().value(row)),
        DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit) => {
            let nanoseconds = match unit {
                TimeUnit::Second => 1_000_000_000,
                TimeUnit::Millisecond => 1_000_000,
                TimeUnit::Microsecond => 1_000,
                TimeUnit::Nanosecond => 1,
            };
            let text = clock(i128::from(stored(array, row)) * nanoseconds).into();
            if matches!(array.data_type(), DataType::Duration(_)) {
                Cell::Duration(text)
            } else {
                Cell::Date(text)
            }
        }
        kind => match shown(array, row, false) {
            Some(text) if kind.is_numeric() => Cell::digits(&text),
            Some(text) if kind.is_temporal() => Cell::Date(text.into()),
            Some(text) => Cell::text(text),
            // Databases mark an open end with the largest value that the type has.
            None if kind.is_temporal() => Cell::text(match stored(array, row) {
                end if [i32::MAX.into(), i64::MAX].contains(&end) => "infinity".to_owned(),
                end if [i32::MAX.into(), i64::MAX].contains(&end.saturating_neg()) => "-infinity".to_owned(),
                count => format!("{count} as {kind}"),
            }),
            None => Cell::text(shown(array, row, true).unwrap_or_default()),
        },
    }
}

fn shown(array: &dyn Array, row: usize, shows_errors: bool) -> Option<String> {
    let options = FormatOptions::new().with_display_error(shows_errors).with_null("null");
    ArrayFormatter::try_new(array, &options).ok()?.value(row).try_to_string().ok()
}

/// The integer in which a date, a time or a duration is stored.
fn stored(array: &dyn Array, row: usize) -> i64 {
    let data = array.to_data();
    match array.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[row].into(),
        _ => data.buffer::<i64>(0)[row],
    }
}
