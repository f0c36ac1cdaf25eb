// Someone who uses the site: by keys, by files, and by looking at the screen.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

export const SITE = process.env.SITE ?? fileURLToPath(new URL("../../target/site", import.meta.url));
const CHROMIUM = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];
export const WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"];
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".png": "image/png" };
const SUB_PATH = "/some/where/";
/** Drawing in software takes most of the time. */
const VIEWPORT = { width: 900, height: 560 };
const PATIENCE = 120_000;

export const scratch = mkdtempSync(join(tmpdir(), "pasteup-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** A plain static host, which has the site under a sub-path, and a browser. */
export async function start(flags) {
  const server = createServer(async ({ url }, response) => {
    const name = url.slice(SUB_PATH.length) || "index.html";
    const bytes = url.startsWith(SUB_PATH) && (await readFile(join(SITE, name)).catch(() => null));
    response.writeHead(bytes ? 200 : 404, { "Content-Type": TYPES[extname(name)] ?? "application/octet-stream" });
    response.end(bytes || "");
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: [...QUIET, ...flags] });
  const url = `http://127.0.0.1:${server.address().port}${SUB_PATH}`;
  return {
    url,
    /** A visitor who has never been here. */
    async visitor() {
      const permissions = ["clipboard-read", "clipboard-write"];
      const context = await browser.newContext({ viewport: VIEWPORT, colorScheme: "dark", permissions });
      context.setDefaultTimeout(PATIENCE);
      return new Visitor(await context.newPage(), url);
    },
    async stop() {
      await browser.close();
      server.close();
    },
  };
}

class Visitor {
  errors = [];
  requests = [];

  constructor(page, url) {
    Object.assign(this, { page, url });
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("pageerror", (error) => this.errors.push(String(error)));
    page.context().on("request", (request) => this.requests.push(`${request.method()} ${request.url()}`));
  }

  async open(url = this.url) {
    await this.page.goto(url);
    await this.settle();
    return this;
  }

  /** Follows a link to a graph of these nodes, whose output is the node `x`. */
  openGraph(...nodes) {
    const graph = `Graph(version: 1, batch_size: 4, nodes: {${nodes}}, outputs: {"images": "x"})`;
    return this.open(`${this.url}#graph=${deflateSync(graph).toString("base64url")}`);
  }

  /** Another tab of the same browser. */
  async newTab() {
    const tab = new Visitor(await this.page.context().newPage(), this.url);
    tab.errors = this.errors;
    return tab;
  }

  /** Nothing went wrong, and nothing but the site itself was asked for. */
  async leave() {
    await this.page.context().close();
    assert.deepEqual(this.errors, []);
    const own = new RegExp(`^GET ${this.url}(pasteup-\\w+/\\w+\\.\\w+)?$`);
    assert.deepEqual(this.requests.filter((request) => !own.test(request)), []);
  }

  frames(count = 2) {
    return this.page.evaluate(async (count) => {
      while (count-- > 0) await new Promise(requestAnimationFrame);
    }, count);
  }

  /** Until the designer has waited for nothing in several frames. */
  async settle() {
    await this.frames();
    do {
      await this.page.waitForSelector("canvas[aria-busy=false]");
      await this.frames(3);
    } while ((await this.page.getAttribute("canvas", "aria-busy")) === "true");
  }

  view() {
    return this.page.getAttribute("canvas", "aria-label");
  }

  async hears(pattern) {
    await this.page.locator("#message", { hasText: pattern }).waitFor();
    await this.settle();
    return this.page.textContent("#message");
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.frames();
  }

  async enter(text) {
    await this.frames();
    await this.page.keyboard.type(text);
    await this.frames();
    await this.press("Enter");
  }

  async command(text) {
    await this.press("Control+k");
    await this.enter(text);
    await this.settle();
  }

  async pick(command, paths) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.command(command)]);
    await chooser.setFiles(paths);
  }

  async drop(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: 400, y: 200, data: { items: [], files, dragOperationsMask: 1 } });
    }
  }

  async download(act) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), act()]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  async graph() {
    return (await this.download(() => this.press("Control+s"))).bytes.toString();
  }

  /** The zip archive of one batch. */
  async batch() {
    await this.command("Run…");
    const { name, bytes } = await this.download(() => this.press("Enter"));
    assert.equal(name, "outputs.zip");
    await this.hears(/^Done/);
    await this.press("Escape");
    return bytes;
  }

  /** The screen's pixels, by default those of the preview panel. */
  async look(clip = { x: 120, y: 340, width: 400, height: 160 }) {
    const { data } = PNG.sync.read(await this.page.screenshot({ clip }));
    const pixels = Array.from({ length: data.length / 4 }, (_, at) => data.readUIntBE(4 * at, 3));
    return {
      colours: new Set(pixels).size,
      shareOf: (colour) => pixels.filter((pixel) => pixel === colour).length / pixels.length,
    };
  }
}
