//! Says in words what each built-in operator does.

/// None for a user's operator.
pub fn in_words(code: &str) -> Option<&'static str> {
    Some(match code {
        "R2XX" => "another success",
        "R4XX" => "a client error",
        "R5XX" => "a server error",
        "R429" => "too many requests",
        "CTC" => "another media type",
        "CTD" => "no media type",
        "CPC" => "another charset",
        "CPD" => "no charset",
        "LHC" => "another location",
        "LHD" => "no location",
        "AEA" => "an element added",
        "AER" => "an element removed",
        "AEE" => "an element moved",
        "EAS" => "emptied",
        "OPA" => "a property added",
        "OPR" | "OTPR" => "removed",
        "PTC" => "another type",
        "NPS" => "set to null",
        "BPR" => "negated",
        "NPR" => "another number",
        "SPR" => "a random string",
        "SCA" => "a character inserted",
        "SRE" => "an extreme string",
        "PVR" | "HVR" => "another value of the same form",
        "NNR" => "a nearby number",
        "LND" => "no next page",
        "NSR" => "a word in place of null",
        "GQE" => "errors and no data",
        "UEV" => "an unknown word",
        "KCS" => "the key in another case style",
        "NAS" => "the number as a string",
        "BIG" => "a very large integer",
        "DFC" => "another date format",
        "ERB" => "an error as the body",
        "TRB" => "cut off",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_operator_has_words() {
        for operator in super::super::all() {
            assert!(super::in_words(operator.code).is_some(), "{}", operator.code);
        }
    }
}
