use super::{CLASSES, COUNT, KEYPOINTS, Scene, class_of, compose, render, sketch};

type Corner = [f32; 2];

fn edges(outline: &[Corner]) -> impl Iterator<Item = (Corner, Corner)> {
    outline.iter().copied().zip(outline.iter().copied().cycle().skip(1))
}

/// Twice the signed area of a triangle.
fn turn(a: Corner, b: Corner, c: Corner) -> f32 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn area(outline: &[Corner]) -> f32 {
    edges(outline).map(|(a, b)| turn(outline[0], a, b)).sum::<f32>().abs() / 2.0
}

fn contains(outline: &[Corner], p: Corner) -> bool {
    let crosses = |&(a, b): &(Corner, Corner)| {
        (a[1] > p[1]) != (b[1] > p[1]) && (turn(a, b, p) > 0.0) == (b[1] > a[1])
    };
    edges(outline).filter(crosses).count() % 2 == 1
}

fn crosses_itself(outline: &[Corner]) -> bool {
    let parts = |(a, b), (c, d)| turn(a, b, c) * turn(a, b, d) < 0.0;
    edges(outline).enumerate().any(|(index, one)| {
        edges(outline).skip(index + 2).any(|other| parts(one, other) && parts(other, one))
    })
}

#[test]
fn classes_are_sorted_and_balanced() {
    assert!(CLASSES.is_sorted());
    for class in 0..CLASSES.len() {
        assert_eq!((0..COUNT).filter(|&index| class_of(index) == class).count(), 32);
    }
}

#[test]
fn a_scene_depends_only_on_its_index() {
    let first = render(3);
    assert!(first != render(11));
    assert!(first == render(3));
    assert!(render(usize::MAX) == render(COUNT - 1));
}

#[test]
fn every_scene_is_soundly_annotated() {
    for index in 0..COUNT {
        let Scene { width, height, rgb, objects } = render(index);
        assert!((240..=480).contains(&width) && (240..=480).contains(&height));
        assert_eq!(rgb.len(), width * height * 3);
        assert!(
            rgb.chunks(3).all(|pixel| pixel.iter().any(|&level| level > 4)),
            "scene {index} has a gap"
        );
        assert_eq!(sketch(index).objects, objects, "scene {index}");
        assert!((1..=5).contains(&objects.len()));
        for object in &objects {
            let (outline, name) = (&object.outline, CLASSES[object.class]);
            let in_image = |&[x, y]: &Corner| {
                (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y)
            };
            assert!(outline.iter().all(in_image), "scene {index}: {name} leaves the image");
            assert!(!crosses_itself(outline), "scene {index}: {name} crosses itself");
            for (&point, label) in object.keypoints.iter().zip(KEYPOINTS) {
                assert!(contains(outline, point), "scene {index}: {label} is outside {name}");
            }
            let [_, top, bottom, left, right] = object.keypoints;
            assert!(top[1] < bottom[1] && left[0] < right[0], "scene {index}: {name} is reversed");
        }
        let mut sizes: Vec<_> = objects.iter().map(|o| (area(&o.outline), o.class)).collect();
        sizes.sort_by(|a, b| b.0.total_cmp(&a.0));
        assert_eq!(sizes[0].1, class_of(index), "scene {index}");
        assert!(sizes.get(1).is_none_or(|next| sizes[0].0 > 1.5 * next.0), "scene {index}");
    }
}

#[test]
fn outlines_hold_exactly_the_painted_pixels() {
    for index in 0..CLASSES.len() {
        let (mut canvas, figures) = compose(index);
        for figure in &figures {
            let before = canvas.to_bytes();
            figure.paint_on(&mut canvas);
            let after = canvas.to_bytes();
            let outline = figure.annotation().outline;
            let (mut inside, mut inside_unchanged) = (0, 0);
            for (pixel, (old, new)) in before.chunks(3).zip(after.chunks(3)).enumerate() {
                let (x, y) = ((pixel % canvas.width) as f32, (pixel / canvas.width) as f32);
                let covered = |[dx, dy]: Corner| contains(&outline, [x + dx, y + dy]);
                if covered([0.5, 0.5]) {
                    inside += 1;
                    inside_unchanged += usize::from(old == new);
                } else if old != new {
                    let grazed = (0..121)
                        .any(|n| covered([n % 11, n / 11].map(|t| t as f32 / 10.0)))
                        || outline.iter().any(|p| p.map(f32::floor) == [x, y]);
                    assert!(grazed, "scene {index}: paint outside the outline at ({x}, {y})");
                }
            }
            // A pixel may match its background by chance.
            assert!(inside_unchanged * 200 <= inside, "scene {index}: unpainted pixels");
        }
    }
}

#[test]
fn no_drawing_is_cut_off_by_its_sheet() {
    for index in 0..COUNT {
        for figure in compose(index).1 {
            let (pose, reach) = (figure.placement.pose, figure.placement.thing.reach());
            let slack = 0.5 / pose.scale();
            for p in figure.outline.iter().map(|&p| pose.to_local(p)) {
                let fits = p.x.abs() < reach.x + slack && p.y.abs() < reach.y + slack;
                assert!(fits, "scene {index}: {p:?} is out of reach");
            }
        }
    }
}
