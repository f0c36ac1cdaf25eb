// Mixes two images, or picks between them by a mask. A thread makes one run of elements.

constexpr u32 LEN = BYTES / THREADS / sizeof(In);

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const BlendJob job = find_job<BlendJob>(table, launch, block);
    const u32 first = (block * THREADS + threadIdx.x) * LEN;
    if (first >= job.elements) return;
    const u32 len = job.elements - first;
    Run<In, LEN> a = load_run<LEN>((const In*)job.a + first, len);
    const Run<In, LEN> b = load_run<LEN>((const In*)job.b + first, len);
#if MASKED
    const u8* __restrict__ mask = (const u8*)job.mask;
    u32 pixel = first / job.pixel_elements % job.pixels, within = first % job.pixel_elements;
#pragma unroll
    for (u32 n = 0; n < LEN; ++n) {
        if (mask[pixel]) a.at[n] = b.at[n];
        if (++within == job.pixel_elements) {
            within = 0;
            if (++pixel == job.pixels) pixel = 0;
        }
    }
#else
#pragma unroll
    for (u32 n = 0; n < LEN; ++n) {
        a.at[n] = Convert<In>::from(to_f32(a.at[n]) * job.weight + to_f32(b.at[n]) * (1.0f - job.weight));
    }
#endif
    store_run(a, (In*)job.output + first, len);
}
