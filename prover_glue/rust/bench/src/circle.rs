//! The steps of `p3-circle`.

use p3_circle::{CircleDomain, CircleEvaluations, Point};
use p3_field::{BasedVectorSpace, Field, PrimeCharacteristicRing};
use p3_matrix::dense::RowMajorMatrix;
use p3_mersenne_31::{Mersenne31, QM31};
use zkpoly::Context;
use zkpoly_plonky3::ZkpolyCircle;

use crate::Step;
use crate::plonky3::{digest, matrix_of};
use crate::timing::{Comparison, Timer, copy_of};

pub fn compare(timer: Timer, step: Step, (height, width): (usize, usize)) -> Comparison {
    let [domain, target] = [0, 1].map(|added_bits| CircleDomain::standard(height.ilog2() as usize + added_bits));
    let circle = Context::shared().and_then(ZkpolyCircle::new).expect("the library has Mersenne31");
    let coefficients = matrix_of::<Mersenne31>(height, width);
    if step == Step::Dft {
        let input = || RowMajorMatrix::new(copy_of(&coefficients.values, 1), width);
        let stock = timer.fastest(input, |matrix| CircleEvaluations::evaluate(domain, matrix).to_cfft_order(), digest);
        let ours = |matrix| circle.evaluate(domain, matrix).expect("the transform succeeds");
        return Comparison::new([("evaluate", stock)], timer.fastest(input, ours, digest));
    }
    let evaluations = CircleEvaluations::evaluate(domain, coefficients);
    let values = evaluations.clone().to_cfft_order();
    if step == Step::Lde {
        let stock = timer.fastest(|| evaluations.clone(), |given| given.extrapolate(target).to_cfft_order(), digest);
        let ours = |view| circle.extrapolate(domain, view, target).expect("the extension succeeds");
        return Comparison::new([("extrapolate", stock)], timer.fastest(|| values.as_view(), ours, digest));
    }
    let point =
        Point::from_projective_line(QM31::from_basis_coefficients_fn(|k| Mersenne31::from_usize(k + 2).inverse()));
    let stock = timer.fastest(|| point, |point| evaluations.evaluate_at_point(point), |results| results);
    let ours = |point| circle.evaluate_at_point(domain, values.as_view(), point).expect("the evaluation succeeds");
    Comparison::new([("evaluate_at_point", stock)], timer.fastest(|| point, ours, |results| results))
}
