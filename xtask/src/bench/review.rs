//! The `review` benchmark.

pub(super) fn print(_bench: &super::Bench) -> anyhow::Result<()> {
    anyhow::bail!("not written yet")
}
