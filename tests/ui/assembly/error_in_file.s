s_nop 0

v_mov_b32 v1, {n}, 3
