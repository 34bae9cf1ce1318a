//! Hints that start to load what is needed soon, where the processor could not guess it.

/// Asks for one address, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    hint(address.cast(), true);
}

/// Asks for all of `values`, without pushing what is in use out of the nearest cache.
#[inline(always)]
pub fn prefetch_all<T>(values: &[T]) {
    const LINE: usize = 64;
    let start = values.as_ptr().cast::<i8>();
    for line in 0..size_of_val(values).div_ceil(LINE) {
        hint(start.wrapping_add(line * LINE), false);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn hint(address: *const i8, is_nearest: bool) {
    use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn with(sse: Sse2, address: *const i8, is_nearest: bool) {
            if is_nearest {
                _mm_prefetch::<_MM_HINT_T0>(address);
            } else {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        }
    );
    if let Some(sse) = fearless_simd::Level::baseline().as_sse2() {
        with(sse, address, is_nearest);
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn hint(_: *const i8, _: bool) {}
