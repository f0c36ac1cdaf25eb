// A worker's start. Its first message names its job, and it says when that is over.

import { hear } from "./desk.js";
import init, { work } from "./pasteup.js";

const end = () => postMessage({});

onunhandledrejection = end;
onmessage = async ({ data: { job, module } }) => {
  onmessage = hear;
  await init({ module_or_path: module });
  await work(job);
  end();
};
