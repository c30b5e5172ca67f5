// Runs the checks in node and in Chromium, takes a picture of the shoal's page, and prints the policies' times beside
// the native ones. It runs in the folder that the release check's `web` stage prepares. usage: node main.js JINK
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import process from "node:process";
import { runChecks } from "./checks.js";
import { withChromium } from "./chromium.js";
import { policies, timePolicy } from "./latency.js";

function report(engine, lines) {
  console.log(`\n${engine}\n${lines.join("\n")}`);
  if (lines.length === 0 || !lines.every((line) => line.startsWith("ok"))) {
    process.exitCode = 1;
  }
}

// With a policy that works, the fish eat several blooms in this time. With none they eat none.
async function checkShoal(tab) {
  await tab.open("shoal/index.html?skip=900");
  const caption = await tab.evaluate(`new Promise((done) => setInterval(() => {
    const text = document.querySelector("p").textContent;
    if (!text.startsWith("Loading")) done(text);
  }, 100))`);
  writeFileSync("shoal.png", await tab.screenshot(), "base64");
  report(`The page, pictured in ${process.cwd()}/shoal.png`, [
    `${
      Number(/eaten: (\d+)/.exec(caption)?.[1]) >= 5 ? "ok    " : "FAILED"
    }  ${caption}`,
  ]);
}

async function compareTimes(tab, jink) {
  const isa = process.arch === "x64" ? "avx2" : "neon";
  const table = {};
  for (const policy of policies) {
    const [{ p50_us: native }] = JSON.parse(
      execFileSync(jink, [
        "bench",
        `cases/${policy}.jink`,
        "--isa",
        isa,
        "--time",
        "0.2",
        "--json",
      ]),
    );
    const ratio = (time) => Number((time / native).toFixed(2));
    table[policy] = {
      [`${isa}, µs`]: Number(native.toFixed(2)),
      "node, times that": ratio(await timePolicy(policy)),
      "Chromium": ratio(
        await tab.evaluate(
          `import("./latency.js").then((it) => it.timePolicy(${
            JSON.stringify(policy)
          }))`,
        ),
      ),
      "node, portable": ratio(await timePolicy(policy, { portable: true })),
    };
  }
  console.table(table);
}

report(`node ${process.version}`, await runChecks());
await withChromium(async (tab) => {
  await checkShoal(tab);
  await tab.open("index.html");
  report(
    tab.version,
    await tab.evaluate(`import("./checks.js").then((it) => it.runChecks())`),
  );
  await compareTimes(tab, process.argv[2]);
});
