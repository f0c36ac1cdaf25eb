"""Arithmetic that is gathered into the formula of one Expression node."""

from dataclasses import dataclass

INPUTS = "abcdefgh"
#: The largest formula for one node, which stays within the engine's limits.
MAX_CHARACTERS, MAX_DEPTH = 900, 28

#: Operator precedence, as in Python.
COMPARISON, SIGN, POWER, ATOM = 4, 7, 8, 9
BINDINGS = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6, "**": POWER}


@dataclass(frozen=True)
class Formula:
    #: The formula's text, with `{}` for each of `wires`.
    template: str
    wires: tuple[str, ...] = ()
    binding: int = ATOM
    depth: int = 0

    @staticmethod
    def wire(wire: str) -> "Formula":
        return Formula("{}", (wire,))

    @staticmethod
    def number(number: float) -> "Formula":
        text = repr(int(number) if isinstance(number, int) else float(number))
        return Formula(text, binding=SIGN if text.startswith("-") else ATOM, depth=1)

    @staticmethod
    def call(name: str, operands: list["Formula"]) -> "Formula":
        """Applies a named function, or a unary or binary operator, to the operands."""
        if name.isalnum() and name not in BINDINGS:
            binding, text = ATOM, f"{name}({', '.join(one.template for one in operands)})"
        elif len(operands) == 1:
            binding, text = SIGN, name + operands[0]._bound(SIGN)
        else:
            binding = BINDINGS.get(name, COMPARISON)
            left = operands[0]._bound(binding + (binding in (COMPARISON, POWER)))
            text = f"{left} {name} {operands[1]._bound(binding + 1)}"
        wires = tuple(wire for operand in operands for wire in operand.wires)
        return Formula(text, wires, binding, max(operand.depth for operand in operands) + 2)

    def _bound(self, binding: int) -> str:
        return self.template if self.binding >= binding else f"({self.template})"

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(self.wires))

    def fits(self) -> bool:
        return (
            len(self.inputs) <= len(INPUTS)
            and len(self.template) <= MAX_CHARACTERS
            and self.depth <= MAX_DEPTH
        )

    def __str__(self) -> str:
        return self.template.format(*(INPUTS[self.inputs.index(wire)] for wire in self.wires))
