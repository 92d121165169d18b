#define PART 16384

kernel WORKGROUP(256, 1) void histogram(int n, global const uchar *restrict x, global uint *restrict out) {
    local uint bins[256];
    int item = get_local_id(0), first = get_group_id(0) * PART;
    int end = n - first < PART ? n : first + PART;
    bins[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first + item; i < end; i += 256) atomic_add(&bins[x[i]], 1u);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[item], bins[item]);
}
