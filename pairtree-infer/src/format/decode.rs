//! Reads a [`Message`] a field at a time. Its derived `Deserialize` reads the same bytes, but takes
//! a Cortex-M0 twice the code and the stack.

use super::{Frame, Header, Layout, Message, Output};

/// The bytes still to be read. After a failure there are none, so one check at the end is enough.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    #[inline(never)]
    fn varint(&mut self) -> u32 {
        let (value, rest) = postcard::take_from_bytes(self.0).unwrap_or_default();
        self.0 = rest;
        value
    }

    #[inline(always)]
    fn signed(&mut self) -> i32 {
        let zigzag = self.varint();
        (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)
    }

    #[inline(always)]
    fn float(&mut self) -> Option<f32> {
        self.0.split_off(..size_of::<f32>())?.try_into().ok().map(f32::from_le_bytes)
    }

    #[inline(always)]
    fn bytes(&mut self) -> Option<&'a [u8]> {
        (!self.0.is_empty()).then_some(())?;
        let len = self.varint() as usize;
        self.0.split_off(..len)
    }
}

impl<'a> Message<'a> {
    /// Reads the message that fills a blob after its frame.
    #[inline(always)]
    pub(crate) fn of(blob: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(blob.get(Frame::LEN..)?);
        let header = Header {
            features: fields.varint(),
            actions: fields.varint(),
            output: match fields.varint() {
                0 => Output::Sign,
                1 => Output::LogOdds(fields.float()?),
                2 => Output::Action,
                3 => Output::ActionOnly,
                _ => return None,
            },
            layout: match fields.varint() {
                0 => Layout::Narrow,
                1 => Layout::Dense,
                2 => Layout::Wide,
                _ => return None,
            },
            bias: fields.signed(),
            splits: fields.varint(),
            tests: fields.varint(),
            pool: fields.varint(),
            reasons: match fields.varint() {
                0 => false,
                1 => true,
                _ => return None,
            },
        };
        let message = Self { header, padding: fields.bytes()?, body: fields.bytes()? };
        fields.0.is_empty().then_some(message)
    }
}
