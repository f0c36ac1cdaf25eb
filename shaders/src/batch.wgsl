// How a workgroup finds its job in a ragged batch, and reads it.
//
// The table holds a zero, the number of jobs, each job's first block and the total, where each job's
// entry starts, and the entries. An entry is read word by word, in the order that the host wrote it.

@group(0) @binding(0) var<storage, read> table: array<u32>;
@group(0) @binding(1) var<storage, read> inputs: array<u32>;

// A zero read from the table, so that no compiler can constant-fold it.
var<private> zero: u32;
var<private> cursor: u32;

struct Image {
    // In bytes, and a multiple of 4. Strides count elements.
    address: u32,
    height: u32,
    width: u32,
    channels: u32,
    row_stride: u32,
    column_stride: u32,
    channel_stride: u32,
}

// Whether a workgroup is past the last job, as the last row of a dispatch may have extra ones.
fn is_spare(block: u32) -> bool { return block >= table[2u + table[1]]; }

// Moves to the block's entry, and gives the block's number within its job.
fn open_job(block: u32) -> u32 {
    zero = table[0];
    let jobs = table[1];
    // Where the samples are equal in size, the first guess is right.
    var low = min(block / table[3], jobs - 1u);
    if table[2u + low] > block || table[3u + low] <= block {
        low = 0u;
        for (var high = jobs; high - low > 1u;) {
            let middle = (low + high) / 2u;
            if table[2u + middle] <= block { low = middle; } else { high = middle; }
        }
    }
    cursor = table[3u + jobs + low];
    return block - table[2u + low];
}

fn next() -> u32 {
    cursor += 1u;
    return table[cursor - 1u];
}

fn next_pair() -> vec2u { return vec2u(next(), next()); }

fn next_image() -> Image { return Image(next(), next(), next(), next(), next(), next(), next()); }

// Skips a list, and returns where it starts. The word before that is its length.
fn next_list() -> u32 {
    let len = next();
    cursor += len;
    return cursor - len;
}

fn table_pair(at: u32) -> vec2u { return vec2u(table[at], table[at + 1u]); }

fn table_float(at: u32) -> f32 { return bitcast<f32>(table[at]); }

fn place_in(image: Image, y: u32, x: u32, channel: u32) -> u32 {
    return y * image.row_stride + x * image.column_stride + channel * image.channel_stride;
}

fn load(dtype: u32, address: u32, index: u32) -> Bits {
    let at = address + index * size_of(dtype);
    let word = inputs[at / 4u];
    if dtype == I64 { return Bits(word, inputs[at / 4u + 1u]); }
    if size_of(dtype) == 4u { return Bits(word, 0u); }
    return Bits((word >> (at % 4u * 8u)) & mask_of(dtype), 0u);
}

// A position brought inside by mirroring about the first and last pixel.
fn reflected(position: i32, len: u32) -> u32 {
    if u32(position) < len { return u32(position); }
    let period = max(2u * len - 2u, 1u);
    let within = u32(abs(position)) % period;
    return min(within, period - within);
}
