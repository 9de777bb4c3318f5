//! Go builds a file whose name ends in that of a platform for that platform alone.

const PLATFORMS: &str = "386 aix amd64 android arm arm64 darwin dragonfly freebsd illumos ios js linux loong64 mips \
    mips64 mips64le mipsle netbsd openbsd plan9 ppc64 ppc64le riscv64 s390x solaris wasip1 wasm windows";

pub(crate) fn is_for_one_platform(path: &str) -> bool {
    let stem = path.trim_end_matches(".go").trim_end_matches("_test");
    stem.rsplit_once('_').is_some_and(|(_, last)| PLATFORMS.split_whitespace().any(|it| it == last))
}
