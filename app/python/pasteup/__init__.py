"""Run an image data pipeline that you designed by eye. For PyTorch, see `pasteup.torch`."""

from pasteup import fn, math, types
from pasteup._define import DefinedPipeline, pipeline_def
from pasteup._native import VERSION, Error, InvalidError, Tensor
from pasteup._nodes import DataNode, Ports
from pasteup._pipeline import Batch, Pipeline

__version__: str = VERSION
__all__ = [
    "Batch",
    "DataNode",
    "DefinedPipeline",
    "Error",
    "InvalidError",
    "Pipeline",
    "Ports",
    "Tensor",
    "fn",
    "math",
    "pipeline_def",
    "types",
]
