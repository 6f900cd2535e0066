//! The operations. Below, W is the field's root of unity of the output's order, and a shift of `None` is 1.

use crate::abi::{self, ExecuteArgs, Operation, Scalar};
use crate::error::{Error, Result, Status, checked};
use crate::field::Field;
use crate::memory::{Input, Place, Target, Vector, reserve_total};
use crate::plan::{Order, Plan, Request, Shape};

/// The claim that a batch of polynomials has `values` at `point`, and the weights of its quotients.
#[derive(Clone, Copy, Debug)]
pub struct Opening<'a, E> {
    /// A point outside the domain.
    pub point: E,
    /// One value for each polynomial.
    pub values: &'a [E],
    /// Polynomial `b` has the weight `factor * challenge^b`.
    pub challenge: E,
    /// The first polynomial's weight.
    pub factor: E,
}

fn shifted<B>(shift: &Option<B>) -> ExecuteArgs {
    ExecuteArgs { shift: Scalar::optional(shift), ..Default::default() }
}

impl<B: Copy + 'static, E: Copy + 'static> Field<B, E> {
    /// Replaces each polynomial's coefficients with its values at `shift * W^i`.
    pub fn ntt<'a>(&self, shape: Shape, data: impl Into<Target<'a, B>>, shift: Option<B>) -> Result<()> {
        self.in_place(Request::new(Operation::Ntt, shape), data.into(), shifted(&shift))
    }

    /// Undoes [`Field::ntt`] with the same shift.
    pub fn intt<'a>(&self, shape: Shape, data: impl Into<Target<'a, B>>, shift: Option<B>) -> Result<()> {
        self.in_place(Request::new(Operation::Intt, shape), data.into(), shifted(&shift))
    }

    /// Replaces each polynomial's values at `W^i` with those at `shift * W^i`.
    pub fn move_to_coset<'a>(&self, shape: Shape, data: impl Into<Target<'a, B>>, shift: B) -> Result<()> {
        self.in_place(extension_request(shape, 1), data.into(), shifted(&Some(shift)))
    }

    /// Replaces a batch of values at `W^i` with one batch for each shift in turn, of the values at `shift * W^i`.
    ///
    /// Unlike [`Field::extend`], this needs no memory beyond its result. On a GPU it takes many more copies. A shift of
    /// 0 is refused only when its turn comes, by when `data` may have changed.
    pub fn move_to_cosets(&self, shape: Shape, data: &mut Vec<B>, shifts: &[B]) -> Result<()> {
        let last = match *shifts {
            [] => return Err(Error::new(Status::BadSize, "there are 0 shifts, but at least 1 is needed")),
            [shift] => return self.move_to_coset(shape, data, shift),
            _ => shifts.len() - 1,
        };
        let inverse = self.raw.plan(Request::new(Operation::Intt, Shape { output: Order::Natural, ..shape }))?;
        let forward = self.raw.plan(Request::new(Operation::Ntt, Shape { input: Order::Natural, ..shape }))?;
        let count = data.len();
        self.buffer("the data", &Input::from(&*data), inverse.sizes.input_bytes)?;
        reserve_total(data, count.saturating_mul(shifts.len()))?;
        let start = data.as_mut_ptr();
        let batch = |index: usize| abi::Buffer::host(start.wrapping_add(index * count), count);

        // The last batch holds the coefficients until its own turn.
        self.execute(&inverse, &ExecuteArgs { input: batch(0), output: batch(last), ..Default::default() })?;
        for (index, &shift) in shifts.iter().enumerate() {
            self.execute(&forward, &ExecuteArgs { input: batch(last), output: batch(index), ..shifted(&Some(shift)) })?;
        }
        // SAFETY: there is room for every batch, and each has been written.
        unsafe { data.set_len(count * shifts.len()) };
        Ok(())
    }

    /// From each polynomial's values on the subgroup, gives those at `shift * W^i` on one `blowup` times as large.
    pub fn extend<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        blowup: usize,
        shift: Option<B>,
        place: Place,
    ) -> Result<Vector<B>> {
        self.extend_with(extension_request(shape, blowup), values.into(), shift, place)
    }

    /// Evaluates polynomials with any number of coefficients. Entry `b * points.len() + j` is polynomial `b` at point `j`.
    pub fn evaluate<'a>(&self, shape: Shape, coefficients: impl Into<Input<'a, B>>, points: &[E]) -> Result<Vec<E>> {
        self.evaluate_with(Request::new(Operation::Evaluate, shape), coefficients.into(), None, points)
    }

    /// As [`Field::evaluate`], from the values that [`Field::ntt`] gives for `shift`.
    pub fn evaluate_from_values<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        shift: Option<B>,
        points: &[E],
    ) -> Result<Vec<E>> {
        let request = Request { flags: abi::PLAN_FROM_VALUES, ..Request::new(Operation::Evaluate, shape) };
        self.evaluate_with(request, values.into(), shift, points)
    }

    /// From each polynomial's values at `x = shift * W^i`, gives the weighted sum over the batch of
    /// `(f(x) - f(point)) / (x - point)`, in the input's order.
    pub fn quotient<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        shift: Option<B>,
        opening: &Opening<E>,
        place: Place,
    ) -> Result<Vector<E>> {
        let plan = self.raw.plan(Request::new(Operation::Quotient, shape))?;
        self.produce(&plan, self.quotient_args(&plan, values.into(), &shift, opening)?, place)
    }

    /// Adds what [`Field::quotient`] gives to `sum`.
    pub fn add_quotient<'a>(
        &self,
        shape: Shape,
        values: impl Into<Input<'a, B>>,
        shift: Option<B>,
        opening: &Opening<E>,
        sum: impl Into<Target<'a, E>>,
    ) -> Result<()> {
        let plan =
            self.raw.plan(Request { flags: abi::PLAN_ACCUMULATE, ..Request::new(Operation::Quotient, shape) })?;
        let output = self.buffer("the sum", &sum.into().0, plan.sizes.output_bytes)?;
        self.execute(&plan, &ExecuteArgs { output, ..self.quotient_args(&plan, values.into(), &shift, opening)? })
    }

    /// `data[i] += other[i]`.
    pub fn add<'a>(&self, data: impl Into<Target<'a, E>>, other: impl Into<Input<'a, E>>) -> Result<()> {
        self.combine(Operation::Add, data.into(), other.into())
    }

    /// `data[i] -= other[i]`.
    pub fn subtract<'a>(&self, data: impl Into<Target<'a, E>>, other: impl Into<Input<'a, E>>) -> Result<()> {
        self.combine(Operation::Subtract, data.into(), other.into())
    }

    /// `data[i] *= other[i]`.
    pub fn multiply<'a>(&self, data: impl Into<Target<'a, E>>, other: impl Into<Input<'a, E>>) -> Result<()> {
        self.combine(Operation::Multiply, data.into(), other.into())
    }

    /// `data[i] *= factor * ratio^i`.
    pub fn scale<'a>(&self, data: impl Into<Target<'a, E>>, factor: E, ratio: Option<E>) -> Result<()> {
        self.pointwise(Operation::Scale, data.into(), ExecuteArgs { factor: Scalar::of(&factor), ..shifted(&ratio) })
    }

    /// Replaces each element but 0 with its inverse.
    pub fn invert<'a>(&self, data: impl Into<Target<'a, E>>) -> Result<()> {
        self.pointwise(Operation::Invert, data.into(), ExecuteArgs::default())
    }

    pub(crate) fn extend_with(
        &self,
        request: Request,
        data: Input<B>,
        shift: Option<B>,
        place: Place,
    ) -> Result<Vector<B>> {
        let plan = self.raw.plan(request)?;
        let input = self.buffer("the input", &data, plan.sizes.input_bytes)?;
        self.produce(&plan, ExecuteArgs { input, ..shifted(&shift) }, place)
    }

    /// A point is an `E`, or two on the circle.
    pub(crate) fn evaluate_with<P>(
        &self,
        request: Request,
        data: Input<B>,
        shift: Option<B>,
        points: &[P],
    ) -> Result<Vec<E>> {
        let plan = self.raw.plan(Request { point_count: points.len(), ..request })?;
        let input = self.buffer("the input", &data, plan.sizes.input_bytes)?;
        let points = Input::from(points).buffer;
        self.produce(&plan, ExecuteArgs { input, points, ..shifted(&shift) }, Place::Host)?.into_vec()
    }

    /// The result points into `shift` and `opening`.
    fn quotient_args(
        &self,
        plan: &Plan,
        values: Input<B>,
        shift: &Option<B>,
        opening: &Opening<E>,
    ) -> Result<ExecuteArgs> {
        Ok(ExecuteArgs {
            input: self.buffer("the input", &values, plan.sizes.input_bytes)?,
            openings: self.buffer("the opening", &opening.values.into(), plan.sizes.openings_bytes)?,
            point: Scalar::of(&opening.point),
            challenge: Scalar::of(&opening.challenge),
            factor: Scalar::of(&opening.factor),
            ..shifted(shift)
        })
    }

    fn combine(&self, operation: Operation, data: Target<E>, other: Input<E>) -> Result<()> {
        let second = self.buffer("the second operand", &other, data.0.buffer.bytes)?;
        self.pointwise(operation, data, ExecuteArgs { second, ..Default::default() })
    }

    fn pointwise(&self, operation: Operation, data: Target<E>, args: ExecuteArgs) -> Result<()> {
        self.in_place(Request::new(operation, Shape::contiguous(data.0.count(), 1)), data, args)
    }

    pub(crate) fn in_place<T>(&self, request: Request, data: Target<T>, args: ExecuteArgs) -> Result<()> {
        let plan = self.raw.plan(request)?;
        let buffer = self.buffer("the data", &data.0, plan.sizes.input_bytes)?;
        self.execute(&plan, &ExecuteArgs { input: buffer, output: buffer, ..args })
    }

    fn produce<T: Copy>(&self, plan: &Plan, args: ExecuteArgs, place: Place) -> Result<Vector<T>> {
        let count = plan.sizes.output_bytes as usize / size_of::<T>();
        let fill = |output| self.execute(plan, &ExecuteArgs { output, ..args });
        // SAFETY: a shape has no gaps, so the library writes every element, and it writes them reduced.
        unsafe { Vector::filled(&self.raw.context, place, count, fill) }
    }

    fn buffer<T>(&self, name: &str, elements: &Input<T>, bytes: u64) -> Result<abi::Buffer> {
        elements.checked(name, bytes, &self.raw.context)
    }

    fn execute(&self, plan: &Plan, args: &ExecuteArgs) -> Result<()> {
        // SAFETY: each method above borrows what its arguments point to, the output mutably. Work on host memory is
        // done on return, and work on device memory is ordered before any later use or release of it.
        checked(|message| unsafe { (self.raw.context.api.execute)(plan.object.handle(), args, message) })
    }
}

fn extension_request(shape: Shape, blowup: usize) -> Request {
    Request { flags: abi::PLAN_FROM_VALUES, blowup, ..Request::new(Operation::Extend, shape) }
}
