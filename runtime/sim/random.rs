//! The match's own stream of random numbers.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use serde::{Serialize, Serializer};

#[derive(Clone)]
pub(crate) struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    /// Draws a whole number below `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    /// Draws a number from -1 to 1.
    pub fn signed_fraction(&mut self) -> f32 {
        self.0.next_u32() as i32 as f32 / i32::MAX as f32
    }
}

impl Serialize for Random {
    /// The next 64 bits of the stream stand for its state.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0.clone().next_u64())
    }
}
