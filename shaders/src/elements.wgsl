// Stores what a primitive makes. A unit is the elements of one word.
//
// The primitive defines `aim`, which selects an output pixel, and `value_of`, which gives one of
// its channels.

fn make_elements(unit: u32) {
    let is_planar = output.channel_stride > 1u;
    let size = vec3u(output.height, output.width, output.channels);
    // The axes, outermost first.
    let lens = select(size, size.zxy, is_planar);
    let first = unit * lanes_of(OUT);
    let outer = first / lens.z;
    var at = vec3u(outer / lens.y, outer % lens.y, first - outer * lens.z);
    var word = Bits();
    for (var lane = 0u; lane < lanes_of(OUT) && at.x < lens.x; lane++) {
        let place = select(at, at.yzx, is_planar);
        if lane == 0u || is_planar || place.z == 0u { aim(place.x, place.y); }
        word |= value_of(place.z) << vec2u(lane * 8u * size_of(OUT));
        at.z += 1u;
        if at.z == lens.z { at = vec3u(at.x, at.y + 1u, 0u); }
        if at.y == lens.y { at = vec3u(at.x + 1u, 0u, 0u); }
    }
    if OUT == I64 { store(output.address, unit, word); } else { put_word(output.address / 4u + unit, word.x); }
}
