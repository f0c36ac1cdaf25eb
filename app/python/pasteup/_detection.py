"""The batches of detection trainers: Ultralytics' and those of DETR in Hugging Face's transformers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import torch

from pasteup._native import Graph, InvalidError

#: The prefix of the outputs that `Graph.for_detection` adds.
PREFIX = "collate-"

#: One tensor a sample for each port of Targets, and the CHW images under "image".
Ports: TypeAlias = dict[str, Any]


def _instance_ports(graph: Graph) -> set[str]:
    """The graph's instance ports. Without any, a detector would train on background alone."""
    if not graph.instance_ports:
        raise InvalidError(
            "`collate` needs objects; give the `boxes` of a Targets node as an output"
        )
    return set(graph.instance_ports)


@dataclass(frozen=True)
class Ultralytics:
    """`collate="ultralytics"`, with the trainer's settings of the same names.

    Without a `task`, the graph's outputs decide it: oriented boxes, masks, keypoints or only boxes.
    """

    task: Literal["detect", "segment", "pose", "obb"] | None = None
    overlap_mask: bool = True
    #: Fields that the trainer reads whenever a batch has them.
    optional: ClassVar[set[str]] = {"masks", "sem_masks", "keypoints"}

    def rewire(self, graph: Graph) -> Graph:
        given = _instance_ports(graph)
        masks = "instance_map" if self.overlap_mask else "masks"
        by_task = {
            "detect": "boxes",
            "segment": masks,
            "pose": "keypoints",
            "obb": "oriented_boxes",
        }
        if self.task is None:
            wanted = {masks if port in ("masks", "instance_map") else port for port in given}
            ports = wanted & set(by_task.values())
        elif self.task in by_task:
            ports = {by_task[self.task]}
        else:
            raise InvalidError(f"`task` is {self.task!r}, but must be one of {list(by_task)}")
        ports |= {"boxes", "classes", "source_size", "source_from_output"}
        # The trainer divides by 255 itself, and its models' masks have a stride of 4.
        return graph.for_detection(sorted(ports), 4, True)

    def __call__(self, ports: Ports, sources: list[str]) -> dict[str, Any]:
        images, classes = ports["image"], ports["classes"]
        if len({image.shape for image in images}) > 1:
            raise InvalidError(
                "Ultralytics needs images of one size; end the graph with a Letterbox"
            )
        slots = [torch.full_like(own, slot) for slot, own in enumerate(classes)]
        batch = {
            "img": _stacked(images),
            "cls": torch.cat(classes).float()[:, None],
            "bboxes": torch.cat(ports["oriented_boxes" if "oriented_boxes" in ports else "boxes"]),
            "batch_idx": torch.cat(slots).float(),
            "im_file": sources,
            "ori_shape": list(map(tuple, ports["source_size"].tolist())),
            "resized_shape": [tuple(image.shape[1:]) for image in images],
            "ratio_pad": list(map(_ratio_and_pad, ports["source_from_output"].tolist())),
        }
        if "keypoints" in ports:
            batch["keypoints"] = torch.cat(ports["keypoints"])
        if "instance_map" in ports:
            batch["masks"] = _stacked(ports["instance_map"])
            batch["sem_masks"] = _class_maps(ports["instance_map"], classes)
        if "masks" in ports:
            batch["masks"] = torch.cat(ports["masks"])
            batch["sem_masks"] = _class_maps(list(map(_instance_map, ports["masks"])), classes)
        return batch


def _stacked(samples: Any) -> torch.Tensor:
    return samples if isinstance(samples, torch.Tensor) else torch.stack(samples)


def _ratio_and_pad(source_from_output: list[list[float]]) -> tuple[tuple[float, float], ...]:
    """The gains of y and x, and the padding of x and y, by which validation undoes a letterbox."""
    (across, _, left), (_, down, top), _ = source_from_output
    # A quarter turn has no such gains, and training never asks for them.
    gain_x, gain_y = (1 / step if step else float("nan") for step in (across, down))
    return (gain_y, gain_x), (-left * gain_x, -top * gain_y)


def _instance_map(masks: torch.Tensor) -> torch.Tensor:
    """Each pixel's smallest instance, counted from 1."""
    numbers = masks.new_zeros(masks.shape[1:], dtype=torch.int64)
    for row in masks.sum((1, 2)).argsort(descending=True, stable=True).tolist():
        numbers.masked_fill_(masks[row].bool(), row + 1)
    return numbers


def _class_maps(maps: Sequence[torch.Tensor], classes: list[torch.Tensor]) -> torch.Tensor:
    """Each pixel's class. The background is 0 here; the trainer recognises it by the masks."""
    tables = (torch.nn.functional.pad(own, (1, 0)).float() for own in classes)
    return torch.stack([table[numbers] for table, numbers in zip(tables, maps, strict=True)])


@dataclass(frozen=True)
class Detr:
    """`collate="detr"`."""

    optional: ClassVar[set[str]] = set()

    def rewire(self, graph: Graph) -> Graph:
        given = _instance_ports(graph)
        labels = "category_ids" if "category_ids" in given and "classes" not in given else "classes"
        ports = {labels, "boxes", "is_crowd", "image_id", "source_size"}
        return graph.for_detection(sorted(ports | (given & {"masks"})), 1, False)

    def __call__(self, ports: Ports, sources: list[str]) -> dict[str, Any]:
        images = ports["image"]
        if not images[0].is_floating_point():
            raise InvalidError(
                "DETR needs normalised images; end the graph with CropMirrorNormalize"
            )
        sizes = [image.shape[1:] for image in images]
        canvas = tuple(map(max, zip(*sizes, strict=True)))
        is_stacked = isinstance(images, torch.Tensor)
        pixels = images if is_stacked else torch.stack([_padded(own, canvas) for own in images])
        pixel_mask = pixels.new_zeros((len(images), *canvas), dtype=torch.int64)
        size_rows = torch.tensor(sizes).to(pixels.device, non_blocking=True)
        labels = []
        for slot, (height, width) in enumerate(sizes):
            pixel_mask[slot, :height, :width] = 1
            boxes = ports["boxes"][slot]
            labels.append(
                {
                    "class_labels": ports["classes" if "classes" in ports else "category_ids"][
                        slot
                    ],
                    "boxes": boxes,
                    "area": boxes[:, 2] * boxes[:, 3] * (height * width),
                    "iscrowd": ports["is_crowd"][slot].long(),
                    "image_id": ports["image_id"][slot : slot + 1],
                    "size": size_rows[slot],
                    "orig_size": ports["source_size"][slot].long(),
                }
            )
            if "masks" in ports:
                masks = ports["masks"][slot]
                if masks.shape[1:] != (height, width):
                    raise InvalidError("DETR needs masks of the image's size; remove `mask_stride`")
                labels[-1]["masks"] = _padded(masks, canvas)
        return {"pixel_values": pixels, "pixel_mask": pixel_mask, "labels": labels}


def _padded(planes: torch.Tensor, canvas: tuple[int, ...]) -> torch.Tensor:
    """Pads the planes to the canvas's size, with zeros below and to the right."""
    below, right = (full - own for full, own in zip(canvas, planes.shape[1:], strict=True))
    return torch.nn.functional.pad(planes, (0, right, 0, below))


def named(collate: str | Ultralytics | None) -> Ultralytics | Detr | None:
    if collate is None or isinstance(collate, Ultralytics):
        return collate
    if collate not in ("ultralytics", "detr"):
        raise InvalidError(f'`collate` is {collate!r}, but must be "ultralytics" or "detr"')
    return Detr() if collate == "detr" else Ultralytics()
