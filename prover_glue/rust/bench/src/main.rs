//! Times Plonky3 and arkworks with and without zkpoly, on equal threads, and prints Markdown tables.

mod arkworks;
mod circle;
mod phases;
mod plonky3;
mod stark;
mod timing;

use std::error::Error;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use zkpoly::{Context, ContextOptions, Form, Modulus, Shape};

use crate::timing::{Comparison, Timer};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// Threads for each side [default: all]
    #[arg(long, global = true, value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// How long to repeat each measurement, after a warm-up; the fastest run counts
    #[arg(long, global = true, default_value_t = 100)]
    milliseconds: u64,
    #[command(subcommand)]
    mode: Mode,
}

#[derive(Subcommand)]
enum Mode {
    /// Each step over a grid of shapes, with geometric means
    Grid {
        #[arg(long, value_delimiter = ',', default_value = "babybear,koalabear,mersenne31,goldilocks,bn254,bls12-381")]
        fields: Vec<FieldName>,
        #[arg(long, value_delimiter = ',', default_value = "dft,lde,evaluate")]
        steps: Vec<Step>,
        #[arg(long, value_delimiter = ',', default_value = "8,10,12,14,16,18,20,22,24", value_parser = log_size)]
        log_sizes: Vec<u32>,
        #[arg(long, value_delimiter = ',', default_value = "1,7,100,256")]
        widths: Vec<std::num::NonZeroUsize>,
        /// Skips shapes with a larger input
        #[arg(long, default_value_t = 1024)]
        max_mebibytes: usize,
    },
    /// Groth16's quotient, from the matrices and the assignment
    Quotient {
        #[arg(long, value_delimiter = ',', default_value = "bn254,bls12-381")]
        curves: Vec<Curve>,
        #[arg(long, value_delimiter = ',', default_value = "10,22", value_parser = log_size)]
        log_sizes: Vec<u32>,
    },
    /// Whole Groth16 proofs
    Groth16 {
        #[arg(long, value_delimiter = ',', default_value = "bn254,bls12-381")]
        curves: Vec<Curve>,
        #[arg(long, value_delimiter = ',', default_value = "10,18", value_parser = log_size)]
        log_sizes: Vec<u32>,
    },
    /// Whole Plonky3 proofs, and where their time goes
    Stark {
        #[arg(long, value_delimiter = ',', default_value = "10,20", value_parser = log_size)]
        log_sizes: Vec<u32>,
    },
    /// The cost of a call, as a transform of two elements
    Call,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FieldName {
    Babybear,
    Koalabear,
    Mersenne31,
    Goldilocks,
    Bn254,
    Bls12_381,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Curve {
    Bn254,
    Bls12_381,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Step {
    /// `dft_batch`, the circle's `evaluate`, or arkworks' `fft_in_place`
    Dft,
    /// `coset_lde_batch` or `extrapolate` with blowup 2; Plonky3 only
    Lde,
    /// `interpolate_coset` or `evaluate_at_point` at an extension point, or arkworks' `evaluate`
    Evaluate,
}

fn log_size(text: &str) -> Result<u32, String> {
    text.parse().ok().filter(|log| (2..=26).contains(log)).ok_or_else(|| "expected an integer from 2 to 26".into())
}

impl FieldName {
    /// `None` if the framework has no such step, the field no such domain, or the input is too large.
    fn compare(self, timer: Timer, step: Step, shape: (usize, usize), max_bytes: usize) -> Option<Comparison> {
        let element_bytes = match self {
            Self::Babybear | Self::Koalabear | Self::Mersenne31 => 4,
            Self::Goldilocks => 8,
            Self::Bn254 | Self::Bls12_381 => 32,
        };
        if shape.0.checked_mul(shape.1)? > max_bytes / element_bytes {
            return None;
        }
        match self {
            Self::Babybear => plonky3::compare::<p3_baby_bear::BabyBear>(timer, step, shape),
            Self::Koalabear => plonky3::compare::<p3_koala_bear::KoalaBear>(timer, step, shape),
            Self::Mersenne31 => Some(circle::compare(timer, step, shape)),
            Self::Goldilocks => plonky3::compare::<p3_goldilocks::Goldilocks>(timer, step, shape),
            Self::Bn254 => arkworks::compare::<ark_bn254::Fr>(timer, step, shape),
            Self::Bls12_381 => arkworks::compare::<ark_bls12_381::Fr>(timer, step, shape),
        }
    }
}

fn grid(timer: Timer, fields: &[FieldName], steps: &[Step], shapes: &[(u32, usize)], max_bytes: usize) {
    let mut summary = String::from("\n| Step | Shapes | Geometric mean | Least |\n|---|---|---|---|\n");
    Comparison::print_header();
    for (field, step) in fields.iter().flat_map(|field| steps.iter().map(move |step| (field, step))) {
        let ratio = |&(log_size, width): &(u32, usize)| {
            let comparison = field.compare(timer, *step, (1 << log_size, width), max_bytes)?;
            comparison.print(&format!("{field:?} {step:?} 2^{log_size} x {width}"));
            Some(comparison.ratio())
        };
        let ratios: Vec<f64> = shapes.iter().filter_map(ratio).collect();
        if let Some(least) = ratios.iter().copied().reduce(f64::min) {
            let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            summary += &format!("| {field:?} {step:?} | {} | {mean:.2} | {least:.2} |\n", ratios.len());
        }
    }
    print!("{summary}");
}

fn by_curve(label: &str, curves: &[Curve], log_sizes: &[u32], compare: impl Fn(Curve, usize) -> Comparison) {
    Comparison::print_header();
    for curve in curves {
        for log_size in log_sizes {
            compare(*curve, 1 << log_size).print(&format!("{curve:?} {label} 2^{log_size}"));
        }
    }
}

fn call_cost(timer: Timer) -> zkpoly::Result<()> {
    const CALLS: u32 = 1000;
    let field = Context::shared()?.field::<u32>(Modulus::Named("babybear".into()), Form::Plain)?;
    let calls = |mut data: Vec<u32>| (0..CALLS).try_for_each(|_| field.ntt(Shape::contiguous(2, 1), &mut data, None));
    let (time, result) = timer.fastest(|| vec![1, 2], calls, |result| result);
    result.map(|()| println!("{:?} a call", time / CALLS))
}

fn run(timer: Timer, mode: Mode) -> zkpoly::Result<()> {
    match mode {
        Mode::Grid { fields, steps, log_sizes, widths, max_mebibytes } => {
            let shapes = log_sizes.iter().flat_map(|&log| widths.iter().map(move |width| (log, width.get())));
            grid(timer, &fields, &steps, &shapes.collect::<Vec<_>>(), max_mebibytes.saturating_mul(1 << 20));
        }
        Mode::Quotient { curves, log_sizes } => by_curve("quotient", &curves, &log_sizes, |curve, rows| match curve {
            Curve::Bn254 => arkworks::compare_quotients::<ark_bn254::Fr>(timer, rows),
            Curve::Bls12_381 => arkworks::compare_quotients::<ark_bls12_381::Fr>(timer, rows),
        }),
        Mode::Groth16 { curves, log_sizes } => by_curve("proof", &curves, &log_sizes, |curve, rows| match curve {
            Curve::Bn254 => arkworks::compare_proofs::<ark_bn254::Bn254>(timer, rows),
            Curve::Bls12_381 => arkworks::compare_proofs::<ark_bls12_381::Bls12_381>(timer, rows),
        }),
        Mode::Stark { log_sizes } => stark::compare_proofs(timer, &log_sizes),
        Mode::Call => call_cost(timer)?,
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { threads, milliseconds, mode } = Arguments::parse();
    Context::new(ContextOptions { threads, ..Default::default() })?.share()?;
    let info = Context::shared()?.info()?;
    println!("{:?} backend on {}, {} threads\n", info.backend, info.description, info.threads);

    // Inside the pool, small stock steps do not pay for handing work over to it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(info.threads as usize).stack_size(16 << 20).build()?;
    pool.install(|| run(Timer(Duration::from_millis(milliseconds)), mode))?;

    let info = Context::shared()?.info()?;
    println!("\n{} executions on the CPU and {} on the GPU\n", info.cpu_executions, info.cuda_executions);
    Ok(())
}
