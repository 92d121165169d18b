kernel WORKGROUP(32, 8) void transpose(int n, global const float *restrict x, global float *restrict out) {
    local float tile[32][33];
    int across = get_local_id(0), down = get_local_id(1);
    int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int step = 0; step < 32; step += 8) {
        int row = down + step;
        if (WITHIN(left + row < n && top + across < n))
            tile[row][across] = x[(left + row) * n + top + across];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 32; step += 8) {
        int row = down + step;
        if (WITHIN(top + row < n && left + across < n))
            out[(top + row) * n + left + across] = tile[across][row];
    }
}
