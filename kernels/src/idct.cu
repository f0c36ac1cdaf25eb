// From coefficients to samples, with the arithmetic of libjpeg's accurate integer transform.
// Eight threads take a block, and write its 64 samples over the first half of its coefficients.

// For each coefficient in the file's order, a byte with its row times 8 plus its column.
__device__ const u64 ZIGZAG[8] = {
    0x0a03020910080100, 0x05040b1219201811, 0x22293028211a130c, 0x1c150e07060d141b,
    0x242b323938312a23, 0x332c251e170f161d, 0x2e271f262d343b3a, 0x3f3e372f363d3c35,
};

// The one-dimensional transform of Loeffler, Ligtenberg and Moschytz, with 13 fraction bits.
INLINE void transform(i32 (&v)[8], u32 shift) {
    const i32 turned = (v[2] + v[6]) * 4433, wide = turned + v[2] * 6270, narrow = turned - v[6] * 15137;
    const i32 half = 1 << (shift - 1), sum = (v[0] + v[4]) * 8192 + half, gap = (v[0] - v[4]) * 8192 + half;
    const i32 even[4] = {sum + wide, gap + narrow, gap - narrow, sum - wide};
    const i32 all = (v[1] + v[3] + v[5] + v[7]) * 9633;
    const i32 outer = (v[1] + v[7]) * -7373, inner = (v[3] + v[5]) * -20995;
    const i32 high = all - (v[3] + v[7]) * 16069, low = all - (v[1] + v[5]) * 3196;
    const i32 odd[4] = {v[1] * 12299 + outer + low, v[3] * 25172 + inner + high,
                        v[5] * 16819 + inner + low, v[7] * 2446 + outer + high};
#pragma unroll
    for (u32 n = 0; n < 4; ++n) v[n] = (even[n] + odd[n]) >> shift, v[7 - n] = (even[n] - odd[n]) >> shift;
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    // Rows of nine keep both passes clear of bank conflicts.
    __shared__ i32 squares[THREADS / 8][8][9];
    u32 share;
    const JpegJob& job = find_job<JpegJob>(table, launch, share);
    const u32 luma = job.luma_down * job.luma_across, per_mcu = luma + job.components - 1;
    const u32 blocks = job.rows * job.columns * per_mcu, line = threadIdx.x % 8;
    const u64 places = ZIGZAG[line];
    i32 (&square)[8][9] = squares[threadIdx.x / 8];
    for (u32 first = share * BLOCKS; first < min((share + 1) * BLOCKS, blocks); first += THREADS / 8) {
        const u32 block = min(first + threadIdx.x / 8, blocks - 1), within = block % per_mcu;
        const bool exists = first + threadIdx.x / 8 < blocks;
        u8* memory = (u8*)job.blocks + (u64)block * 128;
        const uint4 stored = exists ? ((const uint4*)memory)[line] : make_uint4(0, 0, 0, 0);
        const uint4 steps = ((const uint4*)((const JpegTables*)job.tables)->quantisation[within < luma ? 0 : within - luma + 1].steps)[line];
        const u32 values[4] = {stored.x, stored.y, stored.z, stored.w}, factors[4] = {steps.x, steps.y, steps.z, steps.w};
#pragma unroll
        for (u32 n = 0; n < 8; ++n) {
            const u32 place = (u32)(places >> 8 * n) & 63;
            square[place / 8][place % 8] = (i16)(values[n / 2] >> n % 2 * 16) * (i32)(u16)(factors[n / 2] >> n % 2 * 16);
        }
        __syncwarp();
        i32 v[8];
#pragma unroll
        for (u32 n = 0; n < 8; ++n) v[n] = square[n][line];
        transform(v, 11);
#pragma unroll
        for (u32 n = 0; n < 8; ++n) square[n][line] = v[n];
        __syncwarp();
#pragma unroll
        for (u32 n = 0; n < 8; ++n) v[n] = square[line][n];
        __syncwarp();
        transform(v, 18);
        u32 samples[2] = {0, 0};
#pragma unroll
        for (u32 n = 0; n < 8; ++n) samples[n / 4] |= (u32)min(max(v[n] + 128, 0), 255) << n % 4 * 8;
        if (exists) ((uint2*)memory)[line] = make_uint2(samples[0], samples[1]);
    }
}
