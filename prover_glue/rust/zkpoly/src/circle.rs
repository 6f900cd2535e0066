//! Mersenne31's circle FFT. Plonky3 and stwo keep values in reversed order and coefficients in natural order.

use crate::abi::{self, ExecuteArgs, Operation};
use crate::error::Result;
use crate::field::Field;
use crate::memory::{Input, Place, Target, Vector};
use crate::plan::{Request, Shape};

/// A point `[x, y]` of the circle, in the field's form.
pub type CirclePoint = [u32; 2];

/// Where an operation's values lie. The default is Plonky3's standard domains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Circle {
    /// A point whose order is at least twice the number of values.
    pub generator: Option<CirclePoint>,
    /// The first point of the input's domain, if that is a twin coset.
    pub input_start: Option<CirclePoint>,
    /// The same for the output.
    pub output_start: Option<CirclePoint>,
}

impl Circle {
    /// stwo's canonic cosets, for a field in plain form.
    pub const STWO: Self = Self { generator: Some([2, 1268011823]), input_start: None, output_start: None };

    fn request(self, operation: Operation, flags: u64, shape: Shape) -> Request {
        Request { flags: abi::PLAN_CIRCLE | flags, circle: self, ..Request::new(operation, shape) }
    }
}

impl<B: Copy + 'static, E: Copy + 'static> Field<B, E> {
    /// Replaces each polynomial's coefficients with its values.
    pub fn circle_fft<'a>(&self, shape: Shape, data: impl Into<Target<'a, B>>, circle: Circle) -> Result<()> {
        self.in_place(circle.request(Operation::Ntt, 0, shape), data.into(), ExecuteArgs::default())
    }

    /// Replaces each polynomial's values with its coefficients.
    pub fn circle_ifft<'a>(&self, shape: Shape, data: impl Into<Target<'a, B>>, circle: Circle) -> Result<()> {
        self.in_place(circle.request(Operation::Intt, 0, shape), data.into(), ExecuteArgs::default())
    }

    /// From each polynomial's coefficients, gives `blowup` times as many values.
    pub fn circle_extend<'a>(
        &self,
        shape: Shape,
        coefficients: impl Into<Input<'a, B>>,
        blowup: usize,
        circle: Circle,
        place: Place,
    ) -> Result<Vector<B>> {
        let request = Request { blowup, ..circle.request(Operation::Extend, 0, shape) };
        self.extend_with(request, coefficients.into(), None, place)
    }

    /// As [`Field::circle_extend`], from values.
    pub fn circle_extend_from_values<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        blowup: usize,
        circle: Circle,
        place: Place,
    ) -> Result<Vector<B>> {
        let request = Request { blowup, ..circle.request(Operation::Extend, abi::PLAN_FROM_VALUES, shape) };
        self.extend_with(request, values.into(), None, place)
    }

    /// Evaluates coefficients at points `[x, y]`. Entry `b * points.len() + j` is polynomial `b` at point `j`.
    pub fn circle_evaluate<'a>(
        &self,
        shape: Shape,
        coefficients: impl Into<Input<'a, B>>,
        points: &[[E; 2]],
    ) -> Result<Vec<E>> {
        self.evaluate_with(Circle::default().request(Operation::Evaluate, 0, shape), coefficients.into(), None, points)
    }

    /// As [`Field::circle_evaluate`], from values.
    pub fn circle_evaluate_from_values<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        circle: Circle,
        points: &[[E; 2]],
    ) -> Result<Vec<E>> {
        let request = circle.request(Operation::Evaluate, abi::PLAN_FROM_VALUES, shape);
        self.evaluate_with(request, values.into(), None, points)
    }
}
