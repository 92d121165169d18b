// Many encodings, with argument loads that the compiler sinks behind branches.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { int a[40]; } Table;

kernel void busy(global float *x, global half2 *h, global double *d, global long *l, Table t,
                 char c, ushort s, float f, int n) {
  local float tile[64];
  int i = __builtin_amdgcn_workitem_id_x();
  tile[i] = x[i] * 1.2345f + x[i + 64];
  __builtin_amdgcn_s_barrier();
  for (int k = 0; k < n; k++) {
    float v = tile[(i + k) & 63];
    x[k] = v * x[k + 7] + 9.75f + v / f;
    x[k + 99] = __builtin_amdgcn_mov_dpp(as_int(v), 0xb1, 15, 15, 1) + (f * 3.3f + f * f);
    if (v > 3) h[i] = h[k] * (half2)(1.7h, 0.3h) + h[i];
    else d[i] = d[k] * 1.23456789 + d[i] / 7.1;
    if (v < -5) l[i] = l[k] * 0x123456789a + c + s + t.a[35] + (uchar)(l[i] >> 8);
  }
  if (x[0] > 0) l[0] = t.a[2] + t.a[3] + t.a[4];
}
