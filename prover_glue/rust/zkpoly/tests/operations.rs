//! The safe interface, against schoolbook arithmetic on BabyBear.

use std::thread;

use zkpoly::Order::{Natural, Reversed};
use zkpoly::{Backend, Context, ContextOptions, Field, FieldLayout, Form, Modulus, Opening, Place, Shape, Status};

const P: u64 = 0x7800_0001;
const SHIFT: u32 = 31;

fn times(left: u32, right: u32) -> u32 {
    (u64::from(left) * u64::from(right) % P) as u32
}

fn plus(left: u32, right: u32) -> u32 {
    ((u64::from(left) + u64::from(right)) % P) as u32
}

fn minus(left: u32, right: u32) -> u32 {
    plus(left, P as u32 - right)
}

fn power(base: u32, exponent: u64) -> u32 {
    (0..64).rev().fold(1, |x, bit| times(times(x, x), if exponent >> bit & 1 == 1 { base } else { 1 }))
}

fn root(order: u64) -> u32 {
    power(31, (P - 1) / order)
}

fn horner(coefficients: &[u32], point: u32) -> u32 {
    coefficients.iter().rev().fold(0, |sum, &coefficient| plus(times(sum, point), coefficient))
}

fn values(coefficients: &[u32], shift: u32, order: u64) -> Vec<u32> {
    (0..order).map(|i| horner(coefficients, times(shift, power(root(order), i)))).collect()
}

fn sample(count: usize) -> Vec<u32> {
    (0..count as u64).map(|i| power(7, i * i + 40)).collect()
}

fn context() -> Context {
    Context::new(ContextOptions::default()).unwrap()
}

fn babybear(context: &Context) -> Field<u32> {
    context.field(Modulus::Named("babybear".into()), Form::Plain).unwrap()
}

#[test]
fn transforms_follow_the_shape_and_the_shift() {
    let (field, coefficients) = (babybear(&context()), sample(4));
    let expected = values(&coefficients, SHIFT, 4);
    let matrix: Vec<u32> = coefficients.iter().flat_map(|&x| [x, 0]).collect();
    let shape = Shape::interleaved(4, 2);

    let mut data = matrix.clone();
    field.ntt(shape.ordered(Natural, Reversed), &mut data, Some(SHIFT)).unwrap();
    assert_eq!(data, [expected[0], 0, expected[2], 0, expected[1], 0, expected[3], 0]);
    field.intt(shape.ordered(Reversed, Natural), &mut data, Some(SHIFT)).unwrap();
    assert_eq!(data, matrix);

    let mut data = values(&coefficients, 1, 4);
    field.move_to_coset(Shape::contiguous(4, 1), &mut data, SHIFT).unwrap();
    assert_eq!(data, expected);

    for shifts in [&[SHIFT][..], &[SHIFT, 1, 5]] {
        let mut data = values(&coefficients, 1, 4);
        field.move_to_cosets(Shape::contiguous(4, 1), &mut data, shifts).unwrap();
        assert_eq!(data, shifts.iter().flat_map(|&shift| values(&coefficients, shift, 4)).collect::<Vec<_>>());
    }
}

#[test]
fn an_extension_is_opened_where_it_lies() {
    let (field, coefficients, point) = (babybear(&context()), sample(8), 12345);
    for place in [Place::Host, Place::Device] {
        let subgroup = values(&coefficients, 1, 8);
        let extended = field.extend(Shape::contiguous(8, 1), &subgroup, 2, Some(SHIFT), place).unwrap();
        assert_eq!(extended.place(), place);
        assert_eq!(extended.copy_into(vec![1]).unwrap(), values(&coefficients, SHIFT, 16));

        let shape = Shape::contiguous(16, 1);
        let opened = field.evaluate_from_values(shape, &extended, Some(SHIFT), &[point]).unwrap();
        assert_eq!(opened, [horner(&coefficients, point)]);

        let opening = Opening { point, values: &opened, challenge: 5, factor: 3 };
        let mut sum = field.quotient(shape, &extended, Some(SHIFT), &opening, place).unwrap();
        field.add_quotient(shape, &extended, Some(SHIFT), &Opening { factor: 4, ..opening }, &mut sum).unwrap();
        let divided: Vec<u32> = (1..8).map(|i| times(7, horner(&coefficients[i..], point))).collect();
        assert_eq!(sum.into_vec().unwrap(), values(&divided, SHIFT, 16));
    }
}

#[test]
fn points_may_be_in_an_extension() {
    let field = babybear(&context()).extension::<4>().unwrap();
    // Plonky3's quartic extension has x^4 = 11.
    let opened = field.evaluate(Shape::contiguous(6, 1), &vec![1, 2, 3, 4, 5, 6], &[[0, 1, 0, 0]]).unwrap();
    assert_eq!(opened, [[1 + 5 * 11, 2 + 6 * 11, 3, 4]]);
}

#[test]
fn pointwise_operations_work_on_the_device() {
    let (field, x, y) = (babybear(&context()), sample(5), vec![2, 3, 5, 7, 11]);
    let mut data = field.upload(&x).unwrap();
    field.add(&mut data, &y).unwrap();
    field.multiply(&mut data, &y).unwrap();
    field.subtract(&mut data, &x).unwrap();
    field.scale(&mut data, 9, Some(2)).unwrap();
    field.invert(&mut data).unwrap();
    let expected = |i: usize| power(times(minus(times(plus(x[i], y[i]), y[i]), x[i]), 9 << i), P - 2);
    assert_eq!(data.into_vec().unwrap(), (0..5).map(expected).collect::<Vec<_>>());
}

#[test]
fn an_empty_batch_is_no_work() {
    let field = babybear(&context());
    field.ntt(Shape::contiguous(8, 0), &mut Vec::new(), None).unwrap();
    let extended = field.extend(Shape::contiguous(8, 0), &field.upload(&[]).unwrap(), 2, None, Place::Device);
    assert_eq!(extended.unwrap().into_vec().unwrap(), []);
}

#[test]
fn the_callers_roots_are_used_and_checked() {
    let field = babybear(&context()).with_roots(&[1, 1, power(root(4), 3)]);
    let mut data = vec![0, 1, 0, 0];
    field.ntt(Shape::contiguous(4, 1), &mut data, None).unwrap();
    assert_eq!(Some(data[1]), field.root(4));
    assert_ne!(data[1], root(4));
    assert_eq!(field.ntt(Shape::contiguous(2, 2), &mut data, None).unwrap_err().status, Status::BadScalar);
    assert_eq!(field.ntt(Shape::contiguous(8, 1), &mut sample(8), None).unwrap_err().status, Status::BadSize);
}

#[test]
fn bad_arguments_leave_the_data_alone() {
    let (field, mut data) = (babybear(&context()), sample(12));
    for (shape, shift, status, text) in [
        (Shape::contiguous(8, 1), None, Status::BadBuffer, "12 elements, but the shape needs 8"),
        (Shape::contiguous(16, 1), None, Status::BadBuffer, "12 elements, but the shape needs 16"),
        (Shape::contiguous(12, 1), None, Status::BadSize, "12"),
        (Shape::contiguous(1 << 28, 1), None, Status::BadSize, "length"),
        (Shape::contiguous(4, 3), Some(0), Status::BadScalar, "shift"),
    ] {
        let error = field.ntt(shape, &mut data, shift).unwrap_err();
        assert_eq!(error.status, status, "{error}");
        assert!(error.message.contains(text), "{error}");
        assert_eq!(data, sample(12));
    }
    let elsewhere = babybear(&context()).upload(&data).unwrap();
    assert_eq!(field.add(&mut data, &elsewhere).unwrap_err().status, Status::WrongContext);
}

#[test]
fn a_type_that_is_not_the_fields_is_refused() {
    let (context, named) = (context(), |name: &str| Modulus::Named(name.into()));
    for name in ["bn254", "no such field", "baby\0bear"] {
        assert_eq!(context.field::<u32>(named(name), Form::Plain).unwrap_err().status, Status::BadField);
    }
    let layout = || FieldLayout { modulus: named("babybear"), form: Form::Montgomery, one: 1u32, roots: Vec::new() };
    // SAFETY: any integer is a `u32`.
    assert_eq!(unsafe { context.foreign_field(layout) }.unwrap_err().status, Status::BadField);
}

#[test]
fn options_reach_the_library() {
    let options = ContextOptions { backend: Backend::Cpu, threads: Some(1), ..Default::default() };
    let context = Context::new(options).unwrap();
    babybear(&context).invert(&mut vec![2]).unwrap();
    let info = context.info().unwrap();
    assert_eq!((info.backend, info.threads, info.cpu_executions, info.cuda_executions), (Backend::Cpu, 1, 1, 0));
    assert!(Context::new(ContextOptions { backend: Backend::Cuda, device: Some(9999), ..options }).is_err());
}

#[test]
fn plans_hold_their_tables_until_cleared() {
    let context = context();
    let field = babybear(&context);
    field.ntt(Shape::contiguous(4096, 1), &mut vec![1; 4096], None).unwrap();
    context.trim().unwrap();
    let info = context.info().unwrap();
    assert_eq!(info.table_bytes > 0, info.backend == Backend::Cuda, "only the GPU keeps tables");
    field.clear_plans();
    context.trim().unwrap();
    assert_eq!(context.info().unwrap().table_bytes, 0);
}

#[test]
fn threads_share_a_field_through_more_shapes_than_it_caches() {
    let (field, coefficients) = (babybear(&context()), sample(150));
    let evaluate_all = || {
        for length in 1..=coefficients.len() {
            let opened = field.evaluate(Shape::contiguous(length, 1), &coefficients[..length], &[99]).unwrap();
            assert_eq!(opened, [horner(&coefficients[..length], 99)]);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(evaluate_all))));
}

#[test]
fn the_shared_context_is_chosen_once() {
    let chosen = context();
    chosen.clone().share().unwrap();
    babybear(Context::shared().unwrap()).invert(&mut vec![2]).unwrap();
    assert_eq!(chosen.info().unwrap().executions(), 1);
    assert_eq!(context().share().unwrap_err().status, Status::WrongContext);
}
