//! Plonky3's transforms.

use std::sync::OnceLock;

use p3_dft::TwoAdicSubgroupDft;
use p3_field::ExtensionField;
use p3_matrix::Matrix;
use p3_matrix::bitrev::{BitReversedMatrixView, BitReversibleMatrix};
use p3_matrix::dense::{RowMajorMatrix, RowMajorMatrixView};
use p3_util::reverse_slice_index_bits;
use tracing::instrument;
use zkpoly::Order::{Natural, Reversed};
use zkpoly::{Backend, Context, Field, Place, Result, Shape, Vector};

use crate::device::{DeviceCopies, if_room};
use crate::field::{PluginField, extension, plugin_field};
use crate::or_panic;

/// From this size on, the CPU gains more by reusing the input's memory than it loses to the extra calls.
const IN_PLACE_ELEMENTS: usize = 1 << 13;

/// A `TwoAdicSubgroupDft` that runs in the library. Its methods panic if the library is missing or fails.
///
/// The default one uses [`Context::shared`] from its first transform on, so a verifier needs no library.
#[derive(Clone, Debug, Default)]
pub struct ZkpolyDft<F> {
    field: OnceLock<Field<F>>,
}

/// A low-degree extension with bit-reversed rows.
pub(crate) struct Extended<F> {
    pub matrix: RowMajorMatrix<F>,
    pub on_device: Option<Vector<F>>,
}

pub(crate) fn shape_of<F: Clone + Send + Sync>(matrix: &impl Matrix<F>) -> Shape {
    Shape::interleaved(matrix.height(), matrix.width())
}

impl<F: PluginField> ZkpolyDft<F> {
    /// Uses this field, from [`plugin_field`], and so its context.
    pub fn new(field: Field<F>) -> Self {
        Self { field: field.into() }
    }

    /// Each column's value at `point`, from its values on the coset `shift * H` in natural order. This is Plonky3's
    /// `interpolate_coset`.
    pub fn interpolate_coset<E: ExtensionField<F>>(&self, values: RowMajorMatrixView<F>, shift: F, point: E) -> Vec<E> {
        let field = or_panic(extension(self.field()));
        or_panic(field.evaluate_from_values(shape_of(&values), values.values, Some(shift), &[point]))
    }

    pub(crate) fn field(&self) -> &Field<F> {
        self.field.get_or_init(|| or_panic(Context::shared().and_then(plugin_field)))
    }

    #[instrument(name = "zkpoly extension", level = "debug", skip_all)]
    pub(crate) fn extend(
        &self,
        matrix: RowMajorMatrix<F>,
        added_bits: usize,
        shift: F,
        copies: &DeviceCopies<F>,
    ) -> Result<Extended<F>> {
        assert!(added_bits <= F::TWO_ADICITY, "added_bits is {added_bits}, but the limit is {}", F::TWO_ADICITY);
        let (field, blowup, width) = (self.field(), 1 << added_bits, matrix.width);
        let shape = shape_of(&matrix).ordered(Natural, Reversed);
        let mut values = matrix.values;
        let extend = |place| field.extend(shape, &values, blowup, Some(shift), place);
        let on_device = match field.place_for(values.len().saturating_mul(blowup)) {
            Place::Device => if_room(extend(Place::Device))?,
            Place::Host => None,
        };
        let grows_in_place = field.backend() == Backend::Cpu && values.len() >= IN_PLACE_ELEMENTS;
        match (&on_device, field.root(shape.length.saturating_mul(blowup))) {
            (Some(extended), _) => values = extended.copy_into(values)?,
            (None, Some(root)) if grows_in_place => {
                // In bit-reversed order, the large coset is these cosets of the small subgroup, one after another.
                let mut shifts: Vec<F> = root.shifted_powers(shift).take(blowup).collect();
                reverse_slice_index_bits(&mut shifts);
                field.move_to_cosets(shape, &mut values, &shifts)?;
            }
            (None, _) => values = copies.making_room(|| extend(Place::Host))?.into_vec()?,
        }
        Ok(Extended { matrix: RowMajorMatrix::new(values, width), on_device })
    }

    fn forward_vector(&self, mut vector: Vec<F>, shift: Option<F>) -> Vec<F> {
        or_panic(self.field().ntt(Shape::contiguous(vector.len(), 1), &mut vector, shift));
        vector
    }

    fn forward(&self, mut matrix: RowMajorMatrix<F>, shift: Option<F>) -> BitReversedMatrixView<RowMajorMatrix<F>> {
        or_panic(self.field().ntt(shape_of(&matrix).ordered(Natural, Reversed), &mut matrix.values, shift));
        matrix.bit_reverse_rows()
    }

    fn inverse(&self, mut matrix: RowMajorMatrix<F>, shift: Option<F>) -> RowMajorMatrix<F> {
        or_panic(self.field().intt(shape_of(&matrix), &mut matrix.values, shift));
        matrix
    }
}

impl<F: PluginField> TwoAdicSubgroupDft<F> for ZkpolyDft<F> {
    // FRI commits to bit-reversed rows, so undoing this view costs it nothing.
    type Evaluations = BitReversedMatrixView<RowMajorMatrix<F>>;

    fn dft(&self, vector: Vec<F>) -> Vec<F> {
        self.forward_vector(vector, None)
    }

    fn coset_dft(&self, vector: Vec<F>, shift: F) -> Vec<F> {
        self.forward_vector(vector, Some(shift))
    }

    fn dft_batch(&self, matrix: RowMajorMatrix<F>) -> Self::Evaluations {
        self.forward(matrix, None)
    }

    fn coset_dft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> Self::Evaluations {
        self.forward(matrix, Some(shift))
    }

    fn idft_batch(&self, matrix: RowMajorMatrix<F>) -> RowMajorMatrix<F> {
        self.inverse(matrix, None)
    }

    fn coset_idft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> RowMajorMatrix<F> {
        self.inverse(matrix, Some(shift))
    }

    fn coset_lde_batch(&self, matrix: RowMajorMatrix<F>, added_bits: usize, shift: F) -> Self::Evaluations {
        or_panic(self.extend(matrix, added_bits, shift, &DeviceCopies::default())).matrix.bit_reverse_rows()
    }
}
