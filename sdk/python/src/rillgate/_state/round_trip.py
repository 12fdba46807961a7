"""Whether a value is still the same after it is stored.

Within a batch, value state holds the object itself. If it were read back as anything else, results
would depend on where batches end.
"""

from collections import deque
from collections.abc import Iterable
from itertools import chain, count
from operator import attrgetter
from types import NoneType
from typing import Any

from rillgate._errors import MismatchError
from rillgate._json import member_names, serialize

SCALARS = frozenset({NoneType, bool, int, float, str})


def check(written: Any, read: Any) -> None:  # noqa: ANN401
    """Raises a `MismatchError` at the first place where the two differ in kind."""
    cls: type = type(written)
    read_cls: type = type(read)
    names = member_names(cls)
    if cls is not read_cls:
        # As in type annotations, an integer may stand for a float.
        if cls is not int or read_cls is not float:
            raise MismatchError(_changed_class(cls, read_cls))
    elif cls in SCALARS:
        return
    elif names is not None:
        parts = [getattr(written, name) for name in names]
        _check_parts(names, parts, [getattr(read, name) for name in names])
    elif isinstance(written, dict):
        _check_keys(list(written), list(read))
        _check_parts(written, list(written.values()), list(read.values()))
    elif isinstance(written, set | frozenset):
        if written != read or not SCALARS.issuperset(map(type, chain(written, read))):
            _check_parts(count(), sorted(written, key=serialize), sorted(read, key=serialize))
    elif isinstance(written, deque) and written.maxlen != read.maxlen:
        raise MismatchError(
            f"a deque would be read back without its maxlen of {written.maxlen}; use one without, "
            "and trim it yourself"
        )
    elif isinstance(written, list | tuple | deque):
        _check_parts(count(), list(written), list(read))


def check_all(written: list[Any], read: list[Any]) -> None:
    """Like `check` for each pair."""
    if not _are_plainly_alike(written, read):
        for pair in zip(written, read, strict=True):
            check(*pair)


def _check_parts(steps: Iterable[object], written: list[Any], read: list[Any]) -> None:
    if _are_plainly_alike(written, read):
        return
    for step, one, other in zip(steps, written, read, strict=False):
        try:
            check(one, other)
        except MismatchError as error:
            raise error.within(step) from None


def _check_keys(written: list[Any], read: list[Any]) -> None:
    if len(written) != len(read):
        raise MismatchError('two keys would be read back as one, as 1 and "1" are the same in JSON')
    if _are_plainly_alike(written, read):
        return
    for one, other in zip(written, read, strict=True):
        try:
            check(one, other)
        except MismatchError:
            raise MismatchError(
                f"the key {one!r} would be read back as {other!r}; declare the type of the keys, "
                "as in `dict[int, str]`, or convert them"
            ) from None


def _are_plainly_alike(written: list[Any], read: list[Any]) -> bool:
    """A short cut by columns, for scalars, and for dataclasses and lists of them."""
    classes = list(map(type, written))
    if classes != list(map(type, read)):
        return False
    if SCALARS.issuperset(classes):
        return True
    if len(set(classes)) > 1:
        return False
    if classes[0] in (list, tuple):
        return _are_plainly_alike(list(chain(*written)), list(chain(*read)))
    names = member_names(classes[0])
    return names is not None and all(
        _are_plainly_alike(list(map(get, written)), list(map(get, read)))
        for get in map(attrgetter, names)
    )


def _changed_class(written: type, read: type) -> str:
    advice = "store what the state declares, or declare what it stores"
    if member_names(written) is not None and member_names(read) is not None:
        advice = "declare both in a union, with a `Literal` field that tells them apart"
    return f"`{written.__name__}` would be read back as `{read.__name__}`; {advice}"
