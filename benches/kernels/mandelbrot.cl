#pragma OPENCL FP_CONTRACT OFF

kernel WORKGROUP(16, 16) void mandelbrot(int n, float spacing, global uint *restrict out) {
    int column = get_global_id(0), row = get_global_id(1);
    float real = column * spacing - 2.0f, imaginary = row * spacing - 1.25f, x = 0.0f, y = 0.0f;
    uint steps = 0;
    for (; steps < 256 && x * x + y * y <= 4.0f; steps++) {
        float next = x * x - y * y + real;
        y = 2.0f * x * y + imaginary;
        x = next;
    }
    if (WITHIN(column < n && row < n)) out[row * n + column] = steps;
}
