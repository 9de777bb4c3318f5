// Put before each C file of a Linux package, which clang compiles. It changes tree-sitter's speed, and nothing else.
#if __has_include("tree_cursor.h")

// Given whole, a `Length` is stored in two parts and loaded in two others, and the processor stalls on each load.
// This is the same sum, field by field.
#include "length.h"
#define length_add(first, second) \
  ({ \
    const Length before_ = (first); \
    const Length after_ = (second); \
    const uint32_t column_ = after_.extent.row ? after_.extent.column : before_.extent.column + after_.extent.column; \
    (Length){before_.bytes + after_.bytes, {before_.extent.row + after_.extent.row, column_}}; \
  })

// clang leaves the steps of a tree cursor as calls, which hand their positions over in memory.
#define inline inline __attribute__((always_inline))
#include "tree_cursor.h"
__attribute__((flatten)) TreeCursorStep ts_tree_cursor_goto_next_sibling_internal(TSTreeCursor *cursor);

#endif
