//! Images and samplers, on OpenCL and on the CPU.

use crate::ocloc::Tools;
use crate::opencl;
use fastrand::Rng;
use kernarg::abi::intel::Xe;
use kernarg::prelude::*;
use kernarg::{Error, Texel};

const SIZE: [usize; 2] = [5, 3];
const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
const EDGES: [Edge; 2] = [Edge::Clamp, Edge::Repeat];

fn both() -> impl Iterator<Item = Device> {
    opencl().into_iter().chain([Device::cpu()])
}

#[kernel(images)]
fn sample(
    id: GlobalId,
    image: Image,
    sampler: Sampler,
    points: &[[f32; 2]],
    mut out: Each<[f32; 4]>,
) {
    *out = image.sample(sampler, points[id.x()]);
}

fn samples<T: Texel>(
    on: &Device,
    texels: &[T],
    sampler: Sampler,
    points: &[[f32; 2]],
) -> Vec<[f32; 4]> {
    let (image, mut out) = (on.texture(SIZE, texels).unwrap(), on.zeros(points.len()).unwrap());
    sample::launch(
        on,
        Grid::cover(points.len()),
        &image,
        sampler,
        &on.upload(points).unwrap(),
        &mut out,
    )
    .unwrap();
    out.to_vec().unwrap()
}

/// Each texel holds its own column and row.
fn ramp() -> Vec<[f32; 4]> {
    (0..15).map(|at| [(at % 5) as f32, (at / 5) as f32, 0.0, 1.0]).collect()
}

#[test]
fn samples_are_what_the_specification_says() {
    let points = [[0.5, 0.5], [0.25, 0.5], [1.25, -0.25], [0.0, 0.0], [f32::NAN, f32::INFINITY]];
    for device in both() {
        for (filter, edge, expected) in [
            (
                Filter::Nearest,
                Edge::Clamp,
                [[2.0, 1.0], [1.0, 1.0], [4.0, 0.0], [0.0; 2], [0.0; 2]],
            ),
            (
                Filter::Nearest,
                Edge::Repeat,
                [[2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0; 2], [0.0; 2]],
            ),
            (
                Filter::Linear,
                Edge::Clamp,
                [[2.0, 1.0], [0.75, 1.0], [4.0, 0.0], [0.0; 2], [0.0; 2]],
            ),
            (
                Filter::Linear,
                Edge::Repeat,
                [[2.0, 1.0], [0.75, 1.0], [0.75, 1.75], [2.0, 1.0], [2.0, 1.0]],
            ),
        ] {
            let seen = samples(&device, &ramp(), Sampler::new(filter, edge), &points);
            assert_eq!(
                seen,
                expected.map(|[x, y]| [x, y, 0.0, 1.0]),
                "{filter:?}, {edge:?} on {device}"
            );
        }
    }
}

#[test]
fn opencl_and_the_cpu_agree() {
    let Some(device) = opencl() else { return };
    let mut rng = Rng::with_seed(1);
    let bytes: Vec<[u8; 4]> = (0..15).map(|_| rng.u32(..).to_le_bytes()).collect();
    let floats: Vec<_> = (0..15).map(|_| [(); 4].map(|()| rng.f32())).collect();
    // The specification lets a device round a point that is on the border of two texels.
    let mut coordinate =
        |side: usize| (rng.i32(-12..18) as f32 + 0.01 + 0.98 * rng.f32()) / side as f32;
    let points: Vec<_> = (0..2000).map(|_| SIZE.map(&mut coordinate)).collect();
    for (filter, edge) in FILTERS.into_iter().flat_map(|filter| EDGES.map(|edge| (filter, edge))) {
        // A byte converts within 1.5 ulp. Hardware keeps 8 bits of each of a linear sample's weights.
        let tolerance = if filter == Filter::Nearest { 1.5 * f32::EPSILON } else { 1.0 / 256.0 };
        let [theirs, ours] = [&device, &Device::cpu()].map(|on| {
            let sampler = Sampler::new(filter, edge);
            [samples(on, &bytes, sampler, &points), samples(on, &floats, sampler, &points)].concat()
        });
        for (at, (theirs, ours)) in
            theirs.as_flattened().iter().zip(ours.as_flattened()).enumerate()
        {
            assert!(
                (theirs - ours).abs() <= tolerance,
                "{filter:?}, {edge:?}, channel {at}: {theirs} and {ours}"
            );
        }
    }
}

#[derive(KernelArg)]
struct Layers<'a> {
    below: Image<'a>,
    above: Option<Image<'a>>,
}

/// Which image a work-item reads is known only at run time.
#[kernel(images, workgroup = [4, 4])]
fn mirror(id: GlobalId, layers: Layers, shift: usize, out: OutputImage) {
    let ([width, height], x, y) = (out.size(), id.x(), id.y());
    if x < width && y < height {
        let image = layers.above.filter(|_| y == 1).unwrap_or(layers.below);
        let [red, green, ..] = image.read([width - 1 - x + shift, y]);
        let [.., alpha] = image.sample(Sampler::new(Filter::Linear, Edge::Repeat), [0.0; 2]);
        out.write([x, y], [red / 4.0, green - 0.5, 0.2, alpha]);
    }
}

#[test]
fn a_kernel_reads_and_writes_texels() {
    for device in both() {
        let below = device.texture(SIZE, &ramp()).unwrap();
        let above = device.texture(SIZE, &[[255_u8, 0, 0, 51]; 15]).unwrap();
        let mut out = device.texture(SIZE, &[[9_u8; 4]; 15]).unwrap();
        for above in [None, Some(&*above)] {
            mirror::launch(
                &device,
                Grid::cover(SIZE),
                LayersHost { below: &below, above },
                0,
                &mut out,
            )
            .unwrap();
            let expected = (0..15).map(|at| match above {
                Some(_) if at / 5 == 1 => [64, 0, 51, 51],
                _ => [[255, 191, 128, 64, 0][at % 5], [0, 128, 255][at / 5], 51, 255],
            });
            assert_eq!(out.to_vec().unwrap(), expected.collect::<Vec<_>>(), "{device}");
        }
        let layers = LayersHost { below: &below, above: None };
        let outcome = mirror::launch(&device, Grid::cover(SIZE), layers, 1, &mut out)
            .and_then(|()| out.to_vec());
        let Err(Error::Fault { cause, file, item: [0, ..], .. }) = outcome else {
            panic!("{outcome:?}")
        };
        assert_eq!((&*cause, &*file), ("the texel is outside the image", file!()));
    }
}

#[test]
fn a_texture_is_checked_when_it_is_made_and_passed() {
    for device in both() {
        let refusal =
            |size, len| device.texture(size, &vec![[0_u8; 4]; len]).unwrap_err().to_string();
        assert!(refusal([2, 2], 3).contains("3 were given for 2 by 2"));
        assert!(refusal([0, 2], 0).contains("at least one texel"));
        assert!(refusal([1 << 32, 1], 0).contains("32 bits"));
    }
    let Some(device) = opencl() else { return };
    let (foreign, sampler) =
        (Device::cpu().texture(SIZE, &ramp()).unwrap(), Sampler::new(Filter::Nearest, Edge::Clamp));
    let (points, mut out) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    let error =
        sample::launch(&device, Grid::cover(1), &foreign, sampler, &points, &mut out).unwrap_err();
    assert!(error.to_string().contains("`image` is a buffer of another device"), "{error}");
}

#[test]
fn only_targets_with_images_get_code() {
    assert!(
        Target::ALL
            .iter()
            .all(|&target| target.has_images() || mirror::code_object(target).is_none())
    );
    let modules = [sample::code_object, mirror::code_object].map(|code| code(Target::Spirv));
    let [Some(first), Some(second)] = modules else {
        return crate::support::skip("spirv among the targets");
    };
    if Tools::are_installed() {
        assert_eq!(Tools::new(&Xe::HPG).compile_spirv(&[first, second]).len(), 2);
    }
}
