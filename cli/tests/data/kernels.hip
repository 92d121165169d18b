// What HIP's headers would declare.
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

struct Odd { short a[3]; };
struct alignas(16) Wide { float a[4]; };
struct alignas(64) Line { int a[16]; };

#define INDEX \
  (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + \
   __builtin_amdgcn_workitem_id_x())

extern "C" __global__ void saxpy(float a, const float *__restrict x, float *y, unsigned n) {
  if (INDEX < n) y[INDEX] += a * x[INDEX];
}

namespace shapes {
__global__ void mixed(char c, Odd odd, int *out, char d, Wide wide, Line line) {
  out[__builtin_amdgcn_workitem_id_x()] = c + odd.a[1] + d + wide.a[2] + line.a[9];
}
}
