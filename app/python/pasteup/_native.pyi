from typing import Any, final

VERSION: str

class Error(Exception): ...
class InvalidError(Error): ...

@final
class Tensor:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def layout(self) -> str: ...
    @property
    def device(self) -> str: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...

@final
class Run:
    backend: str
    notes: list[str]
    outputs: list[tuple[str, bool]]
    batches: int
    samples: int
    batch_size: int
    def __init__(self, settings: dict[str, Any]) -> None: ...
    def batch(
        self, number: int, stacked: list[str]
    ) -> tuple[dict[str, Any], list[str], list[bool]]: ...
    def close(self) -> None: ...

def command(call: list[str]) -> int: ...
