//! One test, since tree-sitter's allocator has to be set before anything else uses it.

use sightline_allocator::{read_tree, share_with_tree_sitter};
use tree_sitter::{Language, Parser};

#[test]
fn a_tree_that_is_read_once_is_the_usual_tree() {
    share_with_tree_sitter();
    let python: Language = tree_sitter_python::LANGUAGE.into();
    let mut parser = Parser::new();
    parser.set_language(&python).unwrap();

    let function = "def total(items):\n    return sum(price(it) for it in items if it) * [1, 2, 3][0]\n";
    let larger_than_a_block = function.repeat(2000);
    let deeply_indented: String = (0..60).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    for text in ["", function, &larger_than_a_block, &deeply_indented, "def broken(:\n    ) = [\n"] {
        let usual = parser.parse(text, None).unwrap().root_node().to_sexp();
        let read = read_tree(&python, text, None, |root| {
            // Other parses, of either kind, leave it alone.
            let inner = read_tree(&python, function, None, |inner| inner.to_sexp());
            assert_eq!(inner, Some(parser.parse(function, None).unwrap().root_node().to_sexp()));
            root.to_sexp()
        });
        assert_eq!(read, Some(usual));
    }
}
