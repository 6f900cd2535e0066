//! Plonky3's fields as the library's, with no conversion of elements.

use std::{any, slice};

use p3_field::{ExtensionField, PrimeField64, TwoAdicField};
use zkpoly::{Context, Error, Field, FieldLayout, Form, Modulus, Result, Status};

/// A Plonky3 field whose elements the library reads as they are.
///
/// # Safety
/// The type is a transparent wrapper of a `u32` or `u64`, which may hold any integer below the modulus.
pub unsafe trait PluginField: TwoAdicField + PrimeField64 {
    /// How that integer represents the element.
    const FORM: Form;
}

// SAFETY: `MontyField31` is `repr(transparent)` over a `u32`.
unsafe impl PluginField for p3_baby_bear::BabyBear {
    const FORM: Form = Form::Montgomery;
}

// SAFETY: as for BabyBear.
unsafe impl PluginField for p3_koala_bear::KoalaBear {
    const FORM: Form = Form::Montgomery;
}

// SAFETY: `Goldilocks` is `repr(transparent)` over a `u64`.
unsafe impl PluginField for p3_goldilocks::Goldilocks {
    const FORM: Form = Form::Plain;
}

/// The library's field for `F` on `context`, with Plonky3's roots of unity.
pub fn plugin_field<F: PluginField>(context: &Context) -> Result<Field<F>> {
    let layout = || FieldLayout {
        modulus: Modulus::Bytes(F::ORDER_U64.to_le_bytes()[..size_of::<F>()].to_vec()),
        form: F::FORM,
        one: F::ONE,
        roots: (0..=F::TWO_ADICITY).map(F::two_adic_generator).collect(),
    };
    // SAFETY: the promise of `PluginField`.
    unsafe { context.foreign_field(layout) }
}

/// Takes the multiplication table from `E` itself, so any polynomial and basis will do.
pub(crate) fn extension<F: PrimeField64, E: ExtensionField<F>>(base: &Field<F>) -> Result<Field<F, E>> {
    let zero = E::ZERO;
    let coefficients: &[F] = zero.as_basis_coefficients_slice();
    let is_whole_element = coefficients.as_ptr().cast() == slice::from_ref(&zero).as_ptr();
    if !is_whole_element || size_of_val(coefficients) != size_of::<E>() {
        let message = format!("{} is not stored as an array of its coefficients", any::type_name::<E>());
        return Err(Error::new(Status::BadField, message));
    }
    let basis = || (0..E::DIMENSION).filter_map(E::ith_basis_element);
    // SAFETY: the layout is checked above, and any coefficients make an element.
    unsafe { base.foreign_extension(|| basis().flat_map(|left| basis().map(move |right| left * right)).collect()) }
}
