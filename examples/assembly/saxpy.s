; y += a * x, on Instinct chips.

.vgpr offset, term, sum
  v_cmp_gt_u32 vcc, {y.len:lo}, {id.x}
  s_and_b64 exec, exec, vcc
  s_cbranch_execz done
  v_lshlrev_b32 {offset}, 2, {id.x}
  global_load_dword {term}, {offset}, {x.ptr}
  global_load_dword {sum}, {offset}, {y.ptr}
  s_waitcnt vmcnt(0)
  v_fmac_f32 {sum}, {a}, {term}
  global_store_dword {offset}, {sum}, {y.ptr}
done:
  s_endpgm
