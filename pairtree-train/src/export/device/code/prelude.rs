#[inline(always)]
fn blank_if(value: f32, code: f32) -> f32 {
    if rank(value) == rank(code) { f32::NAN } else { value }
}

/// A value's rank, or `blank`.
#[inline(always)]
fn key(value: f32, blank: i32) -> i32 {
    if is_blank(value) { blank } else { rank(value) }
}

/// The whole number from 0 to 65,535 that a value equals, or else 65,536.
#[inline]
fn code(value: f32) -> u32 {
    level_code(value).map_or(0x10000, u32::from)
}

/// One bit for each code below 31, and the top bit for a blank.
#[inline]
fn level_bit(value: f32) -> u32 {
    match code(value) {
        code @ ..31 => 1 << code,
        _ => u32::from(is_blank(value)) << 31,
    }
}

/// One bit for each group of levels, and the top bit for a blank.
#[inline]
fn group_bit(value: f32, groups: &[u8]) -> u32 {
    match groups.get(code(value) as usize) {
        Some(group) => 1 << (group % 32),
        None => u32::from(is_blank(value)) << 31,
    }
}

#[inline(always)]
fn in_set(code: u32, bitmap: &[u8]) -> bool {
    bitmap.get(code as usize / 8).is_some_and(|bits| bits >> (code % 8) & 1 == 1)
}

#[inline(always)]
fn prefers(multiplier: i32, shift: u8, score: i64, a: f32, b: f32) -> bool {
    Scale { multiplier, shift }.prefers(score, a, b)
}
