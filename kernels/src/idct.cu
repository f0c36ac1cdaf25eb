// From the codes of a window's blocks to planes of samples. A thread takes a block, and its coefficients
// never leave the multiprocessor.

// The place in the file's order of the coefficient in a row and column.
__device__ constexpr u32 zigzag(u32 row, u32 column) {
    return row + column > 7 ? 63 - zigzag(7 - row, 7 - column)
                            : (row + column) * (row + column + 1) / 2 + ((row + column) % 2 == 1 ? row : column);
}

template <u32 AT = 0> INLINE void dequantise(i32 (&square)[8][8], const u32 (&pairs)[32], const u32 (&steps)[16]) {
    if constexpr (AT < 64) {
        constexpr u32 place = zigzag(AT / 8, AT % 8);
        square[AT % 8][AT / 8] = (i16)(pairs[place / 2] >> place % 2 * 16) * (i32)__byte_perm(steps[place / 4], 0, 0x4440 + place % 4);
        dequantise<AT + 1>(square, pairs, steps);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 5) run(const u8* __restrict__ table, Launch launch) {
    __shared__ uint4 symbols[SLOTS / 8];
    // A column for each thread keeps them clear of bank conflicts.
    __shared__ u32 coefficients[32][THREADS];
    u32 share;
    const JpegJob& job = find_job<JpegJob>(table, launch, share);
    if (*(const i32*)job.status != 0) return;

    // The threads of a block take one component, so that they need one table and finish together.
    const u32 mcus = job.rows * job.columns, luma = luma_of(job);
    const u32 luma_shares = (mcus * luma + THREADS - 1) / THREADS, chroma_shares = (mcus + THREADS - 1) / THREADS;
    const u32 component = share < luma_shares ? 0 : share < luma_shares + chroma_shares ? 1 : 2;
    const u32 first = component == 0 ? 0 : luma + component - 1, ac_table = job.ac_tables >> first & 1;
    const u32 block = (share - (component == 0 ? 0 : luma_shares + (component - 1) * chroma_shares)) * THREADS + threadIdx.x;
    for (u32 n = threadIdx.x; n < SLOTS / 8; n += THREADS) symbols[n] = ((const uint4*)job.symbols)[ac_table * (SLOTS / 8) + n];
#pragma unroll
    for (u32 n = 0; n < 32; ++n) coefficients[n][threadIdx.x] = 0;
    __syncthreads();
    const u32 down = component == 0 ? job.luma_down - 1 : 0, across = component == 0 ? job.luma_across - 1 : 0;
    const u32 width = job.columns << across, row = block / width, column = block % width;
    if (row >= job.rows << down) return;

    const u32 mcu = (job.top + (row >> down)) * job.mcus_across + job.left + (column >> across);
    const BlockStart start = ((const BlockStart*)job.starts)[mcu * per_mcu_of(job) + first + ((row & down) << across) + (column & across)];
    Reader reader = {(const u32*)job.clean};
    reader.seek(start.bit);
    const auto put = [&](u32 at, i32 value) { ((i16*)&coefficients[at / 2][threadIdx.x])[at % 2] = value; };
    put(0, start.dc);
    for (u32 at = 0; at < 63;) {
        const u32 window = reader.window();
        u32 symbol = ((const u16*)symbols)[slot_of(window)];
        if (symbol == 0) symbol = search(tables_of(job).huffman[2 + ac_table], false, window >> 16, 16);
        reader.pass(len_of(symbol));
        // `huffman.cu` has found a code at each step, but no fault there should hang this kernel.
        at += max(passed_by(symbol), 1u);
        if (at < 64) put(at, value_of(symbol, window));
    }
    // The stores above were halves of the words below.
    asm volatile("" ::: "memory");

    u32 pairs[32], steps[16];
#pragma unroll
    for (u32 n = 0; n < 32; ++n) pairs[n] = coefficients[n][threadIdx.x];
#pragma unroll
    for (u32 n = 0; n < 4; ++n) {
        const uint4 own = __ldg((const uint4*)tables_of(job).steps + 4 * component + n);
        steps[4 * n] = own.x, steps[4 * n + 1] = own.y, steps[4 * n + 2] = own.z, steps[4 * n + 3] = own.w;
    }
    i32 columns[8][8];
    dequantise(columns, pairs, steps);
    store_samples(columns, (uint2*)job.planes + (first * mcus * 8 + row * 8 * width + column), width);
}
