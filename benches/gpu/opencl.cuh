// OpenCL C's built-ins in CUDA C, so that nvcc builds the very algorithms of the CPU benchmark.

typedef unsigned char uchar;
typedef unsigned int uint;

#define get_local_id(axis) (axis ? threadIdx.y : threadIdx.x)
#define get_group_id(axis) (axis ? blockIdx.y : blockIdx.x)
#define get_global_id(axis) (get_group_id(axis) * (axis ? blockDim.y : blockDim.x) + get_local_id(axis))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd

// Only kernels of 256 work-items in one dimension use sub-groups.
#define get_sub_group_size() 32
#define get_num_sub_groups() 8
#define get_sub_group_id() (threadIdx.x / 32)
#define get_sub_group_local_id() (threadIdx.x % 32)

static __device__ inline float sub_group_reduce_add(float value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

static __device__ inline float sub_group_reduce_max(float value) {
    for (int step = 16; step > 0; step /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, step));
    return value;
}

static __device__ inline uint sub_group_scan_inclusive_add(uint value) {
    for (int step = 1; step < 32; step *= 2) {
        uint earlier = __shfl_up_sync(~0u, value, step);
        if (get_sub_group_local_id() >= step) value += earlier;
    }
    return value;
}
