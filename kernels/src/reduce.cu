// One statistic over some axes. A whole block makes one result, or one thread does if it has few values.

enum Statistic { MEAN, MIN, MAX, DEVIATION };

INLINE u32 offset(const Axes& axes, u32 at) {
    const u32 outer = at / axes.inner;
    return outer / axes.middle * axes.outer_stride + outer % axes.middle * axes.middle_stride + at % axes.inner * axes.inner_stride;
}

INLINE f64 joined(f64 a, f64 b) { return STATISTIC == MIN ? fmin(a, b) : STATISTIC == MAX ? fmax(a, b) : a + b; }

INLINE f64 fold(const ReduceJob& job, const In* input, bool squares, f64 centre) {
    __shared__ f64 parts[THREADS];
    const f64 infinity = __longlong_as_double(0x7ff0000000000000);
    f64 part = STATISTIC == MIN ? infinity : STATISTIC == MAX ? -infinity : 0.0;
    for (u32 at = threadIdx.x % job.threads; at < job.over.count; at += job.threads) {
        const f64 gap = to_f32(input[offset(job.over, at)]) - centre;
        part = joined(part, squares ? gap * gap : gap);
    }
    if (job.threads == 1) return part;
    __syncthreads();
    parts[threadIdx.x] = part;
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] = joined(parts[threadIdx.x], parts[threadIdx.x + half]);
    }
    __syncthreads();
    return parts[0];
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const ReduceJob job = find_job<ReduceJob>(table, launch, block);
    const u32 result = job.threads == 1 ? block * THREADS + threadIdx.x : block;
    if (result >= job.kept.count) return;
    const In* input = (const In*)job.input + offset(job.kept, result);
    f64 value = fold(job, input, false, 0.0);
    if (STATISTIC == MEAN || STATISTIC == DEVIATION) value /= job.over.count;
    if (STATISTIC == DEVIATION) value = sqrt(fold(job, input, true, value) / job.over.count);
    if (threadIdx.x % job.threads == 0) ((f32*)job.output)[result] = (f32)value;
}
