"""Write docs/api.md from the docstrings of the public names: `python docs/make_api.py`."""

import inspect
import re
from pathlib import Path
from types import ModuleType

import mtmk_verify as mv
from mtmk_verify.properties.claims import About

PAGE = Path(__file__).with_name("api.md")


def public():
    """Each public name, with its object."""
    for name in sorted(mv.__all__, key=str.lower):
        thing = getattr(mv, name)
        if not isinstance(thing, ModuleType):
            yield f"mv.{name}", thing
            continue
        defined = [part for part, x in vars(thing).items() if getattr(x, "__module__", "") == thing.__name__]
        for part in getattr(thing, "__all__", [part for part in defined if part[0] != "_"]):
            yield f"mv.{name}.{part}", getattr(thing, part)


def parameters(thing):
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return []
    hidden = {
        "self",
        *(vars(About)["__annotations__"] if thing is mv.Result else ()),
    }  # see mv.claim for those
    return [
        p for p in inspect.signature(thing).parameters.values() if p.name not in hidden and p.name[0] != "_"
    ]


def signature(name, thing):
    """With no types, and with only those defaults that are plain values."""
    shown = []
    for each in parameters(thing):
        plain = each.default is each.empty or isinstance(each.default, str | float | int | tuple | None)
        shown.append(each.replace(annotation=each.empty, default=each.default if plain else ...))
    return f"{name}{inspect.Signature(shown)}".replace("Ellipsis", "...")


def markdown(docstring):
    """Google style, with each indented section as a list."""
    text = re.sub(r"\n {8,}", " ", docstring)
    text = re.sub(r"^    (\**\w[\w, ]*): ", r"- `\1`: ", text, flags=re.M)
    return re.sub(r"^(\w+):$", lambda match: "" if match[1] == "Args" else f"{match[0]}\n", text, flags=re.M)


def page():
    parts = [
        "# API reference",
        "Made from the docstrings by `python docs/make_api.py`. `mv` is `mtmk_verify`.",
    ]
    for name, thing in public():
        parts += [f"## {name}", f"`{signature(name, thing)}`", markdown(inspect.getdoc(thing))]
        for part, member in vars(thing).items() if isinstance(thing, type) else ():
            function = getattr(member, "__func__", member)
            if (
                inspect.isfunction(function)
                and part[0] != "_"
                and function.__doc__
                and "sklearn" not in function.__module__
            ):
                title = signature(f"{name.rpartition('.')[2]}.{part}", getattr(thing, part))
                parts += [f"**`{title}`**", markdown(inspect.getdoc(function))]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
