"""The batches of detection trainers, against values worked out by hand and under the real ones."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from pasteup import InvalidError
from pasteup.torch import Loader, Ultralytics
from PIL import Image, ImageDraw

pytestmark = pytest.mark.filterwarnings("error:node")

EXAMPLES = Path(__file__).parents[2] / "examples"
LETTERBOX = 'Letterbox(input: From("photo"), size: [32, 32])'
TENSOR = 'CropMirrorNormalize(input: From("sized"), std: 255, dtype: F16)'


@pytest.fixture
def load(tmp_path, backend):
    """A wide image with a small object on a large one, a tall one with one object, and a bare one."""
    sizes = {"a.png": (64, 32), "b.png": (8, 16), "c.png": (32, 32)}
    for number, (name, size) in enumerate(sizes.items()):
        Image.new("RGB", size, (number, 77, 255)).save(tmp_path / name)
    objects = [(0, 7, [8, 0, 8, 8]), (0, 3, [0, 0, 32, 16]), (1, 7, [2, 4, 4, 12])]
    labels = {
        "images": [
            {"id": number, "file_name": name, "width": width, "height": height}
            for number, (name, (width, height)) in enumerate(sizes.items())
        ],
        "categories": [{"id": id, "name": str(id), "keypoints": ["tip"]} for id in (3, 7)],
        "annotations": [
            {"image_id": image, "category_id": id, "bbox": box, "keypoints": [*box[:2], 2]}
            for image, id, box in objects
        ],
    }
    (tmp_path / "instances.json").write_text(json.dumps(labels))

    def load(
        collate, ports=("boxes",), sized=LETTERBOX, tensor=TENSOR, more="", first="", **options
    ):
        outputs = first + "".join(f'"{port}": "t.{port}", ' for port in ports)
        (tmp_path / "g.ron").write_text(f"""Graph(version: 1, batch_size: 3, nodes: {{
            "files": CocoReader(file_root: "."), "photo": Decode(input: From("files")),
            "sized": {sized}, "tensor": {tensor}, "t": Targets(input: From("tensor")), {more}
        }}, outputs: {{{outputs} "images": "tensor"}})""")
        return Loader(tmp_path / "g.ron", collate=collate, backend=backend, **options)

    return load


def assert_rows(tensor, rows):
    np.testing.assert_allclose(tensor.cpu(), rows, atol=1e-5)


@pytest.mark.parametrize(
    "tensor",
    [
        TENSOR,
        'Flip(input: From("sized"), horizontal: false)',
        'CropMirrorNormalize(input: From("sized"), mean: [1, 2, 3], std: 58)',
    ],
)
@pytest.mark.parametrize("channels_last", [False, True])
def test_ultralytics_gets_bytes_and_flat_rows(load, tensor, channels_last):
    [batch] = load("ultralytics", ["boxes", "image_id"], tensor=tensor, channels_last=channels_last)
    assert (batch["img"].shape, batch["img"].dtype) == ((3, 3, 32, 32), torch.uint8)
    assert batch["img"][:, :, 16, 16].tolist() == [[n, 77, 255] for n in range(3)]
    assert batch["cls"].tolist() == [[1], [0], [1]] and batch["batch_idx"].tolist() == [0, 0, 1]
    assert_rows(batch["bboxes"] * 32, [[6, 10, 4, 4], [8, 12, 16, 8], [16, 20, 8, 24]])
    assert batch["im_file"] == batch.sources == ["a.png", "b.png", "c.png"]
    assert batch["ori_shape"] == [(32, 64), (16, 8), (32, 32)]
    assert batch["ratio_pad"] == [((0.5, 0.5), (0, 8)), ((2, 2), (8, 0)), ((1, 1), (0, 0))]
    assert batch["image_id"].tolist() == [0, 1, 2] and "masks" not in batch


def test_the_graphs_outputs_or_the_task_choose_the_labels(load):
    for loader in (load("ultralytics", ["oriented_boxes"]), load(Ultralytics("obb"))):
        assert_rows(next(iter(loader))["bboxes"][2], [0.5, 0.625, 0.75, 0.25, math.pi / 2])
    [pose] = load("ultralytics", ["keypoints"])
    assert_rows(pose["keypoints"], [[[0.125, 0.25, 2]], [[0, 0.25, 2]], [[0.375, 0.25, 2]]])

    [overlapping] = load("ultralytics", ["masks"])
    assert overlapping["masks"].shape == (3, 8, 8) and not overlapping["masks"][2].any()
    assert overlapping["masks"][0, 2:4, :5].tolist() == [[2, 1, 2, 2, 0], [2, 2, 2, 2, 0]]
    assert overlapping["sem_masks"][0, 2, :3].tolist() == [0, 1, 0]
    [apart] = load(Ultralytics("segment", overlap_mask=False))
    assert apart["masks"].sum((1, 2)).tolist() == [1, 8, 12]
    assert apart["sem_masks"].equal(overlapping["sem_masks"])


def test_ultralytics_finds_the_label_files_rows(load):
    dataset = load("ultralytics").dataset
    assert dataset.im_files == ["a.png", "b.png", "c.png"]
    assert [label["cls"].tolist() for label in dataset.labels] == [[[1], [0]], [[1]], []]
    assert dataset.labels[1]["bboxes"].tolist() == [[0.5, 0.625, 0.5, 0.75]]


def test_detr_gets_padded_images_and_boxes_in_fractions_of_their_own(load):
    halved = 'Resize(input: From("photo"), resize_longer: 16)'
    [batch] = load("detr", ["category_ids", "masks"], halved)
    assert list(batch) == ["pixel_values", "pixel_mask", "labels"]
    pixels, (wide, tall, bare) = batch["pixel_values"], batch["labels"]
    assert (pixels.shape, pixels.dtype) == ((3, 3, 16, 16), torch.float32)
    assert batch["pixel_mask"].equal(pixels[:, 2].long()) and pixels[1, 2].sum() == 16 * 8
    assert [own["class_labels"].tolist() for own in (wide, tall, bare)] == [[7, 3], [7], []]
    assert_rows(tall["boxes"], [[0.5, 0.625, 0.5, 0.75]])
    assert (wide["size"].tolist(), wide["orig_size"].tolist()) == ([8, 16], [32, 64])
    assert wide["masks"].shape == (2, 16, 16)
    assert wide["area"].tolist() == wide["masks"].sum((1, 2)).tolist() == [4, 32]
    assert (tall["image_id"].tolist(), tall["iscrowd"].tolist()) == ([1], [0])


@pytest.mark.parametrize("other", ["photo", "mirrored", "luck"])
def test_the_image_is_the_one_that_the_objects_fit(load, other):
    nodes = {"mirrored": 'Flip(input: From("sized"))', "luck": "Uniform(range: [0, 1])"}
    more = f'"{other}": {nodes[other]}' if other in nodes else ""
    [plain], [batch] = load("detr"), load("detr", more=more, first=f'"other": "{other}",')
    assert list(batch) == [*plain, "other"] and batch["pixel_values"].equal(plain["pixel_values"])


def test_images_of_several_sizes_come_channels_last(load):
    halved = 'Resize(input: From("photo"), resize_longer: 16)'
    [plain], [last] = (load("detr", sized=halved, channels_last=flag) for flag in (False, True))
    assert last["pixel_values"].is_contiguous(memory_format=torch.channels_last)
    assert last["pixel_values"].equal(plain["pixel_values"])


@pytest.mark.parametrize("backend", ["cpu"])
@pytest.mark.parametrize(
    ("collate", "options", "message"),
    [
        ("yolo", {}, '"ultralytics" or "detr"'),
        (Ultralytics("classify"), {}, "`task` is 'classify'"),
        ("ultralytics", {"ports": []}, "needs objects"),
        ("detr", {"ports": ["image_id"]}, "needs objects"),
        ("ultralytics", {"first": '"masks": "t.source_size",'}, "the names .'masks'"),
        ("detr", {"as_tuple": True}, "remove `as_tuple`"),
        ("detr", {"tensor": 'Flip(input: From("sized"))'}, "CropMirrorNormalize"),
        ("ultralytics", {"sized": 'Flip(input: From("photo"))'}, "Letterbox"),
        ("detr", {"more": '"one": Expression(formula: "0 * a", a: From("t.classes"))'}, '"one"'),
    ],
)
def test_what_the_trainer_cannot_take_is_refused(load, collate, options, message):
    with pytest.raises(InvalidError, match=message):
        list(load(collate, **options))


@pytest.mark.parametrize("model", ["yolo26n", "yolo26n-seg", "yolo26n-obb"])
def test_the_ultralytics_example_trains_and_validates(tmp_path, monkeypatch, python, model):
    for split in ("train", "val"):
        for folder in ("images", "labels"):
            (tmp_path / folder / split).mkdir(parents=True)
        for number in range(4):
            corners = [(10 + number, 20), (30, 8), (60, 30 + number), (40, 42)]
            image = Image.new("RGB", (80, 48))
            ImageDraw.Draw(image).polygon(corners, "red")
            image.save(tmp_path / f"images/{split}/{number}.png")
            row = " ".join(f"{x / 80} {y / 48}" for x, y in corners)
            (tmp_path / f"labels/{split}/{number}.txt").write_text(f"{number % 2} {row}")
    (tmp_path / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [a, b]")
    monkeypatch.chdir(tmp_path)
    offline = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(tmp_path)}
    sizes = ["--epochs=2", "--batch=2", "--imgsz=64", f"--project={tmp_path}"]
    script = EXAMPLES / "ultralytics_yolo.py"
    python(script, tmp_path / "data.yaml", f"--model={model}.yaml", *sizes, **offline)
    [results] = tmp_path.rglob("results.csv")
    epochs = list(csv.DictReader(results.read_text().splitlines()))
    assert len(epochs) == 2 and 0 < float(epochs[1]["train/box_loss"]) < 100
    assert any(tmp_path.rglob("labels.jpg"))


def test_the_detr_example_trains(tmp_path, monkeypatch, python):
    import transformers

    backbone = transformers.ResNetConfig(hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1}
    config = transformers.DetrConfig(backbone_config=backbone, **sizes)
    transformers.DetrForObjectDetection(config).save_pretrained(tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    arguments = ["--model=tiny", "--steps=20", "--longest=96"]
    python(EXAMPLES / "detr_trainer.py", *arguments, HF_HUB_OFFLINE="1")
    state = json.loads((tmp_path / "detr/checkpoint-20/trainer_state.json").read_text())
    losses = [row["loss"] for row in state["log_history"]]
    assert len(losses) == 10 and min(losses[5:]) < losses[0]
