//! Times several runs against each other.

use super::{Outcome, Run};
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
/// A turn lasts this long, and at least two runs, so that caches and threads are warm.
const TURN: Duration = Duration::from_millis(30);
/// Lets the threads of the one before stop spinning.
const PAUSE: Duration = Duration::from_millis(5);

/// The least milliseconds of each. They take turns, so that a busy moment hits all alike.
pub fn least_times(runs: &mut [Box<dyn Run + '_>]) -> Outcome<Vec<f64>> {
    let mut least = vec![f64::INFINITY; runs.len()];
    for _ in 0..ROUNDS {
        for (run, least) in runs.iter_mut().zip(&mut least) {
            std::thread::sleep(PAUSE);
            let (turn, mut count) = (Instant::now(), 0);
            while count < 2 || turn.elapsed() < TURN {
                let start = Instant::now();
                run.run()?;
                *least = least.min(start.elapsed().as_secs_f64() * 1e3);
                count += 1;
            }
        }
    }
    Ok(least)
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// Whether the command line asks for `name`: it has a part of it, or no names at all.
pub fn is_wanted(name: &str) -> bool {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    words.is_empty() || words.iter().any(|word| name.contains(&word.to_lowercase()))
}
