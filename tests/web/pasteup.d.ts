// What the site's scripts take from the module that wasm-bindgen writes.
export default function init(source: { module_or_path: WebAssembly.Module }): Promise<unknown>;
export function work(job: string): Promise<void>;
