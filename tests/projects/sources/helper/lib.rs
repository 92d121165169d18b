//! A dependency with all that cargo can give one, whose functions are not inline.
#![no_std]

pub struct Weights {
    #[cfg(feature = "padded")]
    pub padding: [f32; 3],
    #[cfg(from_script)]
    pub scale: f32,
}

include!(concat!(env!("OUT_DIR"), "/table.rs"));

impl Weights {
    #[inline(never)]
    pub fn apply(&self, index: usize) -> f32 {
        // `gen` is a keyword in later editions.
        let gen = renamed::erff(self.scale) * 1234.5;
        gen + TABLE[index]
    }
}
