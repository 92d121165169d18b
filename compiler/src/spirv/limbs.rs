//! Arithmetic on an integer of any width, held in 64-bit limbs.

use crate::llvm::{Builder, Module, Opcode, Predicate, Type, Value};

pub(super) const LIMB_BITS: u32 = 64;
/// The high half of an unsigned product.
const MUL_HI: &str = "_Z20__spirv_ocl_u_mul_himm";

/// Lowest first. Between operations, the bits above the integer's width are zero.
pub(super) type Limbs = Vec<Value>;

/// Builds the instructions that stand for one instruction.
pub(super) struct Arithmetic<'m> {
    module: &'m Module<'m>,
    pub builder: Builder,
    pub limb: Type,
}

impl<'m> Arithmetic<'m> {
    pub fn before(module: &'m Module<'m>, instruction: Value) -> Self {
        let context = module.context;
        Self {
            module,
            builder: Builder::before(context, instruction),
            limb: context.int(LIMB_BITS),
        }
    }

    fn with(&self, opcode: Opcode, value: Value, constant: i64) -> Value {
        self.builder.binary(opcode, value, self.limb.constant(constant))
    }

    /// Keeps the limbs that `bits` needs, and clears the rest of the last.
    pub fn wrap(&self, mut limbs: Limbs, bits: u32) -> Limbs {
        limbs.resize(bits.div_ceil(LIMB_BITS) as usize, self.limb.zero());
        if let (Some(top), used @ 1..) = (limbs.last_mut(), bits % LIMB_BITS) {
            *top = self.with(Opcode::And, *top, (u64::MAX >> (LIMB_BITS - used)) as i64);
        }
        limbs
    }

    /// Fills the rest of the last limb with the sign. Also returns a limb that is all sign.
    pub fn signed(&self, mut limbs: Limbs, bits: u32) -> (Limbs, Value) {
        let (top, spare) = (limbs.len() - 1, (bits.next_multiple_of(LIMB_BITS) - bits).into());
        limbs[top] = self.with(Opcode::AShr, self.with(Opcode::Shl, limbs[top], spare), spare);
        let sign = self.with(Opcode::AShr, limbs[top], 63);
        (limbs, sign)
    }

    /// Adds or subtracts.
    pub fn sum(&self, opcode: Opcode, left: &[Value], right: &[Value]) -> Limbs {
        let wraps = if opcode == Opcode::Add { Predicate::Below } else { Predicate::Above };
        let (builder, mut carry) = (&self.builder, self.limb.zero());
        let limb = |(&left, &right)| {
            let partial = builder.binary(opcode, left, right);
            let total = builder.binary(opcode, partial, carry);
            let (first, second) =
                (builder.test(wraps, partial, left), builder.test(wraps, total, partial));
            carry = builder.resize(builder.binary(Opcode::Or, first, second), self.limb);
            total
        };
        left.iter().zip(right).map(limb).collect()
    }

    pub fn product(&self, left: &[Value], right: &[Value]) -> Limbs {
        let (zero, count) = (self.limb.zero(), left.len());
        let mul_hi = self.module.declare(MUL_HI, self.limb, &[self.limb; 2]);
        mul_hi.add_attributes(&["memory", "nounwind", "willreturn"]);
        let mut total = vec![zero; count];
        for (i, &left) in left.iter().enumerate().filter(|(_, limb)| **limb != zero) {
            for (j, &right) in
                right[..count - i].iter().enumerate().filter(|(_, limb)| **limb != zero)
            {
                let mut term = vec![zero; count + 1];
                term[i + j] = self.builder.binary(Opcode::Mul, left, right);
                term[i + j + 1] = self.builder.call(mul_hi, &[left, right]);
                total = self.sum(Opcode::Add, &total, &term);
            }
        }
        total
    }

    /// Shifts left, or right with `fill` coming in at the top.
    pub fn shift(&self, limbs: &[Value], amount: Value, fill: Option<Value>) -> Limbs {
        let (builder, count) = (&self.builder, limbs.len());
        let (toward, away) =
            if fill.is_some() { (Opcode::LShr, Opcode::Shl) } else { (Opcode::Shl, Opcode::LShr) };
        let outside = fill.unwrap_or(self.limb.zero());
        // The limb from which bits come, `steps` limbs away.
        let source = |of: &[Value], at: usize, steps: usize| {
            let index = if fill.is_some() { Some(at + steps) } else { at.checked_sub(steps) };
            index.and_then(|index| of.get(index).copied()).unwrap_or(outside)
        };
        let (whole, bits) =
            (self.with(Opcode::LShr, amount, 6), self.with(Opcode::And, amount, 63));
        let within = |at: usize| {
            // In two steps, since a shift by all 64 bits is undefined.
            let next = self.with(away, source(limbs, at, 1), 1);
            let next = builder.binary(away, next, self.with(Opcode::Xor, bits, 63));
            builder.binary(Opcode::Or, builder.binary(toward, limbs[at], bits), next)
        };
        let shifted: Limbs = (0..count).map(within).collect();
        let across = |at: usize| {
            (1..count).fold(shifted[at], |fewer, steps| {
                let chosen =
                    builder.test(Predicate::Equal, whole, self.limb.constant(steps as i64));
                builder.select(chosen, source(&shifted, at, steps), fewer)
            })
        };
        (0..count).map(across).collect()
    }

    /// The highest limbs that differ decide.
    pub fn compare(&self, predicate: Predicate, sides: [Limbs; 2], bits: u32) -> Value {
        let unsigned = match predicate {
            Predicate::SignedAbove => Predicate::Above,
            Predicate::SignedAtLeast => Predicate::AtLeast,
            Predicate::SignedBelow => Predicate::Below,
            Predicate::SignedAtMost => Predicate::AtMost,
            other => other,
        };
        let [left, right] =
            sides.map(|side| if unsigned == predicate { side } else { self.signed(side, bits).0 });
        let test = |at: usize| {
            self.builder.test(
                if at + 1 == left.len() { predicate } else { unsigned },
                left[at],
                right[at],
            )
        };
        (1..left.len()).fold(test(0), |below, at| {
            self.builder.select(
                self.builder.test(Predicate::Equal, left[at], right[at]),
                below,
                test(at),
            )
        })
    }
}

/// The loads or stores that cover an integer in memory: each one's offset and size in bytes.
pub(super) fn pieces(bits: u32) -> impl Iterator<Item = (u32, u32)> {
    let (end, mut offset) = (bits.div_ceil(8), 0);
    std::iter::from_fn(move || {
        let size = 1 << (end - offset).checked_ilog2()?.min(3);
        offset += size;
        Some((offset - size, size))
    })
}
