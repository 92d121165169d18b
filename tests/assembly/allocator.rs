//! The allocator against a naive model, which keeps lists where the allocator keeps counts.

use fastrand::Rng;
use kernarg_abi::Target;
use kernarg_abi::registers::{Allocator, File, Parity, Range, Request, Strategy};

struct Model {
    file: File,
    held: Vec<Range>,
    forbidden: Vec<Range>,
    cursor: usize,
    peak: usize,
}

fn meet(a: Range, b: Range) -> bool {
    a.start.max(b.start) < (a.start + a.len).min(b.start + b.len)
}

/// A register's bank and bundle, written out for each file.
fn bank_and_bundle(file: File, register: usize) -> Option<(usize, usize)> {
    match file {
        File::XE_LP => Some((register & 1, register >> 1 & 7)),
        File::XE_HPG => Some((register >> 1 & 1, register >> 2 & 15)),
        File::XE_HPC => Some((register & 1, register >> 1 & 15)),
        _ => None,
    }
}

impl Model {
    fn cost(&self, range: Range, other: Range) -> usize {
        let [a, b] =
            [range, other].map(|at| bank_and_bundle(self.file, at.start / self.file.pieces));
        a.zip(b).map_or(0, |(a, b)| usize::from(a.0 == b.0) + usize::from(a == b))
    }

    /// Makes one random request of both.
    fn allocate(&mut self, real: &mut Allocator, rng: &mut Rng) -> Option<Range> {
        let (pieces, capacity) = (self.file.pieces, self.file.registers * self.file.pieces);
        let most = if rng.bool() { 4 } else { capacity / 6 + 2 };
        let (len, align) = (rng.usize(1..most), 1 << rng.usize(..4));
        let parity = rng.choice([None, None, Some(0), Some(1)]).unwrap();
        let (compatible, others): (Vec<_>, Vec<_>) =
            self.held.iter().copied().partition(|_| rng.usize(..12) == 0);
        let apart: Vec<_> = self.held.iter().copied().filter(|_| rng.usize(..4) == 0).collect();
        let round_robin = rng.bool();

        let mut candidates: Vec<_> =
            (0..capacity).map(|start| self.file.range(start, len)).collect();
        candidates.rotate_left(if round_robin { self.cursor % capacity } else { 0 });
        candidates.retain(|&range| {
            let (first, last) = (range.start / pieces, (range.start + len - 1) / pieces);
            range.start % align == 0
                && range.start + len <= capacity
                && parity.is_none_or(|parity| first % 2 == parity)
                && (first == last || range.start % pieces == 0)
                && !others.iter().chain(&self.forbidden).any(|&other| meet(range, other))
        });
        let cost = |&range: &Range| apart.iter().map(|&at| self.cost(range, at)).sum::<usize>();
        let expected = candidates.into_iter().min_by_key(cost);

        let mut request =
            Request::new(len).aligned(align).apart_from(&apart).overlapping(&compatible);
        if let Some(parity) = parity {
            request = request.parity([Parity::Even, Parity::Odd][parity]);
        }
        real.set_strategy(if round_robin { Strategy::RoundRobin } else { Strategy::FirstFit });
        assert_eq!(real.allocate(&request), expected, "{request:?}");
        self.cursor = expected.map_or(self.cursor, |range| range.start + len);
        expected
    }
}

#[test]
fn agrees_with_a_naive_model() {
    let amd = [File::scalar(Target::Gfx942), File::VECTOR];
    let intel = [File::XE_LP, File::XE_HPG, File::XE_HPC, File::XE_ADDRESS, File::XE_HPC_FLAGS];
    let (mut granted, mut refused, mut shared) = (0, 0, 0);
    for (seed, &file) in (0..28).zip(amd.iter().chain(&intel).cycle()) {
        let (mut rng, mut real) = (Rng::with_seed(seed), Allocator::new(file));
        let mut model = Model { file, held: vec![], forbidden: vec![], cursor: 0, peak: 0 };
        for _ in 0..120 {
            let start = rng.usize(..file.capacity());
            let some = file.range(start, rng.usize(1..=(file.capacity() - start).min(3)));
            let new = match rng.usize(..40) {
                0 => {
                    real.forbid(some);
                    model.forbidden.push(some);
                    None
                }
                1..4 => {
                    let free = !model.held.iter().any(|&held| meet(held, some));
                    assert_eq!(real.claim(some), free);
                    free.then_some(some)
                }
                4..16 if !model.held.is_empty() => {
                    real.release(model.held.swap_remove(rng.usize(..model.held.len())));
                    None
                }
                _ => {
                    let range = model.allocate(&mut real, &mut rng);
                    *if range.is_some() { &mut granted } else { &mut refused } += 1;
                    range
                }
            };
            if let Some(range) = new {
                shared += usize::from(model.held.iter().any(|&held| meet(held, range)));
                model.peak = model.peak.max((range.start + range.len - 1) / file.pieces + 1);
                model.held.push(range);
            }
            assert_eq!(real.registers_used(), model.peak);
            assert_eq!(real.forbids(some), model.forbidden.iter().any(|&at| meet(at, some)));
        }
    }
    assert!(granted > 500 && refused > 100 && shared > 50, "{granted}, {refused}, {shared}");
}

#[test]
fn allocates_in_a_constant() {
    const RANGES: [Range; 3] = {
        let mut general = Allocator::new(File::XE_HPC);
        assert!(general.claim(File::XE_HPC.range(0, 33)));
        let qword = general.allocate(&Request::new(4).aligned(4)).unwrap();
        let apart = general.allocate(&Request::new(1).apart_from(&[qword])).unwrap();
        [qword, apart, general.allocate(&Request::new(32).parity(Parity::Odd)).unwrap()]
    };
    assert_eq!(RANGES.map(|range| range.to_string()), ["r1.4", "r2.0", "r3.0"]);
}

#[test]
#[should_panic(expected = "not held")]
fn a_second_release_panics() {
    let mut flags = Allocator::new(File::XE_FLAGS);
    let flag = flags.allocate(&Request::new(1)).unwrap();
    flags.release(flag);
    flags.release(flag);
}
