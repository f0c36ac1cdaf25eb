// Fills canvases from their grids. A warp takes a row, and writes each of its bytes exactly once.

// A row's cells, walked from left to right.
struct Cursor {
    const PasteCell* cell;
    u32 pixel;
    // Where the current cell ends, in the job's units.
    i32 end;

    INLINE Cursor(const PasteCell* first, u32 pixel) : cell(first), pixel(pixel), end(first->end_x * pixel) {}
    INLINE void next() { end = (++cell)->end_x * pixel; }
    INLINE void seek(i32 x) { while (end <= x) next(); }
};

#if CONVERTS

INLINE void paste_row(const u8* table, const PasteJob& job, const PasteSource* sources, Cursor cursor, u32 y) {
    const u32 len = job.width * job.pixel;
    const Pointer<Out> row = array<Out>(job.output) + y * len;
    for (u32 x = threadIdx.x % 32; x < len; x += 32) {
        cursor.seek(x);
        const PasteSource& source = sources[cursor.cell->owner];
        const u64 address = source_address(table, source);
        const u32 from = y * source.pitch + source.shift + x;
        const bool is_fill = cursor.cell->owner == job.pastes;
        row[x] = is_fill ? typed_like(row, (const void*)address)[from] : Direct<Out, In>::of(array<const In>(address)[from]);
    }
}

#else

// Near either end of a source, where whole aligned words would reach outside it.
__device__ __noinline__ uint4 load_carefully(const u8* bytes, u32 len, u32 from) {
    u64 halves[2] = {0, 0};
#pragma unroll
    for (u32 at = 0; at < 16; ++at) {
        if (from + at < len) halves[at / 8] |= (u64)bytes[from + at] << (at % 8 * 8);
    }
    return make_uint4(halves[0], halves[0] >> 32, halves[1], halves[1] >> 32);
}

// The 16 bytes that a source has for `x` onwards, however they are aligned.
INLINE uint4 load(const u8* table, const PasteSource& source, u32 y, i32 x) {
    const u64 address = source_address(table, source);
    const u32 from = y * source.pitch + source.shift + x;
    if ((i32)from < 16 || from + 32 > source.len) return load_carefully((const u8*)address, source.len, from);
    const u32 skew = (address + from) % 16;
    const uint4* words = (const uint4*)(address + from - skew);
    uint4 low = __ldg(words);
    const uint4 high = __ldg(words + 1);
    u32 fifth = high.x, sixth = high.y;
    if (skew & 8) {
        low = make_uint4(low.z, low.w, high.x, high.y);
        fifth = high.z;
        sixth = high.w;
    }
    if (skew & 4) {
        low = make_uint4(low.y, low.z, low.w, fifth);
        fifth = sixth;
    }
    const u32 bits = skew % 4 * 8;
    return make_uint4(__funnelshift_r(low.x, low.y, bits), __funnelshift_r(low.y, low.z, bits),
                      __funnelshift_r(low.z, low.w, bits), __funnelshift_r(low.w, fifth, bits));
}

// The first `kept` bytes of `left`, then the rest of `right`.
INLINE u32 splice(u32 left, u32 right, i32 kept) {
    const u32 from_right = __funnelshift_lc(0, ~0u, max(kept, 0) * 8);
    return (left & ~from_right) | (right & from_right);
}

// At the ends of a row that doesn't start or end on a multiple of 16 bytes.
__device__ __noinline__ void store_part(u8* chunk, uint4 value, i32 first, i32 end) {
    const u32 words[4] = {value.x, value.y, value.z, value.w};
#pragma unroll
    for (i32 at = 0; at < 16; ++at) {
        if (at >= first && at < end) chunk[at] = words[at / 4] >> (at % 4 * 8);
    }
}

INLINE void paste_row(const u8* table, const PasteJob& job, const PasteSource* sources, Cursor cursor, u32 y) {
    const i32 len = job.width * job.pixel;
    u8* row = (u8*)job.output + y * len;
    for (i32 x = threadIdx.x % 32 * 16 - (u32)((u64)row % 16); x < len; x += 32 * 16) {
        const i32 first = max(x, 0), end = min(x + 16, len);
        cursor.seek(first);
        uint4 value = load(table, sources[cursor.cell->owner], y, x);
        while (cursor.end < end) {
            const i32 kept = cursor.end - x;
            cursor.next();
            const uint4 right = load(table, sources[cursor.cell->owner], y, x);
            value = make_uint4(splice(value.x, right.x, kept), splice(value.y, right.y, kept - 4),
                               splice(value.z, right.z, kept - 8), splice(value.w, right.w, kept - 12));
        }
        if (end - first == 16) {
            *(uint4*)(row + x) = value;
        } else {
            store_part(row + x, value, first - x, end - x);
        }
    }
}

#endif

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const PasteJob job = find_job<PasteJob>(table, launch, block);
    const PasteBand* bands = in_table<PasteBand>(table, job.bands_at);
    const PasteCell* cells = in_table<PasteCell>(table, job.cells_at);
    const PasteSource* sources = in_table<PasteSource>(table, job.sources_at);

    // The warp's lanes look at 32 bands at once.
    u32 passed = 0;
    const u32 end_y = min((block + 1) * ROWS, job.height);
    for (u32 y = block * ROWS + threadIdx.x / 32; y < end_y; y += THREADS / 32) {
        for (u32 above = 32; above == 32; passed += above) {
            const u32 band = passed + threadIdx.x % 32;
            above = __popc(__ballot_sync(~0u, band < job.bands && bands[band].end_y <= y));
        }
        const PasteCell* first = cells + (passed == 0 ? 0 : bands[passed - 1].end_cell);
        paste_row(table, job, sources, Cursor(first, job.pixel), y);
    }
}
