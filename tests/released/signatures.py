"""How a function or class can be called, in a form that can be stored and compared."""

import inspect
from functools import cached_property


def arguments(function):
    """Return each argument's name, kind and default. A default that is no plain value is only said to exist."""
    rows = []
    for each in inspect.signature(function).parameters.values():
        is_plain = isinstance(each.default, str | int | float | None)
        default = [] if each.default is each.empty else [repr(each.default) if is_plain else "..."]
        rows.append([each.name, each.kind.name, *default])
    return rows


def described(thing):
    """Return the arguments of a function under "()", and for a class those of its public methods too."""
    if not inspect.isclass(thing):
        return {"()": arguments(thing)} if inspect.isfunction(inspect.unwrap(thing)) else {}
    found = {} if issubclass(thing, Exception | str) else {"()": arguments(thing)}
    for base in thing.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("photocontext") else ():
            if name[0] != "_" or name == "__call__":
                is_method = callable(getattr(thing, name)) and not isinstance(member, property | cached_property)
                found[name] = arguments(getattr(thing, name)) if is_method else None
    return found
