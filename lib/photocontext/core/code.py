"""A hash of what some code would do, so that the cache never answers an edit with an old result."""

import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib

MADE_IN_PYTHON = 1 << 9  # a type's flag


def code_digest(*things: object) -> str:
    """Hash values, models and functions as they are in memory, with all the code and constants that they reach.

    So it sees a constant that was set in a notebook, and a class that has no file. It does not see comments or
    docstrings, and it knows an installed library's functions and classes only by name.
    """
    digest, waiting = hashlib.sha256(), list[Any](things)
    seen: dict[int, tuple[int, object]] = {}
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, str | bytes | int | float | None):
            digest.update(ascii(thing).encode() + b",")
        elif type(thing) is not tuple and id(thing) in seen:
            digest.update(b"again %d," % seen[id(thing)][0])
        else:
            seen[id(thing)] = len(seen), thing  # Held, so that no other object takes its id.
            waiting += [*(parts := _parts(thing)), len(parts)]
    return digest.hexdigest()[:20]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, Mapping | list | tuple | set | frozenset):
        items = thing.items() if isinstance(thing, Mapping) else thing
        return sorted(items, key=repr) if isinstance(thing, set | frozenset) else list(items)
    if isinstance(thing, FunctionType) and not _installed(thing.__globals__.get("__name__", "__main__")):
        return [thing.__defaults__, thing.__kwdefaults__, _read(thing.__code__)[0], *_reached(thing)]
    if isinstance(thing, type) and _is_ours(thing):
        members = {name: each for name, each in vars(thing).items() if name[:2] != "__" or callable(each)}
        return [thing.__qualname__, thing.__bases__, members]
    if isinstance(thing, type | ModuleType):
        return [getattr(thing, "__module__", ""), thing.__name__]
    if isinstance(thing, property | cached_property | partial | MethodType) or hasattr(thing, "__wrapped__"):
        inner = ("fget", "func", "args", "keywords", "__func__", "__self__", "__wrapped__")
        return [getattr(thing, name, None) for name in inner]
    if hasattr(thing, "requires_grad"):  # A tensor, on whichever device.
        return [joblib.hash(thing.detach().cpu().double().numpy())]
    if _is_ours(type(thing)) or hasattr(thing, "named_modules"):
        state = thing.__getstate__()
        if isinstance(state, dict):  # Less the weights that an encoder loads on first use.
            loaded = {name for name in state if isinstance(getattr(type(thing), name, None), cached_property)}
            state = {name: value for name, value in state.items() if name not in loaded}
        return [type(thing), state or None]
    with suppress(Exception):  # What cannot be pickled, such as an open file, counts by its type.
        return [joblib.hash(thing)]
    return [type(thing)]


def _reached(function: FunctionType) -> Iterator[Any]:
    """Yield the variables that a function reads from outside itself, and what it takes from modules of ours."""
    _, read, imported, attributes = _read(function.__code__)
    found = [function.__globals__.get(name) for name in read]
    for name in imported:
        with suppress(ImportError, ValueError):  # It is optional, or a relative import.
            found.append(import_module(name))
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is not set yet.
            found.append(cell.cell_contents)
    for each in found:
        if not isinstance(each, ModuleType) or _installed(each.__name__):
            yield each
        else:
            taken = [getattr(each, name, None) for name in attributes if name in dir(each)]
            found += [one for one in taken if not any(one is other for other in found)]


@cache
def _read(code: CodeType) -> tuple[str, list[str], list[str], list[str]]:
    """Return a hash of the instructions, and the globals, the modules of ours and the attributes that they name."""
    steps: list[tuple[str, Any]] = []
    for each in (codes := [code]):
        steps.append(("arguments", (each.co_varnames, each.co_exceptiontable)))
        for step in dis.get_instructions(each):
            codes += [step.argval] * (is_code := isinstance(step.argval, CodeType))
            steps += [(step.opname, None if is_code else step.argval)] * (step.opname != "NOP")

    def named(*operations: str) -> list[str]:
        return sorted({value for operation, value in steps if operation in operations})

    imported = [name for name in named("IMPORT_NAME") if not _installed(name)]
    return code_digest(steps), named("LOAD_GLOBAL", "LOAD_NAME"), imported, named("LOAD_ATTR", "IMPORT_FROM")


def _is_ours(kind: type) -> bool:
    return bool(kind.__flags__ & MADE_IN_PYTHON) if kind.__module__ == "builtins" else not _installed(kind.__module__)


@cache
def _installed(module: str) -> bool:
    """Say whether a module is a library's, rather than this package's, a notebook's or a file of the user's."""
    if (top := module.partition(".")[0]) in {"photocontext", "__main__"}:
        return False
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else top.isidentifier() and find_spec(top)
    return top in sys.stdlib_module_names or "-packages" in str(spec)
