// The table that flattens a histogram. A block takes one channel of one tile. All its threads count, and
// then each of the first 256 takes a level.

enum Rule { STEPPED, STRETCHED, LIMITED };

INLINE u32 scaled(u32 sum, u32 of) { return min(__float2uint_rn((f32)sum * (255.0f / (f32)of)), 255u); }

// Of some consecutive levels: the counts of the first and the last that occur, and the sum of all.
struct Summary {
    u32 darkest, lightest, kept;

    static INLINE Summary of(u32 count) { return {count, count, count}; }

    INLINE void extend(Summary next) {
        if (darkest == 0) darkest = next.darkest;
        if (next.lightest != 0) lightest = next.lightest;
        kept += next.kept;
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, 4) run(const u8* __restrict__ table, Launch launch) {
    __shared__ u32 counts[256];
    __shared__ Summary groups[16];
    u32 block;
    const EqualizeJob job = find_job<EqualizeJob>(table, launch, block);
    const Image input = job.input;
    const u32 tile = block / input.channels, channel = block % input.channels, level = threadIdx.x;
    const u32 top = tile / job.across * job.tile_height, left = tile % job.across * job.tile_width;
    const u32 total = job.tile_height * job.tile_width;
    if (level < 256) counts[level] = 0;
    __syncthreads();
    // A thread goes down columns, with a batch of loads under way. In a narrow tile, several share a column.
    constexpr u32 BATCH = 8;
    const u32 abreast = min(job.tile_width, (u32)THREADS), deep = THREADS / abreast, end = top + job.tile_height;
    for (u32 x = threadIdx.x % abreast; x < job.tile_width && threadIdx.x < deep * abreast; x += abreast) {
        const u8* column = (const u8*)input.address + (reflect(left + x, input.width) * input.column_stride + channel * input.channel_stride);
        u32 y = top + threadIdx.x / abreast;
        for (; y + (BATCH - 1) * deep < min(end, input.height); y += BATCH * deep) {
            u32 levels[BATCH];
#pragma unroll
            for (u32 n = 0; n < BATCH; ++n) levels[n] = __ldg(column + (y + n * deep) * input.row_stride);
#pragma unroll
            for (u32 n = 0; n < BATCH; ++n) atomicAdd(&counts[levels[n]], 1);
        }
#pragma unroll 4
        for (; y < end; y += deep) atomicAdd(&counts[__ldg(column + reflect(y, input.height) * input.row_stride)], 1);
    }
    __syncthreads();

    const u32 limit = job.rule == LIMITED ? job.limit : total;
    // Levels are summed up in groups of 16 first, so that no thread goes through all of them.
    if (level < 16) {
        Summary group = {};
        for (u32 other = 16 * level; other < 16 * level + 16; ++other) group.extend(Summary::of(min(counts[other], limit)));
        groups[level] = group;
    }
    __syncthreads();
    if (level >= 256) return;
    Summary all = {};
    u32 sum = 0;
    for (u32 n = 0; n < 16; ++n) {
        all.extend(groups[n]);
        if (n < level / 16) sum += groups[n].kept;
        if (n <= level % 16) sum += min(counts[level / 16 * 16 + n], limit);
    }
    const auto [darkest, lightest, kept] = all;
    const u32 step = (total - lightest) / 255, excess = total - kept, rest = excess % 256;
    u32 result = level;
    if (job.rule == STEPPED && step > 0) result = min((sum - counts[level] + step / 2) / step, 255u);
    if (job.rule == STRETCHED && darkest < total) result = scaled(sum - min(sum, darkest), total - darkest);
    if (job.rule == LIMITED) result = scaled(sum + excess / 256 * (level + 1) + min(level / (256 / max(rest, 1u)) + 1, rest), total);
    ((u8*)job.output)[(tile * 256 + level) * input.channels + channel] = result;
}
