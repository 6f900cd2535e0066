//! Groth16's reduction from R1CS to a QAP.

use std::mem;

use ark_ff::PrimeField;
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP, evaluate_constraint};
use ark_poly::EvaluationDomain;
use ark_relations::gr1cs::{ConstraintSystemRef, Matrix, SynthesisError};
use rayon::prelude::*;
use zkpoly::Order::{Natural, Reversed};
use zkpoly::{Context, Error, Field, Place, Shape, Status, Vector};

use crate::field::{is_radix_2, plugin_field};

const ROWS_PER_TASK: usize = 1024;

/// Takes the place of `LibsnarkReduction`, with the same keys and proofs, and computes the quotient on
/// [`Context::shared`]. Proving panics if the library is missing or fails; setup and verifying do not use it.
#[derive(Clone, Copy, Debug)]
pub struct ZkpolyReduction;

impl R1CSToQAP for ZkpolyReduction {
    fn instance_map_with_evaluation<F: PrimeField, D: EvaluationDomain<F>>(
        system: ConstraintSystemRef<F>,
        point: &F,
    ) -> Result<(Vec<F>, Vec<F>, Vec<F>, F, usize, usize), SynthesisError> {
        LibsnarkReduction::instance_map_with_evaluation::<F, D>(system, point)
    }

    fn witness_map_from_matrices<F: PrimeField, D: EvaluationDomain<F>>(
        matrices: &[Matrix<F>],
        inputs: usize,
        constraints: usize,
        assignment: &[F],
    ) -> Result<Vec<F>, SynthesisError> {
        let domain = D::new(constraints + inputs).ok_or(SynthesisError::PolynomialDegreeTooLarge)?;
        // `SynthesisError` has no variant for a failure of the machine.
        let field = Context::shared().and_then(plugin_field).unwrap_or_else(|error| panic!("{error}"));
        if !is_radix_2(&field, &domain) {
            return LibsnarkReduction::witness_map_from_matrices::<F, D>(matrices, inputs, constraints, assignment);
        }
        Ok(quotient(&field, matrices, inputs, constraints, assignment).unwrap_or_else(|error| panic!("{error}")))
    }

    fn h_query_scalars<F: PrimeField, D: EvaluationDomain<F>>(
        count: usize,
        point: F,
        vanishing: F,
        delta_inverse: F,
    ) -> Result<Vec<F>, SynthesisError> {
        LibsnarkReduction::h_query_scalars::<F, D>(count, point, vanishing, delta_inverse)
    }
}

/// What `witness_map_from_matrices` gives on a radix-2 domain: the coefficients of `(a b - c) / (x^n - 1)`.
///
/// For a reduction of your own that uses another context or handles failures.
pub fn quotient<F: PrimeField>(
    field: &Field<F>,
    matrices: &[Matrix<F>],
    inputs: usize,
    constraints: usize,
    assignment: &[F],
) -> zkpoly::Result<Vec<F>> {
    let [a, b, c, ..] = matrices else {
        return Err(Error::new(Status::BadSize, format!("there are {} matrices, but R1CS has 3", matrices.len())));
    };
    let public = assignment.get(..inputs).ok_or_else(|| {
        Error::new(Status::BadSize, format!("there are {inputs} inputs, but only {} variables", assignment.len()))
    })?;
    let size = (constraints + inputs).next_power_of_two();
    let (shape, place) = (Shape::contiguous(size, 1), field.place_for(3 * size));

    // The matrix times the assignment, then `appended`, then zeros, computed in the memory of `host`.
    let values_of = |matrix: &Matrix<F>, appended: &[F], host: &mut Vec<F>| {
        let row = |index: usize| match index.checked_sub(constraints) {
            None => matrix.get(index).map_or(F::ZERO, |terms| evaluate_constraint(terms, assignment)),
            Some(past) => appended.get(past).copied().unwrap_or(F::ZERO),
        };
        zkpoly::make_room(host, size)?;
        (0..size).into_par_iter().with_min_len(ROWS_PER_TASK).map(row).collect_into_vec(host);
        match place {
            Place::Device => field.upload(host),
            Place::Host => Ok(Vector::from(mem::take(host))),
        }
    };
    // With the vectors on the device, this one allocation serves all three and the result.
    let mut host = Vec::new();

    let mut a = values_of(a, public, &mut host)?;
    field.move_to_coset(shape.ordered(Natural, Reversed), &mut a, F::GENERATOR)?;
    let mut b = values_of(b, &[], &mut host)?;
    field.move_to_coset(shape.ordered(Natural, Reversed), &mut b, F::GENERATOR)?;
    field.multiply(&mut a, &b)?;
    field.intt(shape.ordered(Reversed, Natural), &mut a, Some(F::GENERATOR))?;
    if place == Place::Host {
        host = b.into_vec()?;
    }

    // The divisor is constant on the coset, so c is subtracted as coefficients, which saves a transform.
    let mut c = values_of(c, &[], &mut host)?;
    field.intt(shape, &mut c, None)?;
    field.subtract(&mut a, &c)?;
    let divisor = F::GENERATOR.pow([size as u64]) - F::ONE;
    let no_coset = || Error::new(Status::BadSize, format!("the domain of size {size} has no other coset"));
    field.scale(&mut a, divisor.inverse().ok_or_else(no_coset)?, None)?;

    match place {
        Place::Device => a.copy_into(host),
        Place::Host => a.into_vec(),
    }
}
