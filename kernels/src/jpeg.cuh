// What the kernels that read a JPEG's Huffman codes share.

// A symbol is the bits of its code and value, the value's bits << 5, and the coefficients that it
// passes << 9. An end of block passes more than a run can overshoot the block by.
constexpr u32 END_OF_BLOCK = 80;
INLINE u32 len_of(u32 symbol) { return symbol & 31; }
INLINE u32 size_of(u32 symbol) { return symbol >> 5 & 15; }
INLINE u32 passed_by(u32 symbol) { return symbol >> 9; }

// A code is looked up by its first 11 bits. Long codes start with many ones, and go by their last 9.
constexpr u32 SHORT_BITS = 11, LONG_CODES = 0x10000 - 512, SHORT_SLOTS = LONG_CODES >> (16 - SHORT_BITS);
static_assert(SLOTS == SHORT_SLOTS + 0x10000 - LONG_CODES, "the host makes room for the slots");
INLINE u32 slot_of(u32 window) { return max((i32)(window >> (32 - SHORT_BITS)), (i32)((window >> 16) - LONG_CODES + SHORT_SLOTS)); }

// The symbol whose code starts these 16 bits, or 0 if none of at most `longest` bits does.
__device__ __noinline__ u32 search(const HuffmanTable& table, bool is_dc, u32 bits, u32 longest) {
    u32 len = 1;
#pragma unroll
    for (u32 step = 8; step != 0; step /= 2) len += bits >= table.limits[len + step - 2] ? step : 0;
    if (len > longest || bits >= table.limits[len - 1]) return 0;
    const u32 symbol = table.symbols[(table.bases[len - 1] + (bits >> (16 - len))) & 255];
    const u32 size = symbol & 15, run = symbol >> 4;
    return (len + size) | size << 5 | (is_dc || size != 0 || run == 15 ? run + 1 : END_OF_BLOCK) << 9;
}

INLINE i32 value_of(u32 symbol, u32 window) {
    const u32 size = size_of(symbol), raw = window << (len_of(symbol) - size);
    return __funnelshift_l(raw, 0, size) - ((i32)raw < 0 ? 0 : (1 << size) - 1);
}

// A place in the clean stream, which is big-endian words.
struct Reader {
    const u32* words;
    u32 bit, high, low, ahead;

    INLINE void seek(u32 to) {
        bit = to;
        high = words[to / 32], low = words[to / 32 + 1], ahead = words[to / 32 + 2];
    }

    INLINE u32 window() const { return __funnelshift_l(low, high, bit); }

    INLINE void pass(u32 len) {
        const u32 crosses = ((bit + len) ^ bit) & 32;
        bit += len;
        // The compiler would load into another register, and wait for the load in order to move it.
        asm volatile(
            "{ .reg .pred p; setp.ne.u32 p, %3, 0; @p mov.u32 %0, %1; @p mov.u32 %1, %2; @p ld.global.u32 %2, [%4 + 8]; }"
            : "+r"(high), "+r"(low), "+r"(ahead)
            : "r"(crosses), "l"(words + bit / 32));
    }
};

INLINE const JpegTables& tables_of(const JpegJob& job) { return *(const JpegTables*)job.tables; }
INLINE u32 luma_of(const JpegJob& job) { return job.luma_down * job.luma_across; }
INLINE u32 per_mcu_of(const JpegJob& job) { return luma_of(job) + job.components - 1; }
