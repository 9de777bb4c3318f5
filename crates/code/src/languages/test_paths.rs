//! Recognises tests and benchmarks by the conventions for naming their files and folders.

use sightline_model::text::{file_name, folder_of};

const FOLDERS: [&str; 19] = [
    "test",
    "tests",
    "testing",
    "__tests__",
    "__mocks__",
    "spec",
    "specs",
    "e2e",
    "end2end",
    "cypress",
    "testdata",
    "testutil",
    "testutils",
    "test-utils",
    "testfixtures",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
];

pub fn is_test_path(path: &str) -> bool {
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or((file_name(path), ""));
    let is_test_folder = |folder: &str| {
        FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(folder))
            || ["_test", "_tests", "-tests", ".Test", ".Tests"].iter().any(|end| folder.ends_with(end))
            || extension == "kt" && folder.ends_with("Test")
            // Go names a package's test helpers after it, as in `httptest`.
            || extension == "go" && folder.ends_with("test") && !matches!(folder, "latest" | "attest" | "contest")
    };
    let is_camel_case = matches!(extension, "java" | "cs" | "kt" | "cpp" | "php" | "swift");
    folder_of(path).split('/').any(is_test_folder)
        || matches!(stem, "test" | "tests" | "conftest")
        || extension != "go" && (stem.starts_with("test_") || stem.starts_with("bench_"))
        || ["_test", "_tests", "_unittest", ".test", ".spec", ".bench", ".test-d", ".stories"]
            .iter()
            .any(|end| stem.ends_with(end))
        || extension == "rb" && stem.ends_with("_spec")
        || is_camel_case && (stem.ends_with("Test") || stem.ends_with("Tests"))
}
