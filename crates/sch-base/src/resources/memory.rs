//! Large allocations that can fail, on huge pages where the system has them.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU64;

use crate::messages::error::{Error, ErrorKind, Result};
use crate::messages::suggestions::Cause;
use crate::messages::text::Bytes;

/// `len` zeros. The memory is not written here, so its page faults are spread over the threads
/// that first use it.
pub fn zeroed(len: usize) -> Result<Vec<f64>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| {
        let size = Bytes(len as f64 * 8.0);
        let message = format!("the system refused {size} of memory; set a lower memory budget");
        Error::new(ErrorKind::OverBudget, message).because(Cause::Memory)
    })?;
    advise_huge_pages(&mut values);
    Ok(values)
}

/// The same as atomic words, which threads may write in any order.
pub fn atomic_zeros(len: usize) -> Result<Vec<AtomicU64>> {
    // The vector is converted in place, which compiles to nothing.
    Ok(zeroed(len)?.into_iter().map(|zero| AtomicU64::new(zero.to_bits())).collect())
}

/// Faulting in 4 KiB pages costs as much as computing the distances that fill them.
#[cfg(target_os = "linux")]
fn advise_huge_pages(values: &mut [f64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = bytes.get_mut(skipped..).filter(|rest| rest.len() >= HUGE_PAGE) {
        let len = aligned.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is page-aligned and lies inside a slice that we borrow exclusively.
        // The advice changes neither its contents nor its validity, and a refusal is harmless.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: &mut [f64]) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_buffers_equal_plain_ones_and_absurd_ones_are_errors() {
        assert_eq!(zeroed(1 << 20).unwrap(), vec![0.0; 1 << 20]);
        assert_eq!(zeroed(usize::MAX).unwrap_err().kind(), ErrorKind::OverBudget);
    }
}
