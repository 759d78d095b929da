//! The variants of one value in a body: null, absent, empty, of another type, or grown.

use heck::ToSnakeCase;
use httpmut_sequence::Allowed;
use serde_json::json;

use super::shape::Shape;
use super::witnesses::Witness;
use super::{At, Variant};
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Kind, looks_like_enum};
use crate::recording::syntax::render::ascii;

/// These keys mean something else in each kind of object, so one kind says nothing of another.
const COMMON_KEYS: &[&str] = &[
    "code", "content", "count", "data", "id", "items", "key", "kind", "label", "message", "name",
    "path", "result", "results", "state", "status", "title", "total", "type", "uri", "url",
    "value", "version",
];
/// The words under these keys are from a list that no API owns.
const FOREIGN_WORDS: &[&str] =
    &["charset", "encoding", "locale", "timezone", "time_zone", "tz", "zone"];
/// An object that lacks more than one in so many of another's keys is a summary of it.
const ONE_ABSENT_IN: usize = 5;
/// Two objects with fewer keys don't show that a list or an object may stand for another type.
const LEAST_TELLING_KEYS: usize = 3;
/// A small number under a key that ends in one of these words stands for a word of an enum.
const ENUM_KEYS: &[&str] = &["kind", "mode", "role", "state", "status", "type"];
const UNKNOWN_NUMBER: u64 = 97;
const ENUMS_GROW: &str = "APIs add members to their enums.";
const NEW_KEY: &str = "new_field";
const PAST_31_BITS: u64 = (1 << 31) + 11;
/// The least integer that a double can't hold. Ids with at most a hundredth of it are not near it.
const PAST_53_BITS: u64 = (1 << 53) + 1;

pub(super) fn variants(at: &At) -> Vec<Variant> {
    if at.exchange().body().is_none_or(|body| body.framing().is_untyped()) {
        return Vec::new();
    }
    let holder =
        at.recording.places()[at.place as usize].parent.map(|it| Shape::of(at.recording.json(it)));
    let own = Witness::new(at.recording, at.place, holder.unwrap_or_default().into());
    let (allowed, route) = at.allowed().unzip();
    let value = Value { at, own, name: at.name(), allowed, route: route.unwrap_or_default() };
    let single = [
        value.null(),
        value.absent(),
        value.empty(),
        value.new_property(),
        value.big_id(),
        value.unknown_number(),
    ];
    single.into_iter().flatten().chain(value.other_types()).chain(value.other_words()).collect()
}

struct Value<'v, 'l, 'a> {
    at: &'v At<'l, 'a>,
    own: Witness<'a>,
    name: String,
    allowed: Option<Allowed>,
    /// That of the specification's operation.
    route: &'a str,
}

impl<'a> Value<'_, '_, 'a> {
    fn variant(
        &self,
        variation: Variation,
        change: Change,
        what: &str,
        (ground, why): (Ground, String),
    ) -> Variant {
        let what = format!("{} {what}", self.name);
        self.at.variant((variation, ground), vec![(self.at.place, change)], what, why)
    }

    /// `recorded` has a witness, and a clause that says what it shows.
    fn on_best_ground(
        &self,
        (variation, change, what): (Variation, Change, &str),
        recorded: Option<((Ground, &Witness<'a>), &str)>,
        specified: Option<(Ground, String)>,
    ) -> Option<Variant> {
        let by_witness = recorded
            .map(|((ground, it), clause)| (ground, format!("{clause} in {}.", it.origin())));
        let ground = by_witness.into_iter().chain(specified).min()?;
        let witness = recorded.filter(|_| ground.0 == Ground::Recorded);
        let surroundings = witness.map_or(Vec::new(), |((_, it), _)| self.own.surroundings_of(it));
        Some(Variant { surroundings, ..self.variant(variation, change, what, ground) })
    }

    fn is_property(&self) -> bool {
        self.own.own().parent.is_some() && self.own.own().position().is_none()
    }

    /// The ground that the specification gives, if what it allows here `holds`.
    fn specified(
        &self,
        holds: impl Fn(&Allowed) -> bool,
        clause: &str,
    ) -> Option<(Ground, String)> {
        let why = || (Ground::Specified, format!("The specification of {} {clause}.", self.route));
        self.allowed.as_ref().is_some_and(holds).then(why)
    }

    fn has_common_key(&self) -> bool {
        COMMON_KEYS.contains(&&*self.own.key().to_snake_case())
    }

    /// A blank value of this `kind` that stands in the same kind of object or, more weakly, only under the same
    /// key. Then the key must have values like this one there too, if it has any.
    fn blank_witness(&self, kind: Kind) -> Option<(Ground, &Witness<'a>)> {
        let (witnesses, own) = (self.at.witnesses(), &self.own);
        let blanks = || witnesses.under_key(own, kind, true);
        let is_alike = |other: &&Witness| match own.holder_field() {
            Some(_) => other.holder.is_like(&own.holder),
            None => other.own().field == own.own().field,
        };
        if let Some(witness) = blanks().find(is_alike) {
            return Some((Ground::Recorded, witness));
        }
        if !self.is_property() || self.has_common_key() || self.own.is_subject() {
            return None;
        }
        let shape = Shape::of(own.json());
        let means_the_same = |witness: &&Witness<'a>| {
            let fillings = witnesses.fillings(witness);
            fillings.is_empty()
                || fillings
                    .iter()
                    .any(|(kind, other)| *kind == own.own().kind && other.resembles(&shape))
        };
        Some((Ground::SameKey, blanks().find(means_the_same)?))
    }

    fn null(&self) -> Option<Variant> {
        if !self.is_property() || self.own.own().kind == Kind::Null {
            return None;
        }
        let specified = self.specified(|it| it.is_nullable, "allows null");
        let recorded = self.blank_witness(Kind::Null).map(|it| (it, "It is null"));
        self.on_best_ground(
            (Variation::Null, Change::Replace("null".into()), "is null"),
            recorded,
            specified,
        )
    }

    fn absent(&self) -> Option<Variant> {
        let (witnesses, own) =
            (self.at.witnesses(), Some(&self.own).filter(|_| self.is_property())?);
        // An object that lacks several keys, or plays another part, is a summary, unless others in its own field have this one.
        let sometimes_has_it = |other: &Witness| {
            let mut alike =
                witnesses.under_key(own, own.own().kind, own.recording.is_blank(own.place));
            alike.any(|it| it.holder_field() == other.holder_field())
        };
        let lacking = witnesses.objects.iter().filter_map(|objects| {
            let shape = &objects.first()?.holder;
            let count = (!shape.has(own.json()) && shape.is_like(&own.holder))
                .then(|| own.holder.keys_beyond(shape))?;
            let is_few = count <= own.holder.size() / ONE_ABSENT_IN;
            objects.iter().find(|it| {
                let is_same_role = count == 1 && it.has_role_of(own);
                it.speaks_for(own)
                    && ((is_same_role && !own.sets_apart(it))
                        || ((is_same_role || is_few) && sometimes_has_it(it)))
            })
        });
        let witness = lacking.min_by_key(|it| it.holder_field() != own.holder_field());
        let recorded =
            witness.map(|it| ((Ground::Recorded, it), "The same kind of object lacks it"));
        let is_said = self.allowed.as_ref().is_some_and(|it| it.has_required_neighbours);
        let specified = self.specified(|it| it.is_optional, "doesn't require it");
        let specified = specified
            .map(|(ground, why)| (if is_said { ground } else { Ground::Unspecified }, why));
        self.on_best_ground((Variation::Absent, Change::Remove, "is absent"), recorded, specified)
    }

    fn empty(&self) -> Option<Variant> {
        let own = self.own.own();
        if own.kind != Kind::Array
            || own.position().is_some()
            || self.at.recording.is_blank(self.at.place)
        {
            return None;
        }
        let recorded = self.blank_witness(Kind::Array).map(|it| (it, "It is empty"));
        let specified = self.specified(|it| it.may_be_empty, "asks for no element");
        let specified = specified.map(|(_, why)| (Ground::Unspecified, why));
        self.on_best_ground(
            (Variation::EmptyList, Change::Replace("[]".into()), "is an empty list"),
            recorded,
            specified,
        )
    }

    /// The other value is the witness's own, since a made-up one could fail the client for what it lacks.
    fn other_types(&self) -> Vec<Variant> {
        let own = self.own.own().kind;
        let kinds = [Kind::Bool, Kind::Number, Kind::String, Kind::Array, Kind::Object];
        let variant = |kind: Kind| {
            let noun = noun(kind);
            // Small objects look alike by chance, and a common key holds whatever its endpoint gives.
            let is_telling = |other: &Witness| match kind.is_container() || own.is_container() {
                true => self.own.holder.size() >= LEAST_TELLING_KEYS && !self.has_common_key(),
                false => !self.has_common_key() || (is_numeral(&self.own) && is_numeral(other)),
            };
            let mut others = [false, true]
                .into_iter()
                .flat_map(|it| self.at.witnesses().under_key(&self.own, kind, it));
            let witness = others.find(|it| {
                it.holder.is_like(&self.own.holder)
                    && (is_telling(it) || it.own().field == self.own.own().field)
            });
            let recorded = witness.map(|it| {
                (ascii(it.json()), (Ground::Recorded, format!("It is {noun} in {}.", it.origin())))
            });
            let specified = || {
                let value =
                    self.allowed.as_ref()?.alternatives.iter().find(|it| kind_of(it) == kind)?;
                Some((
                    value.to_string().into(),
                    self.specified(|_| true, &format!("allows {noun}"))?,
                ))
            };
            let (json, ground) = recorded.or_else(specified)?;
            let variant = self.variant(
                Variation::OtherType,
                Change::Replace(json),
                &format!("is {noun}"),
                ground,
            );
            Some(variant.with_detail(noun))
        };
        kinds
            .into_iter()
            .filter(|kind| *kind != own && own != Kind::Null && self.is_property())
            .filter_map(variant)
            .collect()
    }

    /// The new property has the value of the smallest one beside it, so that it also fits an object that is a map.
    fn new_property(&self) -> Option<Variant> {
        let object = self.own.json();
        let is_name = |key: &str| regex::regex!(r"^[^\d\W][\w-]*$").is_match(key);
        if !object.is(Kind::Object)
            || object.has(NEW_KEY)
            || !object.children().any(|it| is_name(&it.key()))
        {
            return None;
        }
        let value = ascii(object.children().min_by_key(|it| it.span().len())?);
        let change = Change::Append([json!(NEW_KEY).to_string().as_bytes(), b":", &value].concat());
        let ground = (Ground::Growth, "APIs add properties without notice.".to_owned());
        Some(self.variant(Variation::NewProperty, change, "has a new property", ground))
    }

    fn big_id(&self) -> Option<Variant> {
        let old = Some(self.own.json()).filter(|it| it.is_integer())?.number::<u64>()?;
        let new = [PAST_31_BITS, PAST_53_BITS].into_iter().find(|new| old < new - 11)?;
        let is_within_reach = new == PAST_31_BITS || old >= new / 100;
        let is_bounded = self
            .allowed
            .as_ref()
            .is_some_and(|it| it.has_maximum || it.format.as_deref() == Some("int32"));
        let is_id = self.last_word() == "id";
        let by_name = is_id.then(|| (Ground::Growth, "Ids grow with the API's use.".to_owned()));
        let specified =
            self.specified(|it| it.format.as_deref() == Some("int64"), "gives it 64 bits");
        let ground = specified.or(by_name).filter(|_| is_within_reach && !is_bounded)?;
        Some(self.variant(
            Variation::BigId,
            Change::Replace(new.to_string().into()),
            &format!("is {new}"),
            ground,
        ))
    }

    /// Some enums have small numbers for words.
    fn unknown_number(&self) -> Option<Variant> {
        let old = Some(self.own.json()).filter(|it| it.is_integer())?.number::<u64>()?;
        let is_enum = ENUM_KEYS.contains(&self.last_word().as_str()) && old < UNKNOWN_NUMBER;
        let (change, what) =
            (Change::Replace(UNKNOWN_NUMBER.to_string().into()), format!("is {UNKNOWN_NUMBER}"));
        is_enum.then(|| {
            self.variant(
                Variation::UnknownWord,
                change,
                &what,
                (Ground::ClosedSet, ENUMS_GROW.to_owned()),
            )
        })
    }

    fn last_word(&self) -> String {
        self.own.key().to_snake_case().rsplit('_').take(1).collect()
    }

    /// The other words that the specification lists, and a word that nobody knows.
    fn other_words(&self) -> Vec<Variant> {
        let Some(old) =
            Some(self.own.json()).filter(|it| it.is(Kind::String)).and_then(|it| it.text())
        else {
            return Vec::new();
        };
        let variant = |variation, word: &str, ground| {
            let json = json!(word).to_string();
            self.variant(
                variation,
                Change::Replace(json.clone().into()),
                &format!("is {json}"),
                ground,
            )
        };
        let words = self.allowed.as_ref().map_or(&[][..], |it| &it.words);
        let listed = words.iter().filter(|word| **word != old).filter_map(|word| {
            let ground = self.specified(|_| true, "lists that word")?;
            Some(variant(Variation::ListedWord, word, ground).with_detail(word))
        });
        let is_enum = words.is_empty()
            && looks_like_enum(&old)
            && !self.is_reference(&old)
            && !FOREIGN_WORDS.contains(&&*self.own.key().to_snake_case());
        let unknown = (is_enum || words.len() > 1).then(|| {
            let word = if old.starts_with(char::is_uppercase) { "NEW_WORD" } else { "new_word" };
            variant(Variation::UnknownWord, word, (Ground::ClosedSet, ENUMS_GROW.to_owned()))
        });
        listed.chain(unknown).collect()
    }

    /// Whether `word` names something else in the same response, as its key, its id or its name.
    fn is_reference(&self, word: &str) -> bool {
        let text = self.at.exchange().body().map_or(&[][..], |body| body.text());
        let (quoted, is_name) =
            (json!(word).to_string(), ["id", "name"].contains(&&*self.own.key()));
        memchr::memmem::find_iter(text, &quoted).any(|start| {
            let before = text[..start]
                .trim_ascii_end()
                .strip_suffix(b":")
                .unwrap_or_default()
                .trim_ascii_end();
            text[start + quoted.len()..].trim_ascii_start().starts_with(b":")
                || (!is_name && (before.ends_with(b"\"id\"") || before.ends_with(b"\"name\"")))
        })
    }
}

/// Whether the value is a number, with or without quotes.
fn is_numeral(value: &Witness) -> bool {
    value.recording.scalar_text(value.place).is_some_and(|text| text.parse::<f64>().is_ok())
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Bool => "a boolean",
        Kind::Number => "a number",
        Kind::String => "a string",
        Kind::Array => "a list",
        Kind::Object => "an object",
    }
}

fn kind_of(value: &serde_json::Value) -> Kind {
    match value {
        serde_json::Value::Null => Kind::Null,
        serde_json::Value::Bool(_) => Kind::Bool,
        serde_json::Value::Number(_) => Kind::Number,
        serde_json::Value::String(_) => Kind::String,
        serde_json::Value::Array(_) => Kind::Array,
        serde_json::Value::Object(_) => Kind::Object,
    }
}
