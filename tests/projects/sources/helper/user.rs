//! A library, which cargo starts before its dependencies end.

use kernarg::prelude::*;

#[kernel]
pub fn weigh(id: GlobalId, scale: f32, mut y: Each<f32>) {
    *y = helper::Weights { padding: [0.0; 3], scale }.apply(id.x()) + libm::hypotf(*y, scale);
}
