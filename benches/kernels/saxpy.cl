kernel WORKGROUP(256, 1) void saxpy(int n, float a, global const float *restrict x, global float *restrict y) {
    int i = get_global_id(0);
    if (WITHIN(i < n)) y[i] += a * x[i];
}
