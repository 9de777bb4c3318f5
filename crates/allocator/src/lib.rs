//! Parsing is mostly small allocations, which mimalloc serves faster than the system's allocator.
//! It is a crate of its own so that every build optimises it.

use libmimalloc_sys::{mi_free, mi_heap_calloc, mi_heap_malloc, mi_heap_new, mi_heap_realloc, mi_heap_t};
use std::ffi::c_void;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Syntax trees are soon dropped. Among longer-lived blocks they would be scattered, and slow to build and to walk.
static TREES: AtomicPtr<mi_heap_t> = AtomicPtr::new(std::ptr::null_mut());

#[expect(unsafe_code, reason = "tree-sitter takes its allocator as C function pointers")]
pub fn share_with_tree_sitter() {
    // SAFETY, for all three: the heap is made before they are handed over, and is never deleted.
    unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
        unsafe { mi_heap_malloc(TREES.load(Relaxed), size) }
    }
    unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
        unsafe { mi_heap_calloc(TREES.load(Relaxed), count, size) }
    }
    unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
        unsafe { mi_heap_realloc(TREES.load(Relaxed), block, size) }
    }
    // SAFETY: this runs before any other thread exists, and before tree-sitter has allocated anything.
    unsafe {
        TREES.store(mi_heap_new(), Relaxed);
        tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free: mi_free }));
    }
}

/// A huge page stays in memory for as long as one byte of it is used, which made a server half as large again.
/// Commands that soon end keep them, since they are quicker.
#[expect(unsafe_code, reason = "mimalloc's options are set through C")]
pub fn do_without_huge_pages() {
    // While mimalloc reckons with them, it gives memory back in whole huge pages alone.
    // SAFETY: it sets a number, and the server has yet to start its threads.
    unsafe { libmimalloc_sys::mi_option_disable(libmimalloc_sys::mi_option_allow_thp) };
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::thread::disable_transparent_huge_pages(true) {
        tracing::debug!(%error, "huge pages stay on");
    }
}

/// mimalloc returns freed memory as a thread allocates, so an idle thread would keep all of its own.
pub fn give_back() {
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}
