// One statistic over some axes. A whole workgroup makes one result, or one thread does if it has few values.
//
// WGSL has no f64, so sums are compensated: each is a float and its accumulated rounding error.

const MEAN = 0u;
const MIN = 1u;
const MAX = 2u;
const DEVIATION = 3u;

struct Axes {
    count: u32,
    middle: u32,
    inner: u32,
    strides: vec3u,
}

var<private> address: u32;
var<private> first: u32;
var<private> over: Axes;
var<workgroup> parts: array<vec2f, THREADS>;

fn next_axes() -> Axes { return Axes(next(), next(), next(), vec3u(next(), next(), next())); }

fn offset_of(axes: Axes, at: u32) -> u32 {
    let outer = at / axes.inner;
    return dot(vec3u(outer / axes.middle, outer % axes.middle, at % axes.inner), axes.strides);
}

// Knuth's two-sum.
fn summed(a: vec2f, b: vec2f) -> vec2f {
    let sum = add(a.x, b.x);
    let taken = subtract(sum, a.x);
    let lost = add(subtract(a.x, subtract(sum, taken)), subtract(b.x, taken));
    return vec2f(sum, select(add(add(a.y, b.y), lost), 0.0, exponent_of(sum) == 255));
}

fn joined(a: vec2f, b: vec2f) -> vec2f {
    if STATISTIC == MIN { return select(a, b, is_less(b.x, a.x)); }
    if STATISTIC == MAX { return select(a, b, is_less(a.x, b.x)); }
    return summed(a, b);
}

// Reduces each value's difference from `centre`, or the square of that.
fn fold(thread: u32, centre: vec2f, squares: bool) -> vec2f {
    var part = vec2f(hidden(select(select(0u, INFINITY, STATISTIC == MIN), INFINITY | SIGN, STATISTIC == MAX)), 0.0);
    for (var at = select(0u, thread, TOGETHER); at < over.count; at += select(1u, THREADS, TOGETHER)) {
        var term = vec2f(to_f32(IN, load(IN, address, first + offset_of(over, at))), 0.0);
        if STATISTIC == MEAN || STATISTIC == DEVIATION { term = summed(term, -centre); }
        if squares { term = vec2f(multiply(term.x + term.y, term.x + term.y), 0.0); }
        part = joined(part, term);
    }
    if !TOGETHER { return part; }
    workgroupBarrier();
    parts[thread] = part;
    for (var reach = THREADS / 2u; reach > 0u; reach /= 2u) {
        workgroupBarrier();
        if thread < reach { parts[thread] = joined(parts[thread], parts[thread + reach]); }
    }
    workgroupBarrier();
    return parts[0];
}

fn averaged(sum: vec2f) -> f32 { return divide(add(sum.x, sum.y), f32(over.count)); }

fn statistic(thread: u32) -> f32 {
    let whole = fold(thread, vec2f(), false);
    if STATISTIC == MIN || STATISTIC == MAX { return whole.x; }
    // A second pass corrects the mean's rounding error, so that equal values have a deviation of 0.
    let rough = averaged(whole);
    let mean = vec2f(rough, select(averaged(fold(thread, vec2f(rough, 0.0), false)), 0.0, exponent_of(rough) == 255));
    if STATISTIC == MEAN { return add(mean.x, mean.y); }
    return square_root(averaged(fold(thread, mean, true)));
}

@compute @workgroup_size(THREADS)
fn run(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    if is_spare(group.y * groups.x + group.x) { return; }
    let block = open_job(group.y * groups.x + group.x);
    let output = next();
    address = next();
    let kept = next_axes();
    over = next_axes();
    let result = select(block * THREADS + thread, block, TOGETHER);
    first = offset_of(kept, min(result, kept.count - 1u));
    let value = statistic(thread);
    if result < kept.count && (thread == 0u || !TOGETHER) { store(output, result, from_f32(F32, value)); }
}
