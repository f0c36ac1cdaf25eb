// An output in which each word has one writer. WGSL can store nothing smaller.

@group(0) @binding(3) var<storage, read_write> outputs: array<u32>;

fn put_word(at: u32, word: u32) { outputs[at] = word; }

// Stores an element that fills one word or two.
fn store(address: u32, index: u32, value: Bits) {
    let at = address / 4u + index * (size_of(OUT) / 4u);
    outputs[at] = value.x;
    if OUT == I64 { outputs[at + 1u] = value.y; }
}
