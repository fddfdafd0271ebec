"""What the words beside a number say that it is."""

import re
from typing import Literal

Kind = Literal["result", "setting"]

_RESULT = re.compile(
    r"(?:check)?sum|summation|crc|hash|digest|result|answer|solution|output|value|err(?:or)?|diff(?:erence)?|residual"
    r"|norm|rmse?|mse|psnr|ssim|loss|accuracy|energy|score|price|product|dot|integral|mismatch(?:es)?|found|estimate"
)
_SETTING = re.compile(
    r"size|sz|dim(?:ension)?|shape|length|len|width|height|depth|radius|stride|pad(?:ding)?|batch(?:es)?|channel|head"
    r"|iter(?:ation)?|niter|rep(?:eat|etition)?|run|trial|loop|round|epoch|(?:time)?step|warmup|passes|times|cycle"
    r"|seed|tol(?:erance)?|eps(?:ilon)?|threshold|alpha|beta|dt|param(?:eter)?|option|config(?:uration)?|mode|type"
    r"|version|precision|order|grid|tile|threads|blocks|warps|streams|gpus|devices|workgroup|wg|memory|mem|usage"
    r"|[kmgt]i?b|[kmg]?byte|bit|element|elem|item|point|particle|bodies|atom|sample|pixel|node|vertices|edge|rows|cols"
    r"|columns|key|queries|path|layer|feature|token|image|matrix|matrices|vector|array|input|problem|file|nnz|[nmk]"
    r"|n[xyz]|[mg]hz|ops|flop|frame|seq(?:uence)?|bins|cores|capacity|scale|method"
)
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Za-z][a-z]*")
_PREPOSITIONS = frozenset({"of", "over", "for", "in", "at", "after", "on", "per", "with", "from"})


def words(text: str) -> list[str]:
    """In lower case, with identifiers such as `blockSize` and `block_size` taken apart."""
    return [word.lower() for word in _WORD.findall(text)]


def kind_of_word(word: str) -> Kind | None:
    forms = (word, word.removesuffix("s"))
    if any(_RESULT.fullmatch(form) for form in forms):
        return "result"
    return "setting" if any(_SETTING.fullmatch(form) for form in forms) else None


def kind_of(label: str) -> Kind | None:
    """By the label's head: `sum of elements` is a result, and `result size` is a setting."""
    found: Kind | None = None
    for word in words(label):
        if found and word in _PREPOSITIONS:
            break
        found = kind_of_word(word) or found
    return found


def names_result(text: str) -> bool:
    return any(kind_of_word(word) == "result" for word in words(text))


def phrase(pattern: str) -> re.Pattern[str]:
    """Of English words in any case, written with spaces and comments."""
    return re.compile(pattern, re.ASCII | re.IGNORECASE | re.VERBOSE)
