"""Has DALI write the pipelines beside this file, and what it computes for some.

pip install nvidia-dali-cuda130 numpy pillow   # It needs no GPU.
python tests/cli/import/serialize.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from nvidia.dali import fn, math, pipeline_def, types
from nvidia.dali._utils.dali_trace import set_tracing
from PIL import Image

HERE = Path(__file__).resolve().parent
define = pipeline_def(batch_size=5, num_threads=1, device_id=None, seed=5, enable_conditionals=True)


def read(**options: Any) -> Any:
    return fn.readers.file(file_root="photos", name="Reader", **options)


def jitter(low: float, high: float, **options: Any) -> Any:
    return fn.random.uniform(range=[low, high], **options)


def finish(images: Any) -> Any:
    flips = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, mirror=flips, mean=[120], std=[60], dtype=types.FLOAT16)


def imagenet() -> Any:
    files, labels = read(random_shuffle=True, initial_fill=64, pad_last_batch=True)
    crops = fn.decoders.image_random_crop(files, device="mixed", random_area=[0.1, 1.0])
    return finish(fn.resize(crops, resize_x=224, resize_y=224)), labels.gpu()


def augment() -> Any:
    images = fn.decoders.image(read()[0], device="mixed", hw_decoder_load=0.8)
    images = fn.random_resized_crop(images, size=224, interp_type=types.INTERP_TRIANGULAR)
    images = fn.color_twist(images, contrast=jitter(0.6, 1.4), hue=jitter(-18, 18))
    return finish(fn.erase(images, anchor=jitter(0, 160, shape=[2]), shape=[64, 64], axes=[0, 1]))


def mosaic() -> Any:
    tiles = fn.resize(fn.decoders.image(read()[0]).gpu(), size=[32, 32])
    corners = types.Constant(np.array([[0, 0], [0, 32], [32, 0], [32, 32]], np.int32))
    others = fn.random.choice(5, shape=[4])
    canvas = fn.multi_paste(tiles, in_ids=others, out_anchors=corners, output_size=[64, 64])
    zoom = jitter(0.5, 1.5)
    matrix = fn.transforms.scale(scale=fn.stack(zoom, zoom), center=[32, 32])
    matrix = fn.transforms.translation(matrix, offset=jitter(-20, -12, shape=[2]))
    return finish(fn.warp_affine(canvas, matrix=matrix, inverse_map=False, size=[32, 32]))


def random_crop() -> Any:
    return fn.decoders.image_random_crop(read()[0], random_area=[0.1, 0.5])


def lacking() -> Any:
    images = fn.decoders.image(read(shard_id=1, num_shards=2)[0])
    flips = [fn.random.coin_flip(seed=3), fn.random.coin_flip(seed=3)]
    flipped = fn.flip(images, horizontal=flips[0], vertical=flips[1])
    return fn.water(images, ampl_x=2.5), images & 15, fn.normalize(flipped, batch=True)


def exact() -> Any:
    files, labels = read()
    photos = fn.decoders.image(files)
    small = fn.decoders.image_crop(files, crop=[6, 8], crop_pos_x=0.25, output_type=types.BGR)
    if fn.reductions.max(labels) > 0 and not fn.random.coin_flip(probability=0, dtype=types.BOOL):
        chosen = fn.flip(small, vertical=1)
    else:
        chosen = fn.brightness(small, brightness=0.5)
    pasted = fn.multi_paste(
        small,
        in_ids=[4, 0],
        shapes=types.Constant(np.array([[3, 4], [4, 4]], np.int32)),
        out_anchors=types.Constant(np.array([[0, 0], [2, 3]], np.int32)),
        output_size=[7, 7],
    )
    turn = fn.transforms.rotation(angle=fn.reductions.max(labels) * 20.0 + 10, center=[4, 3])
    slant = fn.transforms.shear(angles=[10, 5], center=[1, 2])
    window = fn.transforms.crop(from_start=[1, 2], from_end=[5, 4], to_end=[2, 3])
    matrix = fn.transforms.combine(turn, slant, window, reverse_order=True)
    results = [
        chosen,
        pasted,
        matrix * 100,
        fn.warp_affine(small, turn, fill_value=9),
        math.clamp(small * np.array([0.5, 1, 2], np.float32) - 20, 0, 200) // 2,
        (small // 7 + math.sqrt(small)) * ((small > 60) | (small < 30)),
        photos[2:6, 20:, 1],
        fn.decoders.image_slice(files, [0.25, 0.1], [0.25, 0.2]),
        fn.slice(photos, [2, 3], [4, 5], axes=[0, 1]),
        fn.peek_image_shape(files)[:2] * 10,
        types.Constant(np.array([[10, 20], [30, 40]], np.int32))[fn.reductions.max(labels)],
        fn.hsv(fn.cast(small, dtype=types.FLOAT), value=3),
        fn.one_hot(labels, num_classes=3, on_value=90),
        fn.paste(small, ratio=1.5, paste_x=0.3, fill_value=[1, 20, 40]),
        fn.resize_crop_mirror(photos, resize_shorter=30, crop=[5, 5], mirror=2),
        fn.hue(fn.erase(small, anchor=[1, 2], shape=[2, 3], axes=[1, 0]), hue=30),
        fn.reductions.std_dev(photos, fn.reductions.mean(photos)) + fn.full(3.0, shape=[2]),
    ]
    return tuple(fn.cast(result, dtype=types.FLOAT) for result in results)


def triangular() -> Any:
    photos, kind = fn.decoders.image(read()[0]), types.INTERP_TRIANGULAR
    filters = [{"interp_type": kind}, {"interp_type": kind, "antialias": False}]
    filters += [{"mag_filter": kind, "antialias": False}]
    return tuple(fn.resize(photos, size=[7, 9], **own)[2:5, 2:7] for own in filters)


def coco() -> Any:
    results = []
    for options in [
        {"ltrb": True},
        {"ratio": True, "skip_empty": True, "avoid_class_remapping": True},
        {"skip_empty": True, "include_iscrowd": False, "size_threshold": 3.0},
    ]:
        files = {"file_root": "photos", "annotations_file": "labels.json"}
        results += fn.readers.coco(**files, image_ids=True, **options)[1:]
    return tuple(results)


def write_photos() -> None:
    """Those of `project.rs`."""
    for n, folder in enumerate(["cat", "cat", "dog", "dog", "dog"]):
        y, x = np.mgrid[:20, : 24 + n]
        Path("photos", folder).mkdir(parents=True, exist_ok=True)
        pixels = np.dstack([x * 9, y * 12, x * y + n * 50]).astype(np.uint8)
        Image.fromarray(pixels).save(f"photos/{folder}/{n}.png")


def main() -> None:
    # Or each operator would carry the path of this file.
    set_tracing(enabled=False)
    for function in (imagenet, augment, mosaic, random_crop, lacking, exact, triangular, coco):
        define(function)().serialize(filename=str(HERE / f"{function.__name__}.pb"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_photos()
        samples = [np.ravel(output[n]) for output in define(exact)().run() for n in (0, 4)]
        np.save(HERE / "exact.npy", np.concatenate(samples))
        shutil.copy(HERE / "labels.json", ".")
        for function in (triangular, coco):
            outputs = define(function)().run()
            samples = [[np.ravel(output[n]).tolist() for n in range(5)] for output in outputs]
            (HERE / f"{function.__name__}.json").write_text(json.dumps(samples) + "\n")


if __name__ == "__main__":
    main()
