// One statistic over some axes. A whole block makes one result, or one thread does if it has few values.

enum Statistic { MEAN, MIN, MAX, DEVIATION };

// The loads that a thread has under way at once.
constexpr u32 BATCH = 16;

INLINE u32 offset(const Axes& axes, u32 at) {
    const u32 outer = at / axes.inner;
    return outer / axes.middle * axes.outer_stride + outer % axes.middle * axes.middle_stride + at % axes.inner * axes.inner_stride;
}

INLINE u32 statistic_of(const ReduceJob& job) { return GENERAL ? job.statistic : STATISTIC; }

INLINE f64 joined(u32 statistic, f64 a, f64 b) { return statistic == MIN ? fmin(a, b) : statistic == MAX ? fmax(a, b) : a + b; }

// The sum of the squares of a word's bytes, and `sum`.
INLINE u32 add_squares(u32 word, u32 sum) {
#if __CUDA_ARCH__ >= 610
    return __dp4a(word, word, sum);
#else
    for (; word != 0; word >>= 8) sum += (word & 255) * (word & 255);
    return sum;
#endif
}

// A thread's part of a statistic of bytes that are `stride` apart. It loads 16 at a time, and masks the others.
// For `DEVIATION` that is the sum of the squared distances from `level`.
template <u32 OF> INLINE f64 fold_bytes(const u8* input, u32 count, u32 stride, u32 level) {
    const u32 len = (count - 1) * stride + 1, head = -(u64)input % 16, vectors = (len - head) / 16;
    // The word that counts for nothing. The least is the most of the complements.
    const u32 neutral = OF == MIN ? ~0u : level * 0x01010101;
    u32 part = 0, masks[4] = {};
    u64 squares = 0;
    const auto take = [&](u32 word, u32 mask) {
        if (OF == MEAN) part += __vsadu4(word & mask, 0);
        else if (OF == DEVIATION) part = add_squares(__vabsdiffu4(word, neutral) & mask, part);
        else part = __vmaxu4(part, (word ^ neutral) & mask);
    };
    // With a multiple of the stride from one of its vectors to the next, a thread's masks stay the same.
    const u32 step = THREADS / stride * stride;
#pragma unroll
    for (u32 n = 0; n < 16; ++n) masks[n / 4] |= (head + 16 * threadIdx.x + n) % stride == 0 ? 255u << n % 4 * 8 : 0;
    for (u32 first = threadIdx.x < step ? threadIdx.x : vectors; first < vectors; first += BATCH * step) {
        uint4 loaded[BATCH];
#pragma unroll
        for (u32 n = 0; n < BATCH; ++n) {
            loaded[n] = make_uint4(neutral, neutral, neutral, neutral);
            if (first + n * step < vectors) loaded[n] = __ldg((const uint4*)(input + head) + (first + n * step));
        }
#pragma unroll
        for (const uint4& words : loaded) take(words.x, masks[0]), take(words.y, masks[1]), take(words.z, masks[2]), take(words.w, masks[3]);
        if (OF == DEVIATION) squares += part, part = 0;
    }
    const u32 rest = threadIdx.x < head ? threadIdx.x : 16 * vectors + threadIdx.x;
    if (rest < len && rest % stride == 0) take(input[rest], 255);
    if (OF == MEAN || OF == DEVIATION) return squares + part;
    return (max(max(part & 255, part >> 8 & 255), max(part >> 16 & 255, part >> 24)) ^ neutral) & 255;
}

INLINE f64 fold(const ReduceJob& job, Pointer<const In> input, bool squares, f64 centre) {
    __shared__ f64 parts[THREADS];
    const u32 statistic = statistic_of(job);
    const f64 infinity = __longlong_as_double(0x7ff0000000000000);
    f64 part = statistic == MIN ? infinity : statistic == MAX ? -infinity : 0.0;
    const auto take = [&](u32 at) {
        const f64 gap = to_f32(input[at]) - centre;
        part = joined(statistic, part, squares ? gap * gap : gap);
    };
    if (job.stride == 0 || job.threads == 1) {
        for (u32 at = threadIdx.x % job.threads; at < job.over.count; at += job.threads) take(offset(job.over, at));
#if !GENERAL
    } else if (sizeof(In) == 1 && job.stride <= 16) {
        // Squares about the level nearest the centre are exact, and too large by a known amount.
        const f64 level = rint(centre), excess = threadIdx.x == 0 ? job.over.count * (centre - level) * (centre - level) : 0.0;
        part = squares ? fold_bytes<DEVIATION>((const u8*)input, job.over.count, job.stride, level) - excess
                       : fold_bytes<STATISTIC == DEVIATION ? MEAN : STATISTIC>((const u8*)input, job.over.count, job.stride, 0);
#endif
    } else {
        u32 at = threadIdx.x;
        for (; !GENERAL && at + (BATCH - 1) * THREADS < job.over.count; at += BATCH * THREADS) {
#pragma unroll
            for (u32 n = 0; n < BATCH; ++n) take((at + n * THREADS) * job.stride);
        }
        for (; at < job.over.count; at += THREADS) take(at * job.stride);
    }
    if (job.threads == 1) return part;
    __syncthreads();
    parts[threadIdx.x] = part;
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] = joined(statistic, parts[threadIdx.x], parts[threadIdx.x + half]);
    }
    __syncthreads();
    return parts[0];
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const ReduceJob job = find_job<ReduceJob>(table, launch, block);
    const u32 result = job.threads == 1 ? block * THREADS + threadIdx.x : block;
    if (result >= job.kept.count) return;
    const Pointer<const In> input = array<const In>(job.input) + offset(job.kept, result);
    const u32 statistic = statistic_of(job);
    f64 value = fold(job, input, false, 0.0);
    if (statistic == MEAN || statistic == DEVIATION) value /= job.over.count;
    if (statistic == DEVIATION) value = sqrt(fold(job, input, true, value) / job.over.count);
    if (threadIdx.x % job.threads == 0) array<Out>(job.output)[result] = Convert<Out>::from(canonical((f32)value));
}
