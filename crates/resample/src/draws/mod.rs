//! Random draws with replacement, as indices or as counts.

mod multinomial;
mod uniform;

pub(crate) use multinomial::Multinomial;
pub(crate) use stat_math::random::FastStream as Generator;
pub(crate) use uniform::Uniform;
