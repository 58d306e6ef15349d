// A real Gitea on loopback, which reaches no other host.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const PASSWORD = "a-password-for-tests";

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function eventually(what, isMet) {
  for (let tries = 0; !(await isMet()); tries++) {
    assert.ok(tries < 900, `It never happened: ${what}`);
    await sleep(200);
  }
}

/** Its API gives three items a page, and `boss` is its administrator. */
export async function startGitea(directory) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  mkdirSync(join(directory, "custom/conf"), { recursive: true });
  writeFileSync(
    join(directory, "custom/conf/app.ini"),
    `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[webhook]
ALLOWED_HOST_LIST = loopback
SKIP_TLS_VERIFY = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`,
  );
  // Gitea does not run as root, and another user may not reach the place where it is installed.
  const binary = join(directory, "gitea");
  copyFileSync(execFileSync("which", ["gitea"]).toString().trim(), binary);
  const isRoot = process.getuid() === 0;
  if (isRoot) execFileSync("chown", ["-R", "65534:65534", directory]);
  const env = { PATH: "/usr/bin:/bin", HOME: directory, USER: "gitea", GITEA_WORK_DIR: directory };
  const options = { cwd: directory, env, ...(isRoot && { uid: 65534, gid: 65534 }) };
  execFileSync(binary, ["migrate"], options);
  const boss = ["--username", "boss", "--password", PASSWORD, "--email", "boss@example.org", "--admin"];
  execFileSync(binary, ["admin", "user", "create", ...boss], options);
  const server = spawn(binary, ["web"], { ...options, stdio: "inherit" });
  process.on("exit", () => server.kill("SIGKILL"));
  await eventually("Gitea answers", () => fetch(`${url}/api/healthz`).then((it) => it.ok, () => false));

  async function api(method, path, body) {
    const headers = { authorization: `Basic ${btoa(`boss:${PASSWORD}`)}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
  return { url, api, stop: () => server.kill("SIGKILL") };
}
