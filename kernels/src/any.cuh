// The element type of the general kernels, which is known only when they run. The top byte of an address
// numbers the type of what lies there, as `EACH_TYPE` does.

struct Any {
    u64 bits;
    u32 type;
};

template <class T> constexpr u32 NUMBER_OF = ~0u;
#define NUMBER(N, T) template <> constexpr u32 NUMBER_OF<T> = N;
EACH_TYPE(NUMBER)

template <class T> INLINE Any boxed(T value) {
    u64 bits = 0;
    memcpy(&bits, &value, sizeof(T));
    return {bits, NUMBER_OF<T>};
}

template <class T> INLINE T unboxed(Any value) {
    T typed;
    memcpy(&typed, &value.bits, sizeof(T));
    return typed;
}

// These are kept out of line, so that unrolled loops compile quickly.
__device__ __noinline__ Any widened(Any value) {
#define WIDEN(N, T) if (value.type == N) return boxed(widened(unboxed<T>(value)));
    EACH_TYPE(WIDEN)
    return value;
}

__device__ __noinline__ f32 to_f32(Any value) {
    value = widened(value);
    return value.type == NUMBER_OF<f32> ? unboxed<f32>(value) : (f32)unboxed<i64>(value);
}

// As `Direct` converts.
__device__ __noinline__ Any converted_to(u32 type, Any value) {
    if (value.type == type) return value;
    value = widened(value);
#define CONVERT(N, T) \
    if (type == N) return boxed(value.type == NUMBER_OF<f32> ? Convert<T>::from(unboxed<f32>(value)) : Convert<T>::from(unboxed<i64>(value)));
    EACH_TYPE(CONVERT)
    return value;
}

// Only the store knows the type, so it does the conversion.
template <> struct Convert<Any> {
    template <class T> static INLINE Any from(T value) { return boxed(value); }
};

struct AnyAddress {
    u64 tagged;

    INLINE u32 type() const { return tagged >> 56; }
    INLINE u64 plain() const { return tagged << 8 >> 8; }
    INLINE u32 size() const {
#define SIZE(N, T) | (u64)sizeof(T) << 4 * N
        return (0 EACH_TYPE(SIZE)) >> 4 * type() & 15;
    }
};

__device__ __noinline__ Any load_any(AnyAddress from) {
    const u64 at = from.plain(), size = from.size();
    return {size == 1 ? *(const u8*)at : size == 2 ? *(const u16*)at : size == 4 ? *(const u32*)at : *(const u64*)at, from.type()};
}

__device__ __noinline__ void store_any(AnyAddress to, Any value) {
    const u64 at = to.plain(), size = to.size(), bits = converted_to(to.type(), value).bits;
    if (size == 1) *(u8*)at = bits;
    if (size == 2) *(u16*)at = bits;
    if (size == 4) *(u32*)at = bits;
    if (size == 8) *(u64*)at = bits;
}

struct AnyInput : AnyAddress {
    INLINE AnyInput operator+(u32 elements) const { return {{tagged + (u64)elements * size()}}; }
    INLINE Any operator[](u32 at) const { return load_any(*this + at); }
};

struct AnyOutput : AnyAddress {
    struct Element {
        AnyAddress address;
        INLINE void operator=(Any value) const { store_any(address, value); }
    };

    INLINE AnyOutput operator+(u32 elements) const { return {{tagged + (u64)elements * size()}}; }
    INLINE Element operator[](u32 at) const { return {*this + at}; }
};

template <> struct Array<const Any> {
    typedef AnyInput Pointer;
    static INLINE Pointer at(u64 address) { return {{address}}; }
};

template <> struct Array<Any> {
    typedef AnyOutput Pointer;
    static INLINE Pointer at(u64 address) { return {{address}}; }
};

template <> INLINE AnyInput global<const Any>(u64 address) { return {{address}}; }
template <> INLINE AnyOutput global<Any>(u64 address) { return {{address}}; }

INLINE AnyInput typed_like(AnyAddress other, const void* elements) { return {{(u64)elements | (u64)other.type() << 56}}; }

// Only a plain pointer takes this qualifier.
#define __restrict__
