//! arkworks' steps and whole proofs.

use std::convert::identity;
use std::time::Duration;

use ark_ec::pairing::Pairing;
use ark_ff::PrimeField;
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP};
use ark_groth16::{Groth16, Proof, ProvingKey, prepare_verifying_key};
use ark_poly::univariate::DensePolynomial;
use ark_poly::{EvaluationDomain, GeneralEvaluationDomain, Polynomial};
use rayon::prelude::*;
use zkpoly_arkworks::{ZkpolyReduction, evaluate, fft};
use zkpoly_circuits::r1cs::{Chain, Synthesized};

use crate::Step;
use crate::timing::{Comparison, Timer, copy_of};

pub fn compare<F: PrimeField>(timer: Timer, step: Step, (length, batch): (usize, usize)) -> Option<Comparison> {
    let sample: Vec<F> = (1..=1021u64).map(|i| F::from(i).pow([17])).collect();
    let data = || -> Vec<F> { (0..length * batch).into_par_iter().map(|i| sample[i % sample.len()]).collect() };
    match step {
        Step::Dft => Some(compare_transforms(timer, &data(), length)),
        Step::Evaluate => Some(compare_evaluations(timer, &data(), length)),
        Step::Lde => None,
    }
}

fn compare_transforms<F: PrimeField>(timer: Timer, data: &[F], length: usize) -> Comparison {
    let domain = GeneralEvaluationDomain::<F>::new(length).expect("the field has this domain");
    let stock = |mut polynomials: Vec<Vec<F>>| {
        polynomials.par_iter_mut().for_each(|polynomial| domain.fft_in_place(polynomial));
        polynomials
    };
    let ours = |mut batch: Vec<F>| fft(&domain, &mut batch).map(|()| batch).expect("the transform succeeds");
    let stock = timer.fastest(|| data.par_chunks(length).map(<[F]>::to_vec).collect(), stock, |all| all.concat());
    Comparison::new([("fft_in_place", stock)], timer.fastest(|| copy_of(data, 1), ours, identity))
}

fn compare_evaluations<F: PrimeField>(timer: Timer, data: &[F], length: usize) -> Comparison {
    let polynomials: Vec<_> = data.chunks(length).map(|part| DensePolynomial { coeffs: part.to_vec() }).collect();
    let point = F::GENERATOR.pow([1000]);
    let stock = |point| polynomials.par_iter().map(|polynomial| polynomial.evaluate(&point)).collect::<Vec<F>>();
    let ours = |point| evaluate(data, length, &[point]).expect("the evaluation succeeds");
    Comparison::new([("evaluate", timer.fastest(|| point, stock, identity))], timer.fastest(|| point, ours, identity))
}

fn time_quotient<R: R1CSToQAP, F: PrimeField>(timer: Timer, system: &Synthesized<F>) -> (Duration, Vec<F>) {
    let Synthesized { matrices, inputs, constraints, assignment } = system;
    let map = R::witness_map_from_matrices::<F, GeneralEvaluationDomain<F>>;
    timer.fastest(|| (), |()| map(matrices, *inputs, *constraints, assignment).expect("the domain exists"), identity)
}

pub fn compare_quotients<F: PrimeField>(timer: Timer, rows: usize) -> Comparison {
    let system = Chain::<F>::with_rows(rows).synthesize().expect("the circuit has a witness");
    let stock = time_quotient::<LibsnarkReduction, F>(timer, &system);
    Comparison::new([("LibsnarkReduction", stock)], time_quotient::<ZkpolyReduction, F>(timer, &system))
}

fn time_proof<R: R1CSToQAP, E: Pairing>(timer: Timer, rows: usize, key: &ProvingKey<E>) -> (Duration, Proof<E>) {
    let (r, s) = (11u64.into(), 13u64.into());
    let prove = |circuit| Groth16::<E, R>::create_proof_with_reduction(circuit, key, r, s).expect("proving succeeds");
    timer.fastest(|| Chain::with_rows(rows), prove, identity)
}

/// From the circuit, so synthesis is included.
pub fn compare_proofs<E: Pairing>(timer: Timer, rows: usize) -> Comparison {
    let circuit = Chain::with_rows(rows);
    let key = Groth16::<E>::generate_random_parameters_with_reduction(circuit, &mut ark_std::test_rng());
    let key = key.expect("setup succeeds");
    let ours = time_proof::<ZkpolyReduction, E>(timer, rows, &key);
    assert_eq!(Groth16::<E>::verify_proof(&prepare_verifying_key(&key.vk), &ours.1, &[circuit.end()]), Ok(true));
    Comparison::new([("LibsnarkReduction", time_proof::<LibsnarkReduction, E>(timer, rows, &key))], ours)
}
