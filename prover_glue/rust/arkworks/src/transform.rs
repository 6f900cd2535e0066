//! Transforms and evaluation for code that uses `ark-poly` directly. All run on [`Context::shared`].

use ark_ff::PrimeField;
use ark_poly::EvaluationDomain;
use zkpoly::{Context, Error, Field, Result, Shape, Status};

use crate::field::{is_radix_2, plugin_field};

/// Does what `domain.fft_in_place` does, to each run of `domain.size()` elements.
pub fn fft<F: PrimeField>(domain: &impl EvaluationDomain<F>, polynomials: &mut [F]) -> Result<()> {
    let (field, shape, shift) = arguments(domain, polynomials)?;
    field.ntt(shape, polynomials, shift)
}

/// Does what `domain.ifft_in_place` does, to each run of `domain.size()` elements.
pub fn ifft<F: PrimeField>(domain: &impl EvaluationDomain<F>, polynomials: &mut [F]) -> Result<()> {
    let (field, shape, shift) = arguments(domain, polynomials)?;
    field.intt(shape, polynomials, shift)
}

/// Evaluates each run of `length` coefficients at each point. The results are grouped by polynomial.
pub fn evaluate<F: PrimeField>(polynomials: &[F], length: usize, points: &[F]) -> Result<Vec<F>> {
    plugin_field(Context::shared()?)?.evaluate(batch_of(length, polynomials)?, polynomials, points)
}

fn arguments<F: PrimeField>(
    domain: &impl EvaluationDomain<F>,
    polynomials: &[F],
) -> Result<(Field<F>, Shape, Option<F>)> {
    let field = plugin_field(Context::shared()?)?;
    if !is_radix_2(&field, domain) {
        let message = format!("the domain of size {} is not the field's usual radix-2 one", domain.size());
        return Err(Error::new(Status::Unsupported, message));
    }
    let shift = Some(domain.coset_offset()).filter(|offset| !offset.is_one());
    Ok((field, batch_of(domain.size(), polynomials)?, shift))
}

fn batch_of<F>(length: usize, polynomials: &[F]) -> Result<Shape> {
    if length == 0 || !polynomials.len().is_multiple_of(length) {
        let message = format!("{} elements are no whole number of polynomials of length {length}", polynomials.len());
        return Err(Error::new(Status::BadSize, message));
    }
    Ok(Shape::contiguous(length, polynomials.len() / length))
}
