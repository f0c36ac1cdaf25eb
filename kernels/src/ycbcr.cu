// From a JPEG's blocks of samples to the pixels of its window, with libjpeg's interpolated chroma.

// A sample of the luma (0) or of a chroma, by its place in that component of the whole image.
INLINE i32 sample(const JpegJob& job, u32 component, u32 y, u32 x) {
    const u32 luma = job.luma_down * job.luma_across, per_mcu = luma + job.components - 1;
    const u32 down = component == 0 ? job.luma_down - 1 : 0, across = component == 0 ? job.luma_across - 1 : 0;
    const u32 within = component == 0 ? (y / 8 & down) * job.luma_across + (x / 8 & across) : luma + component - 1;
    const u32 mcu = ((y / 8 >> down) - job.top) * job.columns + (x / 8 >> across) - job.left;
    return ((const u8*)job.blocks)[(mcu * per_mcu + within) * 128 + y % 8 * 8 + x % 8];
}

// The halved axis's sample that is second nearest to a pixel.
INLINE u32 neighbour(u32 pixel, u32 side) { return min(max((i32)(pixel / 2 + pixel % 2 * 2) - 1, 0), (i32)(side - 1) / 2); }

INLINE i32 chroma(const JpegJob& job, u32 component, u32 y, u32 x) {
    const bool is_tall = job.luma_down == 2, is_wide = job.luma_across == 2;
    const auto column = [&](u32 at) {
        return 3 * sample(job, component, y / 2, at) + sample(job, component, neighbour(y, job.height), at);
    };
    if (is_tall && is_wide) return (3 * column(x / 2) + column(neighbour(x, job.width)) + 8 - x % 2) >> 4;
    if (is_tall) return (column(x) + 1 + y % 2) >> 2;
    if (is_wide) return (3 * sample(job, component, y, x / 2) + sample(job, component, y, neighbour(x, job.width)) + 1 + x % 2) >> 2;
    return sample(job, component, y, x);
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const JpegJob job = find_job<JpegJob>(table, launch, block);
#pragma unroll
    for (u32 turn = 0; turn < PIXELS / THREADS; ++turn) {
        const u32 pixel = block * PIXELS + turn * THREADS + threadIdx.x;
        if (pixel >= job.output.height * job.output.width) return;
        const u32 y = job.y + pixel / job.output.width, x = job.x + pixel % job.output.width;
        u8* __restrict__ to = (u8*)job.output.address + pixel * job.output.channels;
        const i32 luma = sample(job, 0, y, x);
        if (job.output.channels == 1) {
            *to = luma;
            continue;
        }
        i32 blue = 0, red = 0;
        if (job.components == 3) blue = chroma(job, 1, y, x) - 128, red = chroma(job, 2, y, x) - 128;
        const i32 shifts[3] = {91881 * red, -22554 * blue - 46802 * red, 116130 * blue};
#pragma unroll
        for (u32 c = 0; c < 3; ++c) to[c] = min(max(luma + ((shifts[c] + 32768) >> 16), 0), 255);
    }
}
