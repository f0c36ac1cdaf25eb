"""Trains an Ultralytics model to detect, segment or find oriented boxes, on a YOLO data set.

pip install ultralytics
python examples/ultralytics_yolo.py data.yaml --model yolo26n.pt
python examples/ultralytics_yolo.py data.yaml --model yolo26n-seg.pt
python examples/ultralytics_yolo.py data.yaml --model yolo26n-obb.pt
"""

import argparse
from pathlib import Path
from typing import Any

from pasteup.torch import Loader, Ultralytics
from ultralytics.models.yolo import YOLO


def get_dataloader(trainer: Any, _: str, batch_size: int, rank: int, mode: str) -> Loader:
    graph, settings = Path(__file__).with_name(f"yolo-{mode}.ron"), trainer.args
    close = {"close": max(1, settings.epochs - settings.close_mosaic)} if mode == "train" else {}
    variables = {"data": trainer.data["yaml_file"], "side": settings.imgsz} | close
    collate = Ultralytics(settings.task, settings.overlap_mask)
    return Loader(graph, variables=variables, batch_size=batch_size, collate=collate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a data.yaml")
    parser.add_argument("--model", default="yolo26n.pt")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--imgsz", type=int, default=640)
    parser.add_argument("--project", help="where the results go")
    settings = vars(parser.parse_args())

    model = YOLO(settings.pop("model"))
    stock = model.task_map[str(model.task)]["trainer"]
    # A resumed trainer doesn't tell its loader the epoch.
    model.add_callback("on_train_epoch_start", lambda it: it.train_loader.set_epoch(it.epoch))
    model.train(trainer=type("Trainer", (stock,), {"get_dataloader": get_dataloader}), **settings)


if __name__ == "__main__":
    main()
