// Runs a generated program alone. A thread makes a few pixels.

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const Program program = open_program(table, find_job<ComputeJob>(table, launch, block));
#pragma unroll 1
    for (u32 turn = 0; turn < PIXELS / THREADS; ++turn) {
        const u32 pixel = block * PIXELS + turn * THREADS + threadIdx.x;
        const u32 y = pixel / program.output.width, x = pixel % program.output.width;
        if (y >= program.output.height) return;
        make_pixel(program, y, x, nullptr);
    }
}
