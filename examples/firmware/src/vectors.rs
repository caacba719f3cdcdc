// Written by `pairtree export`. Export again instead of editing.

pub use self::generated::*;

#[rustfmt::skip]
#[allow(unused, missing_docs, clippy::all, clippy::pedantic)]
mod generated {
    // The checksum of the one model that these vectors test.
    pub const CHECKSUM: u32 = 0x82b61bc8;

    pub struct Vector {
        pub features: [f32; 10],
        pub score: i32,
        pub action: u16,
    }

    pub static VECTORS: [Vector; 18] = [
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 920.00006, 1.0, 1.0, 0.0, 2.0], score: -2249, action: 0 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 920.00006, 1.0, 1.0, 0.0, 1.0], score: -1634, action: 0 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 920.00006, 1.0, 1.0, 0.0, 0.0], score: 8865, action: 1 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 920.00006, 1.0, 1.0, 0.0, f32::NAN], score: 8865, action: 1 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 920.00006, 1.0, 1.0, 0.0, -1.0], score: 8865, action: 1 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 994.0, 1.0, 1.0, 0.0, 2.0], score: -2249, action: 0 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, 994.00006, 1.0, 1.0, 0.0, 2.0], score: 2961, action: 1 },
        Vector { features: [42.0, 6.0, 1.0, 2.0, 1.0, f32::NAN, 1.0, 1.0, 0.0, 2.0], score: -2249, action: 0 },
        Vector { features: [60.0, 6.0, 1.0, 2.0, 1.0, 246.0, 1.0, 1.0, 0.0, 0.0], score: -2885, action: 0 },
        Vector { features: [60.000004, 6.0, 1.0, 2.0, 1.0, 246.0, 1.0, 1.0, 0.0, 0.0], score: 570, action: 1 },
        Vector { features: [f32::NAN, 6.0, 1.0, 2.0, 1.0, 246.0, 1.0, 1.0, 0.0, 0.0], score: -2885, action: 0 },
        Vector { features: [29.0, 6.0, 1.0, 2.0, 1.0, 1550.0001, 1.0, 1.0, 0.0, 0.0], score: 1964, action: 1 },
        Vector { features: [29.000002, 6.0, 1.0, 2.0, 1.0, 1550.0001, 1.0, 1.0, 0.0, 0.0], score: -434, action: 0 },
        Vector { features: [f32::NAN, 6.0, 1.0, 2.0, 1.0, 1550.0001, 1.0, 1.0, 0.0, 0.0], score: 8865, action: 1 },
        Vector { features: [36.0, 6.0, 1.0, 2.0, 1.0, 1550.0001, 1.0, 1.0, 0.0, 0.0], score: 1009, action: 1 },
        Vector { features: [36.000004, 6.0, 1.0, 2.0, 1.0, 1550.0001, 1.0, 1.0, 0.0, 0.0], score: 8865, action: 1 },
        Vector { features: [42.000004, 6.0, 1.0, 2.0, 1.0, 854.0, 1.0, 1.0, 0.0, 0.0], score: -412, action: 0 },
        Vector { features: [42.000004, 6.0, 1.0, 2.0, 1.0, 854.00006, 1.0, 1.0, 0.0, 0.0], score: 8865, action: 1 },
    ];
}
