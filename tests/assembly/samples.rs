//! Signatures that several tests use.

use fastrand::Rng;
use kernarg_abi::assembly::{Error, Kernel, Template};
use kernarg_abi::{
    Arena, Builtin, Field, Hint, Layout, Leaf, Order, Param, Shape, Signature, Step, Target, Use,
    Workgroup,
};

pub fn builtin(arena: &Arena, builtin: Builtin) -> &Shape<'_> {
    arena.keep(Shape::builtin(builtin))
}

pub fn pointer(arena: &Arena) -> &Shape<'_> {
    arena.keep(Shape::pointer::<f32>("*mut"))
}

/// `(id, n: u32, out: *mut f32, p: { rows: u32, flag: bool }, big: [u32; 40])`, without preload.
pub fn expand(text: &str, target: Target) -> Result<Kernel, Error> {
    let arena = Arena::new();
    let (int, flag) = (arena.number::<u32>(), arena.keep(Shape::leaf::<bool>("bool", Leaf::Bool)));
    let params = [
        ("id", builtin(&arena, Builtin::GlobalId)),
        ("n", int),
        ("out", pointer(&arena)),
        ("p", arena.structure("P", [("rows", int), ("flag", flag)])),
        ("big", arena.keep(Shape::array(int, 40))),
    ];
    let signature = Signature { preload: false, ..arena.signature("sample", params) };
    let template = Template::parse(text)?;
    template.expand(&arena.plan(template.rank(&arena, signature)), target)
}

fn shape<'a>(arena: &'a Arena, rng: &mut Rng, depth: usize) -> &'a Shape<'a> {
    match rng.usize(..if depth < 2 { 15 } else { 10 }) {
        0 => arena.number::<u8>(),
        1 => arena.number::<i16>(),
        2 => arena.number::<f32>(),
        3 => arena.number::<u32>(),
        4 => arena.number::<u64>(),
        5 => arena.number::<u128>(),
        6 => arena.keep(Shape::leaf::<bool>("bool", Leaf::Bool)),
        7 => arena.keep(Shape::leaf::<[u8; 7]>("Pod", Leaf::Bytes)),
        8 => pointer(arena),
        9 => arena.keep(if rng.bool() { Shape::slice } else { Shape::each }(arena.number::<f32>())),
        10 | 11 => arena.keep(Shape::array(shape(arena, rng, depth + 1), rng.usize(..4))),
        12 => {
            let tag = arena.keep(Shape::leaf::<u8>("u8", Leaf::Tag));
            let parts = [("tag", tag), ("A", shape(arena, rng, 2)), ("B", shape(arena, rng, 2))];
            let parts = Field::list(parts.map(|(name, shape)| Field::new(name, shape, 0, false)));
            arena.keep(Shape::variants("Either", 32, 16, arena.keep(parts)))
        }
        _ => {
            let fields = ["z", "a", "int"].map(|name| (name, shape(arena, rng, depth + 1)));
            arena.structure("Struct", fields)
        }
    }
}

/// A signature of every kind of type, use and option.
pub fn random<'a>(arena: &'a Arena, rng: &mut Rng) -> Signature<'a> {
    let builtins = [Builtin::GlobalId, Builtin::GridSize, Builtin::DispatchId, Builtin::QueuePtr];
    let params = arena.list((0..rng.usize(1..14)).map(|index| {
        let shape = match rng.usize(..8) {
            0 => builtin(arena, rng.choice(builtins).unwrap()),
            _ => shape(arena, rng, 0),
        };
        let hint = rng.choice([Hint::None, Hint::None, Hint::Preload, Hint::Lazy]).unwrap();
        let same_length = (rng.usize(..4) == 0).then(|| rng.usize(..=index));
        let name = arena.text(&format!("p{index}"));
        Param { hint, same_length, short_lengths: rng.bool(), ..Param::new(name, shape) }
    }));
    let steps = [Step::Field("a"), Step::Field("z"), Step::Index(1), Step::Method("len")];
    let uses = arena.list((0..rng.usize(..12)).map(|_| Use {
        param: rng.usize(..params.len()),
        path: arena.list((0..rng.usize(..3)).map(|_| rng.choice(steps).unwrap())),
        if_memory: rng.bool(),
        untaken: false,
    }));
    let planar = Workgroup::Fixed { size: [16, 4, 1], dimensions: 2 };
    Signature {
        uses,
        opaque: rng.bool(),
        workgroup: rng.choice([Workgroup::DEFAULT, Workgroup::Dynamic, planar]).unwrap(),
        order: if rng.usize(..4) == 0 { Order::Declared } else { Order::Ranked },
        preload: rng.usize(..4) > 0,
        short_lengths: rng.usize(..4) == 0,
        ..Signature::new("random", params)
    }
}

/// The parameters' leaves that fit in registers, by name.
pub fn loadable(layout: &Layout<'_>) -> Vec<(String, kernarg_abi::Slot)> {
    let leaves = layout.slots.iter().enumerate().skip(kernarg_abi::LaunchValue::COUNT);
    let leaves = leaves.filter(|(_, slot)| slot.is_packed() && slot.size <= 64);
    leaves.map(|(leaf, slot)| (layout.name(leaf).to_string(), *slot)).collect()
}
