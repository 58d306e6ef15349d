//! Whole organisations, listed by mocks that follow the documentation of GitHub and GitLab.
//! `.ci/steps/gitea.sh` uses a real Gitea.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::operating::{ADMIN, configure, defining, eventually, start};
use crate::project::Project;
use crate::server::mock::{self, Answer, Asked};

const TOKEN: &str = "forge-token-1234";
const PAGE: usize = 2;

#[derive(Default)]
struct State {
    /// Each is a path and some of the words `private`, `fork` and `archived`.
    repositories: Vec<&'static str>,
    /// It is given in place of the second page, as many times as the number says.
    trouble: Option<(usize, Answer)>,
    /// It is deleted after the next first page.
    vanishing: Option<&'static str>,
    requests: usize,
}

struct Forge {
    project: Project,
    kind: &'static str,
    url: String,
    state: Arc<Mutex<State>>,
}

fn describe(entry: &str, is_github: bool) -> Value {
    let (path, has) =
        (entry.split(' ').next().unwrap(), |word| entry.split(' ').any(|it| it == word));
    if is_github {
        return json!({ "name": path, "private": has("private"), "fork": has("fork"), "archived": has("archived") });
    }
    let mut project = json!({
        "path_with_namespace": format!("acme/{path}"),
        "visibility": if has("private") { "internal" } else { "public" },
        "archived": has("archived"),
    });
    if has("fork") {
        project["forked_from_project"] = json!({ "id": 1 });
    }
    project
}

fn answer(state: &mut State, asked: &Asked) -> Answer {
    state.requests += 1;
    let is_github = asked.path == "/api/v3/orgs/acme/repos";
    if !is_github && asked.path != "/api/v4/groups/acme/projects" {
        return (404, vec![], json!({ "message": "Not Found" }));
    }
    if asked.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
        return (401, vec![], json!({ "message": "Bad credentials" }));
    }
    let page: usize = asked.parameters.get("page").map_or(1, |it| it.parse().unwrap());
    if let Some((left @ 1.., trouble)) = state.trouble.as_mut().filter(|_| page == 2) {
        *left -= 1;
        return trouble.clone();
    }
    let shown = state.repositories.iter().skip((page - 1) * PAGE).take(PAGE);
    let body = shown.map(|entry| describe(entry, is_github)).collect();
    // As on GitHub, the link has another path than the first request.
    let link =
        |page, relation| format!("<{}/elsewhere?page={page}>; rel=\"{relation}\"", asked.origin);
    let next = (page * PAGE < state.repositories.len()).then(|| link(page + 1, "next"));
    let links = itertools::join([link(1, "first")].into_iter().chain(next), ", ");
    let vanishing = state.vanishing.take();
    state.repositories.retain(|entry| Some(*entry) != vanishing);
    (200, vec![("Link", links)], body)
}

impl Forge {
    fn with(kind: &'static str, repositories: &[&'static str]) -> Forge {
        let (project, state) = (Project::unindexed(""), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let url = mock::start(move |asked| answer(&mut shared.lock().unwrap(), asked));
        project.write("../token", format!("{TOKEN}\n"));
        let rewrite =
            format!("[url \"file://{}\"]\ninsteadOf = {url}/\n", project.path("").display());
        project.write("../home/.gitconfig", rewrite);
        let forge = Forge { project, kind, url, state };
        repositories.iter().for_each(|entry| forge.add(entry));
        forge
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn add(&self, entry: &'static str) {
        let directory = format!("acme/{}.git", entry.split(' ').next().unwrap());
        self.project.write(&format!("{directory}/a.c"), "int total;\n");
        self.project
            .shell(&format!("cd {directory}; git init -qb main; git add .; git commit -qm Start"));
        self.state().repositories.push(entry);
    }

    fn table(&self, more: &str) -> String {
        let Forge { kind, url, .. } = self;
        format!(
            "[forges.acme]\nkind = '{kind}'\nurl = '{url}'\norganization = 'acme'\ntoken_file = 'token'\n{more}"
        )
    }

    fn index(&self, more: &str) -> crate::project::Printed {
        configure(&self.project, &self.table(more));
        self.project.run("index --config ../symtrail.toml")
    }

    fn projects(&self) -> String {
        itertools::join(itertools::sorted(self.project.fields("def total", "project")), " ")
    }
}

#[test]
fn every_page_is_read_and_the_settings_choose_among_the_repositories() {
    for kind in ["github", "gitlab"] {
        let forge =
            Forge::with(kind, &["shop", "Old-x", "copy fork", "attic archived", "vault private"]);
        forge.index("exclude = ['old-*']").succeeds();
        assert_eq!(forge.projects(), "shop vault");
        forge.index("forks = true\narchived = true\ninclude = ['*o*', 'attic']").succeeds();
        assert_eq!(forge.projects(), "Old-x attic copy shop");
        let found = forge.project.shell(&format!("grep -rl {TOKEN} ../index || true"));
        assert_eq!(found.stdout, "");
    }
    let forge = Forge::with("gitlab", &["team/shop"]);
    forge.index("prefix = 'acme-'").succeeds();
    assert_eq!(forge.projects(), "acme-team-shop");
}

#[test]
fn a_failed_or_partial_listing_removes_nothing() {
    let forge = Forge::with("github", &["a", "b", "c", "d"]);
    forge.index("").succeeds();
    let in_an_hour = (jiff::Timestamp::now().as_second() + 3600).to_string();
    let spent = vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", in_an_hour)];
    for (trouble, cause) in [
        ((502, vec![], json!({ "message": format!("no use for {TOKEN}") })), "502: no use for ***"),
        ((200, vec![], json!({ "message": "maintenance" })), "not a list"),
        ((200, vec![("X-Total", "4".into())], json!([])), "2 of 4"),
        ((200, vec![], json!([{ "name": "..", "private": false }])), "not the name"),
        ((302, vec![("Location", format!("{}/x", forge.url))], json!(null)), "redirects"),
        ((403, spent, json!({})), "rate limit"),
    ] {
        forge.state().trouble = Some((usize::MAX, trouble));
        forge.state().requests = 0;
        forge.index("").fails_with(cause);
        assert_eq!(forge.state().requests, 2, "{cause}");
        assert_eq!(forge.projects(), "a b c d", "{cause}");
    }
    forge.state().trouble = Some((1, (429, vec![("Retry-After", "1".into())], json!({}))));
    forge.index("").succeeds();

    // Deleting `a` between two pages moves `c` to the page that has been read.
    forge.state().vanishing = Some("a");
    forge.index("").succeeds();
    assert_eq!(forge.projects(), "a b c d");
    forge.index("").succeeds();
    assert_eq!(forge.projects(), "b c d");

    forge.project.write("../token", "revoked");
    forge.index("").fails_with("revoked");
    assert_eq!(forge.projects(), "b c d");
}

#[test]
fn a_server_follows_the_listing_and_hides_what_is_private() {
    let forge = Forge::with("gitlab", &["shop", "vault private", "ledger private"]);
    let access = "[access]\nuser_header = 'X-User'\nother_projects = 'everyone'
        rules = [{ projects = ['ledger'], users = ['bob'] }]";
    let text = forge.table(&format!("list_interval = '1s'\n{access}"));
    let server = start(&forge.project, &text);
    let seen = |server: &_, user| defining(server, "total", &[("x-user", user)]).join(" ");
    assert_eq!([seen(&server, ""), seen(&server, "bob")], ["shop", "ledger shop"]);

    forge.add("stock");
    eventually(|| seen(&server, "") == "shop stock");
    forge.state().repositories = vec!["shop private", "ledger private", "stock"];
    eventually(|| seen(&server, "") == "stock" && forge.projects() == "ledger shop stock");
    drop(server);

    // The index alone knows what is private, during an outage and without the configuration.
    forge.index("").succeeds();
    forge.project.write("../token", "revoked");
    let server = start(&forge.project, &text.replace("projects = ['ledger']", "forges = ['acme']"));
    assert_eq!([seen(&server, ""), seen(&server, "bob")], ["", "ledger shop stock"]);
    assert!(server.request("GET", "/api/v2/admin/status", &ADMIN, "").body.contains("revoked"));
    assert_eq!(seen(&forge.project.serve("--read-only"), ""), "stock");
}

#[test]
fn a_repository_does_not_take_the_name_of_another_project() {
    let forge = Forge::with("github", &["shop private"]);
    forge.project.write("shop/own.c", "int total;\n");
    forge.project.run("index shop").succeeds();
    forge.index("").fails_with("set a prefix");
    assert_eq!(forge.project.fields("def total", "path"), ["own.c"]);
}

#[test]
fn a_webhook_with_a_display_name_fetches_and_one_for_a_new_repository_lists() {
    let forge = Forge::with("github", &["my-repo"]);
    forge.project.write("../secret", "a secret that is long enough");
    let table = forge.table("list_interval = 'never'\ndefaults.fetch_interval = 'never'");
    let server = start(&forge.project, &format!("server.webhook_secret_file = 'secret'\n{table}"));
    let push = |name: &str| {
        let (token, body) = (
            [("x-gitlab-token", "a secret that is long enough")],
            json!({ "repository": { "name": name } }),
        );
        assert_eq!(server.request("POST", "/webhook", &token, &body.to_string()).status, 202);
    };
    forge.project.shell("cd acme/my-repo.git; echo 'int pushed;' >> a.c; git commit -qam More");
    push("My Repo");
    eventually(|| defining(&server, "pushed", &[]) == ["my-repo"]);
    forge.add("new");
    push("new");
    eventually(|| defining(&server, "total", &[]) == ["my-repo", "new"]);
}

#[test]
fn failed_and_stale_sources_are_shown_to_those_who_may_see_them() {
    let project = Project::unindexed("//= shop/a.c\nint total;\n");
    let text = "projects = { shop = { source = 'tree/shop', fetch_interval = '1s' }, lost.source = 'nowhere' }
        access = { user_header = 'X-User', other_projects = 'users' }";
    let server = start(&project, text);
    project.shell("mv shop ../away");
    let page = |path, user| server.request("GET", path, &[("x-user", user)], "").body;
    eventually(|| page("/status.jsp", "ann").ends_with("lost: failed\nshop: stale\n"));
    assert!(page("/", "ann").contains("nowhere"));
    assert!(page("/xref/shop/a.c", "ann").contains("shop may be out of date"));
    let mut status = project.command();
    status.env("SYMTRAIL_TOKEN", "admin-token").args(["status", "--server", &server.url]);
    assert!(crate::project::Printed::by(&mut status).succeeds().stdout.contains("lost: failed: "));

    let anonymous = page("/", "") + &page("/status.jsp", "") + &page("/api/v2/updates", "");
    assert!(anonymous.contains("No projects for you") && !anonymous.contains("symtrail index"));
    assert!(!anonymous.contains("nowhere") && !anonymous.contains("shop"), "{anonymous}");
}
