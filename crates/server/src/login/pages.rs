//! The pages around logging in and out. They do not use the site's layout, which lists projects.

use axum::http::header;
use axum::response::{Html, IntoResponse};

use super::LoginSite;

const STYLE: &str = "\
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 34rem; margin: 20vh auto 0; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem }
p::first-letter { text-transform: uppercase }
";

pub async fn style() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/css")], STYLE)
}

/// A page with a link to the login.
pub fn notice(site: &LoginSite, title: &str, message: &str, next: Option<&str>) -> Html<String> {
    let link = escaped(&site.login_url(next));
    page(site, title, message, &format!("<p><a href=\"{link}\">Log in</a></p>"))
}

/// A page with a button, since a mere link to it from another site must log nobody out.
pub fn confirm_logout(site: &LoginSite, name: &str) -> Html<String> {
    let form = "<form method=\"post\"><button>Log out</button></form>";
    page(site, "You are logged in", &format!("your user name is {name}"), form)
}

fn page(site: &LoginSite, title: &str, message: &str, action: &str) -> Html<String> {
    let [home, message] = [site.home.path(), message].map(escaped);
    Html(format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<link rel=\"stylesheet\" href=\"{home}login/style.css\">\n\
         <main>\n<h1>{title}</h1>\n<p>{message}.</p>\n{action}\n</main>\n"
    ))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
