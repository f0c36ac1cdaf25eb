// Resizes horizontally and then vertically, with the arithmetic of the CPU's `Axis`.
//
// A block makes one tile of the output. It passes the source rows that the tile needs through
// shared memory a few at a time, so any scale fits and nothing goes to device memory between passes.

constexpr u32 WARPS = THREADS / 32;
// Output rows that a thread sums.
constexpr u32 DEPTH = TILE / WARPS;
static_assert(TILE == 32, "a lane is a column");

enum Filter { NEAREST_FILTER, LINEAR, CUBIC, LANCZOS };

// Stepping rather than multiplying settles a centre on a pixel's edge as Pillow does.
INLINE u32 nearest_pixel(const ResampleAxis& axis, u32 output, u32 inputs) {
    f64 centre = axis.start + axis.step * 0.5;
    const f64 multiplied = centre + output * axis.step;
    if (fabs(multiplied - rint(multiplied)) > 1e-15 * (output + 1.0) * (fabs(multiplied) + 1.0)) {
        centre = multiplied;
    } else {
        for (u32 step = 0; step < output; ++step) centre += axis.step;
    }
    return min(__double2uint_rz(centre), inputs - 1);
}

INLINE void find_tile(const ResampleJob& job, u32 block, u32& top, u32& left) {
    const u32 across = (job.output.width + TILE - 1) / TILE;
    top = block / across * TILE;
    left = block % across * TILE;
}

#if NEAREST

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    __shared__ u32 columns[TILE], rows[TILE];
    u32 block, top, left;
    const ResampleJob& job = find_job<ResampleJob>(table, launch, block);
    find_tile(job, block, top, left);
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    if (warp == 0) columns[lane] = nearest_pixel(job.horizontal, left + lane, job.input.width);
    if (warp == 1) rows[lane] = nearest_pixel(job.vertical, top + lane, job.input.height);
    __syncthreads();

    if (left + lane >= job.output.width) return;
    const Sink sink = open_sink(table, job.output, job.program_at);
    for (u32 row = warp; row < TILE && top + row < job.output.height; row += WARPS) {
        const Pointer<const In> from = array<const In>(job.input.address) + rows[row] * job.input.row_stride + columns[lane] * job.input.column_stride;
        Out to[LANES];
#pragma unroll
        for (u32 c = 0; c < LANES; ++c) to[c] = Direct<Out, In>::of(from[c]);
        put(sink, top + row, left + lane, to);
    }
}

#else

#if FIXED_POINT
typedef i32 Sum;
constexpr Sum EMPTY_SUM = 1 << 21;
// Source rows in shared memory at a time.
constexpr u32 CHUNK = 4 * TILE;
struct alignas(4) Between { u8 channel[4]; };
INLINE Sum to_weight(f64 weight) { return (i32)(weight * (1 << 22) + copysign(0.5, weight)); }
INLINE Sum to_sum(u8 value) { return value; }
INLINE u8 end_first_pass(Sum sum) { return min(max(sum >> 22, 0), 255); }
INLINE Out end_second_pass(Sum sum) { return end_first_pass(sum); }
#else
typedef f32 Sum;
constexpr Sum EMPTY_SUM = 0.0f;
constexpr u32 CHUNK = TILE;
struct Between { f32 channel[LANES]; };
INLINE Sum to_weight(f64 weight) { return (f32)weight; }
template <class T> INLINE Sum to_sum(T value) { return to_f32(value); }
INLINE f32 end_first_pass(Sum sum) { return sum; }
INLINE Out end_second_pass(Sum sum) { return Convert<Out>::from(sum); }
#endif

// Enough for a linear filter that shrinks 23 times. Later taps are computed when they are needed.
constexpr u32 KEPT_TAPS = 48;
// Up to this many, a column's weights stay in registers.
constexpr u32 FEW_TAPS = 8;

// One axis of a tile: for each output pixel, its source pixels and their weights.
struct Taps {
    f64 centre[TILE], total[TILE];
    u32 first[TILE], count[TILE];
    Sum weights[KEPT_TAPS][TILE];
};

INLINE f64 sinc(f64 x) {
    const f64 angle = x * 3.141592653589793;
    return x == 0.0 ? 1.0 : sin(angle) / angle;
}

// Kept out of line, so that its registers are not every thread's.
__device__ __noinline__ f64 lanczos(f64 x) { return sinc(x) * sinc(x / 3.0); }

INLINE f64 filter_at(const ResampleAxis& axis, f64 centre, u32 pixel) {
    const f64 x = fabs((pixel - centre + 0.5) * axis.narrowing);
    if (axis.filter == NEAREST_FILTER) return 1.0;
    if (x >= (u32)axis.filter) return 0.0;  // A filter's number is its radius.
    if (axis.filter == LINEAR) return 1.0 - x;
    if (axis.filter == LANCZOS) return lanczos(x);
    return x < 1.0 ? (1.5 * x - 2.5) * x * x + 1.0 : (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5;
}

__device__ __noinline__ Sum compute_weight(const Taps& taps, const ResampleAxis& axis, u32 at, u32 tap) {
    return to_weight(filter_at(axis, taps.centre[at], taps.first[at] + tap) / taps.total[at]);
}

INLINE Sum weight(const Taps& taps, const ResampleAxis& axis, u32 at, u32 tap) {
    return tap < KEPT_TAPS ? taps.weights[tap][at] : compute_weight(taps, axis, at, tap);
}

// The weights past the last are 0.
INLINE void prepare(Taps& taps, const ResampleAxis& axis, u32 at, u32 output, u32 inputs) {
    const f64 centre = fmin(fmax(axis.start + (output + 0.5) * axis.step, 0.0), (f64)inputs);
    u32 first = min(__double2uint_rz(centre - axis.support + 0.5), inputs - 1);
    u32 end = min(max(__double2uint_rz(centre + axis.support + 0.5), first + 1), inputs);
    if (axis.filter == NEAREST_FILTER) {
        first = nearest_pixel(axis, output, inputs);
        end = first + 1;
    }
    f64 total = 0.0;
#pragma unroll 1
    for (u32 pixel = first; pixel < end; ++pixel) total += filter_at(axis, centre, pixel);
    taps.centre[at] = centre;
    taps.total[at] = total;
    taps.first[at] = first;
    taps.count[at] = end - first;
#pragma unroll
    for (u32 tap = 1; tap < FEW_TAPS; ++tap) taps.weights[tap][at] = 0;
#pragma unroll 1
    for (u32 tap = 0; tap < min(end - first, KEPT_TAPS); ++tap) {
        taps.weights[tap][at] = to_weight(filter_at(axis, centre, first + tap) / total);
    }
}

typedef Between Chunk[CHUNK][TILE];

// The horizontal pass over `len` rows, for any filter.
INLINE void filter_rows(Chunk& chunk, const Taps& taps, const ResampleAxis& axis, Pointer<const In> first, const Image& input, u32 len) {
    const u32 lane = threadIdx.x % 32;
    for (u32 own = threadIdx.x / 32 * DEPTH; own < len; own += TILE) {
        Sum sums[DEPTH][LANES];
#pragma unroll
        for (u32 at = 0; at < DEPTH * LANES; ++at) sums[at / LANES][at % LANES] = EMPTY_SUM;
        for (u32 tap = 0; tap < taps.count[lane]; ++tap) {
            const Sum share = weight(taps, axis, lane, tap);
#pragma unroll
            for (u32 row = 0; row < DEPTH; ++row) {
                const Pointer<const In> pixel = first + (min(own + row, len - 1) * input.row_stride + tap * input.column_stride);
#pragma unroll
                for (u32 c = 0; c < LANES; ++c) sums[row][c] += to_sum(pixel[c]) * share;
            }
        }
#pragma unroll
        for (u32 row = 0; row < DEPTH; ++row) {
            Between pixel = {};
#pragma unroll
            for (u32 c = 0; c < LANES; ++c) pixel.channel[c] = end_first_pass(sums[row][c]);
            chunk[own + row][lane] = pixel;
        }
    }
}

#if FIXED_POINT && !GENERAL
// The same for at most N taps on whole pixels. It reads aligned words, a third as many loads as bytes.
template <u32 N> INLINE void filter_words(Chunk& chunk, const Taps& taps, const u8* first, u32 row_stride, u32 len) {
    constexpr u32 WORDS = (N * LANES + 3) / 4;
    const u32 lane = threadIdx.x % 32, bytes = taps.count[lane] * LANES;
    Sum shares[N];
#pragma unroll
    for (u32 tap = 0; tap < N; ++tap) shares[tap] = taps.weights[tap][lane];
#pragma unroll 2
    for (u32 row = threadIdx.x / 32; row < len; row += WARPS) {
        const u64 address = (u64)(first + row * row_stride);
        const u32 skew = address % 4;
        u32 words[WORDS + 1];
#pragma unroll
        for (u32 n = 0; n <= WORDS; ++n) words[n] = 4 * n < skew + bytes ? __ldg((const u32*)(address - skew) + n) : 0;
#pragma unroll
        for (u32 n = 0; n < WORDS; ++n) words[n] = __funnelshift_r(words[n], words[n + 1], 8 * skew);
        Between pixel = {};
#pragma unroll
        for (u32 c = 0; c < LANES; ++c) {
            Sum sum = EMPTY_SUM;
#pragma unroll
            for (u32 tap = 0; tap < N; ++tap) {
                const u32 at = tap * LANES + c;
                sum += (i32)__byte_perm(words[at / 4], 0, 0x4440 + at % 4) * shares[tap];
            }
            pixel.channel[c] = end_first_pass(sum);
        }
        chunk[row][lane] = pixel;
    }
}
#endif

extern "C" __global__ void __launch_bounds__(THREADS, 4) run(const u8* __restrict__ table, Launch launch) {
    __shared__ Taps columns, rows;
    __shared__ Chunk chunk;
    u32 block, top, left;
    const ResampleJob& job = find_job<ResampleJob>(table, launch, block);
    find_tile(job, block, top, left);
    const Image input = job.input;
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32, height = job.output.height, width = job.output.width;
    // Past the output's edge, threads repeat its last pixel and write nothing.
    if (warp == 0) prepare(columns, job.horizontal, lane, min(left + lane, width - 1), input.width);
    if (warp == 1) prepare(rows, job.vertical, lane, min(top + lane, height - 1), input.height);
    __syncthreads();

    Sum sums[DEPTH][LANES];
#pragma unroll
    for (u32 at = 0; at < DEPTH * LANES; ++at) sums[at / LANES][at % LANES] = EMPTY_SUM;
    const u32 end_row = rows.first[TILE - 1] + rows.count[TILE - 1];
    for (u32 start = rows.first[0];; start += CHUNK) {
        const Pointer<const In> first = array<const In>(input.address) + (start * input.row_stride + columns.first[lane] * input.column_stride);
        const u32 len = min(end_row - start, CHUNK);
#if FIXED_POINT && !GENERAL
        const auto all_within = [&](u32 taps) { return __all_sync(~0u, columns.count[lane] <= taps); };
        if (input.column_stride != LANES || !all_within(FEW_TAPS)) filter_rows(chunk, columns, job.horizontal, first, input, len);
        else if (all_within(2)) filter_words<2>(chunk, columns, first, input.row_stride, len);
        else if (all_within(4)) filter_words<4>(chunk, columns, first, input.row_stride, len);
        else if (all_within(5)) filter_words<5>(chunk, columns, first, input.row_stride, len);
        else if (all_within(6)) filter_words<6>(chunk, columns, first, input.row_stride, len);
        else filter_words<FEW_TAPS>(chunk, columns, first, input.row_stride, len);
#else
        filter_rows(chunk, columns, job.horizontal, first, input, len);
#endif
        __syncthreads();

#pragma unroll
        for (u32 row = 0; row < DEPTH; ++row) {
            const u32 at = row * WARPS + warp, first = rows.first[at];
            const u32 end = min(first + rows.count[at], start + CHUNK), kept = min(end, first + KEPT_TAPS);
            const auto add = [&](u32 source, Sum share) {
                const Between pixel = chunk[source - start][lane];
#pragma unroll
                for (u32 c = 0; c < LANES; ++c) sums[row][c] += to_sum(pixel.channel[c]) * share;
            };
            u32 source = max(first, start);
#pragma unroll 1
            for (; source < kept; ++source) add(source, rows.weights[source - first][at]);
#pragma unroll 1
            for (; source < end; ++source) add(source, compute_weight(rows, job.vertical, at, source - first));
        }
        if (start + CHUNK >= end_row) break;
        __syncthreads();
    }

    const Sink sink = open_sink(table, job.output, job.program_at);
#pragma unroll
    for (u32 row = 0; row < DEPTH; ++row) {
        const u32 y = top + row * WARPS + warp, x = left + lane;
        if (y >= height || x >= width) return;
        Out pixel[LANES];
#pragma unroll
        for (u32 c = 0; c < LANES; ++c) pixel[c] = end_second_pass(sums[row][c]);
        put(sink, y, x, pixel);
    }
}

#endif
