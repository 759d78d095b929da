//! Supplies the response of a chain from the recording, where the watcher can't get at it.

use rustc_hash::FxHashMap;

use super::aim::{Aim, scalar_at};
use crate::language::{Chain, Origin, PointNo, Scalar, Step, TestFile};
use crate::model::{TargetNo, TestName, Verdicts};
use crate::mutation::{Kind, Part, RecordingTarget};
use crate::suggest::snapshot::{Node, Snapshot};

/// A recording, and the number of an exchange in it.
type Response = (TargetNo, u32);

pub(super) struct Chains<'a> {
    verdicts: &'a Verdicts<'a>,
    files: &'a [TestFile],
    /// What the API returns to each test, in order.
    responses: FxHashMap<&'a TestName, Vec<Response>>,
}

impl<'a> Chains<'a> {
    pub(super) fn new(verdicts: &'a Verdicts<'a>, files: &'a [TestFile]) -> Self {
        let (readers, mut responses) = (verdicts.readers(), FxHashMap::<_, Vec<_>>::default());
        for &response in verdicts.of_api() {
            for test in readers.get(&response.0).copied().unwrap_or_default() {
                responses.entry(test).or_default().push(response);
            }
        }
        Self { verdicts, files, responses }
    }

    /// False if the point is in a chain that checks another response than the aim's.
    pub(super) fn may_have(&self, at: PointNo, aim: &Aim) -> bool {
        self.response(at, &aim.attempt.test).is_none_or(|response| response == aim.response())
    }

    pub(super) fn supply_response(&self, snapshot: &mut Snapshot) {
        let at = snapshot.at();
        let response = snapshot.test.as_ref().and_then(|test| self.response(at, test));
        let mut variables = self.files[at.file].points[at.point].variables.iter();
        let (Some((target, exchange)), Some(variable)) =
            (response, variables.find(|it| it.origin == Origin::Chained))
        else {
            return;
        };
        let (recording, nodes) = (self.verdicts.index.recording(target), &mut snapshot.nodes);
        let parent = nodes.len();
        nodes.push(Node(None, Step::Variable(variable.name.clone()), None));
        for (place, own) in (0..).zip(recording.places()) {
            let name = match own.part {
                _ if own.exchange != exchange || own.parent.is_some() => continue,
                Part::Status => Chain::STATUS,
                Part::Body => Chain::BODY,
                _ => continue,
            };
            add(nodes, (parent, Step::Attribute(name.to_owned())), recording, place);
        }
    }

    /// The response that an unwatched chain checks in `test`. That is the last one that the test's own lines ask
    /// for before the chain ends or, if a helper makes the requests, the last of all.
    fn response(&self, at: PointNo, test: &TestName) -> Option<Response> {
        let file = &self.files[at.file];
        let point = &file.points[at.point];
        let last_line = point.chain.as_ref()?.unwatched_line?;
        let first_line = file.text[..point.function.start].lines().count() as u32;
        let own_line = |&(target, exchange): &Response| {
            let asker =
                self.verdicts.index.recording(target).exchanges()[exchange as usize].asker()?;
            let (path, line) = asker.line.as_ref()?;
            (*path == file.path && (first_line..=last_line).contains(line)).then_some(*line)
        };
        self.responses.get(test)?.iter().copied().max_by_key(own_line)
    }
}

/// Adds the value at `place`, and all that is in it, as a watcher would.
fn add(
    nodes: &mut Vec<Node>,
    (parent, step): (usize, Step),
    recording: &RecordingTarget,
    place: u32,
) {
    let (own, places) = (nodes.len(), recording.places());
    nodes.push(Node(Some(parent), step, scalar_at(recording, place)));
    if places[place as usize].kind == Kind::Array {
        let length = Scalar::Number(recording.children(place).count().to_string());
        nodes.push(Node(Some(own), Step::Length, Some(length)));
    }
    for child in recording.children(place) {
        let step = Step::in_json(places[child as usize].position(), &recording.key(child));
        add(nodes, (own, step), recording, child);
    }
}
