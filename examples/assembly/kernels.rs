//! The kernels' signatures, from which their assembly gets its registers and loads.

use kernarg::prelude::*;

/// `y += a * x`.
///
/// # Safety
///
/// `x` is at least as long as `y`, which has at most 2^30 elements.
#[kernel]
#[assembly(gfx9, include_str!("saxpy.s"))]
#[assembly(
    gfx11,
    ".vgpr offset, term, sum",
    "v_cmpx_gt_u32 {y.len:lo}, {id.x}",
    "v_lshlrev_b32 {offset}, 2, {id.x}",
    "global_load_b32 {term}, {offset}, {x.ptr}",
    "global_load_b32 {sum}, {offset}, {y.ptr}",
    "s_waitcnt vmcnt(0)",
    "v_fmac_f32 {sum}, {a}, {term}",
    "global_store_b32 {offset}, {sum}, {y.ptr}"
)]
pub unsafe fn saxpy(id: GlobalId, a: f32, x: &[f32], mut y: Each<f32>) {
    *y = a.mul_add(x[id.x()], *y);
}

/// `c = a * b`, over a grid of `[n, m]`.
///
/// # Safety
///
/// `a` is `m` by `k`, `b` is `k` by `n` and `c` is `m` by `n`. Each is smaller than 4 GiB.
#[kernel(workgroup = [16, 16], len = u32)]
#[assembly(gfx9, include_str!("matmul.s"))]
pub unsafe fn matmul(
    id: GlobalId,
    local: LocalId,
    m: u32,
    n: u32,
    k: u32,
    a: &[f32],
    b: &[f32],
    mut c: Each<f32>,
) {
    let (n, k) = (n as usize, k as usize);
    *c = (0..k).map(|i| a[id.y() * k + i] * b[i * n + id.x()]).sum();
}
