// Launches that go wrong, chosen by the argument. Like many programs, it checks nothing.
#include <cassert>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>

__global__ void fill_row(int* cells) {
    cells[threadIdx.x + blockIdx.x * 1000000000UL] = 1;
}
__global__ void await_flag(volatile int* flag) {
    while (*flag == 0) {
    }
}
__global__ void __launch_bounds__(128) bounded(int* cell) {
    *cell = 1;
}
__global__ void shifted(char* bytes) {
    *reinterpret_cast<double*>(bytes + 1) = 1;
}

extern "C" int first_pixel(const int* image) {
    return *image;
}
extern "C" void check_shape() {
    throw std::length_error("rows");
}

extern "C" void free_twice() {
    void* volatile block = malloc(8);
    free(block);
    free(block);
}
extern "C" int blocks_for(int threads) {
    return 4096 / threads;
}
extern "C" void fused_add() {
    asm volatile("vfmaddps %xmm0, %xmm1, %xmm2, %xmm3");
}
extern "C" int large_tile() {
    volatile char tile[64 << 20];
    tile[0] = 1;
    return tile[0];
}

extern "C" void check_rank(int rank) {
    assert(rank > 0);
}
extern "C" int call_back(int (*callback)()) {
    return callback() + 1;
}
extern "C" void copy_name() {
    char name[8];
    for (volatile int i = 0; i < 64; i = i + 1)
        static_cast<volatile char*>(name)[i] = 'x';
}
extern "C" void lock_twice() {
    static std::mutex cache;
    cache.lock();
    cache.lock();
}

extern "C" int launch(const char* name) {
    const std::string how = name;
    int* cells = nullptr;
    cudaMalloc(&cells, 4096);
    cudaMemset(cells, 0, 4);
    if (how == "spin")
        await_flag<<<1, 1>>>(cells);
    else if (how == "threads")
        bounded<<<1, 256>>>(cells);
    else if (how == "aligned")
        shifted<<<1, 1>>>(reinterpret_cast<char*>(cells));
    else
        fill_row<<<how == "bounds" ? 64 : 1, how == "block" ? 2048 : 32, how == "shared" ? 100000 : 0>>>(cells);
    return cudaDeviceSynchronize();
}

int main(int, char** words) {
    return launch(words[1]) != 0;
}
