use super::*;

/// Which node is slowest is a matter of timing, so the test only holds the sentence to the bars.
#[test]
fn the_profile_names_its_longest_bar_and_leads_to_the_node() {
    let mut desk = Desk::new(GRAPH);
    let user = &mut desk.user;
    user.debug_key(Key::F6);
    assert!(user.sees("unfused, for a batch of 3 "));
    let painted = user.painted_text();
    let shares = painted.iter().filter_map(|text| text.strip_suffix('%')?.parse::<u32>().ok());
    let shares: Vec<u32> = shares.collect();
    let nodes = ["files", "photo", "crop", "flip"];
    let names = |(node, share): (&&str, &u32)| {
        let sentence =
            painted.iter().find(|text| text.starts_with(&format!("The bottleneck is {node} (")));
        sentence.is_some_and(|text| text.contains(&format!(" {share}% of the time")))
            && shares.iter().take(4).all(|other| other <= share)
    };
    assert!(nodes.iter().zip(&shares).any(names), "{painted:?}");

    user.click("Time of crop");
    user.fill("size width", "5");
    assert!(user.node("crop").contains("[6, 5]") && user.sees("edited since this was measured"));
    user.click("Close");
    assert!(!user.sees("The bottleneck"));
}
