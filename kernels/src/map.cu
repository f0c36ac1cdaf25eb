// Crops, mirrors, normalises and converts. A thread makes all channels of a few pixels.

INLINE Out mapped(In value, const MapChannel& channel) {
    if (GENERAL ? channel.normalizes : NORMALIZE) return Convert<Out>::from((to_f32(value) - channel.mean) * channel.scale + channel.shift);
    return Direct<Out, In>::of(value);
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const MapJob job = find_job<MapJob>(table, launch, block);
    const MapChannel* channels = in_table<MapChannel>(table, job.channels_at);
    Pointer<const In> __restrict__ input = array<const In>(job.input.address);
    Pointer<Out> __restrict__ output = array<Out>(job.output.address);
    const u32 input_channels = CHANNELS ? CHANNELS : job.input.channels;
    const u32 output_channels = CHANNELS ? CHANNELS : job.output.channels;

#pragma unroll
    for (u32 turn = 0; turn < PIXELS / THREADS; ++turn) {
        const u32 pixel = block * PIXELS + turn * THREADS + threadIdx.x;
        const u32 y = pixel / job.output.width, x = pixel % job.output.width;
        if (y >= job.output.height) return;
        // Left of or above the input, these wrap around to large numbers.
        const u32 from_y = job.first_y + job.step_y * y, from_x = job.first_x + job.step_x * x;
        const bool inside = from_y < job.input.height && from_x < job.input.width;
        const u32 from = from_y * job.input.row_stride + from_x * job.input.column_stride;
        const u32 to = y * job.output.row_stride + x * job.output.column_stride;
#pragma unroll
        for (u32 c = 0; c < output_channels; ++c) {
            output[to + c * job.output.channel_stride] =
                inside && c < input_channels
                    ? mapped(input[from + c * job.input.channel_stride], channels[c])
                    : typed_like(output, &channels[c].fill)[0];
        }
    }
}
