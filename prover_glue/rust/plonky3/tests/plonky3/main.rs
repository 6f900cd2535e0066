//! The adapter against Plonky3's own transforms, commitment scheme and verifier.

mod circle;
mod commitments;
mod proofs;
mod transforms;

use p3_dft::Radix2DitParallel;
use p3_fri::TwoAdicFriPcs;
use zkpoly::Context;
use zkpoly_circuits::stark::{FriMmcs, ValueMmcs};
use zkpoly_plonky3::{PluginField, ZkpolyDft, ZkpolyPcs, plugin_field};

type StockPcs<F> = TwoAdicFriPcs<F, Radix2DitParallel<F>, ValueMmcs<F>, FriMmcs<F>>;
type OurPcs<F> = ZkpolyPcs<F, ValueMmcs<F>, FriMmcs<F>>;

const QUERIES: usize = 8;

fn dft_on<F: PluginField>(context: &Context) -> ZkpolyDft<F> {
    ZkpolyDft::new(plugin_field(context).unwrap())
}
