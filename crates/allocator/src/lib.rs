//! Parsing is mostly small allocations, which mimalloc serves faster than the system's allocator.
//! It is a crate of its own so that every build optimises it.

mod trees;

pub use trees::{read_tree, share_with_tree_sitter};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
