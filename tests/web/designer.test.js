import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { FILES, PHOTO, assertRunsNatively, labelled, plain, write } from "./data.js";
import { WEBGPU, scratch, start } from "./visitor.js";

const PRIMITIVES = fileURLToPath(new URL("primitives.ron", import.meta.url));
const [ORANGE, INVERTED_ORANGE, GREEN, VIOLET] = [0xff8000, 0x007fff, 0x20c040, 0x9030d0];

for (const [name, flags, preview, levels] of [
  ["with WebGPU", WEBGPU, "Preview on WebGPU", 1],
  ["without WebGPU", [], "Preview on the CPU", 0],
]) {
  describe(name, () => {
    let site;
    before(async () => (site = await start(flags)));
    after(() => site.stop());

    const sees = async (visitor, colour) => {
      assert.equal(await visitor.view(), preview);
      const share = (await visitor.look()).shareOf(colour);
      assert.ok(share > 0.05, `${share} of the preview is ${colour.toString(16)}`);
    };

    test("an example is opened, given files, edited, inspected, downloaded, reloaded and linked", async () => {
      const visitor = await (await site.visitor()).open();
      assert.equal(await visitor.view(), preview);
      assert.ok((await visitor.look()).colours > 2000, "the preview shows photographs");

      await visitor.command("Open the example collage");
      assert.equal(await visitor.page.title(), "collage (example) – pasteup");
      ["cats/1", "cats/2", "dogs/1", "dogs/2"].forEach((name) => plain(`photos/${name}.png`, ORANGE));
      await visitor.pick("Open a folder", join(scratch, "photos"));
      await visitor.hears("Now reading “photos”: 4 images in 2 classes.");
      await sees(visitor, ORANGE);

      await visitor.command("Go to collage");
      await visitor.command("Add node");
      await visitor.enter("Invert");
      await visitor.settle();
      await sees(visitor, INVERTED_ORANGE);

      await visitor.command("Inspect layout");
      assert.equal(await visitor.view(), "Layout inspector");
      assert.ok((await visitor.look({ x: 0, y: 80, width: 520, height: 420 })).shareOf(ORANGE) > 0.02);
      await visitor.command("Inspect layout");

      await visitor.page.reload();
      await visitor.settle();
      assert.equal(await visitor.page.title(), "• collage (example) – pasteup");
      assert.match(await visitor.view(), /^No preview: .*photos.*drop it on the window/);
      await visitor.drop(join(scratch, "photos"));
      await visitor.hears("Now reading “photos”.");
      const graph = await visitor.graph();
      assert.match(graph, /Invert\(input: From\("collage"\)/);
      assertRunsNatively(graph, await visitor.batch(), levels);

      await visitor.command("Copy link");
      const link = await visitor.page.evaluate(() => navigator.clipboard.readText());
      await visitor.leave();
      const colleague = await (await site.visitor()).open(link);
      assert.equal(await colleague.graph(), graph);
      await colleague.open(link.slice(0, -20));
      await colleague.hears(/^This link is damaged/);
      assert.equal(await colleague.graph(), graph);
      await colleague.leave();
    });

    test("every primitive gives the native program's pixels and draws", async () => {
      const visitor = await (await site.visitor()).openGraph('"x": CoinFlip()');
      await visitor.pick("Open…", PRIMITIVES);
      await visitor.page.waitForFunction(() => document.title.startsWith("primitives.ron"));
      assertRunsNatively(await visitor.graph(), await visitor.batch(), levels);
      assert.equal(await visitor.view(), preview);

      await visitor.command("Debug or continue");
      assert.equal(await visitor.view(), "Debugging: 15 of 15 steps");
      assert.ok((await visitor.look()).colours > 1000, "the debugger shows an image");
      await visitor.leave();
    });

    test("COCO and YOLO sets are read, and their boxes are the native program's", async () => {
      const visitor = await site.visitor();
      const flip = '"x": Flip(input: From("photo"), probability: 0.5)';
      await visitor.openGraph('"files": CocoReader(file_root: "missing")', PHOTO, flip);
      await visitor.drop(labelled("coco", GREEN));
      await visitor.hears(/^Now reading “coco.*”: 4 images with objects of 3 classes/);
      await sees(visitor, GREEN);

      await visitor.pick("Open a folder", labelled("yolo", VIOLET));
      await visitor.hears(/^Now reading “yolo.*”: 4 images with objects of 2 classes/);
      await sees(visitor, VIOLET);

      const graph = (await visitor.graph())
        .replace("nodes: {", 'nodes: {"targets": Targets(input: From("x")),')
        .replace("outputs: {", 'outputs: {"boxes": "targets.boxes",');
      await visitor.drop(write("boxes.ron", graph));
      await visitor.page.waitForFunction(() => document.title.startsWith("boxes.ron"));
      assertRunsNatively(graph, await visitor.batch(), levels);
      await visitor.leave();
    });

    test("loose files go through a WGSL kernel, if there is WebGPU", async () => {
      const visitor = await site.visitor();
      const wgsl = "fn pixel(y: i32, x: i32) { for (var c = 0; c < 3; c++) { output[c] = 255.0 - a(y, x, c); } }";
      await visitor.openGraph(FILES, PHOTO, `"x": WgslKernel(inputs: [From("photo")], wgsl: "${wgsl}")`);
      await visitor.pick("Open files", [plain("loose/a.png", ORANGE), plain("loose/b.png", ORANGE)]);
      await visitor.hears(/^Now reading “files”: 2 images/);
      if (flags === WEBGPU) await sees(visitor, INVERTED_ORANGE);
      else assert.match(await visitor.view(), /^No preview: node "x".*(wgpu|WebGPU)/);
      await visitor.leave();
    });
  });
}
