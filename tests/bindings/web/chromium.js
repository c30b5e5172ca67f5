// Serves this folder on the loopback address, and opens it in a headless Chromium that can reach nothing else.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import process from "node:process";

const types = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

// An isolated page has a finer clock.
const isolation = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

async function serve() {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const body = await readFile(new URL(`.${pathname}`, import.meta.url)).catch(
      () => undefined,
    );
    response.writeHead(body ? 200 : 404, {
      "Content-Type": types[extname(pathname)] ?? "text/plain",
      ...isolation,
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

// Chromium keeps its sandbox only if it is not root.
function start(profile) {
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(profile, user.uid, user.gid);
  const flags = [
    "--headless",
    "--remote-debugging-pipe",
    `--user-data-dir=${profile}`,
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--log-level=3",
  ];
  const env = {
    PATH: process.env.PATH,
    HOME: profile,
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    DBUS_SYSTEM_BUS_ADDRESS: "disabled:",
  };
  return spawn("chromium", flags, {
    ...user,
    cwd: profile,
    env,
    stdio: ["ignore", "ignore", "inherit", "pipe", "pipe"],
  });
}

// The DevTools protocol, whose messages are JSON that ends in a zero byte.
function connect(browser) {
  const waiting = new Map();
  let unread = "";
  browser.stdio[4].setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const message of messages.map((json) => JSON.parse(json))) {
      waiting.get(message.id)?.(message);
    }
  });
  browser.on(
    "exit",
    () =>
      waiting.forEach((answer) =>
        answer({ error: { message: "Chromium has ended" } })
      ),
  );
  return async (method, params = {}, sessionId = undefined) => {
    const id = waiting.size + 1;
    browser.stdio[3].write(
      `${JSON.stringify({ id, method, params, sessionId })}\0`,
    );
    const { result, error } = await new Promise((answer) =>
      waiting.set(id, answer)
    );
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  };
}

// Calls `use` with a tab, and closes everything afterwards.
export async function withChromium(use) {
  const server = await serve();
  const profile = mkdtempSync(join(tmpdir(), "jink-chromium-"));
  const browser = start(profile);
  const ended = once(browser, "exit");
  try {
    const send = connect(browser);
    const { targetId } = await send("Target.createTarget", {
      url: "about:blank",
    });
    const { sessionId } = await send("Target.attachToTarget", {
      targetId,
      flatten: true,
    });
    const call = (method, params) => send(method, params, sessionId);
    const evaluate = async (expression) => {
      const { result, exceptionDetails } = await call("Runtime.evaluate", {
        expression,
        awaitPromise: true,
        returnByValue: true,
      });
      if (exceptionDetails) throw new Error(result.description);
      return result.value;
    };
    await call("Emulation.setDeviceMetricsOverride", {
      width: 1280,
      height: 720,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await use({
      version: (await send("Browser.getVersion")).product,
      evaluate,
      screenshot: async () => (await call("Page.captureScreenshot")).data,
      async open(path) {
        await call("Page.navigate", {
          url: `http://127.0.0.1:${server.address().port}/${path}`,
        });
        await evaluate(
          `document.readyState === "complete" || new Promise((loaded) => onload = () => loaded())`,
        );
      },
    });
  } finally {
    browser.kill();
    await ended;
    server.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}
