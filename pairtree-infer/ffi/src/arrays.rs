//! Arrays that the caller lends.

use crate::status::Status;

/// # Safety
/// Unless it is null, `first` points to `count` items that stay unchanged for `'a`.
#[inline(always)]
pub unsafe fn lent<'a, T>(first: *const T, count: usize) -> Result<&'a [T], Status> {
    // SAFETY: the caller's promise.
    unsafe { core::ptr::slice_from_raw_parts(first, count).as_ref() }.ok_or(Status::PairtreeNull)
}

/// Clears an array, which C may have left uninitialised.
///
/// # Safety
/// Unless it is null, `first` points to room for `count` numbers that nothing else uses for `'a`.
pub unsafe fn scratch<'a, T: Default>(first: *mut T, count: usize) -> Result<&'a mut [T], Status> {
    if first.is_null() {
        return Err(Status::PairtreeNull);
    }
    // SAFETY: the caller's promise, and each item is written before the slice is made.
    unsafe {
        (0..count).for_each(|index| first.add(index).write(T::default()));
        Ok(core::slice::from_raw_parts_mut(first, count))
    }
}
