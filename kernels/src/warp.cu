// Samples an image through a projective map, with the CPU's arithmetic.
//
// A block makes a tile, so that what it reads stays close together at any angle.

// A warp's pixels are two rows of this many. At an angle they come from fewer of the input's rows than one row of 32 does.
constexpr u32 ABREAST = 16;
static_assert(COLUMNS == 2 * ABREAST, "two warps lie side by side");

// A position so far outside that no tap reaches the input.
constexpr f32 OUTSIDE = -2.0f;

INLINE f32 along(Vector row, f32 x, f32 y) { return row.x * x + (row.y * y + row.z); }

// The pixel at a position, and how far into it that is.
INLINE i32 locate(f32 position, f32 w, u32 side, bool linear, f32& share) {
    // Dividing by 1 changes nothing, but takes as long.
    f32 at = (w == 1.0f ? position : position / w) - (linear ? 0.5f : 0.0f);
    at = w > 0.0f && at > OUTSIDE ? fminf(at, (f32)side) : OUTSIDE;
    const f32 whole = floorf(at);
    share = at - whole;
    return __float2int_rz(whole);
}

#if THROUGH_PASTE

// A canvas that is never built. It remembers the cell that it last looked up.
struct Input {
    const u8* table;
    const PasteJob& job;
    u32 top = 0, left = 0, height = 0, width = 0, pitch = 0, shift = 0;
    const u8* bytes = nullptr;

    INLINE Input(const u8* table, const WarpJob& warp) : table(table), job(*in_table<PasteJob>(table, warp.paste_at)) {}

    INLINE void find(u32 y, u32 x) {
        const PasteBand* bands = in_table<PasteBand>(table, job.bands_at);
        u32 band = 0;
        for (u32 last = job.bands - 1; band < last;) {
            const u32 middle = (band + last) / 2;
            if (bands[middle].end_y <= y) band = middle + 1; else last = middle;
        }
        top = band == 0 ? 0 : bands[band - 1].end_y;
        height = bands[band].end_y - top;
        const PasteCell* cell = in_table<PasteCell>(table, job.cells_at) + (band == 0 ? 0 : bands[band - 1].end_cell);
        for (left = 0; cell->end_x <= x; ++cell) left = cell->end_x;
        width = cell->end_x - left;
        const PasteSource source = in_table<PasteSource>(table, job.sources_at)[cell->owner];
        bytes = (const u8*)source_address(table, source);
        pitch = source.pitch;
        shift = source.shift;
    }

    INLINE bool holds(u32 y, u32 x) const { return y - top < height && x - left < width; }
    INLINE const In* held(u32 y, u32 x) const { return (const In*)(bytes + (y * pitch + shift + x * (u32)(CHANNELS * sizeof(In)))); }
    INLINE u32 row_stride() const { return pitch / sizeof(In); }
};

#else

struct Input {
    const Image image;

    INLINE Input(const u8*, const WarpJob& warp) : image(warp.input) {}
    INLINE void find(u32, u32) {}
    INLINE bool holds(u32 y, u32 x) const { return y < image.height && x < image.width; }
    INLINE Pointer<const In> held(u32 y, u32 x) const { return array<const In>(image.address) + (y * image.row_stride + x * (CHANNELS ? CHANNELS : image.channels)); }
    INLINE u32 row_stride() const { return image.row_stride; }
};

#endif

INLINE Pointer<const In> tap(Input& input, const WarpJob& job, Pointer<const In> fill, i32 x, i32 y) {
    const i32 column = min(max(x, 0), (i32)job.input.width - 1), row = min(max(y, 0), (i32)job.input.height - 1);
    if (job.fills && (column != x || row != y)) return fill;
    if (!input.holds(row, column)) input.find(row, column);
    return input.held(row, column);
}

INLINE f32 mix(f32 a, f32 b, f32 share) { return a + (b - a) * share; }

// The pixel that lies `right` and `down` into the one at `x` and `y`, wherever that is.
INLINE void sample(Input& input, const WarpJob& job, Pointer<const In> fill, i32 x, i32 y, f32 right, f32 down, Pointer<In> to) {
    const u32 channels = CHANNELS ? CHANNELS : job.output.channels;
    const bool linear = GENERAL ? job.linear : LINEAR;
    const Pointer<const In> a = input.holds(y, x) ? input.held(y, x) : tap(input, job, fill, x, y);
    Pointer<const In> b = a + channels, c = a + input.row_stride(), d = c + channels;
    if (linear && (!input.holds(y, x) || !input.holds(y + 1, x + 1))) {
        b = tap(input, job, fill, x + 1, y);
        c = tap(input, job, fill, x, y + 1);
        d = tap(input, job, fill, x + 1, y + 1);
    }
#pragma unroll
    for (u32 n = 0; n < channels; ++n) {
        if (linear) {
            const f32 top = mix(to_f32(a[n]), to_f32(b[n]), right), bottom = mix(to_f32(c[n]), to_f32(d[n]), right);
            to[n] = Convert<In>::from(mix(top, bottom, down));
        } else {
            to[n] = a[n];
        }
    }
}

#if LINEAR && CHANNELS
// Two neighbouring pixels of bytes, from the aligned words that they lie in. That takes fewer loads.
INLINE uint2 load_pair(const void* first) {
    const u32 skew = (u64)first % 4;
    const u32* aligned = (const u32*)((u64)first - skew);
    u32 words[3];
#pragma unroll
    for (u32 n = 0; n < 3; ++n) words[n] = 4 * n < skew + 2 * CHANNELS ? __ldg(aligned + n) : 0;
    return make_uint2(__funnelshift_r(words[0], words[1], 8 * skew), __funnelshift_r(words[1], words[2], 8 * skew));
}

// `mix` of a channel of such a pair. Its bytes become floats that are 2^23 too large, without the slow conversion unit.
INLINE f32 mix_pair(uint2 pair, u32 channel, f32 share) {
    const auto biased = [&](u32 at) { return __uint_as_float(__byte_perm(at < 4 ? pair.x : pair.y, __float_as_uint(TWO_TO_23), 0x7650 + at % 4)); };
    return (biased(channel) - TWO_TO_23) + (biased(CHANNELS + channel) - biased(channel)) * share;
}
#endif

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const WarpJob job = find_job<WarpJob>(table, launch, block);
    const bool linear = GENERAL ? job.linear : LINEAR;
    const Pointer<const In> fill = typed_like(array<In>(job.output.address), table + job.fill_at);
    const u32 across = (job.output.width + COLUMNS - 1) / COLUMNS;
    const u32 column = block % across * COLUMNS + threadIdx.x / 32 % 2 * ABREAST + threadIdx.x % ABREAST;
    if (column >= job.output.width) return;
    Input input(table, job);
    const Sink sink = open_sink(table, job.output, job.program_at);

    const u32 first_row = block / across * ROWS, end_row = min(first_row + ROWS, job.output.height);
#pragma unroll 1
    for (u32 row = first_row + threadIdx.x / 64 * 2 + threadIdx.x / ABREAST % 2; row < end_row; row += THREADS / COLUMNS) {
        const f32 centre_x = (f32)column + 0.5f, centre_y = (f32)row + 0.5f;
        const f32 w = along(job.matrix.z, centre_x, centre_y);
        f32 right, down;
        const i32 x = locate(along(job.matrix.x, centre_x, centre_y), w, job.input.width, linear, right);
        const i32 y = locate(along(job.matrix.y, centre_x, centre_y), w, job.input.height, linear, down);
#if CHANNELS
        In to[CHANNELS];
#else
        Pointer<In> __restrict__ to = array<In>(sink.address) + (row * sink.row_stride + column * job.output.channels);
#endif
#if LINEAR && CHANNELS
        if (sizeof(In) == 1 && input.holds(y, x) && input.holds(y + 1, x + 1)) {
            const uint2 top = load_pair(input.held(y, x)), bottom = load_pair(input.held(y + 1, x));
#pragma unroll
            for (u32 n = 0; n < CHANNELS; ++n) {
                // A mix of bytes needs no clamping.
                const f32 level = mix(mix_pair(top, n, right), mix_pair(bottom, n, right), down);
                to[n] = Direct<In, u8>::of(__float_as_uint(biased_level(level)));
            }
        } else
#endif
        {
            sample(input, job, fill, x, y, right, down, to);
        }
#if CHANNELS
        put(sink, row, column, to);
#endif
    }
}
