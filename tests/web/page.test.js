import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { unzipSync } from "fflate";
import { FILES, PHOTO, plain, write } from "./data.js";
import { SITE, scratch, start } from "./visitor.js";

let site;
before(async () => (site = await start([])));
after(() => site.stop());

test("the whole site is under 5 MB", () => {
  const names = readdirSync(SITE, { recursive: true });
  const bytes = names.reduce((sum, name) => sum + statSync(join(SITE, name)).size, 0);
  assert.ok(bytes < 5e6, `${bytes} bytes`);
});

test("a bar shows until the download ends, and one that fails says so", async () => {
  const { page } = await site.visitor();
  const held = new Promise((hold) => page.route("**/pasteup.bin", hold));
  await page.goto(site.url, { waitUntil: "commit" });
  await page.getByRole("progressbar", { name: "Loading" }).waitFor();
  await (await held).fulfill({ status: 404 });
  await page.getByRole("heading", { name: "pasteup didn't load" }).waitFor();
  assert.match(await page.textContent("#detail"), /404/);
});

test("a browser that can't run it is told why", async () => {
  for (const [cripple, reason, url = site.url] of [
    [() => delete window.WebAssembly, /needs WebAssembly with SIMD/],
    [() => (HTMLCanvasElement.prototype.getContext = () => null), /draws with WebGL2/],
    [() => {}, /only from a web server/, pathToFileURL(join(SITE, "index.html")).href],
  ]) {
    const { page } = await site.visitor();
    await page.addInitScript(cripple);
    await page.goto(url);
    assert.equal(await page.textContent("h1"), "pasteup can't run here");
    assert.match(await page.getByRole("alert").textContent(), reason);
  }
});

test("a scan shows what is wrong, and a run that fails at it downloads the batches before", async () => {
  const green = 0x20c040;
  ["a/0", "a/1", "a/2", "a/3"].forEach((name, number) => plain(`flawed/${name}.png`, green + number));
  plain("flawed/b/0.png", green);
  write("flawed/b/1.png", "");
  const visitor = await (await site.visitor()).openGraph(FILES, '"x": Decode(input: From("files"))');
  await visitor.drop(join(scratch, "flawed"));
  await visitor.hears("6 images");
  await visitor.command("Scan the data set");
  await visitor.page.waitForSelector('canvas[aria-label="6 samples: 1 broken, 1 suspect"]');
  // The picture of the first finding, which is in both classes.
  for (let tries = 0; (await visitor.look()).shareOf(green) < 0.05; tries++) assert.ok(tries < 100);

  await visitor.command("Run…");
  // From the start button to "Epochs", and back.
  for (const key of [...Array(5).fill("Shift+Tab"), "Enter", ...Array(5).fill("Tab")]) await visitor.press(key);
  const { bytes } = await visitor.download(() => visitor.press("Enter"));
  await visitor.hears(/^The run failed: .*b\/1.png: the file is empty/);
  const images = [0, 1, 2, 3].map((n) => `images/00000${n}.npy`);
  assert.deepEqual(Object.keys(unzipSync(bytes)), [...images, "samples.jsonl"]);
  await visitor.leave();
});

test("of a large folder, only the files on show are read", async () => {
  for (let number = 0; number < 500; number++) plain(`many/${number}.png`, number);
  const visitor = await (await site.visitor()).openGraph(FILES, '"x": Decode(input: From("files"))');
  await visitor.page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    window.handed = new Set();
    Worker.prototype.postMessage = function (message, ...rest) {
      if (message.answer instanceof File) window.handed.add(message.answer.name);
      post.call(this, message, ...rest);
    };
  });
  await visitor.drop(join(scratch, "many"));
  await visitor.hears("500 images");
  const count = await visitor.page.evaluate(() => window.handed.size);
  assert.ok(count > 0 && count < 30, `${count} files were read`);
  await visitor.leave();
});

test("a picked folder that the graph names leaves it alone, and another of that name gets its own", async () => {
  ["first/set/val/a", "first/set/train/a", "second/set/b"].forEach((name) => plain(`${name}/1.png`, 0));
  const nodes = ['"files": FileReader(file_root: "set/val")', '"x": Decode(input: From("files"))'];
  const visitor = await (await site.visitor()).openGraph(...nodes);
  await visitor.pick("Open a folder", join(scratch, "first/set"));
  await visitor.hears("Now reading “set”.");
  assert.match(await visitor.graph(), /file_root: "set\/val"/);
  await visitor.drop(join(scratch, "second/set"));
  await visitor.hears("Now reading “set-2/b”");
  await visitor.leave();
});

test("a copied node is pasted once, and a new tab goes on with that work", async () => {
  const visitor = await (await site.visitor()).openGraph('"x": CoinFlip()');
  await visitor.command("Go to x");
  await visitor.press("Control+c");
  await visitor.press("Control+v");
  const leaving = () => !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  assert.ok(await visitor.page.evaluate(leaving), "the browser asks before unsaved work is left");
  const tab = await visitor.page.context().newPage();
  await visitor.page.close();
  visitor.page = tab;
  await visitor.open();
  assert.equal((await visitor.graph()).match(/CoinFlip/g).length, 2);
  await visitor.leave();
});

test("nodes that a browser can't run are marked, and saved whole", async () => {
  const visitor = await site.visitor();
  await visitor.openGraph(FILES, PHOTO, '"x": PythonFunction(inputs: [From("photo")], function: "mine:sharpen")');
  assert.match(await visitor.view(), /^No preview: .*"x".*Python/);
  await visitor.command("Go to x");
  await visitor.hears(/"x": a browser can't run Python/);
  assert.match(await visitor.graph(), /PythonFunction\(.*function: "mine:sharpen"/);
  await visitor.leave();
});
