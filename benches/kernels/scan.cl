kernel WORKGROUP(256, 1) void scan(int n, global const uint *restrict x, global uint *restrict out) {
    local uint room[512];
    int i = get_global_id(0);
    uint sum = group_scan(WITHIN(i < n) ? x[i] : 0, room);
    if (WITHIN(i < n)) out[i] = sum;
}
