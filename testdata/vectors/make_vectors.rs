//! Writes `plonky3.txt` and `arkworks.txt` into the folder given, with those frameworks' own transforms.

use std::path::PathBuf;
use std::{env, fs, io, iter};

use ark_ff::{Fp256, MontBackend, MontConfig, UniformRand};
use ark_poly::univariate::DensePolynomial;
use ark_poly::{DenseUVPolynomial, EvaluationDomain, Polynomial, Radix2EvaluationDomain};
use ark_std::rand::SeedableRng;
use ark_std::rand::rngs::StdRng;
use p3_baby_bear::BabyBear;
use p3_dft::{Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::extension::BinomialExtensionField;
use p3_field::{ExtensionField, PrimeField32, PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::bitrev::BitReversibleMatrix;
use p3_matrix::interpolation::Interpolate;
use zkpoly_circuits::stark::sample_matrix;

/// The lines of a file, for one field at a time.
struct Cases<'a, F> {
    text: &'a mut String,
    field: &'a str,
    bytes: fn(&F) -> Vec<u8>,
}

impl<F> Cases<'_, F> {
    fn write(&mut self, operation: &str, settings: &str, elements: &[(&str, &[F])]) {
        *self.text += &format!("\noperation {operation}\n{}\n{settings}\n", self.field);
        for (key, values) in elements {
            let hexadecimal = |value| (self.bytes)(value).iter().map(|byte| format!("{byte:02x}")).collect();
            let words: Vec<String> = values.iter().map(hexadecimal).collect();
            *self.text += &format!("{key} {}\n", words.join(" "));
        }
    }
}

fn plonky3<F: TwoAdicField + Ord, E: ExtensionField<F>>(mut cases: Cases<F>) {
    let dft = Radix2DitParallel::<F>::default();
    for (height, width) in [(1, 2), (8, 3), (64, 1)] {
        let matrix = sample_matrix::<F>(height, width);
        let shape = format!("length {height}\nbatch {width}\nlayout interleaved");
        let input = ("input", &matrix.values[..]);
        let shift = ("shift", &[F::GENERATOR][..]);

        let values = dft.dft_batch(matrix.clone()).to_row_major_matrix().values;
        cases.write("ntt", &shape, &[input, ("output", &values)]);

        let coefficients = dft.coset_idft_batch(matrix.clone(), F::GENERATOR).values;
        cases.write("intt", &shape, &[shift, input, ("output", &coefficients)]);

        let extended = dft.coset_lde_batch(matrix.clone(), 1, F::GENERATOR).bit_reverse_rows().values;
        cases.write("extend", &format!("{shape}\nblowup 2\norder nr"), &[shift, input, ("output", &extended)]);

        let point = sample_matrix::<F>(1, E::DIMENSION).values;
        let opened = matrix.interpolate_coset(F::GENERATOR, E::from_basis_coefficients_fn(|k| point[k]));
        let elements = [shift, ("points", &point), input, ("output", &E::flatten_to_base(opened))];
        cases.write("evaluate_values", &format!("{shape}\ndegree {}", E::DIMENSION), &elements);
    }
}

fn arkworks<C: MontConfig<4>>(text: &mut String, name: &str) {
    type Element<C> = Fp256<MontBackend<C, 4>>;
    let field = &format!("field {name}\nform montgomery");
    let bytes = |element: &Element<C>| element.0.0.iter().flat_map(|limb| limb.to_le_bytes()).collect();
    let mut cases = Cases { text, field, bytes };
    let mut random = StdRng::seed_from_u64(1);
    // Some frameworks' roots for these fields agree up to length 32.
    for length in [2, 64] {
        let data: Vec<Element<C>> = iter::repeat_with(|| UniformRand::rand(&mut random)).take(length).collect();
        let domain = Radix2EvaluationDomain::new(length).expect("the field has this subgroup");
        let coset = domain.get_coset(C::GENERATOR).expect("the generator is not zero");
        let shape = format!("length {length}\nbatch 1");
        let input = ("input", &data[..]);

        cases.write("ntt", &shape, &[input, ("output", &domain.fft(&data))]);
        cases.write("intt", &shape, &[("shift", &[C::GENERATOR]), input, ("output", &coset.ifft(&data))]);

        let point = UniformRand::rand(&mut random);
        let value = DensePolynomial::from_coefficients_slice(&data).evaluate(&point);
        cases.write("evaluate", &shape, &[("points", &[point]), input, ("output", &[value])]);
    }
}

fn montgomery_bytes<F: PrimeField32>(element: &F) -> Vec<u8> {
    element.to_unique_u32().to_le_bytes().to_vec()
}

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("usage: make_vectors FOLDER"))?);

    let text = &mut String::from("# Made by make_vectors.rs with Plonky3 0.8.\n");
    let field = "field babybear\nform montgomery";
    plonky3::<BabyBear, BinomialExtensionField<_, 4>>(Cases { text, field, bytes: montgomery_bytes });
    let field = "field koalabear\nform montgomery";
    plonky3::<KoalaBear, BinomialExtensionField<_, 4>>(Cases { text, field, bytes: montgomery_bytes });
    let bytes = |element: &Goldilocks| element.as_canonical_u64().to_le_bytes().to_vec();
    plonky3::<Goldilocks, BinomialExtensionField<_, 2>>(Cases { text, field: "field goldilocks", bytes });
    fs::write(folder.join("plonky3.txt"), text)?;

    let text = &mut String::from("# Made by make_vectors.rs with arkworks 0.6.\n");
    arkworks::<ark_bn254::FrConfig>(text, "bn254");
    arkworks::<ark_bls12_381::FrConfig>(text, "bls12_381");
    fs::write(folder.join("arkworks.txt"), text)
}
