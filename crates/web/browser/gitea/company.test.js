// The first configuration of docs/operations.md, with a real Gitea as forge and as OpenID provider.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { startBrowser } from "../site.js";
import { PASSWORD, eventually, freePort, startGitea } from "./gitea.js";

const BINARY = process.env.SYMTRAIL ?? "symtrail";
const PUBLIC = ["cart", "docs", "shop", "stock"];
const HOOK_SECRET = "the secret of the webhook";

const root = mkdtempSync(join(tmpdir(), "symtrail-gitea-"));
let gitea, server, browser, site, forgeToken, adminToken;
let log = "";

function push(name, line) {
  const script = `[ -d ${name} ] || git init -qb main ${name}; cd ${name}; echo '${line}' >> a.c; git add .
    git -c user.name=boss -c user.email=boss@example.org commit -qm More
    git push -q ${gitea.url.replace("//", `//boss:${PASSWORD}@`)}/acme/${name}.git main`;
  execFileSync("sh", ["-ec", script], { cwd: root });
}

async function create(name, isPrivate) {
  await gitea.api("POST", "orgs/acme/repos", { name, private: isPrivate, default_branch: "main" });
  push(name, isPrivate ? "int total, zirconium;" : "int total;");
}

/** The projects that define a name, as the command line sees them over TLS with an admin token. */
function defining(name) {
  const env = { ...process.env, SYMTRAIL_TOKEN: adminToken, SYMTRAIL_CA_FILE: join(root, "certificate.pem") };
  const { stdout } = spawnSync(BINARY, ["def", name, "--json", "--server", site], { env });
  return stdout.toString().split("\n").filter(Boolean).map((line) => JSON.parse(line).project).sort().join(" ");
}

async function logIn(user, path) {
  const page = await (await browser.newContext({ ignoreHTTPSErrors: true })).newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(site + path);
  await page.fill("#user_name", user);
  await page.fill("#password", PASSWORD);
  await page.keyboard.press("Enter");
  await page.click("#authorize-app");
  await page.waitForURL(site + path);
  return page;
}

before(async () => {
  chmodSync(root, 0o755);
  gitea = await startGitea(join(root, "gitea"));
  const port = await freePort();
  site = `https://localhost:${port}`;
  for (const username of ["ann", "bob"]) {
    const email = `${username}@example.org`;
    await gitea.api("POST", "admin/users", { username, email, password: PASSWORD, must_change_password: false });
  }
  await gitea.api("POST", "orgs", { username: "acme" });
  const team = await gitea.api("POST", "orgs/acme/teams", { name: "developers", permission: "read", units: ["repo.code"] });
  await gitea.api("PUT", `teams/${team.id}/members/ann`);
  for (const name of [...PUBLIC, "vault"]) await create(name, name === "vault");
  const scopes = ["read:organization", "read:repository"];
  forgeToken = (await gitea.api("POST", "users/boss/tokens", { name: "symtrail", scopes })).sha1;
  const application = { name: "symtrail", redirect_uris: [`${site}/login/callback`], confidential_client: true };
  const client = await gitea.api("POST", "user/applications/oauth2", application);
  const config = { url: `${site}/webhook`, content_type: "json", secret: HOOK_SECRET };
  await gitea.api("POST", "orgs/acme/hooks", { type: "gitea", active: true, events: ["push", "repository"], config });

  const secrets = { "forge-token": forgeToken, "client-secret": client.client_secret, "webhook-secret": HOOK_SECRET };
  for (const [name, secret] of Object.entries(secrets)) writeFileSync(join(root, name), `${secret}\n`);
  const certificate = `req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -out certificate.pem -keyout key.pem
    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE`;
  execFileSync("openssl", certificate.split(/\s+/), { cwd: root, stdio: "ignore" });
  const manual = readFileSync(new URL("../../../../docs/operations.md", import.meta.url), "utf8");
  const text = /```toml\n(.*?)```/s.exec(manual)[1]
    .replaceAll("https://git.example.org", gitea.url)
    .replace("https://code.example.org:8443", site)
    .replace("0.0.0.0:8443", `127.0.0.1:${port}`)
    .replace("/var/lib/symtrail/", "")
    .replace(/client_id = ".*"/, `client_id = "${client.client_id}"`);
  const made = JSON.parse(execFileSync(BINARY, ["token", "admin", "--json"]));
  adminToken = made.token;
  writeFileSync(join(root, "symtrail.toml"), `${text}\n[tokens.admin]\nsha256 = "${made.sha256}"\nadmin = true\n`);
  server = spawn(BINARY, ["serve", "--config", join(root, "symtrail.toml")]);
  server.stderr.on("data", (data) => (log += data));
  browser = await startBrowser();
  await eventually("both pages of repositories are indexed", () => defining("total") === `${PUBLIC.join(" ")} vault`);
});

after(async () => {
  console.log(log);
  await browser?.close();
  server?.kill("SIGKILL");
  gitea?.stop();
  rmSync(root, { recursive: true, maxRetries: 5 });
});

test("a member of the team logs in, sees the private repository and a push, and logs out", async () => {
  const page = await logIn("ann", "/xref/vault/a.c");
  assert.match(await page.innerText("main"), /zirconium/);
  push("vault", "int pushed;");
  await eventually("the push shows", async () => /pushed/.test(await (await page.reload()).text()));
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "in.png") });
  const cookies = await page.context().cookies(site);
  await page.goto(`${site}/logout`);
  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByRole("heading", { name: "You are logged out" }).waitFor();
  await page.context().addCookies(cookies);
  assert.equal((await page.goto(`${site}/xref/vault/a.c`)).status(), 401);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "out.png") });
});

test("a user outside the team sees no trace of the private repository", async () => {
  const page = await logIn("bob", "/");
  for (const path of ["/", "/search?full=total", "/search?defs=zirc*", "/api/v1/projects", "/metrics", "/api/v2/updates"]) {
    const response = await page.request.get(site + path);
    assert.equal(response.status(), 200, path);
    assert.doesNotMatch(await response.text(), /vault|zirconium/, path);
  }
  assert.deepEqual(await (await page.request.get(`${site}/api/v1/projects`)).json(), PUBLIC);
  assert.equal((await page.request.get(`${site}/raw/vault/a.c`)).status(), 404);
});

test("repositories come and go, and a revoked token removes none", async () => {
  await create("ledger", false);
  await gitea.api("DELETE", "repos/acme/docs");
  await eventually("the listing is followed", () => defining("total") === "cart ledger shop stock vault");
  await gitea.api("DELETE", "users/boss/tokens/symtrail");
  server.kill("SIGHUP");
  await eventually("the log names the cause", () => /revoked/.test(log));
  assert.equal(defining("total"), "cart ledger shop stock vault");
  assert.ok(!log.includes(forgeToken));
  assert.equal(spawnSync("grep", ["-r", forgeToken, join(root, "index")]).status, 1);
});
