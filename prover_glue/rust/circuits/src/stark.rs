//! AIRs for Plonky3, and a configuration that hashes with Keccak.

use std::iter;

use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_challenger::{FieldChallenger, GrindingChallenger, HashChallenger};
use p3_challenger::{SerializingChallenger32, SerializingChallenger64};
use p3_commit::ExtensionMmcs;
use p3_field::extension::BinomialExtensionField;
use p3_field::{ExtensionField, Field, PrimeField64, TwoAdicField};
use p3_fri::FriParameters;
use p3_keccak::{Keccak256Hash, KeccakF, VECTOR_LEN};
use p3_koala_bear::{GenericPoseidon2LinearLayersKoalaBear, KoalaBear};
use p3_koala_bear::{KOALABEAR_POSEIDON2_HALF_FULL_ROUNDS, KOALABEAR_POSEIDON2_PARTIAL_ROUNDS_16};
use p3_matrix::dense::RowMajorMatrix;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_poseidon2_air::{Poseidon2Air, RoundConstants};
use p3_symmetric::{CompressionFunctionFromHasher, PaddingFreeSponge, SerializingHasher};
use p3_uni_stark::StarkConfig;
use rand::SeedableRng;
use rand::rngs::SmallRng;

type Sponge = PaddingFreeSponge<KeccakF, 25, 17, 4>;
type Compression = CompressionFunctionFromHasher<Sponge, 2, 4>;
type ByteChallenger = HashChallenger<u8, Keccak256Hash, 32>;

/// Commits to base elements.
pub type ValueMmcs<F> =
    MerkleTreeMmcs<[F; VECTOR_LEN], [u64; VECTOR_LEN], SerializingHasher<Sponge>, Compression, 2, 4>;
/// Commits to FRI's layers.
pub type FriMmcs<F> = ExtensionMmcs<F, <F as StarkField>::Challenge, ValueMmcs<F>>;
/// A configuration with the commitment scheme `P`.
pub type Config<F, P> = StarkConfig<P, <F as StarkField>::Challenge, <F as StarkField>::Challenger>;

/// A field with its usual extension and challenger.
pub trait StarkField: TwoAdicField + PrimeField64 {
    /// The field of the challenges.
    type Challenge: ExtensionField<Self>;
    /// The transcript.
    type Challenger: FieldChallenger<Self> + GrindingChallenger<Witness = Self>;
    /// An empty transcript.
    fn challenger() -> Self::Challenger;
}

macro_rules! stark_field {
    ($field:ty, $degree:literal, $challenger:ident) => {
        impl StarkField for $field {
            type Challenge = BinomialExtensionField<Self, $degree>;
            type Challenger = $challenger<Self, ByteChallenger>;
            fn challenger() -> Self::Challenger {
                $challenger::from_hasher(Vec::new(), Keccak256Hash)
            }
        }
    };
}

stark_field!(p3_baby_bear::BabyBear, 4, SerializingChallenger32);
stark_field!(KoalaBear, 4, SerializingChallenger32);
stark_field!(p3_goldilocks::Goldilocks, 2, SerializingChallenger64);

/// A Merkle tree of Keccak hashes.
pub fn value_mmcs<F>() -> ValueMmcs<F> {
    let sponge = Sponge::new(KeccakF);
    ValueMmcs::new(SerializingHasher::new(sponge), Compression::new(sponge), 0)
}

/// Blowup 2, and no proof of work, whose parallel search would make proofs differ from run to run.
pub fn fri_parameters<F: StarkField>(queries: usize) -> FriParameters<FriMmcs<F>> {
    let mmcs = ExtensionMmcs::new(value_mmcs());
    FriParameters { num_queries: queries, query_proof_of_work_bits: 0, ..FriParameters::new_benchmark(mmcs) }
}

/// The same irregular matrix on every call.
pub fn sample_matrix<F: Field>(height: usize, width: usize) -> RowMajorMatrix<F> {
    let scrambled = |index: u64| F::from_u64(index.wrapping_mul(index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1);
    RowMajorMatrix::new((1..=(height * width) as u64).map(scrambled).collect(), width)
}

/// Rows of two successive Fibonacci numbers. The public value is the last one.
pub struct Fibonacci;

impl Fibonacci {
    /// A trace and its public value.
    pub fn trace<F: Field>(rows: usize) -> (RowMajorMatrix<F>, [F; 1]) {
        let pairs = iter::successors(Some([F::ZERO, F::ONE]), |&[older, newer]| Some([newer, older + newer]));
        let values: Vec<F> = pairs.take(rows).flatten().collect();
        let last = values[values.len() - 1];
        (RowMajorMatrix::new(values, 2), [last])
    }
}

impl<F> BaseAir<F> for Fibonacci {
    fn width(&self) -> usize {
        2
    }

    fn num_public_values(&self) -> usize {
        1
    }
}

impl<B: AirBuilder> Air<B> for Fibonacci {
    fn eval(&self, builder: &mut B) {
        let (window, last) = (builder.main(), builder.public_values()[0]);
        let (row, next) = (window.current_slice(), window.next_slice());
        builder.when_first_row().assert_zero(row[0]);
        builder.when_first_row().assert_one(row[1]);
        builder.when_transition().assert_eq(next[0], row[1]);
        builder.when_transition().assert_eq(next[1], row[0] + row[1]);
        builder.when_last_row().assert_eq(row[1], last);
    }
}

/// Plonky3's AIR with one Poseidon2 permutation of 16 KoalaBear elements in each row.
pub type Poseidon2 = Poseidon2Air<
    KoalaBear,
    GenericPoseidon2LinearLayersKoalaBear,
    16,
    3,
    0,
    KOALABEAR_POSEIDON2_HALF_FULL_ROUNDS,
    KOALABEAR_POSEIDON2_PARTIAL_ROUNDS_16,
>;

/// That AIR with fixed round constants.
pub fn poseidon2() -> Poseidon2 {
    Poseidon2::new(RoundConstants::from_rng(&mut SmallRng::seed_from_u64(1)))
}
