// A web worker's entry point. The first message names its job, and an empty reply reports the job's end.

import { hear } from "./endpoint.js";
import init, { work } from "./pasteup.js";

const end = () => postMessage({});

onunhandledrejection = end;
onmessage = async ({ data: { job, module } }) => {
  onmessage = hear;
  await init({ module_or_path: module });
  await work(job);
  end();
};
