//! From a level's text to its value in a row.

use core::ops::Range;

use crate::error::ensure;
use crate::format::{LevelNames, Spelling, items};
use crate::{BLANK, Error, ModelRef, UNSEEN};

impl ModelRef<'_> {
    /// Whether the blob holds what [`Self::level`] needs.
    pub fn has_level_names(&self) -> bool {
        !self.policy.level_names().is_empty()
    }

    /// The value that a nominal feature takes for some text: a level's code, [`BLANK`] or
    /// [`UNSEEN`]. The blob must have been exported with `--level-names`.
    ///
    /// As on the host, case and spacing do not matter, `02.50` is `2.5`, and `true` is `1`. Text
    /// outside ASCII matches in lower case, capitals or title case, composed or not. Any other such
    /// text, or a date that is spelt otherwise, gives [`Error::UnknownSpelling`].
    pub fn level(&self, feature: usize, text: &str) -> Result<f32, Error> {
        let mut tables = items::<LevelNames<'_>>(self.policy.level_names()).flatten();
        let names =
            tables.find(|it| usize::from(it.place) == feature).ok_or(Error::NoLevelNames)?;
        let folded = fold_ascii(text.as_bytes());
        let by_value = || {
            let key = value_key(folded.clone())?;
            find(names, core::iter::once(0).chain(key.clone())).or_else(|| find(names, key))
        };
        match find(names, folded.clone()).or_else(by_value) {
            Some(0) => Ok(BLANK),
            Some(value) => Ok((value as i32).wrapping_sub(2) as f32),
            None if names.has_dates && folded.clone().any(|byte| byte.is_ascii_digit()) => {
                Err(Error::UnknownSpelling)
            }
            None => ensure(text.is_ascii(), Error::UnknownSpelling).map(|()| UNSEEN),
        }
    }
}

fn find(names: LevelNames<'_>, text: impl Iterator<Item = u8> + Clone) -> Option<u32> {
    let mut spellings = items::<Spelling<'_>>(names.spellings).flatten();
    spellings.find(|it| it.text.iter().copied().eq(text.clone())).map(|it| it.value)
}

/// A truth as 1 or 0, or a number without idle zeros. `None` for any other folded text.
fn value_key(folded: impl Iterator<Item = u8> + Clone) -> Option<impl Iterator<Item = u8> + Clone> {
    let is = |word: &[u8]| folded.clone().eq(word.iter().copied());
    let (start, kept) = match folded.clone().next()? {
        _ if is(b"true") => (Some(b'1'), 0..0),
        _ if is(b"false") => (Some(b'0'), 0..0),
        b'-' => (Some(b'-'), significant(folded.clone(), 1)?),
        _ => (None, significant(folded.clone(), 0)?),
    };
    Some(start.into_iter().chain(folded.take(kept.end).skip(kept.start)))
}

/// Where the digits that matter lie in a text that is a plain number from `start` on.
fn significant(text: impl Iterator<Item = u8>, start: usize) -> Option<Range<usize>> {
    let (mut kept, mut point, mut before) = (start..start, false, None);
    for (at, byte) in text.enumerate().skip(start) {
        match (before.replace(byte), byte) {
            (Some(b'0'..=b'9'), b'.') if !point => point = true,
            (_, b'0') if point => {}
            (Some(b'0'), b'0'..=b'9') if !point && kept.len() == 1 => kept = at..at + 1,
            (_, b'0'..=b'9') => kept.end = at + 1,
            _ => return None,
        }
    }
    before.filter(u8::is_ascii_digit).map(|_| kept)
}

/// Text in lower case, with single spaces and no control characters, without a full stop after a
/// last letter, and with `2` for `2.0`. Bytes outside ASCII stay as they are.
pub fn fold_ascii(text: &[u8]) -> impl Iterator<Item = u8> + Clone {
    let folded = single_spaced(text);
    let len = folded.clone().count();
    let ends_in = |ending: &[u8]| {
        folded.clone().skip(len.saturating_sub(ending.len())).eq(ending.iter().copied())
    };
    let is_whole = |len: usize| {
        let sign = usize::from(folded.clone().next() == Some(b'-'));
        len > sign && folded.clone().take(len).skip(sign).all(|byte| byte.is_ascii_digit())
    };
    let after_letter =
        folded.clone().nth(len.wrapping_sub(2)).is_some_and(|byte| byte.is_ascii_alphabetic());
    let zeros: [&[u8]; 4] = [b".0", b".00", b",0", b",00"];
    let idle = match zeros.into_iter().find(|zeros| ends_in(zeros)) {
        Some(zeros) if is_whole(len.saturating_sub(zeros.len())) => zeros.len(),
        _ => usize::from(after_letter && ends_in(b".")),
    };
    folded.take(len.saturating_sub(idle))
}

fn single_spaced(text: &[u8]) -> impl Iterator<Item = u8> + Clone {
    let is_space = |byte: u8| matches!(byte, b' ' | b'\t'..=b'\r');
    let (mut rest, mut started) = (text, false);
    core::iter::from_fn(move || {
        let gap = rest.iter().position(|&byte| byte != b' ' && !byte.is_ascii_control())?;
        let skipped = rest.split_off(..gap)?;
        if core::mem::replace(&mut started, true) && skipped.iter().any(|&byte| is_space(byte)) {
            return Some(b' ');
        }
        rest.split_off_first().map(u8::to_ascii_lowercase)
    })
}
