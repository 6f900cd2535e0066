use p3_field::{Field, PrimeCharacteristicRing, TwoAdicField};
use p3_fri::TwoAdicFriPcs;
use p3_uni_stark::{Proof, prove, verify};
use zkpoly_circuits::stark::{Config, Fibonacci, StarkField, fri_parameters, poseidon2, value_mmcs};
use zkpoly_circuits::{count_executions, resident_and_host_contexts};
use zkpoly_plonky3::{ZkpolyDft, plugin_field};

use crate::{OurPcs, QUERIES, StockPcs, dft_on};

/// The tests of one circuit. `$matrices` is how many it commits to, and `$openings` counts each at each of its points.
macro_rules! circuit_tests {
    ($name:ident, $field:ty, $air:expr, $witness:expr, matrices: $matrices:literal, openings: $openings:literal) => {
        mod $name {
            use super::*;

            type F = $field;
            type StockProof = Proof<Config<F, StockPcs<F>>>;

            fn stock() -> Config<F, StockPcs<F>> {
                let pcs = StockPcs::new(Default::default(), value_mmcs(), fri_parameters::<F>(QUERIES));
                Config::<F, _>::new(pcs, F::challenger())
            }

            fn ours(dft: ZkpolyDft<F>) -> Config<F, OurPcs<F>> {
                Config::<F, _>::new(OurPcs::new(dft, value_mmcs(), fri_parameters::<F>(QUERIES)), F::challenger())
            }

            fn proof_with(dft: ZkpolyDft<F>) -> Vec<u8> {
                let (trace, public) = $witness;
                postcard::to_allocvec(&prove(&ours(dft), &$air, trace, &public).unwrap()).unwrap()
            }

            fn stock_proof() -> Vec<u8> {
                let (trace, public) = $witness;
                postcard::to_allocvec(&prove(&stock(), &$air, trace, &public).unwrap()).unwrap()
            }

            fn stock_accepts(proof: &StockProof) -> bool {
                verify(&stock(), &$air, proof, &$witness.1).is_ok()
            }

            #[test]
            fn the_proof_is_made_by_the_plugin_and_equals_stock() {
                let expected = stock_proof();
                for context in resident_and_host_contexts() {
                    let (proof, executions) = count_executions(&context, || proof_with(dft_on(&context)));
                    // An extension and an evaluation of each matrix, and a quotient for each opening.
                    assert_eq!(executions, 2 * $matrices + $openings);
                    assert!(stock_accepts(&postcard::from_bytes(&proof).unwrap()));
                    assert!(proof == expected);
                }
            }

            #[test]
            fn the_transform_alone_gives_the_stock_proof() {
                let [_, context] = resident_and_host_contexts();
                let pcs = TwoAdicFriPcs::new(dft_on(&context), value_mmcs(), fri_parameters::<F>(QUERIES));
                let (config, (trace, public)) = (Config::<F, _>::new(pcs, F::challenger()), $witness);
                let (proof, executions) = count_executions(&context, || prove(&config, &$air, trace, &public));
                assert_eq!(executions, $matrices);
                assert!(postcard::to_allocvec(&proof.unwrap()).unwrap() == stock_proof());
            }

            #[test]
            fn a_tampered_proof_fails() {
                let bytes = proof_with(ZkpolyDft::default());
                let mut proof: StockProof = postcard::from_bytes(&bytes).unwrap();
                let we_accept = |bytes: &[u8]| {
                    let proof = postcard::from_bytes(bytes).unwrap();
                    verify(&ours(ZkpolyDft::default()), &$air, &proof, &$witness.1).is_ok()
                };
                assert!(stock_accepts(&proof) && we_accept(&bytes));
                proof.opening_proof.final_poly[0] += F::ONE;
                assert!(!stock_accepts(&proof) && !we_accept(&postcard::to_allocvec(&proof).unwrap()));
            }

            #[test]
            fn a_wrong_root_fails() {
                let [_, context] = resident_and_host_contexts();
                let inverses: Vec<F> = (0..=F::TWO_ADICITY).map(|k| F::two_adic_generator(k).inverse()).collect();
                let dft = ZkpolyDft::new(plugin_field(&context).unwrap().with_roots(&inverses));
                let proof = proof_with(dft);
                assert!(!stock_accepts(&postcard::from_bytes(&proof).unwrap()));
            }
        }
    };
}

circuit_tests!(fibonacci_babybear, p3_baby_bear::BabyBear, Fibonacci, Fibonacci::trace::<F>(64), matrices: 2, openings: 3);
circuit_tests!(fibonacci_goldilocks, p3_goldilocks::Goldilocks, Fibonacci, Fibonacci::trace::<F>(64), matrices: 2, openings: 3);
circuit_tests!(
    poseidon2_koalabear,
    p3_koala_bear::KoalaBear,
    poseidon2(),
    (poseidon2().generate_random_trace_rows(16, 0), []),
    matrices: 3,
    openings: 3
);
