"""Input widgets whose values are the address's query parameters.

Streamlit's own binding drops a parameter when its widget is hidden or its option is absent. Here it stays
in the address, and applies again when it can.
"""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

import streamlit as st

type Parameters = dict[str, list[str]]
_SESSION_KEY = "url_parameters"


def read_parameters() -> Parameters:
    """Call once at the start of each run, before any widget of this module."""
    st.session_state[_SESSION_KEY] = {name: st.query_params.get_all(name) for name in st.query_params}
    return st.session_state[_SESSION_KEY]


def get_parameters() -> Parameters:
    return st.session_state[_SESSION_KEY]


def get_parameter(name: str) -> str | None:
    return get_parameters().get(name, [None])[-1]


def set_parameter(name: str, values: Sequence[str]) -> None:
    # Based on the session's copy: after two quick changes, the browser's address still lacks the first.
    get_parameters()[name] = list(values) or [""]
    st.query_params.from_dict(get_parameters())


def _bind(name: str, value: object, serialize: Callable[[Any], Sequence[str]]) -> dict[str, Any]:
    """The arguments for a widget that shows `value`, and writes its changes to the parameter `name`."""
    key = f"url_{name}"
    st.session_state[key] = value  # even if equal: after a change of page, the browser has lost it
    return {"key": key, "on_change": lambda: set_parameter(name, serialize(st.session_state[key]))}


def select_one[T](
    label: str,
    name: str,
    options: Mapping[str, T],
    format_option: Callable[[T], str] = str,
    *,
    default: str | None = None,
    is_segmented: bool = False,
    width: int = 260,
) -> T:
    """`options` maps parameter values to what is returned. The default is the first."""
    value = next(
        value for value in (get_parameter(name), default, *options) if value is not None and value in options
    )
    arguments = _bind(name, value, lambda value: [value])
    arguments["format_func"] = lambda value: format_option(options[value])
    if is_segmented:
        st.segmented_control(label, list(options), required=True, **arguments)
    else:
        st.selectbox(label, list(options), width=width, **arguments)
    return options[value]


def select_many[T](
    label: str,
    name: str,
    options: Mapping[str, T],
    format_option: Callable[[T], str] = str,
    *,
    default: Sequence[str] = (),
    limit: int | None = None,
    **arguments: Any,
) -> list[T]:
    """`default` applies if the address names none of `options`, unless it states an empty selection."""
    requested = dict.fromkeys(get_parameters().get(name, ()))
    absent = [value for value in requested if value and value not in options]
    values = [value for value in requested if value in options]
    values = (values if values or "" in requested else list(default))[:limit]
    st.multiselect(
        label,
        list(options),
        format_func=lambda value: format_option(options[value]),
        max_selections=limit,
        **_bind(name, values, lambda values: [*(values or [""]), *absent]),
        **arguments,
    )
    return [options[value] for value in values]


def get_flag(name: str, *, default: bool) -> bool:
    return {"true": True, "false": False}.get(get_parameter(name) or "", default)


def select_flag(label: str, name: str, *, default: bool) -> bool:
    return st.toggle(label, **_bind(name, get_flag(name, default=default), lambda flag: [str(flag).lower()]))


def enter_text(label: str, name: str, default: str, max_length: int) -> str:
    text = (default if (value := get_parameter(name)) is None else value)[:max_length]
    st.text_input(label, max_chars=max_length, width=260, **_bind(name, text, lambda text: [text]))
    return text


def select_page[T](name: str, items: Sequence[T], page_size: int) -> Sequence[T]:
    """The items of one page. There is no widget if all fit on the first."""
    if (page_count := ceil(len(items) / page_size)) < 2:
        return items
    pages = {str(index + 1): index for index in range(page_count)}
    index = select_one("Page", name, pages, lambda index: f"{index + 1} of {page_count}", width=130)
    return items[index * page_size : (index + 1) * page_size]
