"""Character sets and regular expressions as automata over the model's alphabet."""

import re
import warnings
from collections import defaultdict, deque
from functools import lru_cache

# Python's own parser, so that a pattern means here what it means to `re.fullmatch`.
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.errors import UsageError

MOST_STATES = 5000
LONGEST_MATCH = 200
NEVER = 30_000
_FEW_CLASSES = 3

Classes = NDArray[np.bool_]
_NO_WAY = {"ASSERT": "look-around", "ASSERT_NOT": "look-around", "AT": "an anchor inside it"}


def expand_ranges(characters: str) -> set[str]:
    """Reads `0-9A-F`; a hyphen that is first or last stands for itself."""
    if shorthand := re.search(r"\\[dws]", characters):
        raise UsageError(f"allow takes no {shorthand[0]}: write ranges such as 0-9, or a pattern")
    expanded: set[str] = set()
    for first, last in re.findall(r"(.)(?:-(.))?", characters, re.DOTALL):
        if last and last < first:
            raise UsageError(f"The range {first}-{last} in allow {characters!r} runs backwards")
        expanded.update(map(chr, range(ord(first), ord(last or first) + 1)))
    return expanded


class _Graph:
    """Thompson's construction. State 0 starts; edges take one of some classes, or nothing."""

    def __init__(self, alphabet: Alphabet, allowed: Classes, pattern: str) -> None:
        self._alphabet, self._allowed, self._pattern = alphabet, allowed, pattern
        self._classes: dict[str, Classes] = {}
        self.jumps: list[list[int]] = []
        self.edges: list[list[tuple[Classes, int]]] = []
        try:
            # Python only warns of [[:digit:]], which it does not read as POSIX does.
            with warnings.catch_warnings(action="error", category=FutureWarning):
                parsed = _parser.parse(pattern)
        except (re.error, OverflowError, RecursionError, FutureWarning) as error:
            raise UsageError(f"The pattern {pattern!r} is not valid: {error}") from error
        self.end = self._sequence(parsed, self._state(), parsed.state.flags, (True, True))

    def _state(self, *sources: int) -> int:
        if len(self.jumps) == MOST_STATES:
            raise UsageError(f"The pattern {self._pattern!r} needs more than {MOST_STATES} states")
        self.jumps.append([])
        self.edges.append([])
        for source in sources:
            self.jumps[source].append(len(self.jumps) - 1)
        return len(self.jumps) - 1

    def _sequence(self, nodes: Any, state: int, flags: int, outer: tuple[bool, bool]) -> int:
        """`outer` tells whether the nodes begin and end the whole pattern."""
        for index, node in enumerate(nodes):
            at_ends = outer[0] and index == 0, outer[1] and index == len(nodes) - 1
            state = self._node(node, state, flags, at_ends)
        return state

    def _node(self, node: Any, state: int, flags: int, outer: tuple[bool, bool]) -> int:
        kind, value = str(node[0]), node[1]
        if kind in ("LITERAL", "NOT_LITERAL", "IN", "ANY", "CATEGORY"):
            following = self._state()
            self.edges[state].append((self._matching(node, flags), following))
            return following
        if kind == "SUBPATTERN":
            return self._sequence(value[3], state, (flags | value[1]) & ~value[2], outer)
        if kind == "BRANCH":
            ends = [self._sequence(one, self._state(state), flags, outer) for one in value[1]]
            return self._state(*ends)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            return self._repeat(value[0], value[1], value[2], state, flags)
        for at_end, anchor in zip(outer, ("AT_BEGINNING", "AT_END"), strict=True):
            if kind == "AT" and at_end and str(value).startswith(anchor):
                return state
        feature = _NO_WAY.get(kind, "a back-reference, or an atomic or possessive part")
        raise UsageError(f"The pattern {self._pattern!r} has {feature}, which is not supported")

    def _repeat(self, least: int, most: int, body: Any, state: int, flags: int) -> int:
        for _ in range(least):
            state = self._sequence(body, self._state(state), flags, (False, False))
        if most == _parser.MAXREPEAT:
            loop = self._state(state)
            self.jumps[self._sequence(body, self._state(loop), flags, (False, False))].append(loop)
            return self._state(loop)
        exits = [state]
        for _ in range(most - least):
            exits.append(self._sequence(body, self._state(exits[-1]), flags, (False, False)))
        return self._state(*exits)

    def _matching(self, node: Any, flags: int) -> Classes:
        key = repr((node, flags))
        if key not in self._classes:
            single = _compiler.compile(_parser.SubPattern(_parser.State(), [node]), flags)
            matches = [False, *(bool(single.match(c)) for c in self._alphabet.characters)]
            self._classes[key] = self._allowed & matches
        return self._classes[key]

    def distances_to_end(self) -> list[int]:
        sources = defaultdict(list)
        for state, (jumps, edges) in enumerate(zip(self.jumps, self.edges, strict=True)):
            for target in jumps:
                sources[target].append((state, 0))
            for classes, target in edges:
                sources[target] += [(state, 1)] * bool(classes.any())
        distances = [NEVER] * len(self.jumps)
        distances[self.end] = 0
        waiting = deque([self.end])
        while waiting:
            target = waiting.popleft()
            for state, cost in sources[target]:
                if distances[target] + cost < distances[state]:
                    distances[state] = distances[target] + cost
                    waiting.append(state)
        return distances


class Automaton:
    """The texts made of `allow` that match `pattern`; either may be None for no limit."""

    def __init__(self, alphabet: Alphabet, allow: str | None, pattern: str | None) -> None:
        characters = alphabet.characters if allow is None else expand_ranges(allow)
        allowed = np.array([False, *(c in characters for c in alphabet.characters)])
        if not allowed.any():
            raise UsageError(f"The model's alphabet has none of the characters in allow {allow!r}")
        self._graph = _Graph(alphabet, allowed, ".*" if pattern is None else pattern)
        self._to_end = self._graph.distances_to_end()
        shortest = self._to_end[0]
        if shortest == NEVER:
            among = "the model's alphabet" + ("" if allow is None else f" and allow {allow!r}")
            raise UsageError(f"No text in {among} matches the pattern {pattern!r}")
        if pattern == "":
            raise UsageError("The pattern is empty")
        if shortest > LONGEST_MATCH:
            raise UsageError(f"The pattern {pattern!r} needs more than {LONGEST_MATCH} characters")
        used = [classes for edges in self._graph.edges for classes, _ in edges]
        self.usable: Classes = np.any([np.zeros_like(allowed), *used], axis=0)
        # The classes of the places that leave little choice, such as a separator's.
        few = [classes for classes in used if classes.sum() <= _FEW_CLASSES]
        self.demanded: Classes = np.any([np.zeros_like(allowed), *few], axis=0)
        self._alphabet, self.start = alphabet, self._closure([0])
        # Sets of states are built as a search reaches them, so that no pattern explodes.
        self.advance = lru_cache(16384)(self._advance)

    def accepts(self, text: str) -> bool:
        states: frozenset[int] | None = self.start
        for character in text:
            states = states and self.advance(states, character)
        return self._graph.end in (states or ())

    def completion(self, states: frozenset[int]) -> str:
        """A shortest text that leads from these states to a match."""
        tokens = []
        while self._graph.end not in states:
            edges = [
                edge
                for state in sorted(states)
                for edge in self._graph.edges[state]
                if edge[0].any()
            ]
            classes, target = min(edges, key=lambda edge: self._to_end[edge[1]])
            tokens.append(int(classes.argmax()))
            states = self._closure([target])
        return self._alphabet.decode(tokens)

    def _closure(self, waiting: list[int]) -> frozenset[int]:
        reached = set()
        while waiting:
            if (state := waiting.pop()) not in reached:
                reached.add(state)
                waiting += self._graph.jumps[state]
        return frozenset(reached)

    def _advance(self, states: frozenset[int], character: str) -> frozenset[int] | None:
        token, edges = self._alphabet.token_of[character], self._graph.edges
        targets = [to for state in states for classes, to in edges[state] if classes[token]]
        return self._closure([to for to in targets if self._to_end[to] < NEVER]) or None
