//! Measures and reports.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;

/// How long to repeat a measurement.
#[derive(Clone, Copy)]
pub struct Timer(pub Duration);

impl Timer {
    /// The least time of `run` on a fresh input, after one run to warm up, and the digest of the last result.
    pub fn fastest<I, O, D>(
        self,
        input: impl Fn() -> I,
        run: impl Fn(I) -> O,
        digest: impl Fn(O) -> D,
    ) -> (Duration, D) {
        drop(run(input()));
        let (begin, mut least) = (Instant::now(), Duration::MAX);
        loop {
            let input = black_box(input());
            let start = Instant::now();
            let output = black_box(run(input));
            least = least.min(start.elapsed());
            if begin.elapsed() >= self.0 {
                return (least, digest(output));
            }
        }
    }
}

/// A copy with room to grow by `blowup`, which is how Plonky3's trace generators allocate.
pub fn copy_of<T: Copy + Send + Sync>(elements: &[T], blowup: usize) -> Vec<T> {
    let mut copy = Vec::with_capacity(elements.len() * blowup);
    copy.par_extend(elements.par_iter().with_min_len(1 << 20).copied());
    copy
}

/// Our time against the fastest stock one.
pub struct Comparison {
    stock_name: &'static str,
    stock: Duration,
    ours: Duration,
}

/// A stock implementation's name, time and digest.
pub type Rival<D> = (&'static str, (Duration, D));

impl Comparison {
    /// Panics if any result differs from ours.
    pub fn new<D: PartialEq>(rivals: impl IntoIterator<Item = Rival<D>>, (ours, digest): (Duration, D)) -> Self {
        let checked = rivals.into_iter().map(|(stock_name, (stock, theirs))| {
            assert!(theirs == digest, "the result differs from that of {stock_name}");
            Self { stock_name, stock, ours }
        });
        checked.min_by_key(|comparison| comparison.stock).expect("there is a stock implementation")
    }

    pub fn ratio(&self) -> f64 {
        self.stock.div_duration_f64(self.ours)
    }

    pub fn print_header() {
        println!("| Case | Stock | Stock ms | zkpoly ms | Ratio |\n|---|---|---|---|---|");
    }

    pub fn print(&self, case: &str) {
        let (stock, ours) = (milliseconds(self.stock), milliseconds(self.ours));
        println!("| {case} | {} | {stock:.4} | {ours:.4} | {:.2} |", self.stock_name, self.ratio());
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
