kernel WORKGROUP(64, 4) void stencil(int n, global const float *restrict x, global float *restrict out) {
    int column = get_global_id(0), row = get_global_id(1), width = n + 2;
    int at = (row + 1) * width + column + 1;
    if (WITHIN(column < n && row < n))
        out[row * n + column] = 0.2f * (x[at - width] + x[at - 1] + x[at] + x[at + 1] + x[at + width]);
}
