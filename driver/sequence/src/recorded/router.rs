//! Finds the operation that a recorded request calls.

use httpmut_carried::{Sent, Slot, sent};
use httpmut_recording::url::segments;
use httpmut_recording::{Exchange, Request};
use serde_json::Value;

use super::template::Template;
use crate::api::Api;

pub(crate) struct Router {
    /// The method of each operation.
    methods: Vec<String>,
    /// The most exact first.
    templates: Vec<(usize, Template)>,
    /// Those of the servers, and last none, as a test server may have.
    prefixes: Vec<Vec<String>>,
}

impl Router {
    pub(crate) fn new(api: &Api) -> Self {
        let mut templates: Vec<_> =
            api.operations.iter().map(|op| Template::new(&op.path)).enumerate().collect();
        templates.sort_by_cached_key(|(_, template)| std::cmp::Reverse(template.exactness()));
        let prefixes = api
            .prefixes
            .iter()
            .chain(api.operations.iter().flat_map(|operation| &operation.prefix))
            .map(|prefix| segments(prefix))
            .chain([Vec::new()])
            .collect();
        let methods = api.operations.iter().map(|operation| operation.method.clone()).collect();
        Self { methods, templates, prefixes }
    }

    pub(crate) fn route(&self, exchange: &Exchange) -> Option<(usize, Sent)> {
        self.route_request(exchange.recorded_request()?)
    }

    pub(crate) fn route_request(&self, request: &Request) -> Option<(usize, Sent)> {
        let path = segments(&request.url);
        let fit = |path: &[String]| -> Option<(usize, Vec<(Slot, Value)>)> {
            let mut alike =
                self.templates.iter().filter(|(op, _)| self.methods[*op] == request.method);
            alike.find_map(|(operation, template)| Some((*operation, template.fit(path)?)))
        };
        let mut unprefixed =
            self.prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix.as_slice()));
        let (operation, parameters) = unprefixed.find_map(fit)?;
        let mut sent = sent(request);
        sent.parameters.extend(parameters);
        Some((operation, sent))
    }
}
