// The same kernels as a HIP library would write them: with no lengths, and no bounds checks.

#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define ITEM(axis) __builtin_amdgcn_workitem_id_##axis()

using u32 = unsigned;
using u64 = unsigned long;
struct Pair {
    float x, y;
};

KERNEL rotary(const u32* positions, Pair* query, u32 query_stride, Pair* key, u32 key_stride,
              const Pair* cos_sin, u32 position_stride, u32 pair_stride, u32 query_heads,
              u32 key_heads, u32 pairs, u32 turning, bool inverse) {
    const Pair* angles = cos_sin + u64(positions[GROUP(x)]) * position_stride;
    auto turn = [&](Pair* row, u32 heads) {
        for (u32 index = ITEM(x); index < heads * pairs; index += 256) {
            if (index % pairs >= turning) continue;
            auto [cos, sin] = angles[index % pairs * pair_stride];
            auto [x, y] = row[index];
            if (inverse) sin = -sin;
            row[index] = {x * cos - y * sin, y * cos + x * sin};
        }
    };
    turn(query + u64(GROUP(x)) * query_stride, query_heads);
    turn(key + u64(GROUP(x)) * key_stride, key_heads);
}

KERNEL paged_gather(const signed char* keys, const signed char* values, u32 page_stride,
                    u32 slot_stride, u32 head_stride, u32 page_size, u32 head_size, float key_scale,
                    float value_scale, float* key, u32 key_stride, float* value, u32 value_stride,
                    u32 columns, const u32* page_table, u32 sequence_stride, u32 entry_stride,
                    const u32* sequence_starts, const u32* sequence_of_token) {
    u32 column = GROUP(x) * 256 + ITEM(x), token = GROUP(y);
    if (column >= columns) return;
    u32 sequence = sequence_of_token[token], position = token - sequence_starts[sequence];
    u64 page = page_table[sequence * sequence_stride + position / page_size * entry_stride];
    u64 at = page * page_stride + position % page_size * slot_stride +
             column / head_size * head_stride + column % head_size;
    key[u64(token) * key_stride + column] = keys[at] * key_scale;
    value[u64(token) * value_stride + column] = values[at] * value_scale;
}

KERNEL strided_copy(const float* from, u32 size_b, u32 size_c, u32 size_d, u32 from_a, u32 from_b,
                    u32 from_c, u32 from_d, float* to, u32 to_a, u32 to_b, u32 to_c, u32 to_d,
                    u64 to_offset, float scale) {
    u64 a = GROUP(z) / size_b, b = GROUP(z) % size_b;
    u64 c = GROUP(y) * 8 + ITEM(y), d = GROUP(x) * 32 + ITEM(x);
    if (c >= size_c || d >= size_d) return;
    to[to_offset + a * to_a + b * to_b + c * to_c + d * to_d] =
        from[a * from_a + b * from_b + c * from_c + d * from_d] * scale;
}
