// fill.cu, with each value passed through the far end of `words` words of local memory.
// STATIC_WORDS makes that memory part of the kernel, which is how NVIDIA's real limit shows.
__kernel void fill(__global uint* out, uint salt, uint words, __local uint* scratch) {
#ifdef STATIC_WORDS
    __local uint declared[STATIC_WORDS];
    scratch = declared;
#endif
    const uint index = get_global_id(0);
    const uint slot = words - 1 - get_local_id(0);
    scratch[slot] = index * 2654435761u;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[index] = scratch[slot] + salt;
}
