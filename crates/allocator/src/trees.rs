//! Where tree-sitter's memory comes from.
//!
//! A tree that is read once is built in one block, which is freed whole. That spares a walk over all of its nodes.
#![expect(unsafe_code, reason = "tree-sitter takes its allocator as C function pointers")]

use libmimalloc_sys::{mi_free, mi_heap_malloc, mi_heap_new, mi_heap_realloc, mi_heap_t};
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use tree_sitter::{Language, Node, Parser, Range, Tree};

const BLOCK_BYTES: usize = 4 << 20;
/// Nothing in tree-sitter is aligned more strictly than a pointer or a `u64`.
type Word = u64;

/// For all that is in no block. Among longer-lived data, trees would be scattered, and slow to build and to walk.
static HEAP: AtomicPtr<mi_heap_t> = AtomicPtr::new(null_mut());

thread_local!(static BLOCK: Cell<Block> = const { Cell::new(Block::NONE) });

/// Memory that is handed out from the front, and not taken back.
#[derive(Clone, Copy)]
struct Block {
    start: *mut u8,
    used: usize,
    size: usize,
    has_overflowed: bool,
}

impl Block {
    const NONE: Self = Self { start: null_mut(), used: 0, size: 0, has_overflowed: false };

    /// How many bytes have been handed out from an address on, if it lies here.
    fn used_from(self, address: *mut c_void) -> Option<usize> {
        let offset = address.addr().wrapping_sub(self.start.addr());
        (offset < self.used).then(|| self.used - offset)
    }

    /// Lets tree-sitter allocate here, and gives what is left of the block.
    fn serve<T>(self, work: impl FnOnce() -> T) -> (T, Self) {
        let outer = BLOCK.replace(self);
        let made = work();
        (made, BLOCK.replace(outer))
    }
}

pub fn share_with_tree_sitter() {
    // SAFETY: this runs before any other thread exists, and before tree-sitter has allocated anything.
    unsafe {
        HEAP.store(mi_heap_new(), Relaxed);
        tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free }));
    }
}

/// Parses a text, or a range of it, and shows `read` the root.
pub fn read_tree<T>(
    language: &Language,
    text: &str,
    only: Option<Range>,
    read: impl FnOnce(Node<'_>) -> T,
) -> Option<T> {
    let mut memory = Vec::<Word>::with_capacity(BLOCK_BYTES / size_of::<Word>());
    let empty = Block { start: memory.as_mut_ptr().cast(), size: BLOCK_BYTES, ..Block::NONE };
    // A parser keeps some of what it allocates, so it must not outlive the block.
    let (tree, filled) = empty.serve(|| parse_with_new_parser(language, text, only));
    // Dropped anywhere but below, as by a panic in `read`, it would give the heap addresses that are the block's.
    let tree = ManuallyDrop::new(tree?);
    let outcome = read(tree.root_node());
    // The block stays empty in a program that has not shared its allocator.
    let is_all_in_block = filled.used > 0 && !filled.has_overflowed;
    if !is_all_in_block {
        filled.serve(|| drop(ManuallyDrop::into_inner(tree)));
    }
    Some(outcome)
}

fn parse_with_new_parser(language: &Language, text: &str, only: Option<Range>) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    parser.set_included_ranges(only.as_slice()).ok()?;
    parser.parse(text, None)
}

unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    let block = BLOCK.get();
    let taken = size.max(1).next_multiple_of(size_of::<Word>());
    if taken <= block.size - block.used {
        BLOCK.set(Block { used: block.used + taken, ..block });
        return block.start.wrapping_add(block.used).cast();
    }
    BLOCK.set(Block { has_overflowed: true, ..block });
    // SAFETY: the heap is made before these functions are handed over, and is never deleted.
    unsafe { mi_heap_malloc(HEAP.load(Relaxed), size) }
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: the bytes have just been allocated.
    unsafe {
        let address = malloc(count * size);
        address.write_bytes(0, count * size);
        address
    }
}

unsafe extern "C" fn realloc(old: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: what is not in the block is the heap's. In the block the old size is not known, but is at most `held`.
    unsafe {
        match BLOCK.get().used_from(old) {
            Some(held) => {
                let new = malloc(size);
                new.copy_from_nonoverlapping(old, held.min(size));
                new
            }
            None if old.is_null() => malloc(size),
            None => mi_heap_realloc(HEAP.load(Relaxed), old, size),
        }
    }
}

unsafe extern "C" fn free(address: *mut c_void) {
    if BLOCK.get().used_from(address).is_none() {
        // SAFETY: what is not in the block is the heap's.
        unsafe { mi_free(address) }
    }
}
