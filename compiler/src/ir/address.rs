//! Follows a pointer through the arithmetic done on it.

use crate::llvm::{Builder, DataLayout, Module, Opcode, Type, TypeKind, Value};

/// A distance in bytes: a constant, plus indices that each have a stride.
#[derive(Clone, Debug, Default)]
pub(super) struct Distance {
    pub constant: i64,
    pub indices: Vec<(Value, i64)>,
}

impl Distance {
    pub fn as_constant(&self) -> Option<i64> {
        self.indices.is_empty().then_some(self.constant)
    }

    /// Whether some indices could make it `offset`. They may wrap, which keeps only a power of two.
    pub fn can_be(&self, offset: i64) -> bool {
        let strides = self.indices.iter().fold(0, |all, &(_, stride)| all | stride);
        offset.wrapping_sub(self.constant).trailing_zeros() >= strides.trailing_zeros()
    }

    /// Computes it, as an integer of the type `word`.
    pub fn build(&self, builder: &Builder, word: Type) -> Value {
        self.indices.iter().fold(word.constant(self.constant), |sum, &(index, stride)| {
            let index = builder.sign_extend(index, word);
            builder.binary(
                Opcode::Add,
                sum,
                builder.binary(Opcode::Mul, index, word.constant(stride)),
            )
        })
    }

    fn after(&self, gep: Value, layout: DataLayout) -> Option<Self> {
        let (mut sum, mut within) = (self.clone(), gep.gep_type());
        for (position, index) in gep.operands().skip(1).enumerate() {
            match within.kind() {
                _ if position == 0 => {}
                TypeKind::Array => within = within.element(),
                TypeKind::Struct => {
                    let field = index.integer()? as u32;
                    sum.constant =
                        sum.constant.checked_add(layout.field_offset(within, field) as i64)?;
                    within = within.field(field);
                    continue;
                }
                _ => return None,
            }
            let stride = layout.stride(within) as i64;
            match index.integer() {
                Some(index) => {
                    sum.constant = sum.constant.checked_add(index.checked_mul(stride)?)?
                }
                None => sum.indices.push((index, stride)),
            }
        }
        Some(sum)
    }
}

/// A `getelementptr` again, as an offset in bytes. Returns `None` if it steps into a vector.
pub(crate) fn in_bytes(module: &Module<'_>, gep: Value) -> Option<Value> {
    let (distance, builder) = (
        Distance::default().after(gep, module.data_layout())?,
        Builder::before(module.context, gep),
    );
    Some(builder.offset(gep.operand(0), distance.build(&builder, module.context.int(64))))
}

/// An instruction that uses a pointer for something other than arithmetic.
#[derive(Debug)]
pub(super) struct Access {
    pub user: Value,
    pub pointer: Value,
    /// From the base to `pointer`.
    pub distance: Distance,
}

/// Every use of `base`, or of a pointer that is computed from it.
pub(super) fn accesses(base: Value, layout: DataLayout) -> Vec<Access> {
    let (mut pending, mut found) = (vec![(base, Distance::default())], Vec::new());
    while let Some((pointer, distance)) = pending.pop() {
        for user in pointer.users() {
            let derived = match user.opcode() {
                Opcode::AddrSpaceCast => Some(distance.clone()),
                Opcode::Gep => distance.after(user, layout),
                _ => None,
            };
            match derived {
                Some(distance) => pending.push((user, distance)),
                None => found.push(Access { user, pointer, distance: distance.clone() }),
            }
        }
    }
    found
}
