import assert from "node:assert/strict";
import { linkSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { unzipSync } from "fflate";
import { FILES, PHOTO, labelled, plain, write } from "./data.js";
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
  for (const key of [...Array(7).fill("Shift+Tab"), "Enter", ...Array(7).fill("Tab")]) await visitor.press(key);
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

test("a second folder of the same name gets the reader that fits it", async () => {
  ["images/1", "dogs/1"].forEach((name) => plain(`one/data/${name}.png`, 0));
  write("two/notes.txt", "");
  renameSync(labelled("yolo", 0), join(scratch, "two/data"));
  const visitor = await (await site.visitor()).openGraph('"x": CoinFlip()');
  await visitor.drop(join(scratch, "one/data"));
  await visitor.hears("2 images in 2 classes");
  await visitor.drop(join(scratch, "two/data"));
  await visitor.hears("4 images with objects of 2 classes");
  assert.match(await visitor.graph(), /YoloReader/);
  await visitor.leave();
});

test("a COCO file waits for its images, and keeps them when they are dropped again", async () => {
  const set = labelled("coco", 0);
  renameSync(join(set, "images"), join(set, "shots"));
  const visitor = await (await site.visitor()).openGraph('"x": CoinFlip()');
  await visitor.drop(join(set, "annotations/instances.json"));
  await visitor.hears("Drop or open their folder next");
  await visitor.drop(join(set, "shots"));
  await visitor.hears("4 images with objects of 3 classes, labelled by “instances.json”");
  await visitor.drop(join(set, "shots"));
  await visitor.hears("Now reading “shots”.");
  assert.match(await visitor.graph(), /CocoReader\(.*annotations_file: "instances.json"/s);
  await visitor.leave();
});

const drafts = ({ page }) =>
  page.evaluate(() => Object.keys(localStorage).flatMap((key) => JSON.parse(localStorage[key]).graph ?? []));

test("each tab has its own draft, and a new tab offers those of closed ones", async () => {
  const edit = async (tab, node) => {
    await tab.openGraph(`"x": ${node}()`);
    await tab.command("Go to x");
    await tab.press("Control+d");
    await tab.settle();
  };
  const first = await site.visitor();
  await edit(first, "CoinFlip");
  const second = await first.newTab();
  await edit(second, "Beta");
  second.page.on("dialog", (dialog) => dialog.accept());
  await second.page.reload();
  await second.settle();
  const kept = await drafts(second);
  assert.deepEqual(kept.map((graph) => graph.match(/CoinFlip|Beta/)[0]).sort(), ["Beta", "CoinFlip"]);

  const third = await first.newTab();
  await Promise.all([first.page.close(), second.page.close()]);
  await third.open();
  for (const key of ["Tab", "Enter"]) await third.press(key);
  await third.settle();
  assert.deepEqual((await drafts(third)).sort(), kept.sort());
  assert.equal((await third.graph()).match(/Beta/g).length, 2);
  assert.match((await drafts(third)).join(), /^(?!.*Beta).*CoinFlip/s);
  await third.leave();
});

test("the one draft that all tabs of version 1 shared still opens", async () => {
  const visitor = await site.visitor();
  const graph = 'Graph(version: 1, nodes: {"x": CoinFlip()}, outputs: {"x": "x"})';
  const work = JSON.stringify({ version: 1, graph, file: "old.ron", example: null, unsaved: "old.ron" });
  await visitor.page.addInitScript((work) => localStorage.setItem("pasteup.work", work), work);
  await visitor.open();
  assert.equal(await visitor.page.title(), "• old.ron – pasteup");
  assert.match(await visitor.graph(), /CoinFlip/);
  await visitor.leave();
});

test("a batch that debug mode has no room for is refused, with the size that fits", async () => {
  const first = plain("large/0.png", 0x808080, { width: 4000, height: 3000 });
  for (let number = 1; number < 130; number++) linkSync(first, join(scratch, `large/${number}.png`));
  const nodes = [FILES, PHOTO, '"x": Resize(input: From("photo"), size: 8)'];
  const graph = `Graph(version: 1, batch_size: 130, nodes: {${nodes}}, outputs: {"images": "x"})`;
  const visitor = await (await site.visitor()).openGraph('"x": CoinFlip()');
  await visitor.drop(write("large.ron", graph.replace("builtin:scenes", "large")), join(scratch, "large"));
  await visitor.page.waitForFunction(() => document.title.startsWith("large.ron"));
  await visitor.command("Debug or continue");
  assert.match(await visitor.view(), /4.7 GB for this batch.*lower the batch size to 44/);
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
