//! The threads that compile kernels. They end when nothing is left to do.

use pasteup_ir::parallel::lock;
use std::collections::VecDeque;
use std::sync::Mutex;

/// That of a main thread on Linux, as NVRTC recurses through long expressions.
const STACK_BYTES: usize = 8 << 20;

struct Queue {
    tasks: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { tasks: VecDeque::new(), threads: 0 });

/// Whether general kernels may still be standing in for faster ones.
pub fn is_compiling() -> bool {
    lock(&QUEUE).threads > 0
}

/// Queues a task, and starts a thread if there are fewer than `most_threads`.
pub(super) fn run(most_threads: usize, task: impl FnOnce() + Send + 'static) {
    let mut queue = lock(&QUEUE);
    queue.tasks.push_back(Box::new(task));
    let thread = std::thread::Builder::new().name("pasteup-nvrtc".into()).stack_size(STACK_BYTES);
    // Where no thread starts, the general kernels go on serving, and the next task tries again.
    if queue.threads < most_threads && thread.spawn(serve).is_ok() {
        queue.threads += 1;
    }
}

fn serve() {
    loop {
        let mut queue = lock(&QUEUE);
        let Some(task) = queue.tasks.pop_front() else {
            queue.threads -= 1;
            return;
        };
        drop(queue);
        task();
    }
}
