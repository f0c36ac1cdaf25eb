import torch
from pasteup.torch import Loader

loader = Loader("graph.ron", backend="cpu", dtype=torch.float32)
for epoch in range(2):
    for batch in loader:
        print(epoch, batch.sources)
        print("images", batch["images"][0].shape)
        print("labels", batch["labels"][0].shape)
