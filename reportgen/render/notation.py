"""Printing an expression as MathML, LaTeX, Typst, plain text or Python. No user text ever enters one."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from reportgen.document.blocks import Formula
from reportgen.metrics.expression import Expression, Mean, Number, Operation, Root, Square, Symbol, Total

_SUM, _PRODUCT, _PREFIX, _POWER, _ATOM = range(5)


class Notation(Struct, frozen=True):
    """Templates for `str.format`. Without a `fraction`, division is written in line."""

    number: Callable[[str], str]
    name: Callable[[str], str]
    subscript: str
    operators: Mapping[str, str]
    brackets: str
    square: str
    root: str
    total: str
    fraction: str | None = None
    is_code: bool = False

    def write(self, expression: Expression) -> str:
        return self._written(expression)[0]

    def steps(self, formula: Formula) -> list[str]:
        return [
            self.write(formula.name),
            *(self.operators[relation].format("", self.write(step)) for relation, step in formula.steps),
        ]

    def _operand(self, expression: Expression, binding: int) -> str:
        text, own = self._written(expression)
        return text if own >= binding else self.brackets.format(text)

    def _written(self, expression: Expression) -> tuple[str, int]:
        """The text, and how tightly it binds."""
        match expression:
            case Number(value, shown):
                return self.number(shown or f"{value:g}"), _SUM if value < 0 else _ATOM
            case Symbol(key, name, subscript):
                text = self.name(key if self.is_code else name)
                low = self.name(subscript) if subscript.isalpha() else self.number(subscript)
                return self.subscript.format(text, low) if subscript else text, _ATOM
            case Operation("/", top, bottom) if self.fraction:
                return self.fraction.format(self.write(top), self.write(bottom)), _POWER
            case Operation(operator, left, right):
                binding = _SUM if operator in "+-" else _PRODUCT
                operands = self._operand(left, binding), self._operand(right, binding + (operator in "-/"))
                return self.operators[operator].format(*operands), binding
            case Square(base):
                return self.square.format(self._operand(base, _ATOM)), _POWER
            case Root(radicand):
                return self.root.format(self.write(radicand)), _POWER
            case Total(term):
                return self.total.format(
                    self._operand(term, _ATOM if self.is_code else _POWER)
                ), _ATOM if self.is_code else _PREFIX
            case Mean(term, weight, skip_undefined) if self.is_code:
                values = self._operand(term, _ATOM) + ("" if skip_undefined else ".fillna(0)")
                if weight is None:
                    return f"{values}.mean()", _ATOM
                return f"({self.write(weight)} * {values}).sum() / {self.write(weight)}.sum()", _PRODUCT
        raise TypeError(expression)


def _infix(template: str, **replaced: str) -> dict[str, str]:
    signs = {"+": "+", "-": "−", "*": "×", "/": "÷", "=": "=", "≈": "≈"}
    return {operator: template.replace("?", replaced.get(sign, sign)) for operator, sign in signs.items()}


PLAIN = Notation(str, str, "{}{}", _infix("{} ? {}"), "({})", "{}²", "√({})", "Σ {}")
PYTHON = Notation(
    str,
    str,
    "{}",
    {sign: f"{{}} {sign} {{}}" for sign in "+-*/"},
    "({})",
    "{}**2",
    "np.sqrt({})",
    "{}.sum()",
    is_code=True,
)
MATHML = Notation(
    number="<mn>{}</mn>".format,
    name=lambda name: f"<mtext>{name}</mtext>" if " " in name else f"<mi>{name}</mi>",
    subscript="<msub>{}{}</msub>",
    # A step starts with its relation, which would be spaced as a prefix.
    operators=_infix("{}<mo>?</mo>{}")
    | {sign: f'{{}}<mo lspace="0.5em" rspace="0.5em">{sign}</mo>{{}}' for sign in "=≈"},
    brackets='<mrow><mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo></mrow>',
    square="<msup>{}<mn>2</mn></msup>",
    root="<msqrt>{}</msqrt>",
    total='<mo largeop="false" lspace="0" rspace="0.15em">∑</mo>{}',
    fraction="<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
)
LATEX = Notation(
    number=lambda text: text.replace(",", "{,}").replace("−", "-"),
    name=lambda name: r"\kappa" if name == "κ" else name if len(name) == 1 else rf"\text{{{name}}}",
    subscript="{}_{{{}}}",
    operators=_infix("{} ? {}", **{"−": "-", "×": r"\times", "≈": r"\approx"}),
    brackets="({})",
    square="{}^2",
    root=r"\sqrt{{{}}}",
    total=r"\sum {}",
    fraction=r"\frac{{{}}}{{{}}}",
)
TYPST = Notation(
    number='"{}"'.format,
    name=lambda name: name if len(name) == 1 else f'"{name}"',
    subscript="{}_({})",
    operators=_infix("{} ? {}"),
    brackets="({})",
    square="{}^2",
    root="sqrt({})",
    total="inline(sum) {}",
    fraction="frac({}, {})",
)
