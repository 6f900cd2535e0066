//! The operations of `p3-circle`'s `CircleEvaluations`.

use p3_circle::{CircleDomain, Point};
use p3_commit::PolynomialSpace;
use p3_field::{ExtensionField, PrimeCharacteristicRing, PrimeField32};
use p3_matrix::Matrix;
use p3_matrix::dense::{RowMajorMatrix, RowMajorMatrixView};
use p3_mersenne_31::Mersenne31;
use zkpoly::Order::{Natural, Reversed};
use zkpoly::{Circle, CirclePoint, Context, Error, Field, FieldLayout, Form, Modulus, Place, Result, Shape, Status};

use crate::dft::shape_of;
use crate::field::extension;

type Domain = CircleDomain<Mersenne31>;
type Columns = RowMajorMatrix<Mersenne31>;

/// The circle FFT in the library, on any `CircleDomain`. Values are in the order of `CircleEvaluations::to_cfft_order`.
#[derive(Clone, Debug)]
pub struct ZkpolyCircle {
    field: Field<Mersenne31>,
}

fn start_of(domain: Domain) -> Option<CirclePoint> {
    let start = Point::from_projective_line(domain.first_point());
    Some([start.x.as_canonical_u32(), start.y.as_canonical_u32()])
}

/// The shape and the circle of values that fill `domain`.
fn values_on(domain: Domain, values: &impl Matrix<Mersenne31>) -> Result<(Shape, Circle)> {
    if values.height() != domain.size() {
        let message = format!("the matrix has {} rows, but its domain has {} points", values.height(), domain.size());
        return Err(Error::new(Status::BadSize, message));
    }
    Ok((shape_of(values).ordered(Reversed, Natural), Circle { input_start: start_of(domain), ..Circle::default() }))
}

fn blowup(height: usize, target: Domain) -> Result<usize> {
    if !height.is_power_of_two() || height > target.size() {
        let message = format!("the matrix has {height} rows; it needs a power of two up to {}", target.size());
        return Err(Error::new(Status::BadSize, message));
    }
    Ok(target.size() / height)
}

impl ZkpolyCircle {
    /// Runs on `context`, such as [`Context::shared`].
    pub fn new(context: &Context) -> Result<Self> {
        let modulus = Modulus::Named("mersenne31".into());
        let layout = || FieldLayout { modulus, form: Form::Plain, one: Mersenne31::ONE, roots: Vec::new() };
        // SAFETY: `Mersenne31` is `repr(transparent)` over a `u32`, which may hold any integer up to the modulus.
        Ok(Self { field: unsafe { context.foreign_field(layout) }? })
    }

    /// The coefficients of each column.
    pub fn interpolate(&self, domain: Domain, mut values: Columns) -> Result<Columns> {
        let (shape, circle) = values_on(domain, &values)?;
        self.field.circle_ifft(shape, &mut values.values, circle)?;
        Ok(values)
    }

    /// The values on `target`, which has at least as many points as there are coefficients.
    pub fn evaluate(&self, target: Domain, mut coefficients: Columns) -> Result<Columns> {
        let shape = shape_of(&coefficients).ordered(Natural, Reversed);
        let circle = Circle { output_start: start_of(target), ..Circle::default() };
        let data = &mut coefficients.values;
        match blowup(shape.length, target)? {
            1 => self.field.circle_fft(shape, data, circle)?,
            blowup => *data = self.field.circle_extend(shape, &*data, blowup, circle, Place::Host)?.into_vec()?,
        }
        Ok(coefficients)
    }

    /// From values on `domain` to those on `target`, which is at least as large.
    pub fn extrapolate(
        &self,
        domain: Domain,
        values: RowMajorMatrixView<Mersenne31>,
        target: Domain,
    ) -> Result<Columns> {
        let (shape, circle) = values_on(domain, &values)?;
        let (shape, circle) = (shape.ordered(Reversed, Reversed), Circle { output_start: start_of(target), ..circle });
        let blowup = blowup(shape.length, target)?;
        let extended = self.field.circle_extend_from_values(shape, values.values, blowup, circle, Place::Host)?;
        Ok(RowMajorMatrix::new(extended.into_vec()?, values.width))
    }

    /// Each column's value at `point`, from its values on `domain`.
    pub fn evaluate_at_point<E: ExtensionField<Mersenne31>>(
        &self,
        domain: Domain,
        values: RowMajorMatrixView<Mersenne31>,
        point: Point<E>,
    ) -> Result<Vec<E>> {
        let (shape, circle) = values_on(domain, &values)?;
        extension(&self.field)?.circle_evaluate_from_values(shape, values.values, circle, &[[point.x, point.y]])
    }
}
