//! Seeded random signatures, built from values.

use bumpalo::Bump;
use fastrand::Rng;
use kernarg_abi::{
    Builtin, Field, Hint, Kind, Layout, Leaf, MAX_BYTES, Order, Param, Shape, Signature, Slot,
    Step, Use, Workgroup,
};

/// The parameter through which a probe stores.
pub const OUTPUT: &str = "output";

const BUILTINS: [Builtin; 13] = {
    use Builtin::*;
    [
        GlobalId,
        LocalId,
        WorkgroupId,
        ClusterId,
        WorkgroupSize,
        WorkgroupCount,
        GridSize,
        LaneId,
        WaveSize,
        DispatchId,
        DispatchPtr,
        QueuePtr,
        ScratchSize,
    ]
};
const WORKGROUPS: [Workgroup; 6] = [
    Workgroup::DEFAULT,
    Workgroup::Dynamic,
    Workgroup::Dynamic,
    Workgroup::Fixed { size: [16, 16, 1], dimensions: 2 },
    Workgroup::Fixed { size: [8, 4, 3], dimensions: 3 },
    Workgroup::Fixed { size: [1, 1, 64], dimensions: 3 },
];

pub fn plan<'a>(arena: &'a Bump, signature: Signature<'a>) -> Layout<'a> {
    Layout::plan(arena.alloc(signature), arena.alloc_slice_fill_copy(signature.room(), Slot::EMPTY))
}

/// The layout of the signature that `seed` stands for.
pub fn layout(arena: &Bump, seed: u64) -> Layout<'_> {
    let mut maker = Maker { arena, rng: Rng::with_seed(seed) };
    loop {
        let layout = plan(arena, maker.signature());
        if layout.size() <= MAX_BYTES {
            return layout;
        }
    }
}

fn number_fields<'a>(
    arena: &'a Bump,
    parts: impl Iterator<Item = (&'a Shape<'a>, usize)>,
) -> &'a [Field<'a>] {
    let field = |(index, (shape, offset)): (usize, _)| {
        Field::new(arena.alloc_str(&index.to_string()), shape, offset, true)
    };
    let fields = arena.alloc_slice_copy(&parts.enumerate().map(field).collect::<Vec<_>>());
    Field::number(fields);
    fields
}

/// How a struct is laid out in memory.
#[derive(Clone, Copy)]
pub enum Repr {
    /// By falling alignment, as rustc does, and with at least this alignment.
    Rust(usize),
    C,
    Packed,
}

pub fn structure<'a>(arena: &'a Bump, parts: &[&'a Shape<'a>], repr: Repr) -> Shape<'a> {
    let mut order: Vec<_> = (0..parts.len()).collect();
    let (mut offsets, mut end, mut align) = (vec![0; parts.len()], 0_usize, 1);
    if let Repr::Rust(at_least) = repr {
        order.sort_by_key(|&index| std::cmp::Reverse(parts[index].align));
        align = at_least;
    }
    for index in order {
        let field_align = if matches!(repr, Repr::Packed) { 1 } else { parts[index].align };
        offsets[index] = end.next_multiple_of(field_align);
        (end, align) = (offsets[index] + parts[index].size, align.max(field_align));
    }
    let fields = number_fields(arena, parts.iter().copied().zip(offsets));
    Shape::structure("struct", end.next_multiple_of(align), align, fields, &[])
}

struct Maker<'a> {
    arena: &'a Bump,
    rng: Rng,
}

impl<'a> Maker<'a> {
    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn scalar(&mut self) -> Shape<'a> {
        match self.rng.u32(..14) {
            0 | 1 => Shape::leaf::<u8>("u8", Leaf::Number),
            2 | 3 => Shape::leaf::<u16>("u16", Leaf::Number),
            4..7 => Shape::leaf::<u32>("u32", Leaf::Number),
            7 => Shape::leaf::<u64>("u64", Leaf::Number),
            8 => Shape::leaf::<u128>("u128", Leaf::Number),
            9 | 10 => Shape::leaf::<bool>("bool", Leaf::Bool),
            11 => Shape::leaf::<u32>("NonZeroU32", Leaf::NonZero),
            12 => Shape::leaf::<[u16; 3]>("Pod", Leaf::Bytes),
            _ => Shape::pointer::<f32>("pointer"),
        }
    }

    fn shape(&mut self, depth: u32) -> &'a Shape<'a> {
        let shape = match self.rng.u32(..if depth == 0 { 13 } else { 20 }) {
            0..11 => self.scalar(),
            11 | 12 => Shape::slice(&self.scalar()),
            13 | 14 => Shape::array(self.shape(depth - 1), self.rng.usize(..6)),
            15 => {
                let element = self.arena.alloc(self.scalar());
                Shape::array(element, self.pick(&[7, 9, 17, 33, 300]))
            }
            16..19 => self.structure(depth - 1),
            _ => self.variants(depth - 1),
        };
        self.arena.alloc(shape)
    }

    fn structure(&mut self, depth: u32) -> Shape<'a> {
        let parts: Vec<_> = (0..self.rng.usize(..5)).map(|_| self.shape(depth)).collect();
        let repr =
            self.pick(&[Repr::Rust(1), Repr::Rust(1), Repr::Rust(32), Repr::C, Repr::Packed]);
        structure(self.arena, &parts, repr)
    }

    fn variants(&mut self, depth: u32) -> Shape<'a> {
        let mut parts = vec![Shape::leaf::<u8>("tag", Leaf::Tag)];
        parts.extend((0..self.rng.usize(1..4)).map(|_| self.structure(depth)));
        let align = parts.iter().map(|part| part.align).max().unwrap();
        let size =
            (align + parts.iter().map(|part| part.size).max().unwrap()).next_multiple_of(align);
        let arena = self.arena;
        let parts = number_fields(arena, parts.into_iter().map(|part| (&*arena.alloc(part), 0)));
        Shape::variants("enum", size, align, parts)
    }

    fn param(&mut self, earlier: &[Param<'a>]) -> Param<'a> {
        let shape = match self.rng.u32(..16) {
            0 => self.arena.alloc(Shape::each(&self.scalar())),
            1 | 2 => self.arena.alloc(Shape::builtin(self.pick(&BUILTINS))),
            _ => self.shape(3),
        };
        let mut param = Param::new(self.arena.alloc_str(&format!("p{}", earlier.len())), shape);
        if !matches!(shape.kind, Kind::Builtin(_)) && self.one_in(6) {
            param.hint = self.pick(&[Hint::Preload, Hint::Lazy]);
        }
        let has_length = |param: &Param<'_>| matches!(param.shape.name, "slice" | "Each");
        if has_length(&param) {
            param.short_lengths = self.one_in(4);
            param.same_length = earlier.iter().rposition(has_length).filter(|_| self.one_in(3));
        }
        param
    }

    fn path_into(&mut self, mut shape: &'a Shape<'a>) -> &'a [Step<'a>] {
        let mut path = Vec::new();
        while !self.one_in(3) {
            let step;
            (step, shape) = match shape.kind {
                Kind::Builtin(_) => (Step::Method(self.pick(&["x", "y", "z"])), Shape::UNIT),
                _ if shape.name == "slice" => (Step::Method("len"), Shape::UNIT),
                Kind::Struct { fields: fields @ [_, ..], .. } if shape.name == "struct" => {
                    let field = self.pick(fields);
                    (Step::Field(field.name), field.shape)
                }
                Kind::Array { element, len: len @ 1.. } => {
                    (Step::Index(self.rng.usize(..len)), element)
                }
                _ => break,
            };
            path.push(step);
        }
        self.arena.alloc_slice_copy(&path)
    }

    fn signature(&mut self) -> Signature<'a> {
        let (mut params, most) = (Vec::new(), self.pick(&[4, 8, 16, 32]));
        let count = self.rng.usize(1..=most);
        let output = self.rng.usize(..count);
        for index in 0..count {
            let pointer = Param::new(OUTPUT, self.arena.alloc(Shape::pointer::<u64>("pointer")));
            params.push(if index == output { pointer } else { self.param(&params) });
        }
        let mut uses = vec![Use { param: output, path: &[], if_memory: false, untaken: false }];
        for _ in 0..self.rng.usize(..=2 * count) {
            let param = self.rng.usize(..count);
            uses.push(Use {
                param,
                path: self.path_into(params[param].shape),
                if_memory: self.one_in(8),
                untaken: false,
            });
        }
        self.rng.shuffle(&mut uses);
        Signature {
            name: "random",
            params: self.arena.alloc_slice_copy(&params),
            uses: self.arena.alloc_slice_copy(&uses),
            opaque: self.one_in(3),
            workgroup: self.pick(&WORKGROUPS),
            order: if self.one_in(5) { Order::Declared } else { Order::Ranked },
            preload: !self.one_in(8),
            short_lengths: self.one_in(6),
            tuning: kernarg_abi::Tuning::NONE,
        }
    }
}
