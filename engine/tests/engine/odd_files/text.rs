//! Text as editors and labelling tools save it.

use super::*;

/// The text with each byte-order mark and line ending, and with blank lines.
fn savings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}\n{text}\n\n").replace('\n', "\r\n\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let padded = format!("\n{}\t\n", text.replace('\n', " \n \n"));
    [
        text.into(),
        padded.into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

const COCO: &str = "{\"images\":\t[{\"id\": \"7\", \"file_name\": \"é a.png\", \"height\": 8.0, \"width\": 1.6e1}],
\t\"categories\": [{\"id\": 0}, {\"id\": \"1\", \"flip_idx\": [\"0\"]}],
\t\"annotations\": [{\"image_id\": 7.0, \"category_id\": 1.0, \"iscrowd\": \"0\", \"bbox\": [\"4\", 2E0, 0.8e+1, \"4.0\"]}]}";

const VOC: &str = "<?xml version=\"1.0\"?>\n<annotation>\n\t<size><width>16.0</width><height>\"8\"</height></size>
\t<object><name>b</name><difficult>0.0</difficult>
\t\t<bndbox><xmin>\n5.0\n</xmin><ymin>\"3\"</ymin><xmax>1.2e1</xmax><ymax>'6'</ymax></bndbox></object>
\t<object><name>a</name><difficult>1.0</difficult>
\t\t<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></object>\n</annotation>";

const YOLO: [(&str, &str); 3] = [
    ("data.yaml", "train:\ttrain.txt\nnc: \"2\"\nnames:\n\t0: 7\n\t1.0: é"),
    ("train.txt", "images/é a.png"),
    ("labels/é a.txt", "1.0\t5e-1  \"0.5\" '.5' +5.0E-01"),
];

#[test]
fn every_label_format_reads_the_same_however_it_was_saved() {
    let backends = backends();
    for (reader, files) in [
        (r#"CocoReader(file_root: ".")"#, &[("a.json", COCO)][..]),
        (
            r#"VocReader(file_root: ".", image_set: "set.txt", difficult_as_crowd: true)"#,
            &[("é a.xml", VOC), ("set.txt", "é a")],
        ),
        (r#"YoloReader(path: ".")"#, &YOLO),
    ] {
        let folder = Folder::new();
        folder.png("images/é a.png", [8, 16], 0);
        for saving in 0..5 {
            files.iter().for_each(|(name, text)| folder.write(name, &savings(text)[saving]));
            for &backend in &backends {
                let batches = run(&with_objects(&folder, reader), on(backend));
                let case = format!("{reader}, saving {saving}, {backend}");
                assert_eq!(
                    values(&samples(&batches, "t.boxes")[0]),
                    [4.0, 2.0, 12.0, 6.0],
                    "{case}"
                );
                assert_eq!(firsts(&batches, "t.category_ids"), [1.0], "{case}");
            }
        }
    }
}

#[test]
fn a_file_list_reads_the_same_however_it_was_saved() {
    let folder = Folder::of_images(&["é a.png", "b.png"]);
    let nodes = r#""files": FileReader(file_list: "list.txt"), "x": Decode(input: From("files"))"#;
    for saved in savings("é a.png\t1.0\nb.png  \"2\"\nb.png 3e0") {
        folder.write("list.txt", saved);
        let listing = listing_of(&folder.graph(nodes, &["x", "files.label"]));
        assert_eq!(listing, ["é a.png 1 0", "b.png 2 1", "b.png 3 1"]);
    }
}

#[test]
fn a_file_list_from_windows_finds_its_files() {
    let folder = Folder::of_images(&["cat/a.png"]);
    folder.write("list.txt", "cat\\a.png 4\r\n");
    let nodes = r#""files": FileReader(file_list: "list.txt"), "x": Decode(input: From("files"))"#;
    assert_eq!(listing_of(&folder.graph(nodes, &["x", "files.label"])), ["cat/a.png 4 0"]);
}

#[test]
fn a_graph_reads_the_same_however_it_was_saved() {
    let folder = Folder::of_images(&["a.png"]);
    let text = "Graph(\n\tversion:\t1.0, seed: 1e3, batch_size: \"4\",\n\tnodes: {\n\"files\": FileReader(files: \"a.png\", labels: [1.0]),
        \"photo\": Decode(input: From(\"files\")), // A comment.\n\"x\": Resize(input: From(\"photo\"), size: [2.0, 0.3e1])},
        outputs: {\"x\": \"x\", \"label\": \"files.label\"})";
    for saved in &savings(text)[..3] {
        folder.write("graph.ron", saved);
        let graph = Graph::load(folder.path().join("graph.ron")).unwrap();
        assert_eq!((graph.seed, graph.batch_size), (1000, 4));
        let batches = run(&graph, cpu());
        assert_eq!(
            (test_images(&batches, "x")[0].size, firsts(&batches, "label")),
            ([2, 3, 3], vec![1.0])
        );
    }
}

#[test]
fn the_nan_of_pythons_json_spoils_no_file_where_it_is_not_read() {
    let folder = Folder::of_images(&["NaN.png"]);
    folder.write(
        "a.json",
        r#"{"info": "\"", "images": [{"id": 1, "file_name": "NaN.png"}], "categories": [{"id": 1}], "annotations":
        [{"area": NaN, "score": [-Infinity, Infinity], "image_id": 1, "category_id": 1, "bbox": [1, 1, 2, 2]}]}"#,
    );
    let batches = run(&with_objects(&folder, r#"CocoReader(file_root: ".")"#), cpu());
    assert_eq!(values(&samples(&batches, "t.boxes")[0]), [1.0, 1.0, 3.0, 3.0]);
}
