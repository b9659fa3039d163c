"""YAML that changes no word silently.

PyYAML follows YAML 1.1, in which `NO` is false, `010` is 8 and `1:30` is 90. Here every key is text, and so
is every value that is not plainly a decimal number, true, false or null. `Settings` then turns `yes` into
true where a switch is expected, and `010` into 10 where a number is.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

from marketmood.core.limits import MAX_CONFIG_BYTES

MAX_DEPTH = 40
MAX_EXPANDED_SIZE = 2 * MAX_CONFIG_BYTES  # characters, with each alias written out
_TAG = "tag:yaml.org,2002:"
_WHOLE = r"-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(_[0-9]{3})+)"
_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|", lambda _: None),
    "bool": (r"true|True|false|False", lambda text: text.lower() == "true"),
    "int": (_WHOLE, int),
    "float": (rf"({_WHOLE}(\.[0-9]*)?|-?\.[0-9]+)([eE][-+]?[0-9]+)?", float),
    "merge": (r"<<", str),
}


class _Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _problem(f"is nested more than {MAX_DEPTH} deep", self.peek_event())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes text that either this reader or YAML 1.1 would take for something else."""


for _name, (_pattern, _) in _SCALARS.items():
    for _class in _Loader, _Dumper:
        _class.add_implicit_resolver(_TAG + _name, re.compile(rf"({_pattern})\Z"), None)


def parse_yaml(raw: bytes | str) -> Any:
    """Plain data with no part shared. Raises `yaml.YAMLError`."""
    root = yaml.compose(raw, _Loader)
    return None if root is None else _Expansion().value(root, ())


def format_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True)


class _Expansion:
    size = 0

    def value(self, node: yaml.Node, parents: tuple[yaml.Node, ...]) -> Any:
        self.size += 4 + isinstance(node, yaml.ScalarNode) * len(node.value)
        if node in parents:
            raise _problem("this anchor holds an alias to itself", node)
        if len(parents) >= MAX_DEPTH:
            raise _problem(f"is nested more than {MAX_DEPTH} deep", node)
        if self.size > MAX_EXPANDED_SIZE:
            raise _problem(f"with its aliases written out, it passes {MAX_EXPANDED_SIZE:,} characters", node)
        kind = node.tag.removeprefix(_TAG)
        if isinstance(node, yaml.MappingNode) and kind == "map":
            return self._mapping(node, (*parents, node))
        if isinstance(node, yaml.SequenceNode) and kind == "seq":
            return [self.value(item, (*parents, node)) for item in node.value]
        if not isinstance(node, yaml.ScalarNode) or kind not in (*_SCALARS, "str"):
            raise _problem(f"the tag '{kind}' has no meaning in a config", node)
        try:
            return node.value if kind == "str" else _SCALARS[kind][1](node.value)
        except ValueError:
            raise _problem(f"{node.value!r:.40} cannot be read as a number", node) from None

    def _mapping(self, node: yaml.MappingNode, parents: tuple[yaml.Node, ...]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _problem("a key should be a name, not a list or a mapping", key)
            if key.value in own:
                raise _problem(f"'{key.value}' is given twice", key)
            self.size += len(key.value)
            own[key.value] = self.value(value, parents)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise _problem("'<<' takes keys and values, as in `<<: *name`", node)
            own = other | own
        return own


def _problem(problem: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)
