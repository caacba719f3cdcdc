//! Arrow arrays as columns.

use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::{self, DecimalType};
use arrow_array::{Array, downcast_integer_array, downcast_temporal_array};
use arrow_schema::DataType;
use chrono::TimeZone;

use super::cell::{Cell, OwnedCell};
use super::memory::Cells;
use super::{Coded, Column};

impl Column<'static> {
    /// A copy of an Arrow array; `None` for a type that has no meaning as a cell, such as a list.
    /// A duration becomes seconds.
    pub fn from_arrow(array: &dyn Array) -> Option<Self> {
        use DataType as Type;
        Some(match array.data_type() {
            Type::Null => numbers((0..array.len()).map(|_| None)),
            Type::Boolean => typed(array.as_boolean().iter().map(|it| it.map(Cell::Truth))),
            Type::Float32 => {
                let values = array.as_primitive::<types::Float32Type>().iter();
                Self::f32(Vec::from_iter(values.map(|value| value.unwrap_or(f32::NAN))))
            }
            Type::Float16 => numbers(
                array.as_primitive::<types::Float16Type>().iter().map(|it| it.map(f64::from)),
            ),
            Type::Float64 => numbers(array.as_primitive::<types::Float64Type>().iter()),
            Type::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, *scale),
            Type::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, *scale),
            Type::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, *scale),
            Type::Utf8 => texts(array.as_string::<i32>().iter()),
            Type::LargeUtf8 => texts(array.as_string::<i64>().iter()),
            Type::Utf8View => texts(array.as_string_view().iter()),
            Type::Dictionary(..) => {
                let array = array.as_any_dictionary();
                let values = Self::from_arrow(array.values())?;
                if array.values().is_empty() {
                    return Some(numbers((0..array.len()).map(|_| None)));
                }
                let keys = array.normalized_keys().into_iter().enumerate();
                values.take(keys.map(|(row, key)| array.is_valid(row).then_some(key)))
            }
            _ => downcast_integer_array!(
                array => integers(array.iter().map(|value| value.map(i128::from))),
                _ => moments(array)?
            ),
        })
    }
}

fn numbers(values: impl Iterator<Item = Option<f64>>) -> Column<'static> {
    Column::f64(Vec::from_iter(values.map(|value| value.unwrap_or(f64::NAN))))
}

fn typed(cells: impl Iterator<Item = Option<OwnedCell>>) -> Column<'static> {
    Column(Cells::Typed(cells.map(|cell| cell.unwrap_or_else(Cell::blank)).collect()))
}

fn texts<'t>(cells: impl Iterator<Item = Option<&'t str>>) -> Column<'static> {
    let Coded { codes, texts } = Coded::of(cells.map(Option::unwrap_or_default), String::from);
    Column::coded(bytemuck::cast_vec(codes), texts)
}

fn integers(values: impl Iterator<Item = Option<i128>>) -> Column<'static> {
    let values: Vec<_> = values.collect();
    if values.iter().flatten().all(|value| value.abs() >> f64::MANTISSA_DIGITS == 0) {
        return numbers(values.into_iter().map(|value| value.map(|value| value as i64 as f64)));
    }
    typed(values.into_iter().map(|value| value.map(Cell::Integer)))
}

fn decimals<T: DecimalType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Column<'static> {
    let values = array.as_primitive::<T>().iter().map(|value| value.map(Into::into));
    if scale == 0 {
        return integers(values);
    }
    // With its idle zeros gone, an ordinary amount divides to the double that its text parses to.
    let value = |mut digits: i128| {
        let mut scale = i32::from(scale);
        while scale > 0 && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        digits as f64 / 10_f64.powi(scale)
    };
    numbers(values.map(|digits| digits.map(value)))
}

fn moments(array: &dyn Array) -> Option<Column<'static>> {
    fn durations<T: types::ArrowTemporalType<Native = i64>>(
        array: &dyn Array,
        a_second: f64,
    ) -> Column<'static> {
        numbers(array.as_primitive::<T>().iter().map(|it| it.map(|ticks| ticks as f64 / a_second)))
    }
    use arrow_schema::TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    // A moment reads as the clock in its zone showed it, as it does in text.
    let zone: Option<Tz> = match array.data_type() {
        DataType::Timestamp(_, Some(zone)) => Some(zone.parse().ok()?),
        _ => None,
    };
    Some(match array.data_type() {
        DataType::Duration(Second) => durations::<types::DurationSecondType>(array, 1.0),
        DataType::Duration(Millisecond) => durations::<types::DurationMillisecondType>(array, 1e3),
        DataType::Duration(Microsecond) => durations::<types::DurationMicrosecondType>(array, 1e6),
        DataType::Duration(Nanosecond) => durations::<types::DurationNanosecondType>(array, 1e9),
        _ => downcast_temporal_array!(
            array => typed((0..array.len()).map(|row| {
                let local = |utc| zone.map_or(utc, |zone| zone.from_utc_datetime(&utc).naive_local());
                let date = array.value_as_datetime(row).map(local).map(Cell::Date);
                date.or_else(|| array.value_as_time(row).map(Cell::Time)).filter(|_| array.is_valid(row))
            })),
            _ => return None
        ),
    })
}
