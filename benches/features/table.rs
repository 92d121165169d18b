//! Times each feature beside its floor, and prints the rows.

use crate::Outcome;
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
/// A batch lasts about this long, unless one run is longer.
const BATCH: Duration = Duration::from_millis(2);

/// Plain Rust that does the same job, and what it is called.
pub type Floor<'a> = (&'a str, &'a mut dyn FnMut() -> Outcome);

/// The ratios to the floors so far.
#[derive(Default)]
pub struct Table(serde_json::Map<String, serde_json::Value>);

impl Table {
    /// The least time of each. They take turns, so that a busy moment hits both alike.
    pub fn time(
        &mut self,
        name: &str,
        ours: &mut dyn FnMut() -> Outcome,
        mut floor: Option<Floor<'_>>,
    ) -> Outcome {
        let (mut least, mut least_floor) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..ROUNDS {
            least = least.min(batch(ours)?);
            if let Some((_, floor)) = &mut floor {
                least_floor = least_floor.min(batch(floor)?);
            }
        }
        self.add(name, least, floor.map(|(name, _)| (name, least_floor)));
        Ok(())
    }

    /// A row of seconds.
    pub fn add(&mut self, name: &str, ours: f64, floor: Option<(&str, f64)>) {
        let show = |seconds: f64| format!("{:.1?}", Duration::from_secs_f64(seconds));
        print!("{name:<40}{:>9}", show(ours));
        if let Some((what, floor)) = floor {
            print!("{:>10}{:>7.2}  {what}", show(floor), ours / floor);
            self.0.insert(name.into(), (ours / floor).into());
        }
        println!();
    }

    pub fn finish(self) {
        println!("{}", serde_json::Value::from(self.0));
    }
}

/// The seconds for one run. The clock is read only as the count doubles.
fn batch(run: &mut dyn FnMut() -> Outcome) -> Outcome<f64> {
    let (start, mut count) = (Instant::now(), 0);
    while count == 0 || start.elapsed() < BATCH {
        (0..=count).try_for_each(|_| run())?;
        count = 2 * count + 1;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(count))
}
