// From a JPEG's scan to the coefficients of the blocks in its window. A block of threads takes one file.
//
// Each thread starts at a fixed bit, most likely inside a code. Huffman codes fall back into step by
// themselves, so a thread decodes again from where the one before it ended, until no end moves. A
// prefix sum then tells each thread its place in the image and its DC values, and it decodes for real.
// `twin.rs` is the same algorithm on the CPU.

constexpr u32 WARPS = THREADS / 32;
// The bits that a thread takes at a time.
constexpr u32 LEAST_SHARE = 1024, MOST_SHARE = 8192;
// A code is looked up by its first 10 bits. Long codes start with many ones, and go by their last 10.
constexpr u32 LONG_CODES = 0x10000 - 1024;

// What a stretch of the stream adds up to.
struct Sums {
    u32 blocks;
    // Since the last restart marker, if it has one.
    i32 dc[3];
    u32 restarts;
};

struct State {
    u32 bit;
    // The block within its MCU, times 64, plus the coefficient.
    u32 place;
};

struct Shared {
    // For each table: the bits of code and value, the value's bits << 5, and the coefficients passed << 9.
    u16 entries[6][2048];
    Sums of_warps[WARPS];
    State exits[THREADS];
    u8 bytes[16 * THREADS];
    u32 marker;
};

INLINE Sums joined(const Sums& a, Sums b) {
    b.blocks += a.blocks;
#pragma unroll
    for (u32 c = 0; c < 3; ++c) b.dc[c] += b.restarts ? 0 : a.dc[c];
    b.restarts += a.restarts;
    return b;
}

INLINE Sums from_below(const Sums& sums, u32 lanes) {
    const auto get = [=](i32 value) { return __shfl_up_sync(~0u, value, lanes); };
    return {(u32)get(sums.blocks), {get(sums.dc[0]), get(sums.dc[1]), get(sums.dc[2])}, (u32)get(sums.restarts)};
}

// Gives `total` plus the sums of the threads before this one, and adds those of all to `total`.
INLINE Sums prefix_sum(Shared& shared, Sums own, Sums& total) {
    const u32 lane = threadIdx.x % 32;
    for (u32 lanes = 1; lanes < 32; lanes *= 2) {
        const Sums below = from_below(own, lanes);
        if (lane >= lanes) own = joined(below, own);
    }
    if (lane == 31) shared.of_warps[threadIdx.x / 32] = own;
    __syncthreads();
    Sums before = total;
    for (u32 warp = 0; warp < WARPS; ++warp) {
        if (warp == threadIdx.x / 32) before = total;
        total = joined(total, shared.of_warps[warp]);
    }
    __syncthreads();
    const Sums below = from_below(own, 1);
    return lane == 0 ? before : joined(before, below);
}

// The entry for the code that starts these 16 bits, or 0 if none of at most `longest` bits does.
__device__ __noinline__ u32 search(const HuffmanTable& table, bool is_dc, u32 bits, u32 longest) {
    for (u32 len = 1; len <= longest; ++len) {
        if (bits >= table.limits[len - 1]) continue;
        const u32 symbol = table.symbols[(table.bases[len - 1] + (bits >> (16 - len))) & 255];
        const u32 size = symbol & 15, run = symbol >> 4;
        const u32 passed = is_dc ? 1 : size != 0 || run == 15 ? run + 1 : 64;
        return (len + size) | size << 5 | passed << 9;
    }
    return 0;
}

// Copies the scan without its stuffing and markers, as big-endian words. Gives its bytes as `blocks`.
INLINE Sums unstuff(Shared& shared, const JpegJob& job) {
    const u8* raw = (const u8*)job.tables + sizeof(JpegTables);
    u8* clean = (u8*)job.clean;
    Sums total = {};
    for (u32 start = 0; start < job.len; start += 16 * THREADS) {
        const u32 first = start + 16 * threadIdx.x;
        u32 words[4] = {}, ones = 0, zeros = 0, restarts = 0;
        if (first < job.len) {
            const uint4 loaded = *(const uint4*)(raw + first);
            words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
#pragma unroll
            for (u32 n = 0; n < 16; ++n) {
                const u32 byte = words[n / 4] >> (n % 4 * 8) & 255;
                ones |= (byte == 255) << n;
                zeros |= (byte == 0) << n;
                restarts |= (byte >> 3 == 0xd0 >> 3) << n;
            }
        }
        const u32 follows = first > 0 && first < job.len && raw[first - 1] == 255;
        const u32 seconds = (ones << 1 | follows) & ~ones & 0xffff;
        if (first + 16 < job.len && raw[first + 16] == 0) zeros |= 1 << 16;
        // Any other marker ends the scan.
        if (const u32 ends = seconds & ~zeros & ~restarts) atomicMin(&shared.marker, first + __ffs(ends) - 1);
        __syncthreads();
        const u32 end = min(shared.marker, job.len), inside = (1 << min(end - min(end, first), 16u)) - 1;
        const u32 kept = ((~ones & ~seconds) | (ones & zeros >> 1)) & inside;
        restarts &= seconds & inside;

        const u32 done = total.blocks;
        Sums at = prefix_sum(shared, {(u32)__popc(kept), {}, (u32)__popc(restarts)}, total);
        for (; restarts != 0; restarts &= restarts - 1, ++at.restarts) {
            const u32 earlier = kept & ((restarts & -restarts) - 1);
            if (at.restarts < job.restarts) ((u32*)job.restart_bits)[at.restarts] = 8 * (at.blocks + __popc(earlier));
        }
#pragma unroll
        for (u32 n = 0; n < 16; ++n) {
            if (kept >> n & 1) shared.bytes[at.blocks++ - done] = words[n / 4] >> (n % 4 * 8);
        }
        __syncthreads();
        for (u32 n = threadIdx.x; n < total.blocks - done; n += THREADS) clean[(done + n) ^ 3] = shared.bytes[n];
        if (end < start + 16 * THREADS) break;
    }
    if (threadIdx.x < 16) clean[(total.blocks + threadIdx.x) ^ 3] = 0;
    return total;
}

// Decodes the codes that start before bit `end`. If it writes, `sums` are those of all before it, and
// it says whether it found the stream damaged.
template <bool WRITES> INLINE bool decode(const Shared& shared, const JpegJob& job, u32 bits, State& state, u32 end, Sums& sums) {
    const u32 luma = job.luma_down * job.luma_across, per_mcu = luma + job.components - 1;
    const u32 needed = (job.top + job.rows) * job.mcus_across * per_mcu;
    const u32 *words = (const u32*)job.clean, *restart_bits = (const u32*)job.restart_bits;
    u32 restart = 0;
    for (u32 last = job.restarts; restart < last;) {
        const u32 middle = (restart + last) / 2;
        if (restart_bits[middle] < state.bit) restart = middle + 1; else last = middle;
    }
    u32 limit = restart < job.restarts ? restart_bits[restart] : bits;

    u32 bit = state.bit, block = state.place / 64, at = state.place % 64, held = bit / 32;
    u32 high = words[held], low = words[held + 1], ahead = words[held + 2];
    u32 row = 0, column = 0;
    const auto locate = [&]() -> i16* {
        if (row - job.top >= job.rows || column - job.left >= job.columns) return nullptr;
        return (i16*)job.blocks + (u64)(((row - job.top) * job.columns + column - job.left) * per_mcu) * 64;
    };
    if (WRITES) row = sums.blocks / per_mcu / job.mcus_across, column = sums.blocks / per_mcu % job.mcus_across;
    i16* mcu = WRITES ? locate() : nullptr;

    while (bit < end && !(WRITES && sums.blocks >= needed)) {
        if (bit / 32 != held) high = low, low = ahead, ahead = words[++held + 2];
        const u32 window = __funnelshift_l(low, high, bit), code = window >> 16;
        const u32 component = block < luma ? 0 : block - luma + 1, table = 2 * component + (at != 0);
        u32 entry = shared.entries[table][code >= LONG_CODES ? code - LONG_CODES + 1024 : code >> 6];
        bool is_damaged = false;
        if (entry == 0) {
            entry = search(((const JpegTables*)job.tables)->huffman[table], at == 0, code, 16);
            is_damaged = entry == 0;
            if (is_damaged) entry = 16 | 1 << 9;
        }
        const u32 len = entry & 31, size = entry >> 5 & 15, passed = entry >> 9;
        // No code is all ones, so the ones that pad a segment run on into the next.
        if (bit + len > limit) {
            if (WRITES && (at != 0 || sums.blocks != (restart + 1) * job.interval)) return true;
            bit = limit, block = at = 0;
            sums.dc[0] = sums.dc[1] = sums.dc[2] = 0;
            sums.restarts = 1;
            limit = ++restart < job.restarts ? restart_bits[restart] : bits;
            continue;
        }
        bit += len;
        if (WRITES || at == 0) {
            const u32 raw = window << (len - size);
            i32 value = __funnelshift_l(raw, 0, size) - ((i32)raw < 0 ? 0 : (1 << size) - 1);
            if (at == 0) {
#pragma unroll
                for (u32 c = 0; c < 3; ++c) sums.dc[c] += c == component ? value : 0;
                value = component == 0 ? sums.dc[0] : component == 1 ? sums.dc[1] : sums.dc[2];
            }
            if (WRITES && passed != 64) {
                if (is_damaged || at + passed > 64) return true;
                if (mcu) mcu[block * 64 + at + passed - 1] = value;
            }
        }
        at += passed;
        if (at >= 64) {
            at = 0, ++sums.blocks;
            if (++block == per_mcu) {
                block = 0;
                if (WRITES && ++column == job.mcus_across) column = 0, ++row;
                if (WRITES) mcu = locate();
            }
        }
    }
    state = {bit, block * 64 + at};
    return false;
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) run(const u8* __restrict__ table, Launch launch) {
    __shared__ Shared shared;
    u32 unused;
    const JpegJob job = find_job<JpegJob>(table, launch, unused);
    const u32 per_mcu = job.luma_down * job.luma_across + job.components - 1;
    if (threadIdx.x == 0) shared.marker = ~0u;
    for (u32 n = threadIdx.x; n < 2 * job.components * 2048; n += THREADS) {
        const bool is_long = n % 2048 >= 1024;
        const u32 code = is_long ? LONG_CODES + n % 1024 : n % 1024 << 6;
        const HuffmanTable& codes = ((const JpegTables*)job.tables)->huffman[n / 2048];
        shared.entries[n / 2048][n % 2048] = search(codes, n / 2048 % 2 == 0, code, is_long ? 16 : 10);
    }
    for (u32 n = threadIdx.x; n < job.rows * job.columns * per_mcu * 8; n += THREADS) {
        ((uint4*)job.blocks)[n] = make_uint4(0, 0, 0, 0);
    }
    __syncthreads();
    const Sums found = unstuff(shared, job);
    const u32 bits = 8 * found.blocks, needed = (job.top + job.rows) * job.mcus_across * per_mcu;
    // Some cameras write one more restart marker after the last block.
    bool is_damaged = __syncthreads_or(found.restarts - job.restarts > (job.interval != 0));

    // Long shares need few rounds to fall into step, and short ones leave no thread idle.
    const u32 share = min(max((bits + THREADS - 1) / THREADS, LEAST_SHARE), MOST_SHARE);
    Sums total = {};
    State carried = {0, 0};
    for (u32 first = 0; first < bits && total.blocks < needed && !is_damaged; first += THREADS * share) {
        const u32 start = first + threadIdx.x * share, end = min(start + share, bits);
        State entry = threadIdx.x == 0 ? carried : State{start, 0};
        Sums own = {};
        // Each round settles at least one more thread, so it ends on any bits.
        for (bool is_stale = start < bits; __syncthreads_or(is_stale);) {
            if (is_stale) {
                State exit = entry;
                own = {};
                decode<false>(shared, job, bits, exit, end, own);
                shared.exits[threadIdx.x] = exit;
            }
            __syncthreads();
            const State before = threadIdx.x == 0 || start >= bits ? entry : shared.exits[threadIdx.x - 1];
            is_stale = before.bit != entry.bit || before.place != entry.place;
            entry = before;
        }
        carried = shared.exits[THREADS - 1];
        Sums sums = prefix_sum(shared, own, total);
        is_damaged = __syncthreads_or(start < bits && decode<true>(shared, job, bits, entry, end, sums));
    }
    if (threadIdx.x == 0) *(i32*)job.status = is_damaged || total.blocks < needed;
}
