// An output of 8 or 16-bit elements in which several threads may write parts of one word.

@group(0) @binding(3) var<storage, read_write> outputs: array<atomic<u32>>;

fn put_word(at: u32, word: u32) { atomicStore(&outputs[at], word); }

fn store(address: u32, index: u32, value: Bits) {
    let at = address + index * size_of(OUT);
    let shift = at % 4u * 8u;
    atomicAnd(&outputs[at / 4u], ~(mask_of(OUT) << shift));
    atomicOr(&outputs[at / 4u], value.x << shift);
}
