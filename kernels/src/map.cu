// Crops, mirrors, normalises and converts. A thread makes all channels of a few pixels.

constexpr u32 TURNS = PIXELS / THREADS;

INLINE Out mapped(In value, const MapChannel& channel) {
    if (GENERAL ? channel.normalizes : NORMALIZE) return Convert<Out>::from((quick_f32(value) - channel.mean) * channel.scale + channel.shift);
    return Direct<Out, In>::of(value);
}

// Whether the input has an output pixel, and where.
INLINE bool locate(const MapJob& job, u32 y, u32 x, u32& from) {
    // Left of or above the input, these wrap around to large numbers.
    const u32 from_y = job.first_y + job.step_y * y, from_x = job.first_x + job.step_x * x;
    from = from_y * job.input.row_stride + from_x * job.input.column_stride;
    return from_y < job.input.height && from_x < job.input.width;
}

#if CHANNELS
// For a whole block of pixels that all lie in an interleaved input. `STRIDE` is that of the output's pixels,
// so that nearly every address is a constant away from another.
template <u32 STRIDE> INLINE void map_inside(const MapJob& job, const MapChannel* channels, u32 first) {
    const u32 width = job.output.width, rows = THREADS / width, columns = THREADS % width;
    const u32 down = job.step_y * job.input.row_stride, right = job.step_x * CHANNELS;
    u32 x = first % width, from;
    locate(job, first / width, x, from);
    // All loads are under way before the first store.
    In values[TURNS][CHANNELS];
#pragma unroll
    for (u32 turn = 0; turn < TURNS; ++turn) {
        const In* pixel = global<const In>(job.input.address) + from;
#pragma unroll
        for (u32 c = 0; c < CHANNELS; ++c) values[turn][c] = pixel[c];
        // Stepping saves a division for each pixel.
        x += columns, from += rows * down + columns * right;
        if (x >= width) x -= width, from += down - width * right;
    }
    MapChannel own[CHANNELS];
    Out* to[CHANNELS];
#pragma unroll
    for (u32 c = 0; c < CHANNELS; ++c) own[c] = channels[c], to[c] = global<Out>(job.output.address) + (first * STRIDE + c * job.output.channel_stride);
#pragma unroll
    for (u32 turn = 0; turn < TURNS; ++turn) {
#pragma unroll
        for (u32 c = 0; c < CHANNELS; ++c) to[c][turn * THREADS * STRIDE] = mapped(values[turn][c], own[c]);
    }
}
#endif

extern "C" __global__ void __launch_bounds__(THREADS, 5) run(const u8* __restrict__ table, Launch launch) {
    u32 block, from;
    const MapJob job = find_job<MapJob>(table, launch, block);
    const MapChannel* channels = in_table<MapChannel>(table, job.channels_at);
    const u32 width = job.output.width, pixels = job.output.height * width, first = block * PIXELS + threadIdx.x;
#if CHANNELS
    if ((block + 1) * PIXELS <= pixels && job.input.column_stride == CHANNELS && locate(job, 0, 0, from) && locate(job, job.output.height - 1, width - 1, from)) {
        return job.output.column_stride == 1 ? map_inside<1>(job, channels, first) : map_inside<CHANNELS>(job, channels, first);
    }
#endif
    Pointer<const In> __restrict__ input = array<const In>(job.input.address);
    Pointer<Out> __restrict__ output = array<Out>(job.output.address);
    const u32 input_channels = CHANNELS ? CHANNELS : job.input.channels, output_channels = CHANNELS ? CHANNELS : job.output.channels;
#pragma unroll 4
    for (u32 turn = 0; turn < TURNS; ++turn) {
        const u32 pixel = first + turn * THREADS;
        if (pixel >= pixels) return;
        const bool inside = locate(job, pixel / width, pixel % width, from);
#pragma unroll
        for (u32 c = 0; c < output_channels; ++c) {
            output[pixel * job.output.column_stride + c * job.output.channel_stride] =
                inside && c < input_channels
                    ? mapped(input[from + c * job.input.channel_stride], channels[c])
                    : typed_like(output, &channels[c].fill)[0];
        }
    }
}
