// The table that flattens a histogram. A block takes one channel of one tile, and a thread one level.

static_assert(THREADS == 256, "a thread is a level");

enum Rule { STEPPED, STRETCHED, LIMITED };

INLINE u32 scaled(u32 sum, u32 of) { return min(__float2uint_rn((f32)sum * (255.0f / (f32)of)), 255u); }

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    __shared__ u32 counts[256];
    u32 block;
    const EqualizeJob job = find_job<EqualizeJob>(table, launch, block);
    const Image input = job.input;
    const u32 tile = block / input.channels, channel = block % input.channels, level = threadIdx.x;
    const u32 top = tile / job.across * job.tile_height, left = tile % job.across * job.tile_width;
    const u32 total = job.tile_height * job.tile_width;
    counts[level] = 0;
    __syncthreads();
    for (u32 at = threadIdx.x; at < total; at += THREADS) {
        const u32 y = reflect(top + at / job.tile_width, input.height), x = reflect(left + at % job.tile_width, input.width);
        atomicAdd(&counts[((const u8*)input.address)[y * input.row_stride + x * input.column_stride + channel * input.channel_stride]], 1);
    }
    __syncthreads();

    const u32 limit = job.rule == LIMITED ? job.limit : total;
    u32 darkest = 0, lightest = 0, kept = 0, sum = 0;
    for (u32 other = 0; other < 256; ++other) {
        const u32 count = min(counts[other], limit);
        if (darkest == 0) darkest = count;
        if (count != 0) lightest = count;
        kept += count;
        if (other <= level) sum += count;
    }
    const u32 step = (total - lightest) / 255, excess = total - kept, rest = excess % 256;
    u32 result = level;
    if (job.rule == STEPPED && step > 0) result = min((sum - counts[level] + step / 2) / step, 255u);
    if (job.rule == STRETCHED && darkest < total) result = scaled(sum - min(sum, darkest), total - darkest);
    if (job.rule == LIMITED) result = scaled(sum + excess / 256 * (level + 1) + min(level / (256 / max(rest, 1u)) + 1, rest), total);
    ((u8*)job.output)[(tile * 256 + level) * input.channels + channel] = result;
}
