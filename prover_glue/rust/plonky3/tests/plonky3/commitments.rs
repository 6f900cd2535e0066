use p3_baby_bear::BabyBear;
use p3_commit::{Pcs, UnivariateStarkPcs};
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::{BasedVectorSpace, PrimeCharacteristicRing};
use p3_fri::{FriParameters, FriProverError};
use p3_matrix::Matrix;
use zkpoly::Place;
use zkpoly_circuits::resident_and_host_contexts;
use zkpoly_circuits::stark::{StarkField, fri_parameters, sample_matrix, value_mmcs};

use crate::{OurPcs, QUERIES, StockPcs, dft_on};

type F = BabyBear;
type E = <F as StarkField>::Challenge;
type Challenger = <F as StarkField>::Challenger;
type Domain = TwoAdicMultiplicativeCoset<F>;

/// Two commitments with mixed heights, shifted domains and from no to three points, and everything said about them.
fn transcript<P>(pcs: &P) -> Result<Vec<u8>, FriProverError>
where
    P: UnivariateStarkPcs<E, Challenger, Domain = Domain, ProverError = FriProverError>,
{
    let domain = |log_height| Domain::new(F::from_u8(5), log_height).unwrap();
    let matrix = |(log_height, width)| (domain(log_height), sample_matrix(1 << log_height, width));
    let (first, first_data) = pcs.commit([(5, 3), (3, 20), (5, 1), (4, 2)].map(matrix))?;
    let (second, second_data) = pcs.commit_ldes(pcs.get_quotient_ldes([(3, 4), (0, 2)].map(matrix), 2)?)?;

    let [x, y, z] = [1, 2, 3].map(|seed| E::from_basis_coefficients_fn(|k| F::from_usize(seed * 100 + k)));
    let requests = vec![
        (&first_data, vec![vec![x, y], vec![z, x, y], vec![y], vec![]]).into(),
        (&second_data, vec![vec![x], vec![z]]).into(),
    ];
    let opened = pcs.open(requests, &mut F::challenger())?;
    let elsewhere = pcs.get_evaluations_on_domain(&first_data, 1, domain(6)).to_row_major_matrix().values;
    Ok(postcard::to_allocvec(&(first, second, opened, elsewhere)).unwrap())
}

#[test]
fn mixed_openings_and_refusals_equal_stock() {
    for (log_blowup, log_final_poly_len, is_accepted) in [(1, 0, true), (2, 0, true), (1, 2, false)] {
        let fri = || FriParameters { log_blowup, log_final_poly_len, ..fri_parameters::<F>(QUERIES) };
        let expected = transcript(&StockPcs::new(Default::default(), value_mmcs(), fri()));
        assert_eq!(expected.is_ok(), is_accepted);
        for context in resident_and_host_contexts() {
            assert!(transcript(&OurPcs::new(dft_on(&context), value_mmcs(), fri())) == expected);
        }
    }
}

#[test]
fn committed_matrices_stay_where_the_context_says() {
    for (context, place) in resident_and_host_contexts().iter().zip([Place::Device, Place::Host]) {
        let pcs = OurPcs::new(dft_on(context), value_mmcs(), fri_parameters::<F>(QUERIES));
        let matrix = (Domain::new(F::ONE, 3).unwrap(), sample_matrix(8, 2));
        let (_, data) = Pcs::<E, Challenger>::commit(&pcs, [matrix]).unwrap();
        assert_eq!(data.places().collect::<Vec<_>>(), [place]);
    }
}

fn fill_the_device<P>(pcs: &P) -> (P::ProverData, Vec<u8>)
where
    P: Pcs<E, Challenger, Domain = Domain>,
{
    const MATRICES: usize = 20;
    let matrix = (Domain::new(F::ONE, 11).unwrap(), sample_matrix(1 << 11, 4));
    let (commitment, data) = pcs.commit(vec![matrix; MATRICES]).unwrap();
    let points = vec![vec![E::from_basis_coefficients_fn(F::from_usize)]; MATRICES];
    let opened = pcs.open(vec![(&data, points).into()], &mut F::challenger()).unwrap();
    (data, postcard::to_allocvec(&(commitment, opened)).unwrap())
}

#[test]
#[ignore = "needs a GPU with 1 MiB of memory"]
fn copies_give_way_on_a_full_device() {
    let ([context, _], fri) = (resident_and_host_contexts(), || fri_parameters::<F>(QUERIES));
    let (data, ours) = fill_the_device(&OurPcs::new(dft_on(&context), value_mmcs(), fri()));
    assert_eq!(data.places().next(), Some(Place::Host));
    assert!(ours == fill_the_device(&StockPcs::new(Default::default(), value_mmcs(), fri())).1);
}
