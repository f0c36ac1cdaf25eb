// Loads the designer, or says why it can't. This is a classic script, not a module, so that it also runs from file:
// URLs.

(() => {
  const part = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
  const folder = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  const bar = /** @type {HTMLProgressElement} */ (part("progress"));
  const BROWSERS = "Use a current Chrome, Edge, Firefox or Safari, or the desktop program.";
  /** A minimal module that uses a v128, to test for SIMD support. */
  const SIMD = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11];

  /** @type {(title: string, reason: string, detail?: unknown) => void} */
  function fail(title, reason, detail = "") {
    part("h1").textContent = title;
    part("#reason").textContent = reason;
    part("#detail").textContent = String(detail);
    bar.hidden = true;
    part("#cover").hidden = false;
  }

  /** @returns {string | undefined} */
  function lack() {
    if (location.protocol === "file:") {
      return "A browser runs it only from a web server. Start one in its folder: python3 -m http.server";
    }
    if (typeof WebAssembly !== "object" || !WebAssembly.validate(new Uint8Array(SIMD))) {
      return `It needs WebAssembly with SIMD, which this browser lacks or has turned off. ${BROWSERS}`;
    }
    if (typeof DecompressionStream !== "function" || typeof Worker !== "function") {
      return `This browser is too old. ${BROWSERS}`;
    }
    if (!/** @type {HTMLCanvasElement} */ (part("canvas")).getContext("webgl2", { antialias: false })) {
      return "It draws with WebGL2, which this browser lacks or has turned off. Turn on graphics acceleration in the browser's settings, or use the desktop program.";
    }
  }

  /** Downloads, decompresses and compiles the module as one stream. @returns {Promise<WebAssembly.Module>} */
  async function compile() {
    const link = /** @type {HTMLLinkElement} */ (part("#module"));
    const response = await fetch(link.href);
    if (!response.ok || !response.body) throw new Error(`${response.status} for ${link.href}`);
    const counter = new TransformStream({
      transform(chunk, stream) {
        bar.value += chunk.length / Number(link.dataset.bytes);
        stream.enqueue(chunk);
      },
    });
    const bytes = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
    return WebAssembly.compileStreaming(new Response(bytes, { headers: { "Content-Type": "application/wasm" } }));
  }

  async function start() {
    bar.hidden = false;
    const script = (/** @type {string} */ name) => import(new URL(name, folder).href);
    const [module, designer, host] = await Promise.all([compile(), script("pasteup.js"), script("host.js")]);
    await host.attach(module, (/** @type {string} */ fault) =>
      fail("pasteup has stopped", "This is a fault in pasteup. Reload the page to go on with your graph.", fault),
    );
    await designer.default({ module_or_path: module });
    await designer.show(part("canvas"));
    part("#cover").hidden = true;
    part("canvas").focus();
  }

  const reason = lack();
  if (reason) {
    fail("pasteup can't run here", reason);
  } else {
    start().catch((error) => fail("pasteup didn't load", `Check your connection, and reload the page. ${BROWSERS}`, error));
  }
})();
