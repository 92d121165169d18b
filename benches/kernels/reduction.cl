kernel WORKGROUP(256, 1) void reduction(int n, global const float *restrict x, global float *restrict out) {
    local float room[256];
    int i = get_global_id(0);
    float sum = group_add(WITHIN(i < n) ? x[i] : 0.0f, room);
    if (get_local_id(0) == 0) out[get_group_id(0)] = sum;
}
