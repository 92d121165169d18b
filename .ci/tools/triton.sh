# shellcheck shell=bash
# Triton, which builds foreign kernels for the tests. It needs no GPU.
export KERNARG_TRITON="$KERNARG_TOOLS/triton"
if [ ! -d "$KERNARG_TRITON/triton" ]; then
    python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: \
        --target "$KERNARG_TRITON" triton==3.5.1
fi
