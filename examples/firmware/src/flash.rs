//! The two regions of flash that hold models.

unsafe extern "C" {
    static SLOT_A_START: u8;
    static SLOT_A_END: u8;
    static SLOT_B_START: u8;
    static SLOT_B_END: u8;
}

/// Both slots. Firmware that writes one must first let go of the slice, and of any model in it.
pub fn slots() -> [&'static [u8]; 2] {
    let ends = [
        (&raw const SLOT_A_START, &raw const SLOT_A_END),
        (&raw const SLOT_B_START, &raw const SLOT_B_END),
    ];
    // SAFETY: `memory.x` puts each pair round a region of flash, and this program writes to neither.
    ends.map(|(start, end)| unsafe {
        core::slice::from_raw_parts(start, end.addr() - start.addr())
    })
}
