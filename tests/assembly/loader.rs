//! Load selection against rocRoller's rule, and loaded values against the segment.

use crate::samples;
use crate::wave::{self, Wave};
use fastrand::Rng;
use kernarg_abi::assembly::{LoadError, Loader, Loading, Template};
use kernarg_abi::{Arena, Builtin, Dwords, Entry, Layout, Plan, Signature, Target};

/// A loader of `dwords` dwords on gfx908, whose pointer is s[4:5]. Register `n` of `free` is
/// `s(16 + n)`, and no other can be allocated.
fn loader(dwords: usize, free: &[usize]) -> Loader {
    let arena = Arena::new();
    let params = (0..dwords).map(|index| (format!("d{index}"), arena.number::<u32>()));
    let frame = arena.plan(arena.signature("k", params)).frame;
    let mut loader = Loader::new(Entry { target: Target::Gfx908, frame });
    let file = loader.scalars.file();
    for register in (0..file.registers).filter(|at| !free.iter().any(|free| 16 + free == *at)) {
        loader.scalars.forbid(file.range(register, 1));
    }
    loader
}

#[test]
fn the_first_load_is_as_wide_as_rocrollers() {
    let all: &[usize] = &Vec::from_iter(0..16);
    let whole = [4, 8, 16, 32, 64].map(|end| (0..end, all, end));
    let others: [(_, &[usize], _); 5] = [
        (0..128, all, 64),
        (4..16, all, 4),
        (0..16, &[0, 1, 3, 4, 5, 6, 7, 8], 8),
        (0..16, &[1, 3, 4, 5, 6, 7, 8], 4),
        (0..16, &[4, 5, 6, 7, 8], 16),
    ];
    for (bytes, free, theirs) in whole.into_iter().chain(others) {
        let (start, end) = (Dwords(bytes.start / 4), Dwords(bytes.end / 4));
        let (load, _) = loader(end.0, free).select(start, end).unwrap();
        assert!(load.offset.0 <= bytes.start && load.end().0 >= bytes.start + theirs, "{bytes:?}");
    }
}

/// The widest load that fits the range, its offset's alignment and the free registers, repeated.
fn rocroller_loads(mut start: usize, end: usize, mut free: Vec<usize>) -> Option<usize> {
    let mut loads = 0;
    while start < end {
        let widths = [16, 8, 4, 2, 1].into_iter();
        let mut widths =
            widths.filter(|&width| start + width <= end && start.is_multiple_of(width));
        let taken = widths.find_map(|width| {
            let mut places = (0..64).step_by(width.min(4)).map(|first| first..first + width);
            places.find(|place| place.clone().all(|register| free.contains(&register)))
        })?;
        free.retain(|register| !taken.contains(register));
        (start, loads) = (start + taken.len(), loads + 1);
    }
    Some(loads)
}

#[test]
fn never_more_loads_than_rocroller() {
    let (mut rng, mut compared) = (Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let holes = rng.usize(2..30);
        let free: Vec<_> = (0..rng.usize(16..64)).filter(|_| rng.usize(..holes) > 0).collect();
        let end = rng.usize(1..36);
        let (first, size) = (rng.usize(..end), end + rng.usize(..6));
        let Some(theirs) = rocroller_loads(first, end, free.clone()) else { continue };
        let (mut loader, mut start, mut ours) = (loader(size, &free), first, 0);
        while start < end {
            let (load, _) = loader.select(Dwords(start), Dwords(end)).expect("there is room");
            (start, ours) = (load.end().dwords().0, ours + 1);
        }
        assert!(ours <= theirs, "dwords {first}..{end} of {size} into {free:?}: {ours} > {theirs}");
        compared += 1;
    }
    assert!(compared > 1000);
}

fn started(layout: Layout<'_>, names: &[&str], loading: Loading) -> Loader {
    let mut loader = Loader::new(Plan::new(layout, Target::Gfx942).entry);
    let used: Vec<_> = names.iter().map(|name| layout.argument(name).unwrap()).collect();
    loader.start(&used, loading).unwrap();
    loader
}

/// Two pointers and a `u64`, with no preload and two workgroup ids.
fn three_values(arena: &Arena) -> Layout<'_> {
    let (group, pointer) = (samples::builtin(arena, Builtin::WorkgroupId), samples::pointer(arena));
    let params = [("group", group), ("a", pointer), ("b", pointer), ("n", arena.number::<u64>())];
    let signature = Signature { preload: false, ..arena.signature("k", params) };
    let template = Template::parse("use {group.x} {group.y} {a} {b} {n}").unwrap();
    arena.plan(template.rank(arena, signature))
}

#[test]
fn eager_loading_is_one_block_that_is_freed_in_parts() {
    let arena = Arena::new();
    let layout = three_values(&arena);
    let mut loader = started(layout, &["a", "b", "n"], Loading::Eager);
    assert_eq!(
        loader.take_text(),
        "s_load_dwordx4 s[4:7], s[0:1], 0x0\ns_load_dwordx2 s[8:9], s[0:1], 0x10\ns_waitcnt lgkmcnt(0)\n"
    );
    loader.release("b");
    loader.release("n");
    assert_eq!(loader.get(&layout.argument("n").unwrap()).unwrap().to_string(), "s[6:7]");
    assert_eq!(loader.find("a").unwrap().to_string(), "s[4:5]");
}

#[test]
fn on_demand_loading_remembers_until_release() {
    let arena = Arena::new();
    let layout = three_values(&arena);
    let (mut loader, n) =
        (started(layout, &["n"], Loading::OnDemand), layout.argument("n").unwrap());
    let loads =
        |loader: &mut Loader| loader.get(&n).map(|_| loader.take_text().matches("s_load").count());
    assert_eq!(loader.take_text(), "");
    assert_eq!([loads(&mut loader), loads(&mut loader)], [Ok(1), Ok(0)]);
    loader.release("n");
    assert_eq!(loads(&mut loader), Ok(1));
    loader.release("n");
    loader.release_pointer();
    assert_eq!(loads(&mut loader), Err(LoadError::NoPointer("n".into())));
}

#[test]
fn two_floats_and_six_of_thirteen_values_are_preloaded() {
    let arena = Arena::new();
    let names: Vec<_> = (0..15).map(|index| format!("p{index}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let shapes = [arena.number::<f32>(); 2].into_iter().chain([arena.number::<u64>(); 13]);
    let layout = arena.plan(arena.signature("k", names.iter().zip(shapes)));
    let loader = started(layout, &names, Loading::OnDemand);
    assert!(names.iter().filter(|name| loader.find(name).is_some()).eq(&names[..8]));
}

/// Random uses, releases and temporaries. `use` and `clobber` are this test's own instructions.
fn random_body(rng: &mut Rng, names: &[&str]) -> String {
    let mut text = format!(".loading {}\n", if rng.bool() { "eager" } else { "on_demand" });
    let reserved = format!("s{}", rng.usize(..24));
    for step in 0..30 {
        let (name, other) = (rng.choice(names).unwrap(), rng.choice(names).unwrap());
        text += &match rng.usize(..8) {
            0 => format!(".release {name}\n"),
            1 => format!(".load {name}, {other}\n"),
            2 => format!(
                ".sgpr t{step}[{}]\nclobber {{t{step}}}\n.release t{step}\n",
                rng.usize(1..5)
            ),
            3 => format!("clobber {reserved}\n"),
            4 => format!("use {name} {{{name}}}\nclobber {{{name}}}\n.release {name}\n"),
            _ => format!("use {name} {{{name}}}\n"),
        };
    }
    text
}

#[test]
fn every_argument_arrives_on_every_chip_from_both_entries() {
    let mut checked = 0;
    for (seed, &target) in (0..1400).zip(Target::AMD.iter().cycle()) {
        let (arena, mut rng) = (Arena::new(), Rng::with_seed(seed));
        let layout = arena.plan(samples::random(&arena, &mut rng));
        let mut leaves = samples::loadable(&layout);
        rng.shuffle(&mut leaves);
        leaves.truncate(12);
        let names: Vec<_> = leaves.iter().map(|leaf| leaf.0.as_str()).collect();
        if names.is_empty() {
            continue;
        }
        let kernel =
            Template::parse(&random_body(&mut rng, &names)).unwrap().expand(&layout, target);
        let kernel = kernel.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let segment: Vec<_> = (0..layout.size()).map(|_| rng.u8(..)).collect();
        let header = kernel.code.iter().position(|line| line.text.starts_with("1:"));
        for (skip, preloads) in [(header.unwrap_or(0), true), (0, header.is_none())] {
            let mut wave = Wave::new(kernel.entry, &segment, preloads);
            let mut scc = None;
            for line in &kernel.code[skip..] {
                match line.text.split(' ').collect::<Vec<_>>()[..] {
                    ["use", name, operand] => {
                        let slot = &leaves.iter().find(|leaf| leaf.0 == name).unwrap().1;
                        assert!(wave.holds(wave::registers(operand), slot), "{name} in\n{kernel}");
                        assert!(scc.is_none_or(|scc| scc == wave.scc), "SCC changed in\n{kernel}");
                        wave.scc = *scc.insert(rng.bool());
                        checked += 1;
                    }
                    ["clobber", operand] => wave.clobber(wave::registers(operand)),
                    _ => wave.run(&line.text),
                }
            }
        }
    }
    assert!(checked > 30_000, "{checked}");
}
