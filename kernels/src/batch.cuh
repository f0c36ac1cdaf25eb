// How a block finds its work in a ragged batch, and its places in an image.

template <class T> INLINE const T* in_table(const u8* table, u32 at) {
    return (const T*)(table + at);
}

// `any.cuh` has other pointers for its type.
template <class T> struct Array {
    typedef T* Pointer;
    static INLINE Pointer at(u64 address) { return (T*)address; }
};

template <class T> using Pointer = typename Array<T>::Pointer;

template <class T> INLINE Pointer<T> array(u64 address) { return Array<T>::at(address); }

// The same, where the compiler is to know that it is apart from shared memory. NVRTC 13.0 can loop
// forever on a choice between such a pointer and a plain one.
template <class T> INLINE Pointer<T> global(u64 address) { return (T*)__cvta_global_to_generic(address); }

// Elements in the table, of the type that another pointer has.
template <class T> INLINE const T* typed_like(const T*, const void* elements) { return (const T*)elements; }

// The block's job. `block` becomes the block's number within that job.
template <class Job> INLINE const Job& find_job(const u8* table, Launch launch, u32& block) {
    const u32* first_blocks = in_table<u32>(table, launch.first_blocks_at);
    // Where the samples are equal in size, the first guess is right.
    u32 low = min(blockIdx.x / (gridDim.x / launch.jobs), launch.jobs - 1);
    if (first_blocks[low] > blockIdx.x || (low + 1 < launch.jobs && first_blocks[low + 1] <= blockIdx.x)) {
        low = 0;
        for (u32 high = launch.jobs; high - low > 1;) {
            u32 middle = (low + high) / 2;
            if (first_blocks[middle] <= blockIdx.x) low = middle; else high = middle;
        }
    }
    block = blockIdx.x - first_blocks[low];
    return in_table<Job>(table, launch.jobs_at)[low];
}

// A position brought inside by mirroring about the first and last pixel.
INLINE u32 reflect(i32 position, u32 len) {
    if ((u32)position < len) return position;
    const u32 period = max(2 * len - 2, 1u), within = abs(position) % period;
    return min(within, period - within);
}

INLINE u64 source_address(const u8* table, const PasteSource& source) {
    return source.address + (source.in_table ? (u64)table : 0);
}
