//! arkworks' fields as the library's, with no conversion of elements.

use std::any::type_name;

use ark_ff::{BigInteger, PrimeField};
use ark_poly::EvaluationDomain;
use zkpoly::{Context, Error, Field, FieldLayout, Form, Modulus, Result, Status};

/// The library's field for `F` on `context`, with arkworks' roots of unity.
///
/// Fails unless `F` is stored as `Fp<MontBackend<_, N>, N>` is: in Montgomery form, in `N` little-endian words.
pub fn plugin_field<F: PrimeField>(context: &Context) -> Result<Field<F>> {
    if size_of::<F>() != size_of::<u64>() * F::BigInt::NUM_LIMBS || align_of::<F>() != align_of::<u64>() {
        return Err(Error::new(Status::BadField, format!("{} is not stored as 64-bit words", type_name::<F>())));
    }
    let layout = || FieldLayout {
        modulus: Modulus::Bytes(F::MODULUS.to_bytes_le()),
        form: Form::Montgomery,
        one: F::ONE,
        roots: (0..u64::BITS).map_while(|log_order| F::get_root_of_unity(1 << log_order)).collect(),
    };
    // SAFETY: arkworks declares no `repr`, but the size leaves room only for the words, and `foreign_field` compares
    // the bytes of 1 with the library's.
    unsafe { context.foreign_field(layout) }
}

/// Whether the domain's points are its offset times the powers of the usual root, whose order is a power of two.
pub(crate) fn is_radix_2<F: PrimeField>(field: &Field<F>, domain: &impl EvaluationDomain<F>) -> bool {
    field.root(domain.size()) == Some(domain.group_gen())
}
