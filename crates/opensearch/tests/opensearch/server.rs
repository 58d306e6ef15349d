//! An HTTP server on loopback, to stand in for a cluster or in front of one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub authorization: String,
    pub body: String,
}

pub type Answer = (u16, String);

/// Returns its host and port. Where `answer` gives nothing, the connection is cut.
pub fn serve(mut answer: impl FnMut(Request) -> Option<Answer> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            if let Some((status, body)) = answer(read(&stream)) {
                let head = format!("connection: close\r\ncontent-length: {}", body.len());
                stream
                    .write_all(format!("HTTP/1.1 {status} -\r\n{head}\r\n\r\n{body}").as_bytes())
                    .ok();
            }
        }
    });
    host
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let lines: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
    let header = |name| lines.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut words = lines[0].split(' ').map(String::from);
    let (method, path) = (words.next().unwrap(), words.next().unwrap());
    let mut body = String::new();
    reader.take(header("content-length: ").parse().unwrap_or(0)).read_to_string(&mut body).unwrap();
    Request { method, path, authorization: header("authorization: ").into(), body }
}

impl Request {
    pub fn send(&self, host: &str) -> Answer {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
        let request = ureq::http::Request::builder()
            .method(self.method.as_str())
            .uri(format!("http://{host}{}", self.path))
            .header("content-type", "application/json");
        let mut response = match self.body.as_str() {
            "" => agent.new_agent().run(request.body(()).unwrap()),
            body => agent.new_agent().run(request.body(body).unwrap()),
        }
        .unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }
}
