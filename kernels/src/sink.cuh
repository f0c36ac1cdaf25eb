// Where a resample or a warp puts a pixel: in its output, or into the program that is fused after it.

#ifdef RESULTS

typedef Program Sink;

INLINE Sink open_sink(const u8* table, const Image&, u32 program_at) {
    return open_program(table, *in_table<ComputeJob>(table, program_at));
}

template <u32 N> INLINE void put(const Sink& sink, u32 y, u32 x, const Out (&pixel)[N]) {
    // Outside the program's window, these wrap around to large numbers.
    const Operand& place = sink.inputs[0];
    const u32 to_y = (y - place.first_y) * place.step_y, to_x = (x - place.first_x) * place.step_x;
    if (to_y >= sink.output.height || to_x >= sink.output.width) return;
    f32 head[N];
#pragma unroll
    for (u32 c = 0; c < N; ++c) head[c] = to_f32(pixel[c]);
    make_pixel(sink, to_y, to_x, head);
}

#else

typedef Image Sink;

INLINE Sink open_sink(const u8*, const Image& output, u32) { return output; }

template <u32 N> INLINE void put(const Sink& sink, u32 y, u32 x, const Out (&pixel)[N]) {
    const Pointer<Out> to = array<Out>(sink.address) + (y * sink.row_stride + x * sink.column_stride);
#pragma unroll
    for (u32 c = 0; c < N; ++c) to[c] = pixel[c];
}

#endif
