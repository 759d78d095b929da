//! Finds the responses that a test has asked a server for itself, and the routes that served them.
//!
//! The agents tell both apart from the response, since the socket tap may be the one that sees that.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use regex::{Captures, regex};
use serde::Deserialize;

use super::collected::Response;
use super::session::without_port;
use crate::recording::url::{parts, segments};
use crate::recording::{Asker, Origin, Request, header};

/// How the User-Agent of a runner starts whose tests are nothing but requests and assertions.
const BLACK_BOX_RUNNERS: [&str; 6] =
    ["hurl/", "schemathesis/", "postmanruntime/", "playwright/", "k6/", "bruno-runtime/"];

/// The header of the requests by which Schemathesis finds out what the server can take. They test nothing.
const PROBE_OF_RUNNER: &str = "x-schemathesis-probe";

/// What an agent knows to answer a test's request.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Answerer {
    /// An application, through its framework's test client.
    Application,
    /// A server at the end of a real connection.
    Server,
}

/// A request that a test makes itself.
#[derive(Deserialize)]
pub(super) struct Asked {
    method: String,
    url: String,
    file: Option<String>,
    line: Option<u32>,
    /// None if a mock may answer. The request then counts only if the socket tap sees its response.
    answerer: Option<Answerer>,
}

/// A request's method and the segments of its path.
type Target = (String, Vec<String>);

fn target(method: &str, url: &str) -> Target {
    (method.to_ascii_uppercase(), segments(url))
}

/// What the agents of one execution have told.
#[derive(Default)]
pub(super) struct Askers {
    /// The requests in order, by the instance of the test that made them.
    asked: BTreeMap<(u64, Target), VecDeque<Asked>>,
    routes: BTreeMap<Target, String>,
}

impl Askers {
    pub(super) fn add_request(&mut self, instance: u64, asked: Asked) {
        let key = (instance, target(&asked.method, &asked.url));
        self.asked.entry(key).or_default().push_back(asked);
    }

    /// A route that fits every path, as a fallback handler's does, names nothing.
    pub(super) fn add_route(&mut self, method: &str, url: &str, route: &str) {
        let template = template(route);
        if !regex!(r"^/(\{\*\w*\}|\*\w*|\{\w+\.\.\.\})$").is_match(route) {
            self.routes.insert(target(method, url), template);
        }
    }

    /// Gives the `responses` of the same execution their askers and routes.
    pub(super) fn apply_to(mut self, responses: &mut Vec<Response>) {
        responses.retain(|response| header(&response.request.headers, PROBE_OF_RUNNER).is_none());
        responses.sort_by_key(|response| response.position);
        let key =
            |it: &Response| (it.running.instance, target(&it.request.method, &it.request.url));
        let hosts =
            BTreeSet::from_iter(responses.iter().map(|it| (key(it), host(&it.request.url))));
        for response in responses.iter_mut().filter(|it| it.origin != Origin::Parser) {
            let (key, own_host) = (key(response), host(&response.request.url));
            // A gateway asks another host for the path that it was asked for. An agent may spell a host otherwise.
            let is_meant = |asked: &Asked| {
                host(&asked.url) == own_host || !hosts.contains(&(key.clone(), host(&asked.url)))
            };
            let waiting = self.asked.get_mut(&key).filter(|all| all.front().is_some_and(is_meant));
            let asked = waiting.and_then(VecDeque::pop_front);
            let route = self.routes.get(&key.1);
            response.asker = asker(response, asked, route.is_some());
            response.route = route.filter(|_| response.asker.is_some()).cloned();
        }
        leave_out_servers_text(responses);
    }
}

fn host(url: &str) -> String {
    parts(&without_port(url)).authority.to_ascii_lowercase()
}

fn asker(response: &Response, asked: Option<Asked>, has_route: bool) -> Option<Asker> {
    let (is_on_socket, is_black_box) =
        (response.origin == Origin::Socket, is_of_black_box(&response.request));
    let Some(Asked { file, line, answerer, .. }) =
        asked.filter(|it| it.answerer.is_some() || is_on_socket)
    else {
        return (is_on_socket && is_black_box)
            .then_some(Asker { line: None, is_of_application: true });
    };
    // The script that starts a black-box runner is installed elsewhere, and is no test.
    let file = file.filter(|file| !(is_black_box && file.starts_with("../")));
    let is_of_application = answerer == Some(Answerer::Application) || has_route || is_black_box;
    Some(Asker { line: file.zip(line), is_of_application })
}

/// The JSON text that the project parses while it answers a test is a request or stored data, and no response.
fn leave_out_servers_text(responses: &mut Vec<Response>) {
    let asked = || responses.iter().filter_map(|it| Some((it, it.asker.as_ref()?)));
    let requests = BTreeSet::from_iter(asked().map(|(it, _)| it.request.body.clone().into_bytes()));
    let of_application = asked().filter(|(_, asker)| asker.is_of_application);
    let served = BTreeSet::from_iter(of_application.map(|(it, _)| it.running.instance));
    responses.retain(|Response { origin, running, body, .. }| {
        let is_in_server = served.contains(&running.instance)
            || (running.owner.is_unknown() && !served.is_empty());
        *origin != Origin::Parser || !(is_in_server || requests.contains(body))
    });
}

fn is_of_black_box(request: &Request) -> bool {
    let agent = header(&request.headers, "user-agent").unwrap_or_default().to_ascii_lowercase();
    BLACK_BOX_RUNNERS.iter().any(|start| agent.starts_with(start))
}

/// A framework's route as OpenAPI would write it, so that `/users/<int:id>` becomes `/users/{id}`.
fn template(route: &str) -> String {
    let parameter = regex!(
        r"(?x)
        \(\?P?<(\w+)> (?:[^()]|\([^()]*\))* \)
        | <(?:[^<>]*:)?(\w+)>
        | \{\*?(\w+) (?:[^{}]|\{[^{}]*\})* \}
        | [:*]([A-Za-z_]\w*) (?:\((?:[^()]|\([^()]*\))*\) | \{[^/{}]*\})? \??"
    );
    let named = parameter.replace_all(route, |found: &Captures| {
        format!("{{{}}}", found.iter().skip(1).flatten().next().map_or("", |name| name.as_str()))
    });
    let bare = regex!(r"\{\$\}|\\Z|[\^$\\]|\?$").replace_all(&named, "");
    format!("/{}", regex!("//+").replace_all(&bare, "/").trim_start_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::template;

    #[test]
    fn a_route_is_written_alike_whatever_its_framework() {
        for route in [
            "/users/:id/posts",
            "/users/:id(\\d+)/posts",
            "/users/:id{[0-9]+}/posts",
            "/users/<int:id>/posts",
            "users/<id>/posts",
            "/users/{id:int}/posts",
            "/users/{id:[0-9]{1,8}}/posts",
            "^users/(?P<id>[^/.]+)/posts$",
            "/users//{id}/posts{$}",
        ] {
            assert_eq!(template(route), "/users/{id}/posts", "{route}");
        }
        assert_eq!(template("/"), "/");
    }
}
