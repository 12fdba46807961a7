"""How types are read from JSON and written to it. The conformance suite covers the rest."""

import json
import random
import unittest
from collections import Counter, defaultdict, deque
from dataclasses import asdict, dataclass, field
from enum import Enum
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, Literal

from rillgate._errors import MismatchError
from rillgate._shapes import shape_of
from rillgate._state.codec import codec_of


class Colour(Enum):
    RED = "red"


@dataclass
class Totals:
    count: int
    sum: int


@dataclass(kw_only=True)
class Tree:
    label: str | None
    children: list["Tree"] = field(default_factory=list)


@dataclass(frozen=True)
class Open:
    since: int


@dataclass(frozen=True)
class Paid:
    since: int
    cents: int


@dataclass(frozen=True)
class Closed:
    since: int


@dataclass
class Step:
    rest: "Step | Toll | None"


@dataclass
class Toll:
    rest: "Step | Toll | None"
    cents: int


@dataclass
class Recent:
    items: deque[int]


@dataclass
class Bounded(Recent):
    def __post_init__(self) -> None:
        self.items = deque(self.items, maxlen=3)


def packed(*items: bytes) -> Any:  # noqa: ANN401
    """As the host sends them."""
    return SimpleNamespace(data=b"".join(items), ends=list(accumulate(map(len, items))))


class CodecTest(unittest.TestCase):
    def test_values_are_stored_as_plain_json(self) -> None:
        cases: list[tuple[object, object, str]] = [
            (int, -(2**63), "-9223372036854775808"),
            (float, 0.1, "0.1"),
            (str, 'é"\n', '"é\\"\\n"'),
            (bool | None, True, "true"),
            (Colour, Colour.RED, '"red"'),
            (Literal[1, "a"], "a", '"a"'),
            (set[str], {"b", "a"}, '["a","b"]'),
            (deque[int], deque([1]), "[1]"),
            (tuple[int, str], (1, "a"), '[1,"a"]'),
            (tuple[int, ...], (1, 2, 3), "[1,2,3]"),
            (dict[int, list[float]], {7: [1.5]}, '{"7":[1.5]}'),
            (dict[str, Any], {"7": None}, '{"7":null}'),
            (Totals, Totals(1, -2), '{"count":1,"sum":-2}'),
            (Tree, Tree(label="a"), '{"label":"a","children":[]}'),
        ]
        for annotation, value, text in cases:
            with self.subTest(annotation):
                codec, data = codec_of(annotation), text.encode()
                self.assertEqual(codec.encode(value), data)
                self.assertEqual(codec.encode_all([value, value]), [data, data])
                self.assertEqual(codec.decode(data), value)
                self.assertEqual(codec.decode_all([data, data]), [value, value])

    def test_a_mismatch_names_its_place(self) -> None:
        cases: list[tuple[object, bytes, str]] = [
            (int, b"true", "expected an integer, found true"),
            (int, b"1.5", "expected an integer, found 1.5"),
            (int | None, b"[]", "expected an integer or null, found an array"),
            (Literal[1], b"true", "expected one of 1, found true"),
            (tuple[int, int], b"[1]", "expected an array of 2, found an array"),
            (dict[int, int], b'{"x":1}', '`x`: expected an integer, found "x"'),
            (Totals | None, b'{"count":1}', "`sum`: missing; expected an integer"),
            (Tree, b'{"children":[{},3]}', "`children.1`: expected an object, found 3"),
        ]
        for annotation, data, message in cases:
            with self.subTest(annotation), self.assertRaises(MismatchError) as caught:
                codec_of(annotation).decode_all([data])
            self.assertEqual(str(caught.exception), message)

    def test_what_could_not_be_read_again_is_not_written(self) -> None:
        wrong: Any = 0.5
        for annotation, value in (int, True), (float, float("nan")), (Totals, Totals(1, wrong)):
            with self.subTest(annotation):
                self.assertRaises(ValueError, codec_of(annotation).encode, value)
                self.assertRaises(ValueError, codec_of(annotation).encode_all, [value])

    def test_a_union_is_read_as_the_option_that_knows_every_member(self) -> None:
        cases: list[tuple[object, object]] = [
            (Open | Paid, Paid(1, 2)),
            (Open | Paid, Open(1)),
            (Paid | Open | None, Open(1)),
            (list[Open | Paid], [Open(1), Paid(1, 2)]),
            (list[Open] | list[Paid], [Paid(1, 2)]),
            (tuple[Open | None] | tuple[Paid], (Paid(1, 2),)),
            (dict[str, Open] | dict[str, Paid], {"a": Paid(1, 2)}),
        ]
        for annotation, value in cases:
            with self.subTest(annotation):
                codec = codec_of(annotation)
                self.assertEqual(codec.decode(codec.encode(value)), value)
                self.assertEqual(codec.decode_all(codec.encode_all([value])), [value])
        self.assertEqual(codec_of(Open | Paid).decode(b'{"since":1,"cents":2,"x":3}'), Paid(1, 2))

    def test_a_union_that_holds_itself_is_read_in_good_time(self) -> None:
        route: Step | Toll | None = None
        for cents in range(25):
            route = Step(Toll(route, cents))
        codec = codec_of(Step | Toll)
        self.assertEqual(codec.decode(codec.encode(route)), route)

    def test_what_would_be_read_back_as_something_else_is_not_written(self) -> None:
        cases: list[tuple[object, object, str]] = [
            (Open | Closed, Closed(1), "`Closed` would be read back as `Open`; .* `Literal`"),
            (Open, Paid(1, 2), "`Paid` would be read back as `Open`"),
            (set[Open | Closed], {Closed(1)}, "`Closed` would be read back as `Open`"),
            (list[Open | Closed], [Open(1), Closed(1)], "`1`: `Closed` would"),
            (Any, [Open(1)], "`0`: `Open` would be read back as `dict`"),
            (deque[int], deque([1], maxlen=3), "without its maxlen of 3"),
            (Recent, Recent(deque(maxlen=3)), "`items`: a deque would"),
            (dict, {1: 2}, "the key 1 would be read back as '1'"),
            (dict[str, int], {1: 2}, "the key 1 would be read back as '1'"),
            (Any, {"a": {1: 2}}, "`a`: the key 1 would"),
            (dict[int, int], {"1": 2}, "the key '1' would be read back as 1"),
            (dict[str, int], {"1": 1, 1: 2}, "two keys would be read back as one"),
            (dict[str, int], defaultdict(int), "`defaultdict` would be read back as `dict`"),
            (dict[str, int], Counter("a"), "`Counter` would be read back as `dict`"),
            (list[int], {1}, "`set` would be read back as `list`"),
            (dict[str, Any], {"a": (1, 2)}, "`a`: `tuple` would be read back as `list`"),
        ]
        for annotation, value, message in cases:
            with self.subTest(annotation):
                codec = codec_of(annotation)
                self.assertRaisesRegex(MismatchError, message, codec.encode, value)
                self.assertRaisesRegex(MismatchError, message, codec.encode_all, [value])

    def test_what_keeps_its_meaning_is_written(self) -> None:
        cases: list[tuple[object, object]] = [
            (dict[float, list[float]], {1: [2, 0.5]}),
            (set[float], {1, 1.5}),
            (Bounded, Bounded(deque([1]))),
        ]
        for annotation, value in cases:
            with self.subTest(annotation):
                codec = codec_of(annotation)
                self.assertEqual(codec.decode_all(codec.encode_all([value])), [value])

    def test_the_short_cut_agrees_with_the_json_module(self) -> None:
        draw = random.Random(1).randrange
        values = [Totals(draw(2**64), draw(-(2**63), 2**63) >> draw(64)) for _ in range(200)]
        items = [json.dumps(asdict(value), separators=(",", ":")).encode() for value in values]
        codec = codec_of(Totals)
        self.assertEqual(codec.encode_all(values), items)
        self.assertEqual(codec.decode_packed(packed(b"", *items, b"")), values)
        reordered = b'{"sum":1,"count":2}'
        read = codec.decode_packed(packed(items[0], b"", reordered))
        self.assertEqual(read, [values[0], Totals(2, 1)])

    def test_an_unknown_setting_gets_the_nearest_name(self) -> None:
        with self.assertRaisesRegex(MismatchError, "`cuont`: unknown .* did you mean `count`"):
            shape_of(Totals, strict=True).read({"cuont": 1, "sum": 2})

    def test_a_type_without_a_json_form_is_refused(self) -> None:
        self.assertRaisesRegex(TypeError, "complex.* cannot be read", shape_of, list[complex])
