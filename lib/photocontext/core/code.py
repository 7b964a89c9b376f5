"""Keys for the cache. Our code is known by its source and its constants, and a user's only by its `cache_key`."""

import ast
import builtins
import logging
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

from photocontext.core.files import fingerprint

log = logging.getLogger(__name__)

Code = type | FunctionType | ModuleType
# These fetch, store or name things. What they hand on is in a key by its value, so an edit to them costs nothing.
_PLUMBING = {
    *("core.cache", "core.code", "core.devices", "core.errors", "core.files", "core.folders", "core.processes"),
    *("core.profiles", "encoders.features", "encoders.hub", "encoders.spacy_packages"),
}


class _UnknownError(Exception):
    """Something may change what it does without our seeing it."""


def code_digest(*things: object) -> str | None:
    """Return a hash of values, encoders and models, with the modules that define them and that those import.

    Return None if any of it is a user's code with no `cache_key`. Whatever that makes must not be cached.
    """
    modules: list[str] = []
    try:
        parts = [_value(things, modules)]
        for name in modules:  # Each adds to the list those that it imports.
            parts.append([_source(name)[0], _members(sys.modules[name], modules)])
    except (_UnknownError, RecursionError) as error:
        _say_once(f"Not cached, and so computed each time: {error}. See docs/python.md.")
        return None
    return fingerprint(parts)


@cache
def _say_once(message: str) -> None:
    log.warning(message)


def _value(thing: Any, modules: list[str], in_our_module: bool = False) -> Any:
    """Describe something in JSON's terms, and add the modules of ours that it needs to `modules`."""
    parts: Iterable[Any]
    match thing:
        case str() | bytes() | int() | float() | range() | np.generic() | None:
            return repr(thing)
        case np.ndarray() | re.Pattern():
            return joblib.hash(thing)
        case list() | tuple() if not callable(thing):
            parts = thing
        case set() | frozenset():
            parts = sorted(thing, key=repr)
        case Mapping() if not callable(thing):
            parts = thing.items()
        case partial():
            parts = thing.func, thing.args, thing.keywords
        case MethodType():
            parts = thing.__name__, thing.__self__
        case property(fget=function) | cached_property(func=function):
            parts = [function]
        case _:
            parts = _parts_of_object(thing, modules, in_our_module)
    return [_value(part, modules, in_our_module) for part in parts]


def _parts_of_object(thing: Any, modules: list[str], in_our_module: bool) -> list[Any]:
    """Return what stands for a function, a class or an instance in a key. That depends on who wrote it."""
    code = thing if isinstance(thing, Code) else type(thing)
    owner, name = _owner(code), getattr(code, "__qualname__", code.__name__)
    if owner == "photocontext":
        _note_module(code, modules)
        return [name, _attributes(thing)]
    if "cache_key" in vars(code) or "cache_key" in getattr(thing, "__dict__", {}):
        our_bases = [base for base in getattr(code, "__mro__", []) if _owner(base) == "photocontext"]
        known = []
        for attribute in _attributes(thing).items():
            with suppress(_UnknownError):  # Its `cache_key` answers for the others.
                known.append(_value(attribute, modules))
        return [name, thing.cache_key, our_bases, known]
    if owner != "user" and hasattr(thing, "__wrapped__"):  # A library's decorator.
        return [thing.__wrapped__]
    if owner == "torch" and name in {"Tensor", "Parameter"} and thing is not code:
        return [thing.detach().cpu().double().numpy(), thing.requires_grad]
    if owner == "torch" and (thing is code or hasattr(thing, "named_modules")):
        return [name, _attributes(thing)]
    if owner != "user" and in_our_module and (hasattr(thing, "__name__") or not callable(thing)):
        return [getattr(thing, "__name__", name)]  # An import, a type's alias, a logger.
    raise _UnknownError(f"{name} has no `cache_key` of its own")


def _attributes(thing: Any) -> dict[str, Any]:
    """Return an object's state, less what an encoder loads on first use, and less a model's buffers."""
    if isinstance(thing, FunctionType):
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        return {"defaults": [thing.__defaults__, thing.__kwdefaults__], "enclosed": enclosed}
    if isinstance(thing, Code):
        return {}
    state = list(thing) if isinstance(thing, tuple) else thing.__getstate__()
    if not isinstance(state, dict):
        return {"state": state}
    lazy = {name for name in state if isinstance(getattr(type(thing), name, None), cached_property)}
    return {name: value for name, value in state.items() if name not in {*lazy, "_buffers"}}


def _home(code: Code) -> Mapping[str, Any]:
    """Return the variables of a module, or of the one in which a function or a class was written."""
    if isinstance(code, FunctionType):
        return code.__globals__  # `functools.wraps` would make its `__module__` lie.
    if isinstance(code, ModuleType):
        return vars(code)
    return vars(sys.modules.get(code.__module__, builtins))  # A compiled class may name a module that is none.


def _owner(code: Code) -> str:
    """Return "photocontext", the name of an installed library, or "user"."""
    home = _home(code)
    package, folders = home.get("__name__", "").partition(".")[0], Path(home.get("__file__") or "").parts
    is_installed = {"site-packages", "dist-packages"} & set(folders) or package in sys.stdlib_module_names
    is_compiled_in = isinstance(code, ModuleType) and not folders and package != "__main__"
    return package if package == "photocontext" or is_installed or is_compiled_in else "user"


def _note_module(code: Code, modules: list[str]) -> None:
    """Add the module of some code of ours, and make sure that what is in memory is what its file says."""
    module = _home(code)["__name__"]
    if module.removeprefix("photocontext.") in _PLUMBING:
        return
    if module not in modules:
        modules.append(module)
    if isinstance(code, FunctionType) and code.__code__ not in _source(module)[1]:
        raise _UnknownError(f"{module} was edited after Python loaded it, so restart Python")
    if isinstance(code, type) and _home(code).get(code.__qualname__) is not code:
        raise _UnknownError(f"{code.__qualname__} is no longer the one in {module}")


def _members(holder: Any, modules: list[str]) -> list[Any]:
    """Describe what a module or its class holds now, so that a constant or a method set from a notebook is seen."""
    described = []
    special = {"__call__"} if is_dataclass(holder) else {"__call__", "__init__"}
    for name, member in sorted(vars(holder).items()):
        if not name.startswith("__") or name in special:
            described.append([name, _value(member, modules, in_our_module=True)])
        if isinstance(holder, ModuleType) and isinstance(member, type) and member.__module__ == holder.__name__:
            described.append(_members(member, modules))
    return described


@cache
def _source(module: str) -> tuple[str, set[CodeType]]:
    """Return a module's source without comments or docstrings, and each function that it compiles to."""
    tree = ast.parse(Path(str(sys.modules[module].__file__)).read_bytes())
    functions = [compile(tree, module, "exec")]
    for function in functions:
        functions += [inner for inner in function.co_consts if isinstance(inner, CodeType)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree), set(functions)
