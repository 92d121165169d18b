//! How a point becomes a colour, by the rules of the OpenCL specification.

/// Which texels make up a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The one that the point is in.
    Nearest,
    /// The four whose centres are nearest, by their distances.
    Linear,
}

/// What lies beyond an image's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The texels of the edge.
    Clamp,
    /// The image again.
    Repeat,
}

/// How an [`Image`](super::Image) is sampled. Pass it as an argument, or make it in the body.
#[derive(Clone, Copy, Debug)]
pub struct Sampler(
    /// 1 for linear, plus 2 for repeating. On a GPU, an argument is a number that stands for it.
    pub(super) u64,
);

impl Sampler {
    /// Every sampler, by the number that the launcher packs.
    #[doc(hidden)]
    pub const ALL: [(Filter, Edge); 4] = [
        (Filter::Nearest, Edge::Clamp),
        (Filter::Linear, Edge::Clamp),
        (Filter::Nearest, Edge::Repeat),
        (Filter::Linear, Edge::Repeat),
    ];

    /// A sampler with this filter and these edges.
    #[inline(always)]
    pub const fn new(filter: Filter, edge: Edge) -> Self {
        Self(filter as u64 + 2 * edge as u64)
    }

    /// Samples on the CPU. `load` is asked only for texels within `size`.
    #[inline(always)]
    pub(super) fn blend(
        self,
        size: [usize; 2],
        at: [f32; 2],
        load: impl Fn([usize; 2]) -> [f32; 4],
    ) -> [f32; 4] {
        let (filter, edge) = Self::ALL[self.0 as usize % Self::ALL.len()];
        let [([left, right], across), ([top, bottom], down)] =
            [0, 1].map(|axis| taps(filter, edge, size[axis], at[axis]));
        if filter == Filter::Nearest {
            return load([left, top]);
        }
        let mix = |a: [f32; 4], b: [f32; 4], weight: f32| {
            core::array::from_fn(|channel| (1.0 - weight) * a[channel] + weight * b[channel])
        };
        let row = |y| mix(load([left, y]), load([right, y]), across);
        mix(row(top), row(bottom), down)
    }
}

/// The whole number at or below `value`, and what is left.
#[inline(always)]
fn split(value: f32) -> (i64, f32) {
    let whole = value as i64;
    let whole = whole - i64::from(whole as f32 > value);
    (whole, value - whole as f32)
}

/// Two neighbouring texels along one axis, and the weight of the second.
#[inline(always)]
fn taps(filter: Filter, edge: Edge, len: usize, at: f32) -> ([usize; 2], f32) {
    let at = if edge == Edge::Repeat { split(at).1 } else { at } * len as f32;
    let (first, weight) = split(if filter == Filter::Linear { at - 0.5 } else { at });
    let within = |index: i64| match edge {
        Edge::Clamp => index.clamp(0, len as i64 - 1) as usize,
        Edge::Repeat => index.rem_euclid(len as i64) as usize,
    };
    ([within(first), within(first + 1)], weight)
}
