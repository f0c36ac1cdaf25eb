// The table that flattens a histogram. A workgroup takes one channel of one tile, and a thread one level.

const_assert THREADS == 256u;

const STEPPED = 0u;
const STRETCHED = 1u;
const LIMITED = 2u;

var<workgroup> counts: array<atomic<u32>, 256>;

fn scaled(sum: u32, whole: u32) -> u32 { return min(u32(round(multiply(f32(sum), divide(255.0, f32(whole))))), 255u); }

@compute @workgroup_size(THREADS)
fn run(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) level: u32) {
    if is_spare(group.y * groups.x + group.x) { return; }
    let block = open_job(group.y * groups.x + group.x);
    let output = next();
    let input = next_image();
    let across = next();
    let size = next_pair();
    let rule = next();
    let limit = next();
    let tile = block / input.channels;
    let channel = block % input.channels;
    let total = size.x * size.y;
    atomicStore(&counts[level], 0u);
    workgroupBarrier();
    for (var n = level; n < total; n += THREADS) {
        let at = vec2i(vec2u(tile / across, tile % across) * size + vec2u(n / size.y, n % size.y));
        let index = place_in(input, reflected(at.x, input.height), reflected(at.y, input.width), channel);
        atomicAdd(&counts[load(U8, input.address, index).x], 1u);
    }
    workgroupBarrier();

    var darkest = 0u;
    var lightest = 0u;
    var kept = 0u;
    var sum = 0u;
    for (var other = 0u; other < 256u; other++) {
        let count = min(atomicLoad(&counts[other]), limit);
        if darkest == 0u { darkest = count; }
        if count != 0u { lightest = count; }
        kept += count;
        if other <= level { sum += count; }
    }
    let each = (total - lightest) / 255u;
    let excess = total - kept;
    let rest = excess % 256u;
    var result = level;
    if rule == STEPPED && each > 0u { result = min((sum - atomicLoad(&counts[level]) + each / 2u) / each, 255u); }
    if rule == STRETCHED && darkest < total { result = scaled(sum - min(sum, darkest), total - darkest); }
    if rule == LIMITED { result = scaled(sum + excess / 256u * (level + 1u) + min(level / (256u / max(rest, 1u)) + 1u, rest), total); }
    store(output, (tile * 256u + level) * input.channels + channel, Bits(result, 0u));
}
