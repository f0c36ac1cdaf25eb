"""Types and memory formats, as PyTorch and NumPy get them."""

import numpy as np
import pytest
import torch
from pasteup import Pipeline
from pasteup.torch import Loader


def test_bf16_is_pytorchs_bfloat16_and_numpys_float32(graph, backend):
    def images(name):
        options = {"backend": backend, "stack": ["images"], "variables": {"type": name}}
        return next(iter(Pipeline.load(graph, **options)))["images"]

    graph.write_text(graph.read_text().replace("mirror:", "mean: 100, std: 57, mirror:"))
    tensor, expected = images("BF16"), torch.from_dlpack(images("F32")).bfloat16()
    assert tensor.dtype == "bfloat16"
    torch.testing.assert_close(torch.from_dlpack(tensor), expected, rtol=0, atol=0)
    np.testing.assert_array_equal(np.asarray(tensor), expected.float().cpu().numpy(), strict=True)


@pytest.mark.parametrize("last", ["tensor", "crop", "flipped"])
def test_channels_last_gives_the_same_images(graph, backend, last):
    flipped = '"flipped": Flip(input: From("tensor")),' if last == "flipped" else ""
    text = graph.read_text().replace('"luck": Uniform', f'{flipped} "luck": Uniform')
    graph.write_text(text.replace('"images": "tensor"', f'"images": "{last}"'))
    options = {"backend": backend, "stack": ["images"], "ragged": "padded"}
    plain, loader = Loader(graph, **options), Loader(graph, channels_last=True, **options)
    for expected, batch in zip(plain, loader, strict=True):
        for name in ("images", "whole"):
            is_chw = name == "images" and last != "crop"
            assert torch.equal(
                batch[name], expected[name] if is_chw else expected[name].permute(0, 3, 1, 2)
            )
            assert batch[name].is_contiguous(memory_format=torch.channels_last)
        # PyTorch can resize only memory of its own, so only a copy's.
        assert batch["images"].untyped_storage().resizable() == (last == "flipped")
