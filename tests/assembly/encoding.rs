//! Signatures through bytes and back.

use crate::samples;
use fastrand::Rng;
use kernarg::KernelArg;
use kernarg_abi::{Arena, Field, Leaf, Order, Param, Shape, Signature};

fn encoded(signature: &Signature<'_>) -> Vec<u8> {
    let mut bytes = vec![0; signature.encoded_size()];
    assert_eq!(signature.encode_into(&mut bytes), bytes.len());
    bytes
}

#[test]
fn a_decoded_signature_plans_the_same() {
    for seed in 0..1000 {
        let arena = Arena::new();
        let signature = samples::random(&arena, &mut Rng::with_seed(seed));
        let decoded = Signature::decode(&encoded(&signature), &arena).unwrap();
        let (before, after) = (arena.plan(signature), arena.plan(decoded));
        assert_eq!(before.fingerprint(), after.fingerprint(), "seed {seed}");
        assert_eq!(before.slots, after.slots, "seed {seed}");
        assert_eq!(encoded(&decoded), encoded(&signature));
    }
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, KernelArg)]
enum Mode {
    Off,
    Scale(f32),
    Window { low: u16, high: i128 },
}

#[test]
fn the_shapes_of_real_types_survive() {
    let arena = Arena::new();
    let shapes = [
        Packed::SHAPE,
        Mode::SHAPE,
        <(bool, [Packed; 200], [Mode; 2], *const u16)>::SHAPE,
        <Option<std::num::NonZeroU32>>::SHAPE,
        <[Option<u8>; 0]>::SHAPE,
    ];
    for order in [Order::Ranked, Order::Declared] {
        let signature =
            Signature { order, ..arena.signature("k", shapes.map(|shape| ("p", shape))) };
        let decoded = Signature::decode(&encoded(&signature), &arena).unwrap();
        assert_eq!(arena.plan(decoded).fingerprint(), arena.plan(signature).fingerprint());
    }
}

#[test]
fn five_hundred_fields_are_encoded_in_a_constant() {
    const INT: &Shape<'_> = &Shape::leaf::<u32>("u32", Leaf::Number);
    const FIELDS: &[Field<'_>] = &Field::list([Field::new("a_field_name", INT, 0, true); 500]);
    const SHAPE: &Shape<'_> = &Shape::structure("Many", 2000, 4, FIELDS, &[]);
    const SIGNATURE: Signature<'_> = Signature::new("k", &[Param::new("many", SHAPE)]);
    const BYTES: &[u8] = &SIGNATURE.encode::<{ SIGNATURE.encoded_size() }>();
    let arena = Arena::new();
    let decoded = Signature::decode(BYTES, &arena).unwrap();
    assert_eq!(arena.plan(decoded).fingerprint(), arena.plan(SIGNATURE).fingerprint());
}

#[test]
fn damaged_bytes_are_refused_or_plan_without_a_panic() {
    let (mut planned, mut refused) = (0, 0);
    for seed in 0..150 {
        let (arena, mut rng) = (Arena::new(), Rng::with_seed(seed));
        let bytes = encoded(&samples::random(&arena, &mut rng));
        assert!(Signature::decode(&bytes[..rng.usize(..bytes.len())], &arena).is_err());
        assert!(Signature::decode(&[&bytes[..], &[0]].concat(), &arena).is_err());
        for _ in 0..100 {
            let mut bytes = bytes.clone();
            let at = rng.usize(..bytes.len());
            bytes[at] = if rng.bool() { rng.u8(..) } else { rng.u8(..9) };
            match Signature::decode(&bytes, &arena) {
                Ok(signature) => planned += usize::from(arena.plan(signature).size() % 4 == 0),
                Err(_) => refused += 1,
            }
        }
    }
    assert_eq!(planned + refused, 15_000);
    assert!(planned > 1000 && refused > 1000, "{planned}, {refused}");
}

#[test]
fn huge_and_deep_types_are_refused() {
    let arena = Arena::new();
    let slice = arena.keep(Shape::slice(Shape::UNIT));
    let deep = (0..100).fold(slice, |inner, _| arena.keep(Shape::array(inner, 1)));
    for (shape, reason) in
        [(deep, "too deeply"), (arena.keep(Shape::array(slice, 1 << 20)), "too large")]
    {
        let bytes = encoded(&arena.signature("k", [("p", shape)]));
        assert!(Signature::decode(&bytes, &arena).unwrap_err().to_string().contains(reason));
    }
}
