//! The system's allocator, but running out of memory is a refusal and no abort.
//!
//! The budget is an estimate, and a limit such as `ulimit -v` also counts stacks and reserved address
//! space. This is the last line of defence.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use sch_io::write::PendingFile;

struct Refusing;

#[global_allocator]
static ALLOCATOR: Refusing = Refusing;

fn or_refuse(block: *mut u8) -> *mut u8 {
    static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
    if block.is_null() {
        if !HAS_REFUSED.swap(true, Ordering::Relaxed) {
            let message = "error: the system has no more memory to give; raise its limit, or lower --memory or --threads\n";
            _ = std::io::stderr().write_all(message.as_bytes());
            PendingFile::abandon_all_and_exit(1);
        }
        // Another thread is ending the process. The exit here is for a failure within that clean-up.
        std::thread::sleep(std::time::Duration::from_secs(2));
        std::process::exit(1);
    }
    block
}

// SAFETY: every call goes to `System` with its arguments unchanged, and every block that is returned is
// one of `System`'s. A failure ends the process without unwinding.
unsafe impl GlobalAlloc for Refusing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc`.
        or_refuse(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc_zeroed`.
        or_refuse(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block came from `System`, and the caller keeps the contract of `realloc`.
        or_refuse(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}
