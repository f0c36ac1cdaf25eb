// Samples an image through a projective map, with the CPU's arithmetic.
//
// A block makes a square tile, so that what it reads stays close together at any angle.

static_assert(TILE == 32, "a lane is a column");

// A position so far outside that no tap reaches the input.
constexpr f32 OUTSIDE = -2.0f;

INLINE f32 along(Vector row, f32 x, f32 y) { return row.x * x + (row.y * y + row.z); }

// The pixel at a position, and how far into it that is.
INLINE i32 locate(f32 position, f32 w, u32 side, f32& share) {
    // Dividing by 1 changes nothing, but takes as long.
    f32 at = (w == 1.0f ? position : position / w) - (LINEAR ? 0.5f : 0.0f);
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
    INLINE const In* held(u32 y, u32 x) const { return (const In*)image.address + (y * image.row_stride + x * (CHANNELS ? CHANNELS : image.channels)); }
    INLINE u32 row_stride() const { return image.row_stride; }
};

#endif

INLINE const In* tap(Input& input, const Image& size, const In* fill, i32 x, i32 y) {
    const i32 column = min(max(x, 0), (i32)size.width - 1), row = min(max(y, 0), (i32)size.height - 1);
    if (fill && (column != x || row != y)) return fill;
    if (!input.holds(row, column)) input.find(row, column);
    return input.held(row, column);
}

INLINE f32 mix(f32 a, f32 b, f32 share) { return a + (b - a) * share; }

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const WarpJob job = find_job<WarpJob>(table, launch, block);
    const u32 channels = CHANNELS ? CHANNELS : job.output.channels;
    const In* fill = job.fills ? in_table<In>(table, job.fill_at) : nullptr;
    const u32 across = (job.output.width + TILE - 1) / TILE;
    const u32 column = block % across * TILE + threadIdx.x % TILE;
    if (column >= job.output.width) return;
    Input input(table, job);
    const Sink sink = open_sink(table, job.output, job.program_at);

#pragma unroll 1
    for (u32 turn = 0; turn < TILE; turn += THREADS / TILE) {
        const u32 row = block / across * TILE + turn + threadIdx.x / TILE;
        if (row >= job.output.height) return;
        const f32 centre_x = (f32)column + 0.5f, centre_y = (f32)row + 0.5f;
        const f32 w = along(job.matrix.z, centre_x, centre_y);
        f32 right, down;
        const i32 x = locate(along(job.matrix.x, centre_x, centre_y), w, job.input.width, right);
        const i32 y = locate(along(job.matrix.y, centre_x, centre_y), w, job.input.height, down);
#if CHANNELS
        In to[CHANNELS];
#else
        In* __restrict__ to = (In*)sink.address + (row * sink.row_stride + column * channels);
#endif
        const In* a = input.holds(y, x) ? input.held(y, x) : tap(input, job.input, fill, x, y);
#if LINEAR
        const In *b = a + channels, *c = a + input.row_stride(), *d = c + channels;
        if (!input.holds(y, x) || !input.holds(y + 1, x + 1)) {
            b = tap(input, job.input, fill, x + 1, y);
            c = tap(input, job.input, fill, x, y + 1);
            d = tap(input, job.input, fill, x + 1, y + 1);
        }
#endif
#pragma unroll
        for (u32 n = 0; n < channels; ++n) {
#if LINEAR
            const f32 top = mix(to_f32(a[n]), to_f32(b[n]), right), bottom = mix(to_f32(c[n]), to_f32(d[n]), right);
            to[n] = Convert<In>::from(mix(top, bottom, down));
#else
            to[n] = a[n];
#endif
        }
#if CHANNELS
        put(sink, row, column, to);
#endif
    }
}
