// Runs of elements that a thread loads or stores in one piece.

// N elements, aligned to the largest power of two, up to 16, that divides their size.
template <class T, u32 N> struct alignas(((sizeof(T) * N) | 16) & (0 - ((sizeof(T) * N) | 16))) Run {
    T at[N];
};

// Only the first `len` elements exist. Samples lie end to end, so a run may start anywhere.
template <u32 N, class T> INLINE Run<T, N> load_run(const T* from, u32 len) {
    if (len >= N && (u64)from % alignof(Run<T, N>) == 0) return *(const Run<T, N>*)from;
    Run<T, N> run = {};
#pragma unroll
    for (u32 n = 0; n < N; ++n) if (n < len) run.at[n] = from[n];
    return run;
}

template <u32 N, class T> INLINE void store_run(const Run<T, N>& run, T* to, u32 len) {
    if (len >= N && (u64)to % alignof(Run<T, N>) == 0) {
        *(Run<T, N>*)to = run;
        return;
    }
#pragma unroll
    for (u32 n = 0; n < N; ++n) if (n < len) to[n] = run.at[n];
}
