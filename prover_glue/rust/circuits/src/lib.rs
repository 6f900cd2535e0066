//! Circuits and prover settings for the adapters' tests and benchmark.

pub mod r1cs;
pub mod stark;

use zkpoly::{Context, ContextOptions};

/// A context that keeps all data on the device, and one that keeps none there.
pub fn resident_and_host_contexts() -> [Context; 2] {
    [0, usize::MAX].map(|bytes| {
        Context::new(ContextOptions { resident_bytes: Some(bytes), ..Default::default() }).expect("a context is made")
    })
}

/// What `work` returns, and how many operations `context` ran meanwhile.
pub fn count_executions<T>(context: &Context, work: impl FnOnce() -> T) -> (T, u64) {
    let executions = || context.info().expect("the context reports").executions();
    let before = executions();
    (work(), executions() - before)
}
