//! Prints `stwo.txt`, with the transforms of stwo's CPU backend.

use stwo::core::circle::{CirclePoint, M31_CIRCLE_GEN};
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::CpuBackend;
use stwo::prover::poly::circle::CircleCoefficients;

fn print_case(operation: &str, length: usize, settings: &str, elements: &[(&str, &[M31])]) {
    println!("\noperation {operation}\nfield mersenne31\ndomain circle\nlength {length}\nbatch 1\n{settings}");
    for (key, values) in elements {
        let words: Vec<String> = values.iter().map(|value| format!("{:08x}", value.0.swap_bytes())).collect();
        println!("{key} {}", words.join(" "));
    }
}

fn main() {
    println!("# Made by make_stwo/main.rs, with stwo 2.3.0.");
    let root = ("root", &[M31_CIRCLE_GEN.x, M31_CIRCLE_GEN.y][..]);
    let point = CirclePoint::<QM31>::get_point(98989892);
    let coordinates = [point.x.to_m31_array(), point.y.to_m31_array()].concat();
    let points = ("points", &coordinates[..]);
    for log_size in [2, 6] {
        let length = 1 << log_size;
        let coefficients: Vec<M31> = (0..length).map(|i| M31::from(i + 2).inverse()).collect();
        let polynomial = CircleCoefficients::<CpuBackend>::new(coefficients.clone());
        let on = |log_size| polynomial.evaluate(CanonicCoset::new(log_size).circle_domain());
        let (values, in_domain_order) = (on(log_size).values, on(log_size).bit_reverse().values);
        let opened = ("output", &polynomial.eval_at_point(point).to_m31_array()[..]);

        print_case("ntt", length, "order nr", &[root, ("input", &coefficients), ("output", &values)]);
        print_case("intt", length, "order nn", &[root, ("input", &in_domain_order), ("output", &coefficients)]);
        let extended = on(log_size + 1).values;
        print_case("extend", length, "blowup 2\norder rr", &[root, ("input", &values), ("output", &extended)]);
        print_case("evaluate", length, "degree 4", &[points, ("input", &coefficients), opened]);
        print_case("evaluate_values", length, "degree 4\norder rn", &[root, points, ("input", &values), opened]);
    }
}
