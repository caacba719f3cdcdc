//! Fields that a Cargo feature can leave out.

/// A field that takes no room, and reads as its default, when `BUILT` is 0.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Optional<T, const BUILT: usize>([T; BUILT]);

impl<T: Copy + Default, const BUILT: usize> Default for Optional<T, BUILT> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Copy + Default, const BUILT: usize> Optional<T, BUILT> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self([value; BUILT])
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.first().copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn as_ref(&self) -> Option<&T> {
        self.0.first()
    }

    #[inline(always)]
    pub fn set(&mut self, value: T) {
        *self = Self::new(value);
    }
}
