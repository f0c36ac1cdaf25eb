// Finds where each block of a JPEG's scan starts, and its DC value. A block of threads takes one file.
//
// Each thread starts at a fixed bit, most likely inside a code. Huffman codes fall back into step by
// themselves, so a thread walks again from where the one before it ended, until no end moves. A prefix
// sum then tells each thread the number of its first block, and it walks once more to note the starts.
// No walk reads a value, so each step skips several codes. `engine/cuda/src/jpeg/reference.rs` is the same algorithm on the CPU.

// The fewest bits that a thread takes.
constexpr u32 MIN_SHARE = 1024;
// The steps that a warp takes between two looks at what is rare.
constexpr u32 STEPS = 8;

// A symbol, and a skip: several symbols as one, with what all but the last pass in the place of the size.
struct alignas(4) Entry {
    u16 symbol, skip;
};

// What some MCUs add to the DC values.
struct Sums {
    // Since the last restart, if they have one.
    i32 dc[3];
    u32 restarts;
};

INLINE Sums joined(const Sums& a, Sums b) {
#pragma unroll
    for (u32 c = 0; c < 3; ++c) b.dc[c] += b.restarts ? 0 : a.dc[c];
    b.restarts |= a.restarts;
    return b;
}

INLINE Sums from_below(const Sums& sums, u32 lanes) {
    const auto get = [=](i32 value) { return __shfl_up_sync(~0u, value, lanes); };
    return {{get(sums.dc[0]), get(sums.dc[1]), get(sums.dc[2])}, (u32)get(sums.restarts)};
}

struct Shared {
    union {
        Unstuffing unstuffing;
        // The two DC tables, then the two AC tables.
        Entry entries[4][SLOTS];
    };
    // A state is the bit at which a block starts, times 8, plus the block's place in its MCU.
    u32 exits[THREADS];
    u32 counts[WARPS];
    Sums sums[WARPS];
};

INLINE void fill_entries(Shared& shared, const JpegJob& job) {
    for (u32 n = threadIdx.x; n < 4 * SLOTS; n += THREADS) {
        const u32 table = n / SLOTS, slot = n % SLOTS;
        const bool is_short = slot < SHORT_SLOTS;
        const u32 bits = is_short ? slot << (16 - SHORT_BITS) : slot - SHORT_SLOTS + LONG_CODES;
        const u16 symbol = search(tables_of(job).huffman[table], table < 2, bits, is_short ? SHORT_BITS : 16);
        shared.entries[table][slot].symbol = symbol;
        if (table >= 2) ((u16*)job.symbols)[n - 2 * SLOTS] = symbol;
    }
    __syncthreads();
    // A skip from a DC code would have to know which AC table follows.
    const bool are_paired = job.dc_tables == job.ac_tables;
    for (u32 n = threadIdx.x; n < 4 * SLOTS; n += THREADS) {
        const u32 table = n / SLOTS, slot = n % SLOTS, first = shared.entries[table][slot].symbol;
        u32 len = len_of(first), passed = passed_by(first), early = 0;
        while ((table >= 2 || are_paired) && first != 0 && slot < SHORT_SLOTS && len < SHORT_BITS && passed < 16) {
            const u32 next = shared.entries[table | 2][slot_of(slot << (32 - SHORT_BITS + len))].symbol;
            if (next == 0 || len + len_of(next) - size_of(next) > SHORT_BITS) break;
            early = passed, len += len_of(next), passed += passed_by(next);
        }
        shared.entries[table][slot].skip = len | early << 5 | passed << 9;
    }
    __syncthreads();
}

// Passes the blocks that start before bit `end`, and counts them. If it notes their starts, `blocks`
// are all those before, and it says whether it found the stream damaged. The whole warp calls it.
//
// Threads that part at a branch stay apart, so a step has none. A thread that meets anything rare
// idles until the warp has taken a few steps, and deals with it then.
template <bool NOTES> INLINE bool walk(const Shared& shared, const JpegJob& job, u32 bits, u32& state, u32 end, u32& blocks) {
    const u32 needed = job.needed, wrap = 4 * job.period;
    // Two bits for the DC table and two for the AC table of each block of an MCU. `phase` points to them.
    u32 tables = 0, phase = state % 8 * 4;
#pragma unroll
    for (u32 n = 0; n < 6; ++n) tables |= ((job.dc_tables >> n & 1) | (2 | (job.ac_tables >> n & 1)) << 2) << 4 * n;
    bool is_done = state / 8 >= end || (NOTES && blocks >= needed), is_damaged = false;
    const auto limit_of = [&](u32 segment) { return segment < job.restarts ? ((const u32*)job.restart_bits)[segment] : bits; };
    u32 segment = 0;
    for (u32 last = state == 0 || is_done ? 0 : job.restarts; segment < last;) {
        const u32 middle = (segment + last) / 2;
        if (limit_of(middle) <= state / 8) segment = middle + 1; else last = middle;
    }
    u32 limit = limit_of(segment), stop = min(end, limit - min(limit, 7u)), at = 0;
    Reader reader = {(const u32*)job.clean, state / 8};
    BlockStart* starts = (BlockStart*)job.starts;
    if (!is_done) reader.seek(reader.bit);
    if (NOTES && !is_done) starts[blocks].bit = reader.bit;
    bool idles = is_done;

    const auto step = [&](u32 symbol) {
        reader.pass(len_of(symbol));
        at += passed_by(symbol);
        const bool ends = at >= 64;
        if (NOTES) is_damaged |= at - 65 <= END_OF_BLOCK - 65;
        const u32 next = (phase | 2) + 2 == wrap ? 0 : (phase | 2) + 2;
        at = ends ? 0 : at;
        phase = ends ? next : at != 0 ? phase | 2 : phase;
        blocks += ends;
        idles |= (ends & reader.bit >= stop) | (NOTES & blocks >= needed);
        if (NOTES & ends & !idles) starts[blocks].bit = reader.bit;
    };
    while (!__all_sync(~0u, is_done)) {
        u32 entry;
#pragma unroll
        for (u32 n = 0; n < STEPS; ++n) {
            entry = *(const u32*)&shared.entries[tables >> phase & 3][slot_of(reader.window())] & (idles ? 0 : ~0u);
            step(at + size_of(entry >> 16) < 64 ? entry >> 16 : entry & 0xffff);
        }
        if (!idles && entry == 0) {
            const u32 symbol = search(tables_of(job).huffman[tables >> phase & 3], at == 0, reader.window() >> 16, 16);
            is_damaged |= symbol == 0;
            step(symbol == 0 ? 16 | 1 << 9 : symbol);
        }
        if (idles && !is_done) {
            // No code is all ones, so ones up to the limit are padding.
            const u32 left = limit - min(limit, reader.bit);
            if (left < 8 && __funnelshift_l(~reader.window(), 0, left) == 0) {
                const u32 next = limit_of(++segment);
                is_damaged |= reader.bit > limit || (blocks < needed && (next == limit || blocks != segment * job.interval));
                reader.seek(limit);
                limit = next, stop = min(end, limit - min(limit, 7u)), phase = 0;
            }
            idles = is_done = reader.bit >= end || (NOTES && blocks >= needed);
            if (NOTES && !is_done) starts[blocks].bit = reader.bit;
        }
    }
    state = reader.bit * 8 + phase / 4;
    return NOTES && is_damaged;
}

// Notes the starts of the blocks that start in a stretch of the stream. Says whether it is damaged.
INLINE bool note_starts(Shared& shared, const JpegJob& job, u32 bits, u32 from, u32 to, u32& state, u32& blocks) {
    // Long shares need few rounds to fall into step, and short ones leave no thread idle.
    const u32 share = max((to - from + THREADS - 1) / THREADS, MIN_SHARE);
    const u32 start = from + threadIdx.x * share, end = min(start + share, to);
    const bool has_share = start < to;
    u32 entry = threadIdx.x == 0 ? state : start * 8, own = 0;
    // Each round settles at least one more thread, so it ends on any bits.
    for (bool is_stale = has_share; __syncthreads_or(is_stale);) {
        if (__any_sync(~0u, is_stale)) {
            u32 exit = entry, count = 0;
            walk<false>(shared, job, bits, exit, is_stale ? end : 0, count);
            if (is_stale) shared.exits[threadIdx.x] = exit, own = count;
        }
        __syncthreads();
        const u32 before = threadIdx.x != 0 && has_share ? shared.exits[threadIdx.x - 1] : entry;
        is_stale = before != entry;
        entry = before;
    }
    state = shared.exits[(to - from - 1) / share];
    u32 first = prefix_sum(shared.counts, own, blocks);
    return __syncthreads_or(walk<true>(shared, job, bits, entry, has_share ? end : 0, first));
}

// Moves each start past its DC code, and sums those codes' differences. A thread takes an MCU.
INLINE void sum_dc(Shared& shared, const JpegJob& job) {
    const u32 luma = luma_of(job), per_mcu = per_mcu_of(job);
    Sums total = {};
    for (u32 round = 0; round < job.needed; round += THREADS * per_mcu) {
        const u32 first = round + threadIdx.x * per_mcu, count = first < job.needed ? per_mcu : 0;
        BlockStart* starts = (BlockStart*)job.starts + first;
        BlockStart found[6];
        u32 windows[6];
#pragma unroll
        for (u32 n = 0; n < 6; ++n) found[n].bit = n < count ? starts[n].bit : 0;
#pragma unroll
        for (u32 n = 0; n < 6; ++n) {
            const u32* words = (const u32*)job.clean + found[n].bit / 32;
            windows[n] = n < count ? __funnelshift_l(words[1], words[0], found[n].bit) : 0;
        }
        Sums own = {{}, job.interval != 0 && first % job.interval == 0};
#pragma unroll
        for (u32 n = 0; n < 6; ++n) {
            if (n >= count) break;
            const u32 table = job.dc_tables >> n & 1;
            u32 symbol = shared.entries[table][slot_of(windows[n])].symbol;
            if (symbol == 0) symbol = search(tables_of(job).huffman[table], true, windows[n] >> 16, 16);
            const i32 difference = value_of(symbol, windows[n]);
            if (n < luma) own.dc[0] += difference; else if (n == luma) own.dc[1] = difference; else own.dc[2] = difference;
            found[n] = {found[n].bit + len_of(symbol), n < luma ? own.dc[0] : difference};
        }
        const Sums before = joined(prefix_sum(shared.sums, own, total), {{}, own.restarts});
#pragma unroll
        for (u32 n = 0; n < 6; ++n) {
            if (n < count) starts[n] = {found[n].bit, found[n].dc + (n < luma ? before.dc[0] : n == luma ? before.dc[1] : before.dc[2])};
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) run(const u8* __restrict__ table, Launch launch) {
    __shared__ Shared shared;
    u32 unused;
    const JpegJob& job = find_job<JpegJob>(table, launch, unused);
    const Found found = unstuff(shared.unstuffing, job);
    // Some cameras write one more restart marker after the last block.
    bool is_damaged = __syncthreads_or(found.restarts - job.restarts > (job.interval != 0));
    fill_entries(shared, job);

    const u32 bits = 8 * found.bytes;
    u32 state = 0, blocks = 0;
    // What lies below the window is walked only if the window reaches further than it likely would.
    for (u32 from = 0, to = min(job.likely_bits, bits); from < bits && blocks < job.needed && !is_damaged; from = to, to = bits) {
        is_damaged = note_starts(shared, job, bits, from, to, state, blocks);
    }
    is_damaged |= blocks < job.needed;
    if (!is_damaged) sum_dc(shared, job);
    if (threadIdx.x == 0) *(i32*)job.status = is_damaged;
}
