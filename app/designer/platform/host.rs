//! Bindings to `app/web/scripts/host.js`, for the page and its workers. The scripts document each
//! function.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    #[derive(Clone)]
    pub type Port;
    #[wasm_bindgen(constructor)]
    pub fn new(job: &str) -> Port;
    #[wasm_bindgen(method)]
    pub fn post(this: &Port, bytes: &[u8]);
    #[wasm_bindgen(method)]
    pub fn next(this: &Port) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Port);
    #[wasm_bindgen(method, getter = isClosed)]
    pub fn is_closed(this: &Port) -> bool;
    #[wasm_bindgen(method, getter = isAwaited)]
    pub fn is_awaited(this: &Port) -> bool;

    #[wasm_bindgen(js_name = nextRequest)]
    pub fn next_request() -> Promise;
    #[wasm_bindgen(js_name = hasRequest)]
    pub fn has_request() -> Promise;
    pub fn reply(bytes: &[u8]);
    pub fn list(folder: &str) -> Promise;
    pub fn read(file: &str, start: f64, len: usize) -> Promise;

    #[wasm_bindgen(js_name = pickFiles)]
    pub fn pick_files(accepted: &str, takes_several: bool, keeps_others: bool) -> Promise;
    #[wasm_bindgen(js_name = pickFolder)]
    pub fn pick_folder(keeps_others: bool) -> Promise;
    #[wasm_bindgen(js_name = nextDrop)]
    pub fn next_drop() -> Promise;
    #[wasm_bindgen(js_name = filesVersion)]
    pub fn files_version() -> u32;
    #[wasm_bindgen(js_name = graphText)]
    pub fn graph_text(file: &str) -> Option<String>;

    pub type Download;
    #[wasm_bindgen(constructor)]
    pub fn new() -> Download;
    #[wasm_bindgen(method)]
    pub fn add(this: &Download, bytes: &[u8]);
    #[wasm_bindgen(method)]
    pub fn save(this: &Download, name: &str);

    #[wasm_bindgen(js_name = takeFragment)]
    pub fn take_fragment() -> String;
    #[wasm_bindgen(js_name = nextFragment)]
    pub fn next_fragment() -> Promise;
    #[wasm_bindgen(js_name = copyLink)]
    pub fn copy_link(fragment: &str);
    #[wasm_bindgen(js_name = readClipboard)]
    pub fn read_clipboard() -> Promise;
    pub fn recall(key: &str, in_tab: bool) -> Option<String>;
    pub fn keep(key: &str, in_tab: bool, text: Option<&str>) -> bool;
    #[wasm_bindgen(js_name = ownDraft)]
    pub fn own_draft() -> String;
    #[wasm_bindgen(js_name = orphanedDrafts)]
    pub fn orphaned_drafts() -> Vec<String>;
    #[wasm_bindgen(js_name = claimKeys)]
    pub fn claim_keys(shortcuts: Vec<String>);
    #[wasm_bindgen(js_name = setTitle)]
    pub fn set_title(title: &str);
    pub fn describe(view: &str, message: &str, is_busy: bool);
    #[wasm_bindgen(js_name = askBeforeLeaving)]
    pub fn ask_before_leaving(asks: bool);
    pub fn crash(message: &str);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &js_sys::Function);
}

/// Yields to the event loop with `setTimeout`, so that the browser handles input and draws.
/// Awaiting a resolved promise would not let it.
pub async fn next_turn() {
    let _ = JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve))).await;
}

/// Awaits a string. `None` if the promise rejects or gives something else.
pub async fn text_of(promise: Promise) -> Option<String> {
    JsFuture::from(promise).await.ok()?.as_string()
}

/// Awaits a `Uint8Array`. `None` if the promise rejects or gives something else.
pub async fn bytes_of(promise: Promise) -> Option<Vec<u8>> {
    let bytes: js_sys::Uint8Array = JsFuture::from(promise).await.ok()?.dyn_into().ok()?;
    Some(bytes.to_vec())
}

pub async fn is_true(promise: Promise) -> bool {
    JsFuture::from(promise).await.is_ok_and(|value| value.is_truthy())
}

#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| crash(&panic.to_string())));
}
