// The entry point of most primitives. A thread reads its job once, and makes a few units of it.

var<private> output: Image;

@compute @workgroup_size(THREADS)
fn run(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let block = group.y * groups.x + group.x;
    if is_spare(block) { return; }
    let first = open_job(block) * TURNS * THREADS;
    let units = next();
    if first + thread >= units { return; }
    output = next_image();
    open();
    for (var unit = first + thread; unit < min(units, first + TURNS * THREADS); unit += THREADS) {
        make(unit);
    }
}
