//! A router that remembers its routes, so that tests can walk them all.

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, on};

/// Paths are written without the base path.
#[derive(Clone, Default)]
pub struct Routes {
    pub(crate) router: Router,
    list: Vec<(Method, String)>,
}

impl Routes {
    pub fn on<T: 'static>(
        mut self,
        method: Method,
        path: &str,
        handler: impl Handler<T, ()>,
    ) -> Routes {
        let filter = MethodFilter::try_from(method.clone()).expect("the method is a standard one");
        self.router = self.router.route(path, on(filter, handler));
        self.list.push((method, path.to_owned()));
        self
    }

    pub fn get<T: 'static>(self, path: &str, handler: impl Handler<T, ()>) -> Routes {
        self.on(Method::GET, path, handler)
    }

    pub fn post<T: 'static>(self, path: &str, handler: impl Handler<T, ()>) -> Routes {
        self.on(Method::POST, path, handler)
    }

    pub fn fallback<T: 'static>(mut self, handler: impl Handler<T, ()>) -> Routes {
        self.router = self.router.fallback(handler);
        self
    }

    pub fn merge(mut self, other: Routes) -> Routes {
        self.router = self.router.merge(other.router);
        self.list.extend(other.list);
        self
    }

    pub fn list(&self) -> &[(Method, String)] {
        &self.list
    }
}
