#![doc = include_str!("../README.md")]

mod abi;
mod circle;
mod context;
mod error;
mod field;
mod library;
mod memory;
mod operations;
mod plan;

pub use circle::{Circle, CirclePoint};
pub use context::{Backend, Context, ContextInfo, ContextOptions};
pub use error::{Error, Result, Status};
pub use field::{Field, FieldLayout, Form, Modulus, Words};
pub use memory::{Input, Place, Target, Vector, make_room};
pub use operations::Opening;
pub use plan::{Layout, Order, Shape};
