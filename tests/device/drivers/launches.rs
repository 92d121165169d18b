//! What the driver is asked for.

use super::on_stand_in;
use crate::kernels::{add, fill, nothing};
use crate::printing::{flood, lines};
use crate::{device, heap};
use kernarg::__private::printing::{Format, line};
use kernarg::abi::print::{DROPPED, LINES, RETIRED, SLOT_WORDS};
use kernarg::prelude::*;
use kernarg_device::print::Kind;
use kernarg_stand_in::{Dispatch, driver};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

/// The calls that `work` makes, and how often.
pub fn calls_in(work: impl FnOnce() -> kernarg::Result<()>) -> Vec<(&'static str, usize)> {
    driver().calls.clear();
    work().unwrap();
    driver().calls.clone().into_iter().collect()
}

#[test]
fn the_grid_reaches_the_driver() {
    on_stand_in(|_| {
        let (device, (sender, seen)) = (device(), mpsc::channel());
        let report = move |it: &Dispatch| sender.send((it.count, it.workgroup)).unwrap();
        driver().kernels.insert("nothing".into(), Arc::new(report));
        nothing::launch(&device, Grid::cover([9, 6, 20]).workgroup([8, 2, 4]))?;
        assert!(seen.try_recv().is_err(), "the launch waited");
        device.synchronize()?;
        assert_eq!(seen.try_recv(), Ok(([2, 3, 5], [8, 2, 4])));
        Ok(())
    });
}

#[kernel]
fn roomy(
    mut group: Group,
    mut own: Shared<[u32; 256]>,
    mut added: Shared<[u32]>,
    mut y: PerGroup<u32>,
) {
    group.phase((&mut own, &mut added), |at, (own, added)| (*own, *added) = (at.x() as u32, 1));
    let sum = own.iter().chain(added.iter()).fold(0, |sum, value| sum ^ value);
    group.set(&mut y, sum);
}

/// CUDA refuses more than 48 KiB unless the function has been allowed it.
#[test]
fn workgroup_memory_reaches_the_driver() {
    on_stand_in(|_| {
        let (device, (sender, seen)) = (device(), mpsc::channel());
        let report = move |it: &Dispatch| sender.send(it.memory).unwrap();
        driver().kernels.insert("roomy".into(), Arc::new(report));
        let grid = Grid::workgroups(1).workgroup_memory(60 << 10);
        roomy::launch(&device, grid, &mut device.zeros(1)?)?;
        assert_eq!(seen.try_recv(), Ok(60 << 10));
        Ok(())
    });
}

#[test]
fn a_warm_launch_or_replay_is_one_command() {
    on_stand_in(|_| {
        let (device, grid) = (device(), Grid::cover(1));
        let (x, mut y, mut graph) = (device.upload(&[1])?, device.zeros(1)?, Graph::new());
        for _ in 0..3 {
            graph.record(add::prepare(&device, grid, &x, &mut y)?);
        }
        graph.replay(&device)?;
        assert_eq!(calls_in(|| add::launch(&device, grid, &x, &mut y)), [("launch", 1)]);
        assert_eq!(
            calls_in(|| graph.replay(&device)),
            [("capture_status", 1), ("graph_launch", 1)]
        );
        assert_eq!(y.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn an_event_is_polled_without_a_wait() {
    on_stand_in(|_| {
        let device = device();
        let (_y, event) = (device.zeros::<u8>(1)?, device.event()?);
        assert_eq!([(); 3].map(|()| event.has_happened().unwrap()), [false, false, true]);
        Ok(())
    });
}

#[test]
fn short_lived_threads_on_a_lasting_stream_leak_nothing() {
    on_stand_in(|_| {
        let device = device();
        let (stream, x, mut y) = (device.stream()?, device.upload(&[1])?, device.zeros(1)?);
        let mut live_after = |rounds| {
            for _ in 0..rounds {
                let launch = || add::launch(&stream, Grid::cover(1), &x, &mut y);
                std::thread::scope(|scope| scope.spawn(launch).join()).unwrap()?;
                y.to_vec()?;
            }
            Ok::<_, kernarg::Error>(driver().live())
        };
        assert_eq!(live_after(3)?, live_after(20)?);
        Ok(())
    });
}

#[test]
fn rounds_of_everything_leak_nothing() {
    on_stand_in(|_| {
        let (device, grid) = (device(), Grid::cover(1));
        let x = device.upload(&[1])?;
        let round = || {
            let (stream, mut graph) = (device.stream()?, Graph::new());
            let (mut y, mut pinned) = (stream.zeros(1)?, stream.pinned(1)?);
            graph.record(add::prepare(&device, grid, &x, &mut y)?).replay(&stream)?;
            fill::launch(&device, grid, 1, &mut y)?;
            stream.wait_for(&device.event()?)?;
            stream.copy(&y, &mut pinned)?;
            device.synchronize()
        };
        let rounds = |count| {
            for _ in 0..count {
                std::thread::scope(|scope| scope.spawn(round).join()).unwrap().unwrap();
                round().unwrap();
            }
            (driver().live(), heap::BYTES.load(Relaxed))
        };
        let ((objects, bytes), later) = (rounds(10), rounds(300));
        assert_eq!(later.0, objects);
        assert!(
            later.1.wrapping_sub(bytes).cast_signed() < 300,
            "{bytes} bytes became {}",
            later.1
        );
        Ok(())
    });
}

kernarg::__private::submit!(Format {
    number: 2,
    print: |values| line(format_args!("> {:x} {}", values[0], values[1])),
    text: "> {:x} {}",
    names: &["", ""],
});

#[test]
fn the_host_reads_the_ring_of_lines_around_its_end() {
    let runs = on_stand_in(|_| {
        let device = device();
        // SAFETY: this writes the ring as the GPU code does, and the host is waiting.
        let send = |dispatch: &Dispatch| unsafe {
            let ring = dispatch.address_in("print").unwrap().cast::<[u64; SLOT_WORDS]>();
            let first = (*ring)[RETIRED] - (*ring)[DROPPED];
            for line in first..first + 3000 {
                let slot = &mut *ring.add(1 + line as usize % LINES);
                assert_eq!(slot[0], 0, "the host has not freed the slot");
                slot[..6].copy_from_slice(&[2, Kind::I16 as u64, u64::MAX, u64::MAX, line, 0]);
            }
            (*ring)[DROPPED] += 5;
        };
        driver().kernels.insert("flood".into(), Arc::new(send));
        for dropped in [5, 10] {
            flood::launch(&device, Grid::cover(1))?;
            device.synchronize()?;
            assert_eq!(kernarg::dropped_lines(), dropped);
        }
        Ok(())
    });
    let mut expected: Vec<_> = (0..6000).map(|line| format!("ffff {line}")).collect();
    expected.sort();
    for [printed, warnings] in runs {
        assert_eq!(lines(&printed), expected);
        assert_eq!(warnings.matches("`flood` dropped 5 lines").count(), 2, "{warnings}");
    }
}
