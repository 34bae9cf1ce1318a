//! Random streams that give the same draws on every machine and any number of threads.

use rand::SeedableRng;
use stat_types::Seed;

/// The generator behind [`stream`].
pub type Stream = rand_chacha::ChaCha8Rng;

/// The generator behind [`fast_stream`].
pub type FastStream = rand_xoshiro::Xoshiro256PlusPlus;

/// Stream `index` of a seed. Give each replicate, tree or stratum its own.
pub fn stream(seed: Seed, index: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed.get());
    stream.set_stream(index);
    stream
}

/// A faster generator for hot loops, seeded from [`stream`].
pub fn fast_stream(seed: Seed, index: u64) -> FastStream {
    FastStream::from_rng(&mut stream(seed, index))
}
