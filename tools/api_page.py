"""Writes docs/api.md from the docstrings of the public names: `python tools/api_page.py`.

Public are the names that `pydiar` exports, the functions of `pydiar.plots`, and the classes and
type aliases that their signatures lead to.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import griffe
from griffe import Attribute, Class, Function, Object

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
INTRODUCTION = """# API

Generated from the docstrings by `python tools/api_page.py`. A name without `pydiar.` is a type that
these functions take or return.
"""
OPAQUE = {"Audio", "FileBytes", "Floats", "Ints", "Model", "Sound", "SpeakerTable"}
"""Types that occur in public signatures, and whose insides may change."""


def public_objects() -> dict[str, Object]:
    """By heading. The source is parsed, and not imported."""
    package = griffe.load("pydiar", search_paths=[ROOT], allow_inspection=False)
    found: dict[str, Object] = {}
    for name, member in package.members.items():
        if isinstance(member, griffe.Alias) and member.target_path.startswith("pydiar."):
            found[f"pydiar.{name}"] = member.final_target
    for function in members(package["plots"]):
        if function.is_function:
            found[function.path] = function
    queue = list(found.values())
    for one in queue:
        for path in _mentioned(one):
            if path.startswith("pydiar.") and path.rpartition(".")[2] not in OPAQUE:
                other = package[path.removeprefix("pydiar.")]
                other = other.final_target if other.is_alias else other
                if not other.name.startswith("_") and other not in queue:
                    found[other.name] = other
                    queue.append(other)
    return dict(sorted(found.items(), key=_order))


def _order(item: tuple[str, Object]) -> tuple[bool, bool, str]:
    heading, one = item
    return one.is_class, not heading.startswith("pydiar."), heading


def members(parent: Object) -> list[Object]:
    """The public ones that it defines itself. A constructor counts if it has a docstring."""
    return [
        one
        for name, one in parent.members.items()
        if isinstance(one, Object)
        and (not name.startswith("_") or (name == "__init__" and one.has_docstring))
    ]


def _mentioned(one: Object) -> Iterator[str]:
    """The full paths of the names in its annotations."""
    if isinstance(one, Function):
        expressions = [one.returns, *(parameter.annotation for parameter in one.parameters)]
    elif isinstance(one, Attribute):
        expressions = [one.value if _is_type_alias(one) else _type_of(one)]
    else:
        expressions = []
        for member in members(one):
            yield from _mentioned(member)
    for expression in expressions:
        if isinstance(expression, griffe.Expr):
            names = expression.iterate(flat=True)
            yield from (name.canonical_path for name in names if isinstance(name, griffe.ExprName))


def _type_of(field: Attribute) -> str | griffe.Expr | None:
    """Its annotation, or the class that it is made by, as in `self.people = People(...)`."""
    if field.annotation is None and isinstance(field.value, griffe.ExprCall):
        maker = field.value.function
        return maker if re.fullmatch(r"[A-Z]\w+", str(maker)) else None
    return field.annotation


def _is_type_alias(one: Attribute) -> bool:
    return one.parent is not None and one.parent.is_module


def sections(one: Object) -> list[griffe.DocstringSection]:
    return one.docstring.parse("google", warnings=False) if one.docstring else []


def parameters(function: Function) -> list[griffe.Parameter]:
    return [one for one in function.parameters if one.name not in ("self", "cls")]


def _signature(name: str, function: Function) -> str:
    words: list[str] = []
    for one in parameters(function):
        if one.kind is griffe.ParameterKind.var_keyword:
            words.append(f"**{one.name}")
        elif one.kind is griffe.ParameterKind.var_positional:
            words.append(f"*{one.name}")
        else:
            starred = any(word.startswith("*") for word in words)
            words += ["*"] * (one.kind is griffe.ParameterKind.keyword_only and not starred)
            words.append(one.name if one.default is None else f"{one.name}={one.default}")
    result = "" if str(function.returns) == "None" else f" -> {function.returns}"
    return f"`{name}({', '.join(words)}){result}`"


def _item(name: object, kind: object, text: str) -> str:
    head = f"- `{name}`" + (f" (`{kind}`)" if kind else "")
    return f"{head}: {_one_line(text)}" if text else head


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _docstring(one: Object) -> Iterator[str]:
    """Its paragraphs, in Markdown."""
    for section in sections(one):
        if isinstance(section, griffe.DocstringSectionParameters):
            yield "\n".join(_item(p.name, p.annotation, p.description) for p in section.value)
        elif isinstance(section, griffe.DocstringSectionAttributes):
            yield "\n".join(_item(a.name, a.annotation, a.description) for a in section.value)
        elif isinstance(section, griffe.DocstringSectionReturns | griffe.DocstringSectionYields):
            text = _one_line(" ".join(item.description for item in section.value))
            yield f"**{section.kind.value.title()}:** {text}"
        elif isinstance(section, griffe.DocstringSectionRaises | griffe.DocstringSectionWarns):
            title = f"**{section.kind.value.title()}:**"
            yield "\n".join(
                [title, *(_item(e.annotation, "", e.description) for e in section.value)]
            )
        elif isinstance(section, griffe.DocstringSectionText):
            yield re.sub(r"(?<=\S)\n(?=\S)(?!- )", " ", section.value)
        else:
            raise ValueError(f"{one.path}: the page has no form for a {section.kind.value} section")


def _class(name: str, one: Class) -> Iterator[str]:
    if bases := [f"`{base}`" for base in one.bases if str(base) not in ("NamedTuple", "TypedDict")]:
        yield f"A subclass of {' and '.join(bases)}."
    yield from _docstring(one)
    own = members(one)
    yield "\n".join(
        _item(field.name, _type_of(field), field.docstring.value if field.docstring else "")
        for field in own
        if isinstance(field, Attribute) and (_type_of(field) or field.docstring)
    )
    for method in own:
        if isinstance(method, Function):
            called = name if method.name == "__init__" else f"{one.name}.{method.name}"
            yield f"### {called}"
            yield _signature(called, method)
            yield from _docstring(method)


def page() -> str:
    paragraphs, aliases = [INTRODUCTION.rstrip()], []
    for name, one in public_objects().items():
        if isinstance(one, Function):
            paragraphs += f"## {name}", _signature(name, one), *_docstring(one)
        elif isinstance(one, Class):
            paragraphs += f"## {name}", *_class(name, one)
        elif isinstance(one, Attribute):
            aliases.append(_item(name, one.value, one.docstring.value if one.docstring else ""))
    paragraphs += "## Type aliases", "\n".join(aliases)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
