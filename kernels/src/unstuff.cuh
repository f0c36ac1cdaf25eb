// A block of threads copies a JPEG's scan without its stuffing and markers.

constexpr u32 WARPS = THREADS / 32;
// Zeros after the stream: the longest block, and what a reader looks ahead.
static_assert(PADDING >= 64 * 4 + 16, "a block that starts inside the stream ends inside its room");

INLINE u32 joined(u32 a, u32 b) { return a + b; }
INLINE u32 from_below(u32 value, u32 lanes) { return __shfl_up_sync(~0u, value, lanes); }

// Gives `total` joined with the values of the threads before this one, and joins those of all to `total`.
template <class T> INLINE T prefix_sum(T (&of_warps)[WARPS], T own, T& total) {
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const auto within_warp = [=](T value, u32 len) {
#pragma unroll
        for (u32 lanes = 1; lanes < len; lanes *= 2) {
            const T below = from_below(value, lanes);
            if (lane >= lanes) value = joined(below, value);
        }
        return value;
    };
    own = within_warp(own, 32);
    if (lane == 31) of_warps[warp] = own;
    __syncthreads();
    if (warp == 0) {
        const T sums = within_warp(lane < WARPS ? of_warps[lane] : T{}, WARPS);
        if (lane < WARPS) of_warps[lane] = sums;
    }
    __syncthreads();
    const T before = warp == 0 ? total : joined(total, of_warps[warp - 1]), below = from_below(own, 1);
    total = joined(total, of_warps[WARPS - 1]);
    __syncthreads();
    return lane == 0 ? before : joined(before, below);
}

struct Unstuffing {
    // Two rounds' bytes, as the last word of one is finished by the next.
    u32 ring[8 * THREADS];
    u32 of_warps[WARPS];
    u32 marker;
};

struct Found {
    u32 bytes, restarts;
};

// A bit for each byte that is all ones.
INLINE u32 full_bytes(u32 word) { return ((((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080) * 0x00204081) >> 28; }

INLINE Found unstuff(Unstuffing& shared, const JpegJob& job) {
    const u32 skew = job.scan % 16, len = skew + job.len;
    const u8* raw = (const u8*)(job.scan - skew);
    const auto load = [&](u32 at) { return at < len ? __ldg((const uint4*)(raw + at)) : make_uint4(0, 0, 0, 0); };
    const auto put = [&](u32 at, u32 byte) { ((u8*)shared.ring)[(at ^ 3) % sizeof(shared.ring)] = byte; };
    const auto flush = [&](u32 from, u32 to) {
        for (u32 n = from / 4 + threadIdx.x; n < to / 4; n += THREADS) ((u32*)job.clean)[n] = shared.ring[n % (8 * THREADS)];
    };
    if (threadIdx.x == 0) shared.marker = len;
    __syncthreads();
    Found found = {};
    uint4 ahead = load(16 * threadIdx.x);
    for (u32 start = 0, end = len; start < end; start += 16 * THREADS) {
        const u32 first = start + 16 * threadIdx.x, words[4] = {ahead.x, ahead.y, ahead.z, ahead.w};
        ahead = load(first + 16 * THREADS);
        const u32 begun = first == 0 ? 0xffff << skew : 0xffff;
        const u32 ones = begun & (full_bytes(words[0]) | full_bytes(words[1]) << 4 | full_bytes(words[2]) << 8 | full_bytes(words[3]) << 12);
        const u32 follows = first != 0 && first < len && raw[first - 1] == 255;
        u32 kept = begun & ~(ones | ones << 1 | follows), restarts = 0;
        for (u32 left = ones; left != 0; left &= left - 1) {
            const u32 at = first + __ffs(left) - 1, next = at + 1 < len ? raw[at + 1] : 255;
            if (next == 0) kept |= left & -left;
            else if (next >> 3 == 0xd0 >> 3) restarts |= left & -left;
            // Any other marker ends the scan.
            else if (next != 255) atomicMin(&shared.marker, at);
        }
        __syncthreads();
        end = shared.marker;
        const u32 inside = (1 << min(end - min(end, first), 16u)) - 1;
        kept &= inside, restarts &= inside;

        u32 total = 0;
        const u32 before = prefix_sum(shared.of_warps, (u32)(__popc(kept) | __popc(restarts) << 16), total);
        u32 at = found.bytes + (before & 0xffff);
        for (u32 restart = found.restarts + (before >> 16); restarts != 0 && restart < job.restarts; restarts &= restarts - 1) {
            ((u32*)job.restart_bits)[restart++] = 8 * (at + __popc(kept & ((restarts & -restarts) - 1)));
        }
#pragma unroll
        for (u32 n = 0; n < 16; ++n) {
            if (kept >> n & 1) put(at++, words[n / 4] >> (n % 4 * 8));
        }
        __syncthreads();
        flush(found.bytes, found.bytes + (total & 0xffff));
        found = {found.bytes + (total & 0xffff), found.restarts + (total >> 16)};
    }
    for (u32 n = threadIdx.x; n < PADDING; n += THREADS) put(found.bytes + n, 0);
    __syncthreads();
    flush(found.bytes, found.bytes + PADDING);
    return found;
}
