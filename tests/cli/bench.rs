//! `pasteup bench` reports. How fast anything is doesn't matter here.

use crate::project::Project;
use serde_json::Value;

#[test]
fn json_is_one_line_for_a_workload_or_a_graph() {
    let project = Project::new();
    for (workload, flags) in [
        ("imagenet", "--set data=photos --batch-size 2"),
        ("mosaic", "--set data=photos --batch-size 1"),
        ("timm", "--set data=photos --batch-size 2"),
        ("mosaic-boxes", "--batch-size 1"),
        ("augment", "--batch-size 2"),
        ("paste4", "--batch-size 2"),
        ("paste64", "--batch-size 2"),
        // More slots than 64 laps of the five photographs would fill.
        ("graph.ron", "--batch-size 330"),
    ] {
        let call = format!("bench {workload} {flags} --backend cpu --threads 2 --seconds 0 --json");
        let line = project.call(&call).succeeds().stdout;
        assert_eq!(line.lines().count(), 1);
        let report: Value = line.parse().unwrap();
        assert_eq!(report["workload"], workload);
        assert_eq!(report["backend"], "cpu");
        assert_eq!(report["threads"], 2);
        assert!(report["images_per_s"].as_f64().unwrap() > 0.0);
        assert!(report.get("kernel_us").is_none() && report["limited_by"].is_string());
        assert_eq!(report["peak_host_mb"].is_u64(), cfg!(target_os = "linux"));
    }
}

#[test]
fn a_bad_file_fails_the_measurement() {
    let project = Project::new();
    project.write("photos/cat/1.png", "not an image");
    project.call("bench graph.ron --backend cpu --seconds 0").fails(1, &["1.png"]);
}

#[test]
fn operators_are_timed_one_by_one() {
    let project = Project::new();
    let flags = "--set data=photos --set size=[200,200] --batch-size 4 --backend cpu --seconds 0";
    let lines = project.call(&format!("bench {flags} --json --operators")).succeeds().stdout;
    let reports = Vec::from_iter(lines.lines().map(|line| line.parse::<Value>().unwrap()));
    assert!(reports.iter().all(|report| report["us_per_image"].as_f64() > Some(0.0)));
    for name in ["Resize", "Clahe", "MedianBlur", "MixUp"] {
        assert!(reports.iter().any(|report| report["operator"] == name), "{name}");
    }
    let named = |call: &str| project.call(&format!("bench {flags} --operators {call}"));
    named("Flip MedianBlur(window_size:5)").prints(&["us_per_image", "MedianBlur(window_size:5)"]);
    named("MedianBlur(window_size:4)").fails(2, &["`window_size`"]);
    named("Clehe").fails(2, &["did you mean `Clahe`?"]);
    named("CoinFlip").fails(2, &["CoinFlip takes no image"]);
}
