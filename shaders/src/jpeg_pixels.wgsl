// From a JPEG's planes of samples to its pixels, with libjpeg's interpolated chroma.

var<private> planes: Image;
var<private> colours: vec3i;

fn open_primitive() { planes = next_image(); }

// The chroma at a pixel, around 0, from the four nearest samples of the plane at `first`.
fn chroma(first: u32, pixel: vec2u) -> i32 {
    let near = pixel / 2u;
    let far = min(max(near + pixel % 2u * 2u, vec2u(1u)) - 1u, (vec2u(output.height, output.width) - 1u) / 2u);
    let rows = first + vec2u(near.x, far.x) * (planes.width / 2u);
    let samples = vec4u(
        load(U8, planes.address, rows.x + near.y).x, load(U8, planes.address, rows.x + far.y).x,
        load(U8, planes.address, rows.y + near.y).x, load(U8, planes.address, rows.y + far.y).x,
    );
    return i32((dot(samples, vec4u(9u, 3u, 3u, 1u)) + 8u - pixel.y % 2u) / 16u) - 128;
}

fn aim(y: u32, x: u32) {
    colours = vec3i(i32(load(U8, planes.address, y * planes.width + x).x));
    if output.channels == 1u { return; }
    let plane = planes.height / 6u * planes.width;
    let blue = chroma(4u * plane, vec2u(y, x));
    let red = chroma(5u * plane, vec2u(y, x));
    colours += (vec3i(0, -22554, 116130) * blue + vec3i(91881, -46802, 0) * red + 32768) >> vec3u(16u);
}

fn value_of(channel: u32) -> Bits { return Bits(u32(clamp(colours[channel], 0, 255)), 0u); }
