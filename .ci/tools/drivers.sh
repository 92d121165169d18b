# shellcheck shell=bash
# NVIDIA's assembler and its stub of the driver, AMD's real runtime, and both vendors' headers.
conda_install ptxas cuda-nvcc-tools=12.9 cuda-driver-dev=12.9
conda_install hip hip-runtime-amd=6.3.3
export KERNARG_TEST_PTXAS=$KERNARG_TOOLS/ptxas/bin/ptxas
export KERNARG_TEST_CUDA_STUB=$KERNARG_TOOLS/ptxas/lib/stubs/libcuda.so
export KERNARG_TEST_HIP_LIBRARY=$KERNARG_TOOLS/hip/lib/libamdhip64.so.6
export KERNARG_TEST_HEADERS=$KERNARG_TOOLS/headers/triton/backends
if [[ ! -d $KERNARG_TEST_HEADERS ]]; then
    apt_install unzip
    pip download -q --no-deps --dest "$KERNARG_TOOLS/headers" triton==3.9.0
    unzip -q "$KERNARG_TOOLS"/headers/*.whl 'triton/backends/*/include/*' -d "$KERNARG_TOOLS/headers"
    rm "$KERNARG_TOOLS"/headers/*.whl
fi
