// The OpenCL functions that the kernels use, on clang's built-ins for a chip with waves of 64.
// It stands in for ROCm's device library. Each kernel's workgroup size is a constant.

#define BUILT_IN_FUNCTION static inline __attribute__((always_inline, unused))
#define ON_AXIS(name, axis) ((axis) == 0 ? __builtin_amdgcn_##name##_x() : __builtin_amdgcn_##name##_y())

#define get_local_id(axis) ON_AXIS(workitem_id, axis)
#define get_group_id(axis) ON_AXIS(workgroup_id, axis)
#define get_global_id(axis) (get_group_id(axis) * ((axis) == 0 ? WIDTH : HEIGHT) + get_local_id(axis))
#define get_sub_group_size() 64u
#define get_num_sub_groups() (WIDTH / 64u)
#define get_sub_group_id() (get_local_id(0) / 64u)
#define get_sub_group_local_id() (get_local_id(0) % 64u)

#define barrier(flags)                                         \
    do {                                                       \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
        __builtin_amdgcn_s_barrier();                          \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
    } while (0)
#define atomic_add(at, value) \
    __scoped_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

#define exp __builtin_expf
#define fmax __builtin_fmaxf
#define rsqrt __builtin_amdgcn_rsqf

BUILT_IN_FUNCTION uint from_lane(uint word, uint lane) {
    return __builtin_amdgcn_ds_bpermute(lane * 4, word);
}

BUILT_IN_FUNCTION float sub_group_reduce_add(float value) {
    for (uint step = 32; step > 0; step /= 2)
        value += as_float(from_lane(as_uint(value), get_sub_group_local_id() ^ step));
    return value;
}

BUILT_IN_FUNCTION float sub_group_reduce_max(float value) {
    for (uint step = 32; step > 0; step /= 2)
        value = fmax(value, as_float(from_lane(as_uint(value), get_sub_group_local_id() ^ step)));
    return value;
}

BUILT_IN_FUNCTION uint sub_group_scan_inclusive_add(uint value) {
    for (uint step = 1; step < 64; step *= 2) {
        uint earlier = from_lane(value, get_sub_group_local_id() - step);
        if (get_sub_group_local_id() >= step) value += earlier;
    }
    return value;
}

