// Changes the colour of three-channel pixels, with the CPU's arithmetic. A thread makes a few.

constexpr u32 LEN = 3 * PIXELS / THREADS;

#if GAINS

INLINE f32 least(f32 a, f32 b) { return a < b ? a : b; }
INLINE f32 most(f32 a, f32 b) { return a > b ? a : b; }

// `value * full / range` as OpenCV rounds it, through a reciprocal with 12 fraction bits.
INLINE f32 ratio(f32 value, f32 full, f32 range) {
    const f32 reciprocal = rintf(full * 4096.0f / most(range, 1.0f));
    return floorf((value * reciprocal + 2048.0f) * (1.0f / 4096.0f));
}

INLINE f32 gained(f32 level, f32 gain) { return floorf(least(most(level * gain, 0.0f), 255.0f)); }

INLINE f32 past_full(f32 distance) { return least(most(distance - 30.0f, 0.0f), 30.0f); }

INLINE void change(const RecolorJob& job, f32& red, f32& green, f32& blue) {
    f32 value = most(most(red, green), blue);
    const f32 spread = value - least(least(red, green), blue);
    const f32 past_red = value == green ? blue - red + 2.0f * spread : red - green + 4.0f * spread;
    f32 hue = ratio(value == red ? green - blue : past_red, 30.0f, spread);
    if (hue < 0.0f) hue += 180.0f;
    const f32 saturation = gained(ratio(spread, 255.0f, value), job.gains.y);

    hue = floorf(hue * job.gains.x + job.hue_shift);
    hue = hue - 180.0f * floorf((hue + 0.5f) * (1.0f / 180.0f));
    value = gained(value, job.gains.z);

    const f32 fall = value * saturation * (1.0f / (255.0f * 30.0f));
    red = value - fall * past_full(least(hue, 180.0f - hue));
    green = value - fall * past_full(fabsf(hue - 60.0f));
    blue = value - fall * past_full(fabsf(hue - 120.0f));
}

#else

INLINE void change(const RecolorJob& job, f32& red, f32& green, f32& blue) {
    const f32 r = red, g = green, b = blue;
    red = job.matrix.x.x * r + job.matrix.x.y * g + job.matrix.x.z * b;
    green = job.matrix.y.x * r + job.matrix.y.y * g + job.matrix.y.z * b;
    blue = job.matrix.z.x * r + job.matrix.z.y * g + job.matrix.z.z * b;
}

#endif

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const RecolorJob job = find_job<RecolorJob>(table, launch, block);
    const u32 first = (block * THREADS + threadIdx.x) * LEN;
    if (first >= job.elements) return;
    const Run<In, LEN> from = load_run<LEN>((const In*)job.input + first, job.elements - first);
    Run<Out, LEN> to;
#pragma unroll
    for (u32 n = 0; n < LEN; n += 3) {
        f32 red = to_f32(from.at[n]), green = to_f32(from.at[n + 1]), blue = to_f32(from.at[n + 2]);
        change(job, red, green, blue);
        to.at[n] = Convert<Out>::from(red);
        to.at[n + 1] = Convert<Out>::from(green);
        to.at[n + 2] = Convert<Out>::from(blue);
    }
    store_run(to, (Out*)job.output + first, job.elements - first);
}
