"""The Python reference, written from each function's signature and docstring."""

import inspect
import re
import tomllib
from functools import cached_property
from itertools import groupby
from pkgutil import resolve_name
from types import UnionType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from companion import content

PROPERTIES = (property, cached_property)
ARGUMENTS = re.compile(r"(?m)^(?:Args|Attributes):\n((?: {4}.*\n?)+)")


def api(module_name: str, *names: str) -> str:
    """An entry for each of `names` in a module, or else for all that it offers."""
    members = offered(module_name, *names)
    return "\n\n".join(entry(whole_name(module_name, n), members[n]) for n in members)


def whole_name(module_name: str, name: str) -> str:
    """A name as the chapters write it, such as growth.fit or nuts.sample."""
    return re.sub(r"^companion\.(inference\.)?", "", f"{module_name}.{name}")


def offered(module_name: str, *names: str) -> dict[str, Any]:
    """The public functions and classes of a module, or those that are named."""
    module = resolve_name(module_name)
    own = [
        name
        for name, member in vars(module).items()
        if name[0] != "_" and getattr(member, "__module__", None) == module_name
    ]
    members = {n: getattr(module, n) for n in names or getattr(module, "__all__", own)}
    return {
        name: member
        for name, member in members.items()
        if (inspect.isfunction(inspect.unwrap(member)) or inspect.isclass(member))
        and not (inspect.isclass(member) and issubclass(member, Exception))
        and member.__name__ == name  # a former name still works, but is not advertised
    }


def entry(name: str, member: Any) -> str:
    """A heading with the whole name, the call, the docstring and every argument."""
    parameters = list(inspect.signature(member).parameters.values())
    said = meanings(name, member)
    arguments = [argument(p, said.get(p.name, "")) for p in parameters]
    for attribute, value in vars(member).items():
        is_method = inspect.isfunction(value)
        if attribute[0] != "_" and (is_method or isinstance(value, PROPERTIES)):
            if is_method:
                _, *rest = inspect.signature(value).parameters
                attribute += f"({', '.join(rest)})"
            summary = (inspect.getdoc(value) or "").partition("\n\n")[0]
            arguments.append(f"- `.{attribute}`. {literal(' '.join(summary.split()))}")
    code = f"```python\n{call(name, parameters)}\n```"
    return "\n\n".join([f"### `{name}`", code, docs(member), "\n".join(arguments)])


def meanings(name: str, member: Any) -> dict[str, str]:
    """What each argument means: by the docstring, or else by reference/arguments.toml."""
    path = content.BOOK / "reference" / "arguments.toml"
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    found: dict[str, str] = {}
    for scope in sorted(tables, key=len):
        if scope == "*" or f"{name}.".startswith(f"{scope}."):
            found |= tables[scope]
    listed = "".join(ARGUMENTS.findall(inspect.getdoc(member) or ""))
    for names, text in re.findall(r"(?m)^ {4}\**([\w, ]+): (.*(?:\n {8}.*)*)", listed):
        found |= dict.fromkeys(names.split(", "), literal(" ".join(text.split())))
    return found


def argument(parameter: inspect.Parameter, meaning: str) -> str:
    """An item of a list: the argument's name, its values, its default and its meaning."""
    facts = []
    if parameter.annotation is not parameter.empty:
        facts.append(" or ".join(f"`{kind}`" for kind in values(parameter.annotation)))
    if parameter.default is not parameter.empty and shown(parameter.default) != "...":
        facts.append(f"by default `{shown(parameter.default)}`")
    return f"- **{parameter.name}**: {', '.join(facts)}. {meaning}".replace(": .", ".")


def values(annotation: Any) -> list[str]:
    """The types that an annotation allows, with each choice of a Literal spelt out."""
    if isinstance(annotation, TypeAliasType) and "Literal" in str(annotation.__value__):
        return values(annotation.__value__)
    if get_origin(annotation) is Literal:
        return [shown(choice) for choice in get_args(annotation)]
    if "_SupportsArray" in str(annotation):  # NumPy's ArrayLike, which is a long union
        return ["array", *["None"] * (type(None) in get_args(annotation))]
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in values(part)]
    text = inspect.formatannotation(annotation).replace("NoneType", "None")
    return [re.sub(r"\b(\w+\.)+|ForwardRef\('|'\)|'", "", text)]


def shown(default: Any) -> str:
    """A default as one would type it, or ... if it is long."""
    text = repr(default).replace("'", '"')
    return text if len(text) <= 40 and not text.startswith("<") else "..."


def call(name: str, parameters: list[inspect.Parameter]) -> str:
    """The call as one would write it: names and defaults, without the types."""
    parts: list[str] = []
    for p in parameters:
        if p.kind is p.KEYWORD_ONLY and not any(x.startswith("*") for x in parts):
            parts.append("*")
        stars = "*" * (p.kind is p.VAR_POSITIONAL) + "**" * (p.kind is p.VAR_KEYWORD)
        default = "" if p.default is p.empty else f"={shown(p.default)}"
        parts.append(stars + p.name + default)
    if len(line := f"{name}({', '.join(parts)})") <= 60:
        return line
    return f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def docs(member: Any) -> str:
    """A docstring as Markdown: its prose, examples and formulas."""
    parts = []
    paragraphs = ARGUMENTS.sub("", inspect.getdoc(member) or "").split("\n\n")
    for is_example, group in groupby(
        paragraphs, lambda p: p.lstrip().startswith(">>>")
    ):
        for text in ["\n".join(group)] if is_example else group:
            if is_example:
                parts.append(f"```pycon\n{text}\n```")
            else:
                parts.append(text if text.startswith("    ") else literal(text))
    return "\n\n".join(parts)


def literal(text: str) -> str:
    """Escape what Markdown would read as markup, outside backticks."""
    return re.sub(r"(`[^`]+`)|([*_<\[$])", lambda m: m[1] or "\\" + m[2], text)
