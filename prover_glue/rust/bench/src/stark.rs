//! Whole Plonky3 proofs.

use std::cell::RefCell;
use std::time::Duration;

use p3_baby_bear::BabyBear;
use p3_dft::{Radix2DFTSmallBatch, Radix2DitParallel};
use p3_fri::TwoAdicFriPcs;
use p3_koala_bear::KoalaBear;
use p3_matrix::dense::RowMajorMatrix;
use p3_monty_31::dft::RecursiveDft;
use p3_uni_stark::{prove, verify};
use zkpoly_circuits::stark::{Config, Fibonacci, StarkField, fri_parameters, poseidon2, value_mmcs};
use zkpoly_plonky3::{ZkpolyDft, ZkpolyPcs};

use crate::phases::{self, Times};
use crate::timing::{Timer, copy_of, milliseconds};

const QUERIES: usize = 100;

struct Run {
    prover: &'static str,
    times: Times,
    proof: Vec<u8>,
}

fn total(times: &Times) -> Duration {
    times.iter().sum()
}

/// The fastest run of one commitment scheme with one transform.
macro_rules! run {
    ($timer:ident, $field:ty, $air:ident, $trace:ident, $public:ident, $pcs:ident, $dft:ident) => {{
        let pcs = $pcs::new($dft::<$field>::default(), value_mmcs(), fri_parameters::<$field>(QUERIES));
        let config = Config::<$field, _>::new(pcs, <$field>::challenger());
        let all_times = RefCell::new(Vec::new());
        let (_, proof) = $timer.fastest(
            || RowMajorMatrix::new(copy_of(&$trace.values, 2), $trace.width),
            |trace| {
                let (proof, times) = phases::record(|| prove(&config, &$air, trace, &$public));
                all_times.borrow_mut().push(times);
                proof
            },
            |proof| proof.expect("proving succeeds"),
        );
        verify(&config, &$air, &proof, &$public).expect("the proof is valid");
        let times = all_times.into_inner().into_iter().min_by_key(total).expect("there was a run");
        Run { prover: stringify!($dft), times, proof: postcard::to_allocvec(&proof).expect("a proof serialises") }
    }};
}

macro_rules! compare {
    ($case:expr, $($arguments:tt)*) => {{
        let stock = [
            run!($($arguments)*, TwoAdicFriPcs, Radix2DitParallel),
            run!($($arguments)*, TwoAdicFriPcs, Radix2DFTSmallBatch),
            run!($($arguments)*, TwoAdicFriPcs, RecursiveDft),
        ];
        let ours = Run { prover: "ZkpolyPcs", ..run!($($arguments)*, ZkpolyPcs, ZkpolyDft) };
        report($case, stock.iter().min_by_key(|run| total(&run.times)).expect("there are three"), &ours);
    }};
}

fn report(case: &str, stock: &Run, ours: &Run) {
    assert!(ours.proof == stock.proof, "the proofs differ");
    for Run { prover, times, .. } in [stock, ours] {
        let parts = times.map(|time| format!("{:.2}", milliseconds(time))).join(" | ");
        let ratio = total(&stock.times).div_duration_f64(total(times));
        println!("| {case} | {prover} | {:.2} | {ratio:.2} | {parts} |", milliseconds(total(times)));
    }
}

pub fn compare_proofs(timer: Timer, log_sizes: &[u32]) {
    println!("| Case | Prover | Total ms | Ratio | {} |", phases::NAMES.join(" | "));
    println!("{}|", "|---".repeat(4 + phases::NAMES.len()));
    for log_size in log_sizes {
        let (air, (trace, public)) = (Fibonacci, Fibonacci::trace::<BabyBear>(1 << log_size));
        compare!(&format!("Fibonacci 2^{log_size} x {}", trace.width), timer, BabyBear, air, trace, public);

        let (air, public) = (poseidon2(), []);
        let trace = air.generate_random_trace_rows(1 << log_size, 0);
        compare!(&format!("Poseidon2 2^{log_size} x {}", trace.width), timer, KoalaBear, air, trace, public);
    }
}
