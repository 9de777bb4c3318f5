//! Parsing is mostly small allocations, which mimalloc serves faster than the system's allocator.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[expect(unsafe_code, reason = "tree-sitter takes its allocator as C function pointers")]
pub fn share_with_tree_sitter() {
    use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
    let allocator = tree_sitter::Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: this runs before any other thread exists, and before tree-sitter has allocated anything.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };
}

/// mimalloc returns freed memory as a thread allocates, so an idle thread would keep all of its own.
pub fn give_back() {
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}
