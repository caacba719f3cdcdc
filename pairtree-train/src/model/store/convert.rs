//! Copies between the types that the code works with and their stored forms.

/// The stored form of `Live`.
pub(super) trait Stored<Live> {
    fn store(live: &Live) -> Self;

    /// `None` if the live type cannot hold the value.
    fn restore(self) -> Option<Live>;
}

/// Declares stored types, each with the live type of the same fields or variants, and derives
/// [`Stored`]. A change to a live type then fails to compile, and cannot change the file unnoticed.
macro_rules! stored {
    ($(#[$meta:meta])* struct $name:ident for $live:path {
        $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
    } $($rest:tt)*) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub(super) struct $name { $($(#[$field_meta])* $field: $type),* }

        impl Stored<$live> for $name {
            fn store(live: &$live) -> Self {
                Self { $($field: Stored::store(&live.$field)),* }
            }

            fn restore(self) -> Option<$live> {
                type Live = $live;
                Some(Live { $($field: self.$field.restore()?),* })
            }
        }
        stored!($($rest)*);
    };
    (enum $name:ident for $live:path {
        $($variant:ident $(($value:ident: $inner:ty))? $({ $($field:ident: $type:ty),* })?),* $(,)?
    } $($rest:tt)*) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) enum $name { $($variant $(($inner))? $({ $($field: $type),* })?),* }

        impl Stored<$live> for $name {
            fn store(live: &$live) -> Self {
                type Live = $live;
                match live {$(
                    Live::$variant $(($value))? $({ $($field),* })? => Self::$variant
                        $((Stored::store($value)))? $({ $($field: Stored::store($field)),* })?,
                )*}
            }

            fn restore(self) -> Option<$live> {
                type Live = $live;
                Some(match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? => Live::$variant
                        $(($value.restore()?))? $({ $($field: $field.restore()?),* })?,
                )*})
            }
        }
        stored!($($rest)*);
    };
    () => {};
}
pub(super) use stored;

/// A type that is its own stored form.
pub(super) trait Plain: Clone {}

macro_rules! plain {
    ($($type:ty),*) => { $(impl Plain for $type {})* };
}
plain!(bool, char, u8, u16, u32, u64, i32, f32, f64, [f64; 2], String, crate::model::Options);
plain!(ciborium::Value);

impl<T: Plain> Stored<T> for T {
    fn store(live: &T) -> T {
        live.clone()
    }

    fn restore(self) -> Option<T> {
        Some(self)
    }
}

impl<L, S: Stored<L>> Stored<Option<L>> for Option<S> {
    fn store(live: &Option<L>) -> Self {
        live.as_ref().map(S::store)
    }

    fn restore(self) -> Option<Option<L>> {
        self.map_or(Some(None), |stored| stored.restore().map(Some))
    }
}

impl<K: Clone, L, S: Stored<L>> Stored<(K, L)> for (K, S) {
    fn store((key, live): &(K, L)) -> Self {
        (key.clone(), S::store(live))
    }

    fn restore(self) -> Option<(K, L)> {
        Some((self.0, self.1.restore()?))
    }
}

impl<L, S: Stored<L>> Stored<Vec<L>> for Vec<S> {
    fn store(live: &Vec<L>) -> Self {
        live.iter().map(S::store).collect()
    }

    fn restore(self) -> Option<Vec<L>> {
        self.into_iter().map(S::restore).collect()
    }
}

impl<T: Plain, const N: usize> Stored<[T; N]> for Vec<T> {
    fn store(live: &[T; N]) -> Self {
        live.to_vec()
    }

    fn restore(self) -> Option<[T; N]> {
        self.try_into().ok()
    }
}
