//! Where a decision gets a row's values.

use crate::error::Stop;

/// The value of a feature that is missing. Any NaN means the same.
pub const BLANK: f32 = f32::NAN;

/// The value of a nominal feature whose level has no code.
pub const UNSEEN: f32 = -1.0;

/// A row of values, one for each of the model's features: a reference to a slice or an array of
/// `f32`, or a mutable reference to a [`Lazy`].
pub trait Features {
    /// The number of features.
    fn count(&self) -> usize;

    /// A feature's value, or `None` past the last feature.
    fn value(&mut self, feature: usize) -> Option<f32>;

    /// Whether values cost nothing to read, so that a sum of trees may read some that it does not
    /// need. That is several times quicker.
    fn is_free_to_read(&self) -> bool {
        false
    }
}

/// What the walks and formulas read from.
pub(crate) trait Row {
    fn read(&mut self, feature: usize) -> Result<f32, Stop>;

    fn is_free(&self) -> bool;
}

impl<F: Features + ?Sized> Row for F {
    #[inline(always)]
    fn read(&mut self, feature: usize) -> Result<f32, Stop> {
        self.value(feature).ok_or(Stop::Unreadable(feature as u16))
    }

    #[inline(always)]
    fn is_free(&self) -> bool {
        self.is_free_to_read()
    }
}

impl<T: AsRef<[f32]> + ?Sized> Features for &T {
    #[inline(always)]
    fn count(&self) -> usize {
        self.as_ref().len()
    }

    #[inline(always)]
    fn value(&mut self, feature: usize) -> Option<f32> {
        self.as_ref().get(feature).copied()
    }

    #[inline(always)]
    fn is_free_to_read(&self) -> bool {
        true
    }
}

/// One row whose features are read only when a split asks for them, and then only once.
///
/// Make a new one for each row. Passing the same one to `decide` and then to `reasons` reads
/// nothing twice.
#[derive(Debug)]
pub struct Lazy<'a, F> {
    cache: &'a mut [f32],
    read: F,
}

/// The bits of a cache entry that has not been read: a NaN other than [`BLANK`].
const UNREAD: u32 = u32::MAX;

impl<'a, F: FnMut(usize) -> f32> Lazy<'a, F> {
    /// `cache` has one entry a feature, and is overwritten. `read` is given a feature's index.
    pub fn new(cache: &'a mut [f32], read: F) -> Self {
        cache.fill(f32::from_bits(UNREAD));
        Self { cache, read }
    }
}

impl<F: FnMut(usize) -> f32> Features for &mut Lazy<'_, F> {
    fn count(&self) -> usize {
        self.cache.len()
    }

    #[inline]
    fn value(&mut self, feature: usize) -> Option<f32> {
        let entry = self.cache.get_mut(feature)?;
        if entry.to_bits() == UNREAD {
            let value = (self.read)(feature);
            *entry = if value.to_bits() == UNREAD { BLANK } else { value };
        }
        Some(*entry)
    }
}
