#ifndef ARGUMENTS
#define ARGUMENTS global const float *restrict input, global float *output, int rows, int columns
#endif
#ifndef SIZE
#define SIZE 64
#endif

__attribute__((reqd_work_group_size(SIZE, 2, 1))) kernel void scale(ARGUMENTS) {
  output[rows] = input[columns];
}

#ifdef LOCAL
kernel void stage(global int *output, local int *tile) { *output = tile[3]; }
#endif
