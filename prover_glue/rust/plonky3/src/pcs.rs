//! Plonky3's FRI commitment scheme, with the extensions and openings in the library.

use std::marker::PhantomData;
use std::sync::Arc;

use p3_challenger::{CanObserve, FieldChallenger, GrindingChallenger};
use p3_commit::{CommitmentOpening, Mmcs, OpenedValues, OpeningRequest, Pcs, PeriodicLdeTable};
use p3_commit::{PolynomialSpace, UnivariateStarkPcs};
use p3_field::ExtensionField;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_fri::prover::prove_fri;
use p3_fri::{FriParameters, FriProverError, PcsProverTranscript, PcsShape};
use p3_fri::{TwoAdicFriFolding, TwoAdicFriFoldingForMmcs, TwoAdicFriPcs};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use zkpoly::Place;

use crate::device::{DeviceCopies, DeviceCopy, if_room};
use crate::dft::{Extended, ZkpolyDft};
use crate::field::{PluginField, extension};
use crate::opening::{Query, sum_quotients};
use crate::or_panic;

type Stock<F, InputMmcs, FriMmcs> = TwoAdicFriPcs<F, ZkpolyDft<F>, InputMmcs, FriMmcs>;

/// Takes the place of `TwoAdicFriPcs` and makes the same proofs. Large committed matrices stay on the device, where
/// they are opened. Proving panics if the library is missing or fails; verifying does not use it.
#[derive(Clone, Debug)]
pub struct ZkpolyPcs<F, InputMmcs, FriMmcs> {
    stock: Stock<F, InputMmcs, FriMmcs>,
    dft: ZkpolyDft<F>,
    mmcs: InputMmcs,
    fri: FriParameters<FriMmcs>,
    copies: Arc<DeviceCopies<F>>,
}

/// What [`ZkpolyPcs`] keeps of a commitment. Dropping it frees its device memory.
pub struct ProverData<F, Tree> {
    tree: Tree,
    on_device: Vec<Arc<DeviceCopy<F>>>,
}

impl<F: Copy, Tree> ProverData<F, Tree> {
    /// For each committed matrix, whether it has a copy on the device.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.on_device.iter().map(|copy| copy.get().map_or(Place::Host, |vector| vector.place()))
    }
}

type DataOf<F, InputMmcs> = ProverData<F, <InputMmcs as Mmcs<F>>::ProverData<RowMajorMatrix<F>>>;

impl<F: PluginField, InputMmcs: Mmcs<F>, FriMmcs: Clone> ZkpolyPcs<F, InputMmcs, FriMmcs> {
    /// Takes the arguments of `TwoAdicFriPcs::new`.
    pub fn new(dft: ZkpolyDft<F>, mmcs: InputMmcs, fri: FriParameters<FriMmcs>) -> Self {
        Self {
            stock: TwoAdicFriPcs::new(dft.clone(), mmcs.clone(), fri.clone()),
            dft,
            mmcs,
            fri,
            copies: Arc::default(),
        }
    }

    fn commit_extended(&self, all: impl Iterator<Item = Extended<F>>) -> (InputMmcs::Commitment, DataOf<F, InputMmcs>) {
        let (matrices, on_device) = all.map(|extended| (extended.matrix, self.copies.keep(extended.on_device))).unzip();
        let (commitment, tree) = self.mmcs.commit(matrices);
        (commitment, ProverData { tree, on_device })
    }

    fn queries<'a, E>(&self, request: &'a OpeningRequest<DataOf<F, InputMmcs>, E>) -> Vec<Query<'a, F, E>> {
        let matrices = self.mmcs.get_matrices(&request.prover_data.tree);
        assert_eq!(request.points.len(), matrices.len(), "each committed matrix needs one list of points");
        let copies = request.prover_data.on_device.iter().map(Arc::as_ref);
        let query = |((matrix, on_device), points): (_, &'a Vec<E>)| Query { matrix, on_device, points };
        matrices.into_iter().zip(copies).zip(&request.points).map(query).collect()
    }

    /// Refuses what the stock scheme does, before the challenger has seen anything.
    fn check_height(&self, log_input_height: usize) -> Result<(), FriProverError> {
        let FriParameters { log_final_poly_len, log_blowup, .. } = self.fri;
        match log_final_poly_len.checked_add(log_blowup) {
            None => Err(FriProverError::FinalHeightOverflow),
            Some(log_final_height) if log_final_poly_len > 0 && log_input_height <= log_final_height => {
                Err(FriProverError::InputHeightTooSmall { log_input_height, log_final_height })
            }
            Some(_) => Ok(()),
        }
    }
}

impl<F, InputMmcs, FriMmcs, E, Challenger> Pcs<E, Challenger> for ZkpolyPcs<F, InputMmcs, FriMmcs>
where
    F: PluginField,
    InputMmcs: Mmcs<F, MultiProof: Sync, Error: Sync>,
    FriMmcs: Mmcs<E>,
    E: ExtensionField<F>,
    Challenger: FieldChallenger<F> + CanObserve<FriMmcs::Commitment> + GrindingChallenger<Witness = F>,
{
    type Domain = TwoAdicMultiplicativeCoset<F>;
    type Commitment = InputMmcs::Commitment;
    type ProverData = DataOf<F, InputMmcs>;
    type Proof = <Stock<F, InputMmcs, FriMmcs> as Pcs<E, Challenger>>::Proof;
    type Error = <Stock<F, InputMmcs, FriMmcs> as Pcs<E, Challenger>>::Error;
    type ProverError = FriProverError;

    fn natural_domain_for_degree(&self, degree: usize) -> Self::Domain {
        Pcs::<E, Challenger>::natural_domain_for_degree(&self.stock, degree)
    }

    fn commit(
        &self,
        evaluations: impl IntoIterator<Item = (Self::Domain, RowMajorMatrix<F>)>,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        Ok(self.commit_extended(evaluations.into_iter().map(|(domain, matrix)| {
            assert_eq!(matrix.height(), domain.size(), "a matrix needs one row for each point of its domain");
            or_panic(self.dft.extend(matrix, self.fri.log_blowup, F::GENERATOR * domain.shift_inverse(), &self.copies))
        })))
    }

    fn open(
        &self,
        requests: Vec<OpeningRequest<'_, Self::ProverData, E>>,
        challenger: &mut Challenger,
    ) -> Result<(OpenedValues<E>, Self::Proof), FriProverError> {
        let queries: Vec<_> = requests.iter().map(|request| self.queries(request)).collect();
        let log_heights = queries.iter().flatten().map(|query| query.matrix.height().ilog2() as usize);
        log_heights.clone().try_for_each(|log_height| self.check_height(log_height))?;
        let log_max_height = log_heights.max().expect("an opening needs at least one matrix");

        let field = or_panic(extension(self.dft.field()));
        let evaluate =
            |query: &Query<F, E>| or_panic(self.copies.making_room(|| query.evaluate(&field, self.fri.log_blowup)));
        let opened: OpenedValues<E> = queries.iter().map(|round| round.iter().map(evaluate).collect()).collect();

        let shape = PcsShape::from_opened_values(&self.fri, &opened);
        let mut transcript = PcsProverTranscript::<_, F, E>::new(challenger, shape);
        transcript.claimed_openings(&opened);
        let (challenge, witness) = transcript.batch_phase();

        let claims = || queries.iter().flatten().zip(opened.iter().flatten());
        let sums = or_panic(self.copies.making_room(|| sum_quotients(&field, claims(), challenge)));

        let trees: Vec<_> =
            requests.into_iter().map(|request| (&request.prover_data.tree, request.points).into()).collect();
        let folding: TwoAdicFriFoldingForMmcs<F, InputMmcs> = TwoAdicFriFolding(PhantomData);
        let witness = witness.unwrap_or_default();
        let proof = transcript.delegate(|challenger| {
            prove_fri(&folding, &self.fri, sums, challenger, log_max_height, &trees, &self.mmcs, witness)
        });
        let proof = proof.inspect_err(|_| transcript.abort())?;
        transcript.finish();
        Ok((opened, proof))
    }

    fn verify(
        &self,
        claims: Vec<CommitmentOpening<E, Self::Commitment, Self::Domain>>,
        proof: &Self::Proof,
        challenger: &mut Challenger,
    ) -> Result<(), Self::Error> {
        self.stock.verify(claims, proof, challenger)
    }
}

impl<F, InputMmcs, FriMmcs, E, Challenger> UnivariateStarkPcs<E, Challenger> for ZkpolyPcs<F, InputMmcs, FriMmcs>
where
    F: PluginField,
    InputMmcs: Mmcs<F, MultiProof: Sync, Error: Sync>,
    FriMmcs: Mmcs<E>,
    E: ExtensionField<F>,
    Challenger: FieldChallenger<F> + CanObserve<FriMmcs::Commitment> + GrindingChallenger<Witness = F>,
{
    type EvaluationsOnDomain<'a> =
        <Stock<F, InputMmcs, FriMmcs> as UnivariateStarkPcs<E, Challenger>>::EvaluationsOnDomain<'a>;

    const ZK: bool = false;

    fn log_max_trace_height(&self) -> usize {
        UnivariateStarkPcs::<E, Challenger>::log_max_trace_height(&self.stock)
    }

    fn log_min_trace_height(&self) -> usize {
        UnivariateStarkPcs::<E, Challenger>::log_min_trace_height(&self.stock)
    }

    // The default passes the extensions through `commit_ldes`, which has to upload them again.
    fn commit_quotient(
        &self,
        domain: Self::Domain,
        values: RowMajorMatrix<F>,
        chunks: usize,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        let parts = domain.split_domains(chunks).into_iter().zip(domain.split_evals(chunks, values));
        Pcs::<E, Challenger>::commit(self, parts)
    }

    fn get_quotient_ldes(
        &self,
        evaluations: impl IntoIterator<Item = (Self::Domain, RowMajorMatrix<F>)>,
        chunks: usize,
    ) -> Result<Vec<RowMajorMatrix<F>>, FriProverError> {
        UnivariateStarkPcs::<E, Challenger>::get_quotient_ldes(&self.stock, evaluations, chunks)
    }

    fn commit_ldes(&self, all: Vec<RowMajorMatrix<F>>) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        let (field, blowup) = (self.dft.field(), self.fri.blowup());
        Ok(self.commit_extended(all.into_iter().map(|matrix| {
            assert!(matrix.height() >= blowup, "an extension has {} rows, but needs {blowup}", matrix.height());
            let on_device = match field.place_for(matrix.values.len()) {
                Place::Device => or_panic(if_room(field.upload(&matrix.values))),
                Place::Host => None,
            };
            Extended { matrix, on_device }
        })))
    }

    fn get_evaluations_on_domain<'a>(
        &self,
        data: &'a Self::ProverData,
        index: usize,
        domain: Self::Domain,
    ) -> Self::EvaluationsOnDomain<'a> {
        UnivariateStarkPcs::<E, Challenger>::get_evaluations_on_domain(&self.stock, &data.tree, index, domain)
    }

    fn build_periodic_lde_table(
        &self,
        columns: &[Vec<F>],
        trace: Self::Domain,
        quotient: Self::Domain,
    ) -> PeriodicLdeTable<F> {
        UnivariateStarkPcs::<E, Challenger>::build_periodic_lde_table(&self.stock, columns, trace, quotient)
    }
}
