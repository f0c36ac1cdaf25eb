// Data sets to bring in, and what the native program makes of a graph.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { PNG } from "pngjs";
import { scratch } from "./visitor.js";

export const FILES = '"files": FileReader(file_root: "builtin:scenes")';
export const PHOTO = '"photo": Decode(input: From("files"))';

export function write(name, bytes) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
  return path;
}

/** A picture of one colour, such as 0xff8000. */
export function plain(name, colour, size = { width: 96, height: 64 }) {
  const png = new PNG(size);
  for (let at = 0; at < png.data.length; at += 4) png.data.writeUInt32BE(colour * 256 + 255, at);
  return write(name, PNG.sync.write(png, { filterType: 2 }));
}

/** Four pictures of one colour with an object each, labelled as COCO or as YOLO. */
export function labelled(kind, colour) {
  const ids = [1, 2, 3, 4];
  ids.forEach((id) => plain(`${kind}/images/${id}.png`, colour));
  if (kind === "yolo") {
    ids.forEach((id) => write(`yolo/labels/${id}.txt`, `${id % 2} 0.5 0.5 0.3 0.3\n`));
    write("yolo/data.yaml", "train: images\nval: images\nnames: [cat, dog]\n");
  } else {
    const images = ids.map((id) => ({ id, file_name: `${id}.png`, width: 96, height: 64 }));
    const annotations = ids.map((id) => ({ id, image_id: id, category_id: 1 + (id % 3), bbox: [30, 20, 30, 20] }));
    const categories = [1, 2, 3].map((id) => ({ id, name: `class ${id}` }));
    write("coco/annotations/instances.json", JSON.stringify({ images, annotations, categories }));
  }
  return join(scratch, kind);
}

/** An array's header and its elements. */
function parts(npy) {
  const start = 10 + npy.readUInt16LE(8);
  return [npy.subarray(0, start).toString(), npy.subarray(start)];
}

/** The archive holds what `pasteup run` writes for the graph, but for so many levels in U8 images. */
export function assertRunsNatively(graph, archive, levels) {
  const out = mkdtempSync(join(scratch, "out-"));
  const flags = ["--backend", "cpu", "--batches", "1", "--out", out];
  execFileSync(process.env.PASTEUP, ["run", write("downloaded.ron", graph), ...flags]);
  const files = unzipSync(archive);
  // Without folders, and without the hidden file that only --resume reads.
  const names = readdirSync(out, { recursive: true }).filter((name) => name.indexOf(".") > 0);
  assert.deepEqual(Object.keys(files).sort(), names.sort());
  assert.ok(names.length > 1);
  for (const name of names) {
    const [own, native] = [Buffer.from(files[name]), readFileSync(join(out, name))];
    if (levels === 0 || !name.endsWith(".npy") || !parts(native)[0].includes("u1")) {
      assert.ok(own.equals(native), `${name} differs`);
      continue;
    }
    const [[header, values], [nativeHeader, nativeValues]] = [parts(own), parts(native)];
    assert.deepEqual([header, values.length], [nativeHeader, nativeValues.length]);
    const worst = values.reduce((worst, value, at) => Math.max(worst, Math.abs(value - nativeValues[at])), 0);
    assert.ok(worst <= levels, `${name} is ${worst} levels off`);
  }
}
