// Measures the time from the start of navigation to the first preview, in a new browser each time.

import { WEBGPU, start } from "./visitor.js";

const ROUNDS = Number(process.argv[2] ?? 5);

for (const flags of [[], WEBGPU]) {
  const times = [];
  let view;
  for (let round = 0; round < ROUNDS; round++) {
    const site = await start(flags);
    const visitor = await site.visitor();
    await visitor.page.goto(site.url, { waitUntil: "commit" });
    const shown = () => document.querySelector("canvas")?.ariaLabel?.startsWith("Preview on") && performance.now();
    times.push(Math.round(await (await visitor.page.waitForFunction(shown)).jsonValue()));
    view = await visitor.view();
    await site.stop();
  }
  console.log(`${view}: ${times.sort((a, b) => a - b).join(", ")} ms`);
}
