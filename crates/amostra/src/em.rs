//! EM fits and simulation studies.
