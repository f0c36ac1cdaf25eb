//! Keypoints' mirror partners ("twins"): which keypoint each becomes in a flip. It may be itself.

use pasteup_ir::error::{Result, fail};
use std::collections::HashMap;

/// Left and right, or the stems of those words, in the languages that label files are seen in.
const SIDES: [[&str; 2]; 7] = [
    ["left", "right"],
    ["link", "recht"],
    ["gauche", "droit"],
    ["gauche", "droite"],
    ["izquierd", "derech"],
    ["esquerd", "direit"],
    ["左", "右"],
];

/// Checks that `flip_idx` pairs up `count` keypoints, and returns it as indices.
pub fn mirror_pairs_from_flip_idx(
    flip_idx: impl IntoIterator<Item = i64>,
    count: usize,
) -> Result<Vec<usize>> {
    let twins = Vec::from_iter(flip_idx.into_iter().map(|twin| twin.try_into().unwrap_or(count)));
    let are_pairs = twins.iter().enumerate().all(|(own, &twin)| twins.get(twin) == Some(&own));
    if twins.len() != count || !are_pairs {
        fail!(
            "`flip_idx` should give each of the {count} keypoints its mirror counterpart, or itself"
        );
    }
    Ok(twins)
}

/// Pairs `left_eye` with `right_eye`, `LEye` with `REye` and `eye_l` with `eye_r`. `None` if the
/// names are inconclusive: they differ only in their numbers, or one has a side but no partner.
pub fn mirror_pairs_by_name(names: &[String]) -> Option<Vec<usize>> {
    let unnumbered = |name: &String| name.replace(char::is_numeric, "");
    if names.len() > 1 && names.iter().all(|name| unnumbered(name) == unnumbered(&names[0])) {
        return None;
    }
    let names: Vec<Vec<String>> = names.iter().map(|name| words(name)).collect();
    let places: HashMap<String, usize> = names.iter().map(|name| name.concat()).zip(0..).collect();
    let mut twins: Vec<usize> = (0..names.len()).collect();
    for (left, name) in names.iter().enumerate() {
        let is_free =
            |&right: &usize| right != left && [twins[left], twins[right]] == [left, right];
        let right = right_names(name).filter_map(|name| places.get(&name).copied()).find(is_free);
        if let Some(right) = right {
            twins.swap(left, right);
        }
    }
    let is_side = |word: &String| {
        ["l", "r"].contains(&&**word) || ["left", "right"].iter().any(|side| word.starts_with(side))
    };
    let lacks_twin = |at: usize| twins[at] == at && names[at].iter().any(is_side);
    (names.len() == 1 || !(0..names.len()).any(lacks_twin)).then_some(twins)
}

fn words(name: &str) -> Vec<String> {
    /// Bounds the work, as each word yields candidate names to look up.
    const MAX_WORDS: usize = 32;
    crate::splits::words(name).into_iter().take(MAX_WORDS).collect()
}

/// What the twin may be called if this name is a left one, likeliest first.
fn right_names(words: &[String]) -> impl Iterator<Item = String> {
    let spelt_out = SIDES.iter().map(|[left, right]| words.concat().replace(left, right));
    let by_letter = (0..words.len()).flat_map(move |at| {
        let first = words[at].strip_prefix('l').map(|rest| format!("r{rest}"));
        let last = words[at].strip_suffix('l').map(|rest| format!("{rest}r"));
        let whole = move |word| [words[..at].concat(), word, words[at + 1..].concat()].concat();
        first.into_iter().chain(last).map(whole)
    });
    spelt_out.chain(by_letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_the_twins_or_say_that_they_cannot() {
        for (names, expected) in [
            ("nose,left_eye,right_eye", Some(vec![0, 2, 1])),
            ("RShoulder,Neck,LShoulder", Some(vec![2, 1, 0])),
            ("lear,rear,ankleL,ankleR,Left hip,right-hip", Some(vec![1, 0, 3, 2, 5, 4])),
            ("tl,tr,br,bl", Some(vec![1, 0, 3, 2])),
            ("左眼,右眼,oeil droit,oeil gauche", Some(vec![1, 0, 3, 2])),
            ("head,tail,spine 1,spine 2", Some(vec![0, 1, 2, 3])),
            ("1,2,10", None),
            ("new-point-0,new-point-1", None),
            ("nose,left_wirst,right_wrist", None),
        ] {
            let list: Vec<String> = names.split(',').map(String::from).collect();
            assert_eq!(mirror_pairs_by_name(&list), expected, "{names}");
        }
    }
}
