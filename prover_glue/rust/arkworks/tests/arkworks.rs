//! The adapter against arkworks' own transforms, prover and verifier.

use std::iter;
use std::sync::{Mutex, PoisonError};

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use ark_ec::AffineRepr;
use ark_ec::pairing::Pairing;
use ark_ff::{Field, PrimeField, UniformRand};
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP};
use ark_groth16::{Groth16, Proof, ProvingKey, prepare_verifying_key};
use ark_poly::univariate::DensePolynomial;
use ark_poly::{DenseUVPolynomial, EvaluationDomain, Polynomial};
use ark_poly::{GeneralEvaluationDomain, MixedRadixEvaluationDomain};
use ark_relations::gr1cs::{ConstraintSystemRef, Matrix, SynthesisError};
use ark_std::test_rng;
use zkpoly::{Context, Status};
use zkpoly_arkworks::{ZkpolyReduction, evaluate, fft, ifft, plugin_field, quotient};
use zkpoly_circuits::r1cs::{Chain, Synthesized};
use zkpoly_circuits::{count_executions, resident_and_host_contexts};

/// Two moves to the coset, two inverse transforms and three pointwise operations.
const QUOTIENT_EXECUTIONS: u64 = 7;

/// Counts executions on the shared context, with no other test using it meanwhile.
fn on_shared_context<T>(work: impl FnOnce() -> T) -> (T, u64) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    count_executions(Context::shared().unwrap(), work)
}

fn witness_map<R: R1CSToQAP, F: PrimeField, D: EvaluationDomain<F>>(system: &Synthesized<F>) -> Vec<F> {
    R::witness_map_from_matrices::<F, D>(&system.matrices, system.inputs, system.constraints, &system.assignment)
        .unwrap()
}

/// Our quotient with the inverse of each root, which has the right order.
struct WrongRoot;

impl R1CSToQAP for WrongRoot {
    fn instance_map_with_evaluation<F: PrimeField, D: EvaluationDomain<F>>(
        _: ConstraintSystemRef<F>,
        _: &F,
    ) -> Result<(Vec<F>, Vec<F>, Vec<F>, F, usize, usize), SynthesisError> {
        unreachable!("the keys are stock")
    }

    fn witness_map_from_matrices<F: PrimeField, D: EvaluationDomain<F>>(
        matrices: &[Matrix<F>],
        inputs: usize,
        constraints: usize,
        assignment: &[F],
    ) -> Result<Vec<F>, SynthesisError> {
        let [_, context] = resident_and_host_contexts();
        let inverses: Vec<F> = (0..8).map(|k| F::get_root_of_unity(1 << k).unwrap().inverse().unwrap()).collect();
        let field = plugin_field(&context).unwrap().with_roots(&inverses);
        Ok(quotient(&field, matrices, inputs, constraints, assignment).unwrap())
    }

    fn h_query_scalars<F: PrimeField, D: EvaluationDomain<F>>(
        _: usize,
        _: F,
        _: F,
        _: F,
    ) -> Result<Vec<F>, SynthesisError> {
        unreachable!("the keys are stock")
    }
}

fn prove<E: Pairing, R: R1CSToQAP>(circuit: Chain<E::ScalarField>, key: &ProvingKey<E>) -> Proof<E> {
    Groth16::<E, R>::create_proof_with_reduction(circuit, key, 11u64.into(), 13u64.into()).unwrap()
}

fn check_proofs<E: Pairing>() {
    let circuit = Chain::with_rows(40);
    let key = Groth16::<E>::generate_random_parameters_with_reduction(circuit, &mut test_rng()).unwrap();
    let verifying_key = prepare_verifying_key(&key.vk);
    let accepts = |proof: &Proof<E>| Groth16::<E>::verify_proof(&verifying_key, proof, &[circuit.end()]).unwrap();

    let (proof, executions) = on_shared_context(|| prove::<E, ZkpolyReduction>(circuit, &key));
    assert_eq!(executions, QUOTIENT_EXECUTIONS);
    assert!(accepts(&proof));
    assert_eq!(proof, prove::<E, LibsnarkReduction>(circuit, &key));

    assert!(!accepts(&Proof { c: (proof.c + E::G1Affine::generator()).into(), ..proof }));
    assert!(!accepts(&prove::<E, WrongRoot>(circuit, &key)));
}

fn check_quotients<F: PrimeField>() {
    for rows in [3, 64, 65, 3000] {
        let mut system = Chain::<F>::with_rows(rows).synthesize().unwrap();
        // A wrong witness leaves a remainder, and the result must still be the stock one.
        for error in [F::ZERO, F::ONE] {
            system.assignment[2] += error;
            let expected = witness_map::<LibsnarkReduction, F, GeneralEvaluationDomain<F>>(&system);
            for context in resident_and_host_contexts() {
                let field = plugin_field(&context).unwrap();
                let ours = quotient(&field, &system.matrices, system.inputs, system.constraints, &system.assignment);
                assert!(ours.unwrap() == expected, "{rows} rows");
            }
        }
    }
}

#[test]
fn bn254_proofs_equal_stock_and_bad_ones_fail() {
    check_proofs::<Bn254>();
}

#[test]
fn bls12_381_proofs_equal_stock_and_bad_ones_fail() {
    check_proofs::<Bls12_381>();
}

#[test]
fn quotients_equal_stock() {
    check_quotients::<ark_bn254::Fr>();
    check_quotients::<ark_bls12_381::Fr>();
}

#[test]
fn keys_equal_stock() {
    let circuit = Chain::with_rows(4);
    let stock = Groth16::<Bn254>::generate_random_parameters_with_reduction(circuit, &mut test_rng());
    let ours = Groth16::<Bn254, ZkpolyReduction>::generate_random_parameters_with_reduction(circuit, &mut test_rng());
    assert!(ours.unwrap() == stock.unwrap());
}

#[test]
fn a_mixed_radix_domain_is_left_to_stock() {
    type F = ark_bn254::Fr;
    type Domain = MixedRadixEvaluationDomain<F>;
    let system = Chain::<F>::with_rows(12).synthesize().unwrap();
    let (ours, executions) = on_shared_context(|| witness_map::<ZkpolyReduction, F, Domain>(&system));
    assert_eq!((ours.len(), executions), (12, 0));
    assert_eq!(ours, witness_map::<LibsnarkReduction, F, Domain>(&system));
    assert_eq!(fft(&Domain::new(12).unwrap(), &mut [F::ONE; 12]).unwrap_err().status, Status::Unsupported);
}

#[test]
fn transforms_and_evaluation_equal_stock() {
    type F = ark_bls12_381::Fr;
    let random = &mut test_rng();
    let batch: Vec<F> = iter::repeat_with(|| F::rand(random)).take(3 * 64).collect();
    let (subgroup, point) = (GeneralEvaluationDomain::<F>::new(64).unwrap(), F::rand(random));
    on_shared_context(|| {
        for domain in [subgroup, subgroup.get_coset(point).unwrap()] {
            let mut data = batch.clone();
            fft(&domain, &mut data).unwrap();
            assert_eq!(data, batch.chunks(64).flat_map(|polynomial| domain.fft(polynomial)).collect::<Vec<_>>());
            ifft(&domain, &mut data).unwrap();
            assert_eq!(data, batch);
            assert_eq!(fft(&domain, &mut data[1..]).unwrap_err().status, Status::BadSize);
        }
        let stock = |polynomial| DensePolynomial::from_coefficients_slice(polynomial).evaluate(&point);
        assert_eq!(evaluate(&batch, 48, &[point]).unwrap(), batch.chunks(48).map(stock).collect::<Vec<_>>());
    });
}
