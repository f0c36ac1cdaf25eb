// Runs a generated program whose first input and output are interleaved bytes, pixel for pixel. Both pass
// through shared memory, so that device memory is read and written 16 bytes at a time, however they are aligned.

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    __shared__ uint4 inputs[PIXELS * CHANNELS / 16 + 1], outputs[PIXELS * RESULTS / 16 + 1];
    u32 block;
    const Program program = open_program(table, find_job<ComputeJob>(table, launch, block));
    const u32 width = program.output.width, first = block * PIXELS, pixels = min(program.output.height * width - first, (u32)PIXELS);
    const u64 from = program.inputs[0].image.address + first * CHANNELS, to = program.output.address + first * RESULTS;
    // Each copy in shared memory starts as far into its first vector as the original does.
    const u32 input_start = from % 16, output_start = to % 16, output_end = output_start + pixels * RESULTS;

    constexpr u32 LOADS = PIXELS * CHANNELS / 16 / THREADS + 1;
    const u32 vectors = (input_start + pixels * CHANNELS + 15) / 16;
    uint4 loaded[LOADS];
#pragma unroll
    for (u32 n = 0; n < LOADS; ++n) loaded[n] = __ldg((const uint4*)(from - input_start) + min(n * THREADS + threadIdx.x, vectors - 1));
#pragma unroll
    for (u32 n = 0; n < LOADS; ++n) {
        if (n * THREADS + threadIdx.x < vectors) inputs[n * THREADS + threadIdx.x] = loaded[n];
    }
    __syncthreads();

    const u8* input = (const u8*)inputs + (input_start + threadIdx.x * CHANNELS);
    u8* output = (u8*)outputs + (output_start + threadIdx.x * RESULTS);
    const u32 rows = THREADS / width, columns = THREADS % width;
    u32 y = (first + threadIdx.x) / width, x = (first + threadIdx.x) % width;
#pragma unroll 1
    for (u32 at = first + threadIdx.x; at < first + pixels; at += THREADS, input += THREADS * CHANNELS, output += THREADS * RESULTS) {
        f32 head[CHANNELS], results[RESULTS];
#pragma unroll
        for (u32 c = 0; c < CHANNELS; ++c) head[c] = quick_f32(input[c]);
        evaluate(program, y, x, head, results);
        // Stepping saves a division for each pixel.
        y += rows, x += columns;
        if (x >= width) ++y, x -= width;
#pragma unroll
        for (u32 c = 0; c < RESULTS; ++c) output[c] = Convert<u8>::from(results[c]);
    }
    __syncthreads();

    // The vectors at both ends may hold other blocks' bytes too.
    const u32 whole_start = (output_start + 15) / 16, whole_end = output_end / 16;
    for (u32 n = whole_start + threadIdx.x; n < whole_end; n += THREADS) global<uint4>(to - output_start)[n] = outputs[n];
    const u32 byte = threadIdx.x < 16 ? threadIdx.x : max(whole_end, 1u) * 16 + threadIdx.x - 16;
    if (threadIdx.x < 32 && byte >= output_start && byte < output_end) global<u8>(to - output_start)[byte] = ((const u8*)outputs)[byte];
}
