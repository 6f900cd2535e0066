//! Plonky3's steps.

use std::time::Duration;

use p3_dft::{Radix2Bowers, Radix2DFTSmallBatch, Radix2Dit, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::{BasedVectorSpace, Field};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_matrix::interpolation::Interpolate;
use p3_monty_31::dft::RecursiveDft;
use rayon::prelude::*;
use zkpoly_circuits::stark::{StarkField, sample_matrix};
use zkpoly_plonky3::{PluginField, ZkpolyDft};

use crate::Step;
use crate::timing::{Comparison, Timer, copy_of};

/// Past this many elements, the two transforms that pass over all of memory in every layer are not tried.
const CACHED_ELEMENTS: usize = 1 << 23;

pub trait BenchField: PluginField + StarkField + Ord {
    /// `RecursiveDft`, which only the 31-bit fields have.
    fn time_recursive(_: &Transform<Self>) -> Option<(Duration, Vec<Self>)> {
        None
    }
}

impl BenchField for p3_goldilocks::Goldilocks {}

impl BenchField for p3_baby_bear::BabyBear {
    fn time_recursive(transform: &Transform<Self>) -> Option<(Duration, Vec<Self>)> {
        Some(transform.time::<RecursiveDft<Self>>())
    }
}

impl BenchField for p3_koala_bear::KoalaBear {
    fn time_recursive(transform: &Transform<Self>) -> Option<(Duration, Vec<Self>)> {
        Some(transform.time::<RecursiveDft<Self>>())
    }
}

/// Repeats a sample of prime length, on all threads.
pub fn matrix_of<F: Field>(height: usize, width: usize) -> RowMajorMatrix<F> {
    let sample = sample_matrix::<F>(65_521, 1).values;
    RowMajorMatrix::new((0..height * width).into_par_iter().map(|i| sample[i % sample.len()]).collect(), width)
}

/// A sample of a result's entries.
pub fn digest<F: Field>(result: impl Matrix<F>) -> Vec<F> {
    (0..4096).filter_map(|i| result.get(i * 40_503 % result.height(), i % result.width())).collect()
}

pub struct Transform<F> {
    timer: Timer,
    matrix: RowMajorMatrix<F>,
    extends: bool,
}

impl<F: BenchField> Transform<F> {
    /// Each implementation leaves its rows in the order that suits it.
    fn time<Dft: TwoAdicSubgroupDft<F>>(&self) -> (Duration, Vec<F>) {
        let (dft, blowup) = (Dft::default(), if self.extends { 2 } else { 1 });
        self.timer.fastest(
            || RowMajorMatrix::new(copy_of(&self.matrix.values, blowup), self.matrix.width),
            |matrix| if self.extends { dft.coset_lde_batch(matrix, 1, F::GENERATOR) } else { dft.dft_batch(matrix) },
            digest,
        )
    }

    fn compare(&self) -> Comparison {
        let mut rivals = vec![
            ("Radix2DitParallel", self.time::<Radix2DitParallel<F>>()),
            ("Radix2DFTSmallBatch", self.time::<Radix2DFTSmallBatch<F>>()),
        ];
        rivals.extend(F::time_recursive(self).map(|result| ("RecursiveDft", result)));
        if self.matrix.values.len() <= CACHED_ELEMENTS {
            rivals.extend([("Radix2Bowers", self.time::<Radix2Bowers>()), ("Radix2Dit", self.time::<Radix2Dit<F>>())]);
        }
        Comparison::new(rivals, self.time::<ZkpolyDft<F>>())
    }
}

pub fn compare<F: BenchField>(timer: Timer, step: Step, (height, width): (usize, usize)) -> Option<Comparison> {
    let extends = step == Step::Lde;
    if height.ilog2() as usize + usize::from(extends) > F::TWO_ADICITY {
        return None;
    }
    let matrix = matrix_of::<F>(height, width);
    if step != Step::Evaluate {
        return Some(Transform { timer, matrix, extends }.compare());
    }
    let point = F::Challenge::from_basis_coefficients_fn(|k| F::from_usize(k + 2).inverse());
    let stock = timer.fastest(|| point, |point| matrix.interpolate_coset(F::GENERATOR, point), |values| values);
    let evaluate = |point| ZkpolyDft::default().interpolate_coset(matrix.as_view(), F::GENERATOR, point);
    Some(Comparison::new([("interpolate_coset", stock)], timer.fastest(|| point, evaluate, |values| values)))
}
