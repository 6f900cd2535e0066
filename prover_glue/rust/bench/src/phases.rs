//! Splits the time of a Plonky3 proof by the prover's own tracing spans.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracing::span::Id;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};

pub const NAMES: [&str; 6] = ["Extension", "Opening", "Hashing", "Constraints", "FRI folding", "Other"];
const OTHER: usize = NAMES.len() - 1;

pub type Times = [Duration; NAMES.len()];

fn phase_of(span: &str) -> Option<usize> {
    match span {
        "commit to trace data" | "commit to quotient poly chunks" => Some(0),
        "open" => Some(1),
        "build merkle tree" => Some(2),
        "quotient_values" => Some(3),
        "FRI prover" => Some(4),
        _ => None,
    }
}

/// Time counts towards the innermost open phase.
struct Clock {
    times: Times,
    open: Vec<usize>,
    since: Instant,
}

impl Clock {
    fn tick(&mut self) -> &mut Self {
        let now = Instant::now();
        self.times[self.open.last().copied().unwrap_or(OTHER)] += now - self.since;
        self.since = now;
        self
    }
}

struct Recorder(Arc<Mutex<Clock>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        phase_of(metadata.name()).is_some()
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let phase = context.metadata(id).and_then(|metadata| phase_of(metadata.name()));
        self.0.lock().unwrap().tick().open.push(phase.unwrap_or(OTHER));
    }

    fn on_exit(&self, _: &Id, _: Context<'_, S>) {
        self.0.lock().unwrap().tick().open.pop();
    }
}

pub fn record<T>(work: impl FnOnce() -> T) -> (T, Times) {
    let clock = Arc::new(Mutex::new(Clock { times: Times::default(), open: Vec::new(), since: Instant::now() }));
    let result = tracing::subscriber::with_default(Registry::default().with(Recorder(clock.clone())), work);
    let times = clock.lock().unwrap().tick().times;
    (result, times)
}
