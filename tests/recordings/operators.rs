//! What each operator does, and where.

use serde_json::{Value, json};

use crate::mutants::{cassette, column, list, mutated, with_file};

/// What an operator makes of `recording` under several seeds.
fn results(name: &str, recording: &str, operator: &str) -> Vec<Value> {
    let project = with_file(name, recording);
    let rows =
        (0..8).flat_map(|seed| list(&project, &format!("--operators {operator} --seed {seed}")));
    rows.map(|row| row["after"].clone()).collect()
}

fn of_body(body: Value, operator: &str) -> Vec<Value> {
    results("body.json", &body.to_string(), operator)
}

fn of_header(header: &str, operator: &str) -> Vec<String> {
    let results = results("c.yaml", &cassette(header, "''"), operator);
    results.iter().map(|after| after.as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn all<T: std::fmt::Debug>(results: Vec<T>, holds: impl Fn(&T) -> bool) {
    assert!(!results.is_empty() && results.iter().all(holds), "{results:?}");
}

#[test]
fn each_kind_of_place_gets_the_operators_of_the_catalogue() {
    let body = r#"'{"n": 1, "s": "x", "e": "", "b": true, "z": null, "o": {}, "none": [], "one": [null], "same": [null, null], "two": [null, true]}'"#;
    let headers = "Content-Type: ['text/plain; charset=utf-8'], Location: [/a], ETag: [x]";
    let rows = list(&with_file("c.yaml", cassette(headers, body)), "");
    let at = |part: &str, path: &str| {
        let here: Vec<_> =
            rows.iter().filter(|row| row["part"] == part && row["path"] == path).cloned().collect();
        column(&here, "operator").join(" ")
    };
    assert_eq!(at("status", ""), "R2XX R4XX R5XX");
    assert_eq!(
        ["content-type", "location", "etag"].map(|name| at("header", name)),
        ["CTC CTD CPC CPD", "LHC LHD", "HVR"]
    );
    for (path, operators) in [
        ("", "OPA"),
        ("/n", "OPR PTC NPS NPR NNR"),
        ("/s", "OPR PTC NPS SPR SCA SRE PVR"),
        ("/e", "OPR PTC NPS SPR SCA SRE"),
        ("/b", "OPR PTC NPS BPR"),
        ("/z", "OPR PTC"),
        ("/o", "OPA OTPR PTC NPS"),
        ("/none", "AEA OPR PTC NPS"),
        ("/one", "AEA EAS OPR PTC NPS"),
        ("/one/0", "PTC"),
        ("/same", "AEA AER EAS OPR PTC NPS"),
        ("/two", "AEA AER AEE EAS OPR PTC NPS"),
    ] {
        assert_eq!(at("body", path), operators, "{path}");
    }
}

#[test]
fn a_status_changes_within_its_class_and_takes_its_reason_along() {
    let recording = cassette("", "'{}'");
    all(results("c.yaml", &recording, "R4XX"), |after| {
        [400, 401, 403, 404, 409].iter().any(|code| after == code)
    });
    all(results("c.yaml", &recording, "R5XX"), |after| (500..=504).any(|code| *after == code));
    assert_eq!(
        mutated(&with_file("c.yaml", &recording), "R2XX"),
        recording.replace("200, message: OK", "201, message: \"Created\"")
    );
}

#[test]
fn only_a_response_without_a_body_becomes_204() {
    all(results("c.yaml", &cassette("", "text"), "R2XX"), |after| after == 201);
    assert!(results("c.yaml", &cassette("", "''"), "R2XX").contains(&json!(204)));
}

#[test]
fn content_type_changes_keep_the_rest_of_the_header() {
    let header = r#"content-TYPE: ['application/problem+json; v="1;charset=x"; Charset="utf8"']"#;
    all(of_header(header, "CTC"), |new| {
        !new.contains("json") && new.ends_with(r#"; v="1;charset=x"; Charset="utf8""#)
    });
    all(of_header(header, "CTD"), |new| new == r#"v="1;charset=x"; Charset="utf8""#);
    all(of_header(header, "CPD"), |new| new == r#"application/problem+json; v="1;charset=x""#);
    all(of_header(header, "CPC"), |new| new.contains(r#"x"; Charset="#) && !new.ends_with('8'));
    all(of_header("Content-Type: ['a/b; charset=latin1']", "CPC"), |new| {
        new.starts_with("a/b; charset=UTF-")
    });
    all(of_header("Content-Type: [a/b]", "CPC"), |new| {
        new.starts_with("a/b; charset=") && !new.ends_with("UTF-8")
    });
}

#[test]
fn a_location_gains_a_segment_before_its_query() {
    for (location, start, end) in
        [("https://a.test/b?c=/d#e", "https://a.test/b/", "?c=/d#e"), ("../b/#e", "../b/", "#e")]
    {
        all(of_header(&format!("Location: ['{location}']"), "LHC"), |new| {
            new.strip_prefix(start)
                .and_then(|new| new.strip_suffix(end))
                .is_some_and(|id| id.parse::<u32>().is_ok())
        });
    }
}

#[test]
fn arrays_gain_lose_and_reorder_one_element() {
    let sorted = |after: &Value| {
        let mut elements: Vec<u64> = serde_json::from_value(after.clone()).unwrap();
        elements.sort();
        elements
    };
    all(of_body(json!([1, 2]), "AEA"), |after| {
        [json!([1, 2, 1]), json!([1, 2, 2])].contains(after)
    });
    all(of_body(json!([1, 2]), "AER"), |after| [json!([1]), json!([2])].contains(after));
    all(of_body(json!([1, 1, 1, 2]), "AEE"), |after| {
        sorted(after) == [1, 1, 1, 2] && after[3] == 1
    });
    assert_eq!(
        results("a.json", r#"[{"a": 1, "b": "/"}, {"b": "\/", "a": 1.0}]"#, "AEE"),
        [] as [Value; 0]
    );
}

#[test]
fn numbers_stay_in_range_and_integers_stay_integers() {
    all(of_body(json!([5]), "NPR"), |after| {
        after.as_i64().is_some_and(|new| new != 5 && new.abs() <= 1_000_000)
    });
    all(of_body(json!([2.0]), "NPR"), |after| after.is_f64());
    all(of_body(json!([5, 2.5]), "PTC"), |after| !after.is_number() && !after.is_null());
}

#[test]
fn strings_become_random_special_or_boundary_ones() {
    let text = |after: &Value| after.as_str().unwrap().to_owned();
    all(of_body(json!(["Ab"]), "SPR"), |after| (1..=10).contains(&text(after).len()));
    all(of_body(json!(["éb"]), "SCA"), |after| {
        after != "éb" && text(after).replace(['/', '*', ',', '´'], "") == "éb"
    });
    all(of_body(json!(["Ab"]), "SRE"), |after| {
        after == "ab" || after == "AB" || [0, 1, 10].contains(&text(after).len())
    });
}

#[test]
fn a_plausible_value_has_the_form_of_the_recorded_one() {
    let forms = [
        ("2024-02-29T10:30:00.5+01:00", r"\d{4}-(0[1-9]|1[0-2])-[01]\dT10:30:00\.5\+01:00"),
        ("Mon, 03 Jul 2023 18:00:21 GMT", r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} 18:00:21 GMT"),
        ("https://a.test/users/bob.json?x=1", r"https://a\.test/users/[a-z]{3}\.json\?x=1"),
        ("https://a.test/issues{/number}", r"https://a\.test/[a-z]{6}\{/number\}"),
        ("123e4567-e89b-42d3-a456-426614174000", r"123e4567-e89b-42d3-a456-[0-9a-f]{12}"),
        ("ann@example.org", r"[a-z]{3}@example\.org"),
        ("00420", r"\d{5}"),
        ("192.0.2.255", r"192\.0\.2\.25[0-4]"),
        ("9f86d081884c", r"[0-9a-f]{12}"),
        ("Open", r"[A-Z][a-z]{3}"),
        ("日本", r"\p{Han}+"),
    ];
    let results = of_body(forms.iter().map(|(old, _)| *old).collect(), "PVR");
    assert_eq!(results.len(), 8 * forms.len());
    for (after, (old, form)) in results.iter().zip(forms.iter().cycle()) {
        let fits =
            regex::Regex::new(&format!("^{form}$")).unwrap().is_match(after.as_str().unwrap());
        assert!(fits && after != old, "{old} became {after}");
    }
}

#[test]
fn drift_operators_are_opt_in_and_do_what_real_apis_do() {
    let body = r#"'{"state": "OPEN", "created_at": "2020-01-02T03:04:05Z", "userId": 7}'"#;
    let project = with_file("c.yaml", cassette("", body));
    let rows = list(&project, "--operators drift");
    let after = |operator: &str| -> Vec<_> {
        rows.iter()
            .filter(|row| row["operator"] == operator)
            .map(|row| row["after"].clone())
            .collect()
    };
    assert_eq!(after("R429"), [429]);
    assert_eq!(after("NAS"), ["7"]);
    assert_eq!(after("DFC"), ["Thu, 02 Jan 2020 03:04:05 GMT"]);
    assert_eq!(
        after("KCS"),
        [
            json!({"State": "OPEN"}),
            json!({"createdAt": "2020-01-02T03:04:05Z"}),
            json!({"user_id": 7})
        ]
    );
    all(after("UEV"), |new| new.as_str().unwrap().starts_with("NEW_"));
    all(after("BIG"), |new| new.as_u64().is_some_and(|new| new as f64 as u64 != new));
    all(after("ERB"), |new| new["error"]["message"].is_string());
    assert!(mutated(&project, "TRB").contains("string: \"{\\\"state\\\": \\\"OPEN\\\"\"\n"));
    let default = list(&project, "");
    assert!(rows.iter().all(|row| !default.contains(row)));
    assert_eq!(list(&project, "--operators default,drift").len(), default.len() + rows.len());
}

#[test]
fn a_nearby_number_keeps_its_sign_and_size_and_differs_in_a_double() {
    for number in
        ["0", "1", "-1", "9", "10", "-250", "0.5", "0.0001", "1.5e-9", "9007199254740993123"]
    {
        let old: f64 = number.parse().unwrap();
        all(results("body.json", &format!("[{number}]"), "NNR"), |new| {
            let new = new.as_f64().unwrap();
            new != old && (old == 0.0 || (0.5..=2.0).contains(&(new / old)))
        });
    }
}

#[test]
fn a_page_is_made_the_last_one_and_a_common_header_gets_another_value() {
    let link = r#"Link: ['<http://a/?next=1>; rel="prev", <http://a/?page=3>; rel="next"']"#;
    let last = r#"<http://a/?next=1>; rel="prev", <http://a/?page=3>; rel="related""#;
    all(of_header(link, "LND,HVR"), |value| value == last);
    all(of_header("Retry-After: ['30']", "HVR"), |value| {
        value != "30" && value.parse::<u8>().is_ok()
    });
}
