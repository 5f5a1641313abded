"""Does an answer's sums and date arithmetic exactly, since a model's own are often a little out."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from erstwhile.core.errors import InvalidInputError, ModelError

_LONGEST = 4000
_TO_FILL = re.compile(r"\{=([^{}]*)\}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def filled_in(text: str) -> str:
    """With the result of each {=expression} in its place."""
    try:
        return _TO_FILL.sub(lambda match: work_out(match[1]), text)
    except InvalidInputError:
        raise ModelError(
            "The model's answer held a sum that can't be worked out, so it was dropped."
        ) from None


def work_out(expression: str) -> str:
    """Numbers with + - * / and brackets. A date less a date is days, and a date plus days is a date."""
    plain = _THOUSANDS.sub("", _DATE.sub(r"'\g<0>'", re.sub("[$€£¥]", "", expression))).strip()
    try:
        if len(plain) > _LONGEST:
            raise ValueError
        value = _value(ast.parse(plain, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, KeyError, ArithmeticError, RecursionError, MemoryError):
        raise InvalidInputError(
            "Only numbers and YYYY-MM-DD dates with + - * / and brackets can be worked out."
        ) from None
    if isinstance(value, date):
        return f"{value:%A %Y-%m-%d}"
    return (
        f"{value:,.0f}"
        if value == value.to_integral_value()
        else f"{value:,.2f}"
        if abs(value) >= Decimal("0.1")
        else f"{value:.2g}"
    )


def _value(node: ast.expr) -> Decimal | date:
    match node:
        case ast.Constant(value=str(day)):
            return date.fromisoformat(day)
        case ast.Constant(value=int(number) | float(number)):
            return +Decimal(str(number))
        case ast.UnaryOp(op=ast.USub()):
            return _combined(ast.Sub(), Decimal(0), _value(node.operand))
        case ast.BinOp():
            return _combined(node.op, _value(node.left), _value(node.right))
    raise ValueError


def _combined(how: ast.operator, left: Decimal | date, right: Decimal | date) -> Decimal | date:
    apply = _OPERATORS[type(how)]
    if isinstance(left, date) and isinstance(right, date):
        return Decimal(apply(left, right).days)
    result: Decimal | date = (
        apply(left, timedelta(int(right)))
        if isinstance(left, date) and isinstance(right, Decimal)
        else apply(left, right)
    )
    return result
