//! An HTTP server on loopback that stands in for another service.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

pub struct Asked {
    /// The mock's own address.
    pub origin: String,
    pub path: String,
    /// Those of the query, and those of a form in the body.
    pub parameters: HashMap<String, String>,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
}

pub type Answer = (u16, Vec<(&'static str, String)>, Value);

/// Returns its address. It runs until the tests end.
pub fn start(mut answer: impl FnMut(&Asked) -> Answer + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let own = origin.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(asked) = read(&stream, &own) else { continue };
            let (status, headers, body) = answer(&asked);
            let lines = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
            let (lines, body) = (String::from_iter(lines), body.to_string());
            let head = "Connection: close\r\nContent-Type: application/json";
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {status} X\r\n{head}\r\nContent-Length: {length}\r\n{lines}\r\n{body}"
            )
            .ok();
        }
    });
    origin
}

fn read(stream: &TcpStream, origin: &str) -> Option<Asked> {
    let mut input = BufReader::new(stream);
    let head = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        fields.map(|(name, it)| (name.to_lowercase(), it.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    input.read_exact(&mut body).ok()?;
    let url = url::Url::parse(&format!("{origin}{}", head.first()?.split(' ').nth(1)?)).ok()?;
    let parameters = url.query_pairs().chain(url::form_urlencoded::parse(&body));
    let parameters = parameters.map(|(name, value)| (name.into(), value.into())).collect();
    Some(Asked { origin: origin.to_owned(), path: url.path().to_owned(), parameters, headers })
}
