// examples/matvec/kernel.rs, step for step.
#define __global__ __attribute__((global))

struct Weights {
  _Float16 scale;
  unsigned char nibbles[4][4];
};

struct Values {
  float scale;
  int sum;
  int bytes[8];
};

constexpr unsigned ROWS = 8, ITEMS = 256, WAVES = 4;

extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(ITEMS, ITEMS))) void
matvec(const Weights *__restrict weights, const Values *__restrict x, unsigned blocks,
       float *__restrict y, unsigned rows) {
  const unsigned item = __builtin_amdgcn_workitem_id_x(), lane = item % 64;
  const unsigned first = __builtin_amdgcn_workgroup_id_x() * ROWS;
  const unsigned end = first + ROWS < rows ? first + ROWS : rows;
  for (unsigned row = first + __builtin_amdgcn_readfirstlane(item / 64); row < end; row += WAVES) {
    const Weights *own = weights + static_cast<unsigned long>(row) * blocks;
    float sum = 0;
    for (unsigned at = lane; at < blocks; at += 64) {
      int dot = x[at].sum * -8;
#pragma unroll
      for (unsigned word = 0; word < 4; word++) {
        unsigned nibbles;
        __builtin_memcpy(&nibbles, own[at].nibbles[word], 4);
        dot = __builtin_amdgcn_sdot4(nibbles & 0x0f0f0f0f, x[at].bytes[word], dot, false);
        dot = __builtin_amdgcn_sdot4(nibbles >> 4 & 0x0f0f0f0f, x[at].bytes[word + 4], dot, false);
      }
      sum += float(own[at].scale) * x[at].scale * float(dot);
    }
#pragma unroll
    for (unsigned mask = 1; mask < 64; mask *= 2) {
      const int bits = __builtin_bit_cast(int, sum);
      sum += __builtin_bit_cast(float, __builtin_amdgcn_ds_bpermute((lane ^ mask) * 4, bits));
    }
    if (lane == 0) y[row] = sum;
  }
}
