// What the kernels share. A runtime is timed in each form that it can build, and its best counts:
//
//   (none)      reductions and scans are trees in workgroup memory
//   BUILT_IN    they are the runtime's own work-group functions
//   WAVES       they run on sub-groups, whose results meet in workgroup memory
//   ANY_SIZE    the runtime picks the workgroup, for a kernel without barriers

#ifdef ANY_SIZE
#define WORKGROUP(x, y)
#else
#define WORKGROUP(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#endif

// A test of a position costs a CPU masked accesses. With EXACT, no item is past the data.
#ifdef EXACT
#define WITHIN(test) ((void)(test), true)
#else
#define WITHIN(test) (test)
#endif

#define HELPER static inline __attribute__((always_inline, unused))
#define ADD(a, b) ((a) + (b))

#if defined(BUILT_IN)

#define group_add(value, room) ((void)room, work_group_reduce_add(value))
#define group_max(value, room) ((void)room, work_group_reduce_max(value))
#define group_scan(value, room) ((void)room, work_group_scan_inclusive_add(value))

#elif defined(WAVES)

#define REDUCTION(name, combine)                                          \
    HELPER float group_##name(float value, local float *room) {           \
        value = sub_group_reduce_##name(value);                           \
        if (get_sub_group_local_id() == 0) room[get_sub_group_id()] = value; \
        barrier(CLK_LOCAL_MEM_FENCE);                                     \
        value = room[0];                                                  \
        for (uint wave = 1; wave < get_num_sub_groups(); wave++)          \
            value = combine(value, room[wave]);                           \
        return value;                                                     \
    }
REDUCTION(add, ADD)
REDUCTION(max, fmax)

HELPER uint group_scan(uint value, local uint *room) {
    value = sub_group_scan_inclusive_add(value);
    if (get_sub_group_local_id() == get_sub_group_size() - 1) room[get_sub_group_id()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint wave = 0; wave < get_sub_group_id(); wave++) value += room[wave];
    return value;
}

#else

#define REDUCTION(name, combine)                                          \
    HELPER float group_##name(float value, local float *room) {           \
        int item = get_local_id(0);                                       \
        room[item] = value;                                               \
        barrier(CLK_LOCAL_MEM_FENCE);                                     \
        for (int step = 128; step > 0; step /= 2) {                       \
            if (item < step) room[item] = combine(room[item], room[item + step]); \
            barrier(CLK_LOCAL_MEM_FENCE);                                 \
        }                                                                 \
        return room[0];                                                   \
    }
REDUCTION(add, ADD)
REDUCTION(max, fmax)

// The two halves of `room` take turns.
HELPER uint group_scan(uint value, local uint *room) {
    int item = get_local_id(0);
    for (int step = 1, side = 0; step < 256; step *= 2, side ^= 256) {
        room[side + item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= step) value += room[side + item - step];
    }
    return value;
}

#endif

