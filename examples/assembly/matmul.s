; c = a * b on Instinct chips, in 16 x 16 tiles that pass through workgroup memory.
; All three are row-major.
; (id: GlobalId, local: LocalId, m: u32, n: u32, k: u32, a: &[f32], b: &[f32], c: *mut f32)

.lds a_tile[1024], b_tile[1024]
.sgpr row_inside[2], column_inside[2], all_lanes[2], depth
.vgpr sum, row_start, column_start, cell, index, from_a, from_b

  v_cmp_gt_u32 {row_inside}, {m}, {id.y}
  v_cmp_gt_u32 {column_inside}, {n}, {id.x}
  s_mov_b64 {all_lanes}, exec
  s_mov_b32 {depth}, 0
  v_mov_b32 {sum}, 0
  v_lshlrev_b32 {row_start}, 6, {local.y}
  v_lshlrev_b32 {column_start}, 2, {local.x}
  v_add_u32 {cell}, {row_start}, {column_start}

next_tile:
  ; Each work-item fetches one element of each tile. Past a matrix's edge, that is zero.
  v_mov_b32 {from_a}, 0
  v_mov_b32 {from_b}, 0

  v_add_u32 {index}, {depth}, {local.x}
  v_cmp_gt_u32 vcc, {k}, {index}
  s_and_b64 exec, vcc, {row_inside}
.vgpr a_offset, b_offset
  v_mul_lo_u32 {a_offset}, {id.y}, {k}
  v_add_lshl_u32 {a_offset}, {a_offset}, {index}, 2
  global_load_dword {from_a}, {a_offset}, {a.ptr}
  s_mov_b64 exec, {all_lanes}

  v_add_u32 {index}, {depth}, {local.y}
  v_cmp_gt_u32 vcc, {k}, {index}
  s_and_b64 exec, vcc, {column_inside}
  v_mul_lo_u32 {b_offset}, {index}, {n}
  v_add_lshl_u32 {b_offset}, {b_offset}, {id.x}, 2
  global_load_dword {from_b}, {b_offset}, {b.ptr}
  s_mov_b64 exec, {all_lanes}

  s_waitcnt vmcnt(0)
.release a_offset, b_offset
  ds_write_b32 {cell}, {from_a} offset:{a_tile}
  ds_write_b32 {cell}, {from_b} offset:{b_tile}
  s_waitcnt lgkmcnt(0)
  s_barrier

.vgpr row[4], column[4]
.irp step, 0, 4, 8, 12
  ds_read_b128 {row}, {row_start} offset:{a_tile} + 4 * \step
  ds_read_b32 {column:0}, {column_start} offset:{b_tile} + 64 * \step
  ds_read_b32 {column:1}, {column_start} offset:{b_tile} + 64 * \step + 64
  ds_read_b32 {column:2}, {column_start} offset:{b_tile} + 64 * \step + 128
  ds_read_b32 {column:3}, {column_start} offset:{b_tile} + 64 * \step + 192
  s_waitcnt lgkmcnt(0)
  v_fmac_f32 {sum}, {row:0}, {column:0}
  v_fmac_f32 {sum}, {row:1}, {column:1}
  v_fmac_f32 {sum}, {row:2}, {column:2}
  v_fmac_f32 {sum}, {row:3}, {column:3}
.endr
.release row, column

  s_barrier
  s_add_u32 {depth}, {depth}, 16
  s_cmp_lt_u32 {depth}, {k}
  s_cbranch_scc1 next_tile

  s_and_b64 exec, {row_inside}, {column_inside}
  v_mul_lo_u32 {index}, {id.y}, {n}
  v_add_lshl_u32 {index}, {index}, {id.x}, 2
  global_store_dword {index}, {sum}, {c.ptr}
  s_endpgm
