//! The two passes of an opening over the committed matrices: their values at the points, then the quotients.

use std::collections::BTreeMap;

use p3_commit::OpenedValuesForMatrix;
use p3_field::ExtensionField;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use tracing::instrument;
use zkpoly::Order::Reversed;
use zkpoly::{Field, Input, Opening, Place, Result, Shape, Vector};

use crate::device::DeviceCopy;
use crate::field::PluginField;

/// A committed matrix, whose bit-reversed rows are values on the generator's coset, and the points to open it at.
pub struct Query<'a, F, E> {
    pub matrix: &'a RowMajorMatrix<F>,
    pub on_device: &'a DeviceCopy<F>,
    pub points: &'a [E],
}

impl<F: PluginField, E: ExtensionField<F>> Query<'_, F, E> {
    /// The first rows, which are the values on the coset of that size.
    fn rows<'a>(&'a self, copy: Option<&'a Vector<F>>, height: usize) -> (Shape, Input<'a, F>) {
        let values = copy.map_or(Input::from(&self.matrix.values), Input::from);
        let width = self.matrix.width();
        (Shape::interleaved(height, width).ordered(Reversed, Reversed), values.prefix(height * width))
    }

    #[instrument(name = "zkpoly evaluation", level = "debug", skip_all)]
    pub fn evaluate(&self, field: &Field<F, E>, log_blowup: usize) -> Result<OpenedValuesForMatrix<E>> {
        let count = self.points.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        let copy = self.on_device.get();
        let (shape, values) = self.rows(copy.as_deref(), self.matrix.height() >> log_blowup);
        let by_column = field.evaluate_from_values(shape, values, Some(F::GENERATOR), self.points)?;
        Ok((0..count).map(|point| by_column.iter().skip(point).step_by(count).copied().collect()).collect())
    }
}

/// The sum of the quotients of one height so far, and the weight of the next column.
struct Sum<E> {
    values: Option<Vector<E>>,
    weight: E,
}

impl<E: Copy> Sum<E> {
    fn add<F>(&mut self, field: &Field<F, E>, query: &Query<F, E>, opening: &Opening<E>) -> Result<()>
    where
        F: PluginField,
        E: ExtensionField<F>,
    {
        let copy = query.on_device.get();
        let (shape, rows) = query.rows(copy.as_deref(), query.matrix.height());
        let shift = Some(F::GENERATOR);
        let place = copy.as_deref().map_or(Place::Host, Vector::place);
        match &mut self.values {
            Some(values) => field.add_quotient(shape, rows, shift, opening, values)?,
            None => self.values = Some(field.quotient(shape, rows, shift, opening, place)?),
        }
        self.weight *= opening.challenge.exp_u64(shape.batch as u64);
        Ok(())
    }
}

/// FRI's input: for each height, tallest first, the quotients of every column at every point, weighted by successive
/// powers of `challenge`.
#[instrument(name = "zkpoly quotient", level = "debug", skip_all)]
pub fn sum_quotients<'a, F: PluginField, E: ExtensionField<F>>(
    field: &Field<F, E>,
    opened: impl Iterator<Item = (&'a Query<'a, F, E>, &'a OpenedValuesForMatrix<E>)>,
    challenge: E,
) -> Result<Vec<Vec<E>>> {
    let mut sums = BTreeMap::new();
    for (query, values_by_point) in opened {
        let sum = sums.entry(query.matrix.height()).or_insert(Sum { values: None, weight: E::ONE });
        for (&point, values) in query.points.iter().zip(values_by_point) {
            sum.add(field, query, &Opening { point, values, challenge, factor: sum.weight })?;
        }
    }
    let finish = |(height, sum): (usize, Sum<E>)| sum.values.map_or_else(|| Ok(E::zero_vec(height)), Vector::into_vec);
    sums.into_iter().rev().map(finish).collect()
}
