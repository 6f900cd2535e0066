//! Shapes of work, and the cache of their plans.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::abi::{self, Operation, Scalar};
use crate::circle::Circle;
use crate::error::{Error, Result, Status, checked};
use crate::field::RawField;
use crate::library::Object;

/// How the polynomials of a batch share their buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each polynomial is in one piece.
    Contiguous = 0,
    /// A row-major matrix with one polynomial in each column.
    Interleaved = 1,
}

/// Where a polynomial's entry `i` lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// At position `i`.
    Natural = 0,
    /// At position `i` with its bits reversed.
    Reversed = 1,
}

/// A batch of polynomials, with no gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The entries of each polynomial in the input.
    pub length: usize,
    /// How many polynomials there are.
    pub batch: usize,
    /// Of the input and the output.
    pub layout: Layout,
    /// The order of the input.
    pub input: Order,
    /// The order of a transform's output.
    pub output: Order,
}

impl Shape {
    /// Polynomials one after another, in natural order.
    pub fn contiguous(length: usize, batch: usize) -> Self {
        Self { length, batch, layout: Layout::Contiguous, input: Order::Natural, output: Order::Natural }
    }

    /// The columns of a row-major matrix, in natural order.
    pub fn interleaved(height: usize, width: usize) -> Self {
        Self { layout: Layout::Interleaved, ..Self::contiguous(height, width) }
    }

    /// The same batch in other orders.
    pub fn ordered(self, input: Order, output: Order) -> Self {
        Self { input, output, ..self }
    }
}

/// Everything that a plan depends on, apart from its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    pub operation: Operation,
    pub shape: Shape,
    pub flags: u64,
    pub blowup: usize,
    pub point_count: usize,
    pub circle: Circle,
}

impl Request {
    pub fn new(operation: Operation, shape: Shape) -> Self {
        Self { operation, shape, flags: 0, blowup: 0, point_count: 0, circle: Circle::default() }
    }

    /// The order of the root of unity, for the operations that use one.
    fn root_order(&self) -> Option<usize> {
        match self.operation {
            Operation::Ntt | Operation::Intt | Operation::Quotient => Some(self.shape.length),
            Operation::Extend => self.shape.length.checked_mul(self.blowup),
            Operation::Evaluate if self.flags == abi::PLAN_FROM_VALUES => Some(self.shape.length),
            _ => None,
        }
    }

    fn output_view(&self) -> abi::View {
        let (layout, order) = match self.operation {
            // These have no view of their output, and refuse any but the default.
            Operation::Evaluate | Operation::Quotient => (Layout::Contiguous, Order::Natural),
            _ => (self.shape.layout, self.shape.output),
        };
        abi::View { layout: layout as u32, order: order as u32, stride: 0 }
    }
}

pub(crate) struct Plan {
    pub object: Object,
    pub sizes: abi::PlanInfo,
}

/// The plans used last, the latest first.
#[derive(Default)]
pub(crate) struct PlanCache(Mutex<Vec<(Request, Arc<Plan>)>>);

impl PlanCache {
    const CAPACITY: usize = 128;

    fn entries(&self) -> MutexGuard<'_, Vec<(Request, Arc<Plan>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, request: &Request) -> Option<Arc<Plan>> {
        let mut entries = self.entries();
        let index = entries.iter().position(|(key, _)| key == request)?;
        entries[..=index].rotate_right(1);
        Some(entries[0].1.clone())
    }

    fn insert(&self, request: Request, plan: Arc<Plan>) {
        let mut entries = self.entries();
        entries.insert(0, (request, plan));
        entries.truncate(Self::CAPACITY);
    }

    pub fn clear(&self) {
        self.entries().clear();
    }
}

impl RawField {
    pub fn plan(&self, request: Request) -> Result<Arc<Plan>> {
        if let Some(plan) = self.plans.find(&request) {
            return Ok(plan);
        }
        // Planning builds tables, so it runs outside the lock.
        let plan = Arc::new(self.create_plan(&request)?);
        self.plans.insert(request, plan.clone());
        Ok(plan)
    }

    fn root(&self, request: &Request) -> Result<Scalar> {
        if request.flags & abi::PLAN_CIRCLE != 0 {
            return Ok(Scalar::optional(&request.circle.generator));
        }
        // The library explains what is wrong with an order that the field does not have.
        let exists = |order: &usize| order.is_power_of_two() && order.ilog2() <= self.info.two_adicity;
        match request.root_order().filter(exists) {
            Some(order) if !self.roots.is_empty() => {
                let root = self.roots.get(order.ilog2() as usize).ok_or_else(|| {
                    let limit = self.roots.len() - 1;
                    Error::new(Status::BadSize, format!("no root of order {order}: the roots given end at 2^{limit}"))
                })?;
                Ok(Scalar::of(root.as_slice()))
            }
            _ => Ok(Scalar::NONE),
        }
    }

    fn create_plan(&self, request: &Request) -> Result<Plan> {
        let (api, context) = (self.context.api, self.context.object.handle());
        let desc = abi::PlanDesc {
            operation: request.operation as u32,
            field: self.object.handle(),
            flags: request.flags,
            length: request.shape.length as u64,
            batch: request.shape.batch as u64,
            input: abi::View { layout: request.shape.layout as u32, order: request.shape.input as u32, stride: 0 },
            output: request.output_view(),
            root: self.root(request)?,
            blowup: request.blowup as u64,
            point_count: request.point_count as u64,
            input_start: Scalar::optional(&request.circle.input_start),
            output_start: Scalar::optional(&request.circle.output_start),
            ..Default::default()
        };
        // SAFETY: the descriptor points only into `self` and `request`.
        let object =
            unsafe { Object::new(api.plan_destroy, |out, error| (api.plan_create)(context, &desc, out, error))? };
        let mut sizes = abi::PlanInfo::default();
        // SAFETY: the plan is live.
        checked(|message| unsafe { (api.plan_info)(object.handle(), &mut sizes, message) })?;
        Ok(Plan { object, sizes })
    }
}
