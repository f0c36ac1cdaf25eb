"""Run an image data pipeline that you designed by eye. For PyTorch, see `pasteup.torch`."""

from pasteup._native import VERSION, Error, InvalidError, Tensor
from pasteup._pipeline import Batch, Pipeline

__version__: str = VERSION
__all__ = ["Batch", "Error", "InvalidError", "Pipeline", "Tensor"]
