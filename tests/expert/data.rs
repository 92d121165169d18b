//! 8-bit floats, wide accesses and casts.

use crate::{assert_fails_with, device, words};
use kernarg::RangeError;
use kernarg::expert::{self, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Wide};
use kernarg::prelude::*;

#[kernel]
pub fn float8(id: GlobalId, x: &[f32], mut out: Each<([f32; 4], [u8; 4])>) {
    macro_rules! both_ways {
        ($($type:ident),*) => {
            ([$($type::from_bits(id.x() as u8).to_f32()),*], [$($type::from_f32(x[id.x()]).to_bits()),*])
        };
    }
    *out = both_ways!(F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz);
}

/// A byte's value by the definition of each encoding.
fn value(encoding: usize, byte: u8) -> f32 {
    let (bits, bias) = [(3, 7), (2, 15), (3, 8), (2, 16)][encoding];
    let (exponent, fraction) = (i32::from(byte & 127) >> bits, i32::from(byte) % (1 << bits));
    let fraction = fraction as f32 / (1 << bits) as f32;
    let size = match (encoding, byte & 127) {
        (1, 0x7c) => f32::INFINITY,
        (0, 0x7f) | (1, 0x7d..) => f32::NAN,
        (2.., _) if byte == 0x80 => f32::NAN,
        _ if exponent == 0 => fraction * 2_f32.powi(1 - bias),
        _ => (1.0 + fraction) * 2_f32.powi(exponent - bias),
    };
    if byte < 128 { size } else { -size }
}

#[test]
fn eight_bit_floats_convert_as_defined() {
    assert_eq!(
        [F8E4M3::MAX, F8E5M2::MAX, F8E4M3Fnuz::MAX, F8E5M2Fnuz::MAX],
        [448.0, 57344.0, 240.0, 57344.0]
    );
    // Every value, every tie, and the neighbours of each tie.
    let mut x = vec![f32::NAN, f32::INFINITY, -f32::INFINITY, 1e9, -1e-30, -0.0];
    for (encoding, byte) in (0..4).flat_map(|encoding| (0..127).map(move |byte| (encoding, byte))) {
        let tie = value(encoding, byte).midpoint(value(encoding, byte + 1));
        x.extend([value(encoding, byte), tie, -tie.next_up(), tie.next_down()]);
    }
    let device = device();
    let mut out = device.upload(&vec![([0.0; 4], [0; 4]); x.len()]).unwrap();
    float8::launch(&device, Grid::cover(x.len()), &device.upload(&x).unwrap(), &mut out).unwrap();
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    let mut wrong = Vec::new();
    for (index, (&x, (widened, narrowed))) in x.iter().zip(out.to_vec().unwrap()).enumerate() {
        for encoding in 0..4 {
            if index < 256 && !same(widened[encoding], value(encoding, index as u8)) {
                wrong.push(format!("{index:#x} of encoding {encoding} gave {}", widened[encoding]));
            }
            let finite = (0..128).filter(|&byte| value(encoding, byte).is_finite());
            let miss =
                |byte| (f64::from(value(encoding, byte)) - f64::from(x.abs().min(1e6))).abs();
            let nearest = finite.min_by_key(|&byte| (miss(byte).to_bits(), byte % 2)).unwrap();
            let expected = match value(encoding, nearest) {
                _ if x.is_nan() => x,
                0.0 if encoding >= 2 => 0.0,
                size => size.copysign(x),
            };
            if !same(value(encoding, narrowed[encoding]), expected) {
                wrong.push(format!("{x} gave {:#x} of encoding {encoding}", narrowed[encoding]));
            }
        }
    }
    assert!(wrong.is_empty(), "{} are wrong: {:#?}", wrong.len(), &wrong[..wrong.len().min(12)]);
}

type Quad = Wide<[u32; 4]>;

#[kernel]
pub fn copies(id: GlobalId, bytes: &[u8], mut wide: Each<[Quad; 2]>, mut narrow: Each<(u64, u32)>) {
    let quads = &expert::cast_slice::<[Quad; 2], _>(bytes)[id.x()];
    expert::store_streaming(&mut wide[0], expert::load_wide(&quads[1]));
    expert::store_wide(&mut wide[1], expert::load_streaming(&quads[0]));
    expert::store_streaming(
        &mut narrow.0,
        expert::load_streaming(bytemuck::cast_ref::<_, [u64; 4]>(quads))[3],
    );
    expert::store_streaming(&mut narrow.1, expert::load_streaming(&quads[0][1]));
}

#[test]
fn wide_and_streaming_accesses_copy() {
    let (device, x) = (device(), words(8 * 70));
    let buffer = device.upload(&x).unwrap();
    let (mut wide, mut narrow) = (device.zeros(70).unwrap(), device.upload(&[(0, 0); 70]).unwrap());
    let bytes = buffer.cast::<u8>().unwrap();
    copies::launch(&device, Grid::cover(70), &bytes, &mut wide, &mut narrow).unwrap();
    for ((x, wide), narrow) in x.chunks(8).zip(wide.to_vec().unwrap()).zip(narrow.to_vec().unwrap())
    {
        assert_eq!([&wide[1][..], &wide[0][..]].concat(), x);
        assert_eq!(narrow, (u64::from(x[6]) | u64::from(x[7]) << 32, x[1]));
    }
    for (range, cause) in [(4..36, "not aligned"), (0..48, "not a whole number")] {
        let (mut wide, mut narrow) = (device.zeros(1).unwrap(), device.upload(&[(0, 0)]).unwrap());
        let result = copies::launch(
            &device,
            Grid::cover(1),
            &bytes.slice(range).unwrap(),
            &mut wide,
            &mut narrow,
        );
        assert_fails_with(result.and_then(|()| wide.to_vec()), &[cause, "data.rs"]);
    }
}

#[test]
fn a_buffer_is_cast_only_to_whole_aligned_blocks() {
    let device = device();
    let mut bytes = device.upload(&[1_u8; 12]).unwrap();
    assert_eq!(bytes.cast::<u64>().unwrap_err(), RangeError::NotWholeBlocks { bytes: 12, size: 8 });
    assert_eq!(bytes.cast::<()>().unwrap_err(), RangeError::NotWholeBlocks { bytes: 12, size: 0 });
    assert_eq!(
        bytes.slice(2..6).unwrap().cast::<u32>().unwrap_err(),
        RangeError::Misaligned { align: 4 }
    );
    assert!(bytes.slice(1..1).unwrap().cast::<u32>().unwrap().is_empty());
    device
        .write(&mut bytes.slice_mut(4..8).unwrap().cast_mut::<u32>().unwrap(), &[0x0504_0302])
        .unwrap();
    assert_eq!(bytes.to_vec().unwrap(), [1, 1, 1, 1, 2, 3, 4, 5, 1, 1, 1, 1]);
}
