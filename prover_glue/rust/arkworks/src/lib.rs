#![doc = include_str!("../README.md")]

mod field;
mod reduction;
mod transform;

pub use field::plugin_field;
pub use reduction::{ZkpolyReduction, quotient};
pub use transform::{evaluate, fft, ifft};
pub use zkpoly;
