use p3_circle::{CircleDomain, CircleEvaluations, Point};
use p3_commit::PolynomialSpace;
use p3_field::extension::BinomialExtensionField;
use p3_field::{BasedVectorSpace, ExtensionField, PrimeCharacteristicRing, PrimeField32};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_mersenne_31::{Mersenne31, QM31};
use zkpoly::Order::{Natural, Reversed};
use zkpoly::{Circle, Context, Form, Modulus, Shape, Status};
use zkpoly_circuits::resident_and_host_contexts;
use zkpoly_plonky3::ZkpolyCircle;

type Domain = CircleDomain<Mersenne31>;

/// The first entry is 0, stored as the modulus.
fn sample(height: usize, width: usize) -> RowMajorMatrix<Mersenne31> {
    let entries = (0..height * width).map(|i| -Mersenne31::from_usize(i).exp_u64(1001));
    RowMajorMatrix::new(entries.collect(), width)
}

fn sample_point<E: ExtensionField<Mersenne31>>() -> Point<E> {
    Point::from_projective_line(E::from_basis_coefficients_fn(|k| Mersenne31::from_usize(1000 + k)))
}

fn check(ours: &ZkpolyCircle, domain: Domain, targets: [Domain; 3], width: usize) {
    let stock = CircleEvaluations::from_natural_order(domain, sample(domain.size(), width));
    let values = stock.clone().to_cfft_order().to_row_major_matrix();
    let coefficients = stock.clone().interpolate();
    assert_eq!(ours.interpolate(domain, values.clone()).unwrap(), coefficients);
    for target in targets {
        let extended = stock.clone().extrapolate(target).to_cfft_order();
        assert_eq!(ours.extrapolate(domain, values.as_view(), target).unwrap(), extended);
        assert_eq!(ours.evaluate(target, coefficients.clone()).unwrap(), extended);
    }
    let quartic = sample_point::<QM31>();
    assert_eq!(ours.evaluate_at_point(domain, values.as_view(), quartic).unwrap(), stock.evaluate_at_point(quartic));
    let cubic = sample_point::<BinomialExtensionField<Mersenne31, 3>>();
    assert_eq!(ours.evaluate_at_point(domain, values.as_view(), cubic).unwrap(), stock.evaluate_at_point(cubic));
}

#[test]
fn standard_domains_and_quotient_chunks_equal_stock() {
    for context in resident_and_host_contexts() {
        let ours = ZkpolyCircle::new(&context).unwrap();
        for (log_size, width) in [(1, 2), (2, 1), (3, 70), (7, 33), (12, 3)] {
            let chunk = |log_size| Domain::standard(log_size + 2).split_domains(4)[3];
            let targets = [Domain::standard(log_size), Domain::standard(log_size + 2), chunk(log_size + 1)];
            check(&ours, Domain::standard(log_size), targets, width);
            check(&ours, chunk(log_size), targets, width);
        }
    }
}

#[test]
fn the_librarys_default_generator_and_quartic_are_plonky3s() {
    let words = |elements: &[Mersenne31]| elements.iter().map(Mersenne31::as_canonical_u32).collect::<Vec<_>>();
    let field = Context::shared().unwrap().field::<u32>(Modulus::Named("mersenne31".into()), Form::Plain).unwrap();
    let (coefficients, point) = (sample(256, 1), sample_point::<QM31>());
    let stock = CircleEvaluations::evaluate(Domain::standard(8), coefficients.clone());

    let (shape, mut data) = (Shape::contiguous(256, 1), words(&coefficients.values));
    let parts = |element: QM31| <[u32; 4]>::try_from(words(element.as_basis_coefficients_slice())).unwrap();
    let opened = field.extension::<4>().unwrap().circle_evaluate(shape, &data, &[[point.x, point.y].map(parts)]);
    assert_eq!(opened.unwrap(), [parts(stock.evaluate_at_point(point)[0])]);
    field.circle_fft(shape.ordered(Natural, Reversed), &mut data, Circle::default()).unwrap();
    assert_eq!(data, words(&stock.to_cfft_order().values));
}

#[test]
fn a_matrix_must_fit_its_domain() {
    let ours = ZkpolyCircle::new(Context::shared().unwrap()).unwrap();
    assert_eq!(ours.interpolate(Domain::standard(3), sample(4, 1)).unwrap_err().status, Status::BadSize);
    assert_eq!(ours.evaluate(Domain::standard(3), sample(16, 1)).unwrap_err().status, Status::BadSize);
}
