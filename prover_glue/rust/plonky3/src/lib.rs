#![doc = include_str!("../README.md")]

mod circle;
mod device;
mod dft;
mod field;
mod opening;
mod pcs;

pub use circle::ZkpolyCircle;
pub use dft::ZkpolyDft;
pub use field::{PluginField, plugin_field};
pub use pcs::{ProverData, ZkpolyPcs};
pub use zkpoly;

/// Plonky3's traits have no way to report that a transform failed.
#[track_caller]
fn or_panic<T>(result: zkpoly::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
