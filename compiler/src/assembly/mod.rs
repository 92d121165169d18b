//! Kernels whose body is AMDGPU assembly.
