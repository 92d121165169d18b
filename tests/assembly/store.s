; Stores v1, and then the argument `value`.
  v_mov_b32 v2, {value}
  v_mov_b32 v3, 0
  global_store_dword v3, v1, {out}
  global_store_dword v3, v2, {out} offset:4
