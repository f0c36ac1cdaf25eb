use super::*;

/// Which node is slowest depends on timing, so the test only checks that the summary agrees with
/// the bars.
#[test]
fn the_profile_names_its_longest_bar_and_leads_to_the_node() {
    let mut fixture = DebugFixture::new(GRAPH);
    let user = &mut fixture.user;
    user.debug_key(Key::F6);
    assert!(user.sees("unfused, for a batch of 3 ") && user.sees("The CPU limits this graph to "));
    let painted = user.painted_text();
    let fractions = painted.iter().filter_map(|text| text.strip_suffix('%')?.parse::<u32>().ok());
    let fractions: Vec<u32> = fractions.collect();
    let nodes = ["files", "photo", "crop", "flip"];
    let names = |(node, fraction): (&&str, &u32)| {
        let advice = painted.iter().find(|text| text.starts_with(&format!("{node} (")));
        advice.is_some_and(|text| text.contains(&format!(" {fraction}% of its time")))
            && fractions.iter().take(4).all(|other| other <= fraction)
    };
    assert!(nodes.iter().zip(&fractions).any(names), "{painted:?}");

    user.click("Time of crop");
    user.fill("size width", "5");
    assert!(user.node("crop").contains("[6, 5]") && user.sees("edited since this was measured"));
    user.click("Close");
    assert!(!user.sees("limits this graph"));
}
