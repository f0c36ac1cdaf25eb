"""Counts the photographs to which a pretrained model gives the same top class through
`example:imagenet-val` as through torchvision's validation pipeline.

pip install timm
python benches/top_class.py photos
"""

import argparse
from pathlib import Path

import timm
import torch
from pasteup.torch import Loader
from PIL import Image
from torchvision import transforms

REFERENCE = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("photos", type=Path, help="a folder of photographs, or of class folders")
    parser.add_argument("--model", default="resnet18.a1_in1k", help="as timm names it")
    parser.add_argument("--backend", default="cpu", choices=["cpu", "cuda", "wgpu"])
    arguments = parser.parse_args()

    model = timm.create_model(arguments.model, pretrained=True).eval()
    options = {"backend": arguments.backend, "device": "cpu", "batch_size": 16}
    same, count, furthest = 0, 0, 0.0
    for batch in Loader("example:imagenet-val", data=arguments.photos, **options):
        photos = (Image.open(arguments.photos / source).convert("RGB") for source in batch.sources)
        ours, theirs = batch["images"].float(), torch.stack([*map(REFERENCE, photos)])
        with torch.inference_mode():
            agree = model(ours).argmax(1) == model(theirs).argmax(1)
        for source, agrees in zip(batch.sources, agree.tolist(), strict=True):
            if not agrees:
                print(f"{source}: the classes differ")
        same, count = same + int(agree.sum()), count + len(agree)
        furthest = max(furthest, float((ours - theirs).abs().max()))
    print(f"{same} of {count} have the same top class; the inputs differ by at most {furthest:.4f}")


if __name__ == "__main__":
    main()
