//! Small changes to valid samples.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Fragments that parsers trip over: their own syntax, the limits of numbers, and wide characters.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "0", "1", "9", "00", "60", "255", "99999", "2147483647", "4294967296", "9223372036854775807",
    "99999999999999999999999999999999999999999", "0.000000000000000000001", "e308", "e-320", "e9",
    "NaN", "inf", "null", "-", "+", ".", ",", ";", ":", "/", "*", "%", "_", "=", "<", "!", "@", "#",
    "&", "?", "(", ")", "[", "]", "{", "}", "\"", "'", "\\", " ", "\t", "\n", "\r", "\0", "d", "h", "m",
    "s", "Ei", "T", "Z", "é", "µ", "İ", "½", "٣", "\u{a0}", "\u{2028}", "\u{feff}", "🙂",
];

#[derive(Clone, Debug)]
enum Mutation {
    /// This many characters are replaced by a fragment.
    Splice(usize, &'static str),
    /// The next number is replaced by a fragment.
    Renumber(&'static str),
    Repeat(usize),
    CutOff,
}

pub(super) fn mutated(samples: &[&str]) -> impl Strategy<Value = String> + use<> {
    let mutation = prop_oneof![
        8 => (0..3_usize, select(FRAGMENTS)).prop_map(|(length, new)| Mutation::Splice(length, new)),
        6 => select(&FRAGMENTS[..20]).prop_map(Mutation::Renumber),
        // Harmless numbers carry a text past its parser.
        12 => select(&["1", "2", "3", "5", "10"]).prop_map(Mutation::Renumber),
        2 => (1..40_usize).prop_map(Mutation::Repeat),
        1 => Just(Mutation::CutOff),
    ];
    let samples: Vec<Vec<char>> = samples.iter().map(|sample| sample.chars().collect()).collect();
    let mutations = |count| vec((any::<Index>(), mutation.clone()), count);
    (select(samples), prop_oneof![mutations(1..2), mutations(1..4)]).prop_map(
        |(mut text, mutations)| {
            for (index, mutation) in mutations {
                let mut tail = text.split_off(index.index(text.len() + 1)).into_iter().peekable();
                match mutation {
                    Mutation::Splice(length, new) => {
                        text.extend(new.chars().chain(tail.skip(length)))
                    }
                    Mutation::Renumber(new) => {
                        text.extend(std::iter::from_fn(|| tail.next_if(|c| !c.is_ascii_digit())));
                        text.extend(new.chars().chain(tail.skip_while(char::is_ascii_digit)));
                    }
                    Mutation::Repeat(length) => text.extend(tail.clone().take(length).chain(tail)),
                    Mutation::CutOff => {}
                }
            }
            text.into_iter().collect()
        },
    )
}
