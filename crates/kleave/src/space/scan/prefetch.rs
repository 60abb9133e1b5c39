//! Asking for rows ahead of their use, where they are read out of order.

use fearless_simd::Simd;

/// Beyond this many bytes, the CPU's own prefetching has caught on.
const BYTES: usize = 1024;
const LINE: usize = 64;

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn fetch_line(_token: Sse2, address: *const i8) {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(address);
    }
);

#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, row: &[T]) {
    let (start, bytes) = (row.as_ptr().cast::<i8>(), size_of_val(row).min(BYTES));
    let mut offset = 0;
    while offset < bytes + start.addr() % LINE {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = simd.level().as_sse2() {
            fetch_line(token, start.wrapping_add(offset));
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = simd;
        offset += LINE;
    }
}
