// examples/gemm/kernel.rs, step for step.
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef unsigned long size;

constexpr unsigned ROWS = 128, COLUMNS = 64, STEPS = 2, ITEMS = 256, WAVES = 4;

#define __syncthreads()                                  \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                          \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(ITEMS, ITEMS))) void
gemm(const half8 *__restrict a, size a_len, const half8 *__restrict b, size b_len, unsigned depth,
     float *__restrict c, unsigned rows, unsigned columns) {
  __shared__ half8 a_tile[STEPS * ROWS * 2], b_tile[STEPS * COLUMNS * 2];
  const unsigned item = __builtin_amdgcn_workitem_id_x(), lane = item % 64;
  const unsigned wave = __builtin_amdgcn_readfirstlane(item / 64);
  const size top = size(__builtin_amdgcn_workgroup_id_y()) * ROWS;
  const size left = size(__builtin_amdgcn_workgroup_id_x()) * COLUMNS, stride = depth / 8;
  float4 sums[8 / WAVES][4] = {};
  for (unsigned round = 0; round < depth / (16 * STEPS); round++) {
    auto fetch = [&](const half8 *from, size len, unsigned height, size first, unsigned at) {
      const unsigned step = at / (2 * height);
      const size index = (first + at / 2 % height) * stride + (round * STEPS + step) * 2 + at % 2;
      return index < len ? from[index] : half8{};
    };
#pragma unroll
    for (unsigned part = 0; part < STEPS * ROWS * 2 / ITEMS; part++)
      a_tile[part * ITEMS + item] = fetch(a, a_len, ROWS, top, part * ITEMS + item);
    b_tile[item] = fetch(b, b_len, COLUMNS, left, item);
    __syncthreads();
#pragma unroll
    for (unsigned part = 0; part < 8 / WAVES; part++) {
      const unsigned index = part * WAVES + wave;
      auto load = [&](const half8 *tile, unsigned row) {
        return reinterpret_cast<const half4 *>(tile)[(row + lane % 16) * 4 + lane / 16];
      };
#pragma unroll
      for (unsigned step = 0; step < STEPS; step++)
#pragma unroll
        for (unsigned at = 0; at < 4; at++)
          sums[part][at] = __builtin_amdgcn_mfma_f32_16x16x16f16(
              load(a_tile, step * ROWS + index / 2 * 32 + at / 2 * 16),
              load(b_tile, step * COLUMNS + index % 2 * 32 + at % 2 * 16), sums[part][at], 0, 0, 0);
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned part = 0; part < 8 / WAVES; part++)
#pragma unroll
    for (unsigned at = 0; at < 16; at++) {
      const unsigned index = part * WAVES + wave;
      const size row = top + index / 2 * 32 + at / 8 * 16 + lane / 16 * 4 + at % 4;
      const size column = left + index % 2 * 32 + at / 4 % 2 * 16 + lane % 16;
      if (row < rows && column < columns) c[row * columns + column] = sums[part][at / 4][at % 4];
    }
}
