// The trial kernel. fill.ptx and fill.cl compute the same, and core/probe/trial_pattern.h checks it.
extern "C" __global__ void fill(unsigned* out, unsigned salt) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = index * 2654435761U + salt;
}
