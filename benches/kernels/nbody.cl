kernel WORKGROUP(256, 1) void nbody(int n, global const float4 *restrict bodies, global float *restrict out) {
    local float4 tile[256];
    int item = get_local_id(0), i = get_global_id(0);
    float4 own = i < n ? bodies[i] : (float4)(0.0f);
    float pull_x = 0.0f, pull_y = 0.0f, pull_z = 0.0f;
    for (int first = 0; first < n; first += 256) {
        tile[item] = first + item < n ? bodies[first + item] : (float4)(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 256; k++) {
            float4 other = tile[k];
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float inverse = rsqrt(z * z + (y * y + (x * x + 0.01f)));
            float force = other.w * inverse * inverse * inverse;
            pull_x += x * force;
            pull_y += y * force;
            pull_z += z * force;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) {
        out[3 * i] = pull_x;
        out[3 * i + 1] = pull_y;
        out[3 * i + 2] = pull_z;
    }
}
