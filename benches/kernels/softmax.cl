kernel WORKGROUP(256, 1) void softmax(int n, global const float *restrict x, global float *restrict out) {
    local float room[2][256];
    int item = get_local_id(0), first = get_group_id(0) * n;
    float largest = -INFINITY, sum = 0.0f;
    for (int i = item; i < n; i += 256) largest = fmax(largest, x[first + i]);
    largest = group_max(largest, room[0]);
    for (int i = item; i < n; i += 256) sum += out[first + i] = exp(x[first + i] - largest);
    float scale = 1.0f / group_add(sum, room[1]);
    for (int i = item; i < n; i += 256) out[first + i] *= scale;
}
