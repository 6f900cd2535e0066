use p3_baby_bear::BabyBear;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::extension::QuinticTrinomialExtensionField;
use p3_field::{ExtensionField, Field, PrimeCharacteristicRing};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_matrix::interpolation::Interpolate;
use zkpoly_circuits::resident_and_host_contexts;
use zkpoly_circuits::stark::{StarkField, sample_matrix};
use zkpoly_plonky3::{PluginField, ZkpolyDft};

use crate::dft_on;

fn results<F: PluginField>(dft: &impl TwoAdicSubgroupDft<F>, matrix: &RowMajorMatrix<F>) -> [Vec<F>; 8] {
    let (shift, column) = (F::from_u8(77), matrix.values[..matrix.height()].to_vec());
    [
        dft.dft(column.clone()),
        dft.coset_dft(column, shift),
        dft.dft_batch(matrix.clone()).to_row_major_matrix().values,
        dft.coset_dft_batch(matrix.clone(), shift).to_row_major_matrix().values,
        dft.idft_batch(matrix.clone()).values,
        dft.coset_idft_batch(matrix.clone(), shift).values,
        dft.lde_batch(matrix.clone(), 2).to_row_major_matrix().values,
        dft.coset_lde_batch(matrix.clone(), 0, shift).to_row_major_matrix().values,
    ]
}

fn check_interpolation<F: PluginField, E: ExtensionField<F>>(matrix: &RowMajorMatrix<F>) {
    let point = E::from_basis_coefficients_fn(|k| F::from_usize(1000 + k));
    let ours = ZkpolyDft::default().interpolate_coset(matrix.as_view(), F::GENERATOR, point);
    assert_eq!(ours, matrix.interpolate_coset(F::GENERATOR, point));
}

fn check<F: PluginField + StarkField>() {
    let contexts = resident_and_host_contexts();
    for (height, width) in [(1, 1), (2, 3), (64, 17), (512, 1), (256, 33)] {
        let matrix = sample_matrix::<F>(height, width);
        let expected = results(&Radix2Dit::default(), &matrix);
        for context in &contexts {
            assert_eq!(results(&dft_on(context), &matrix), expected, "{height} x {width}");
        }
        check_interpolation::<F, F::Challenge>(&matrix);
    }
}

#[test]
fn babybear_equals_stock() {
    check::<BabyBear>();
}

#[test]
fn koalabear_equals_stock() {
    check::<KoalaBear>();
}

#[test]
fn goldilocks_equals_stock() {
    check::<Goldilocks>();
}

#[test]
fn unreduced_goldilocks_equals_stock() {
    let matrix = RowMajorMatrix::new((0..16).map(|i| Goldilocks::new(u64::MAX - i)).collect(), 2);
    assert_eq!(results(&ZkpolyDft::default(), &matrix), results(&Radix2Dit::default(), &matrix));
}

#[test]
fn points_may_be_in_the_base_field_or_an_extension_that_is_no_binomial() {
    check_interpolation::<KoalaBear, KoalaBear>(&sample_matrix(16, 3));
    check_interpolation::<KoalaBear, QuinticTrinomialExtensionField<KoalaBear>>(&sample_matrix(16, 3));
}

#[test]
#[should_panic(expected = "zkpoly: ")]
fn a_height_that_is_no_power_of_two_panics_with_the_librarys_message() {
    ZkpolyDft::default().coset_lde_batch(RowMajorMatrix::new_col(vec![BabyBear::ONE; 12]), 1, BabyBear::GENERATOR);
}
