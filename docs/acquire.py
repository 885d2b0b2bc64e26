"""Obey Headgate's limits while calling a provider yourself. Needs HEADGATE_URL and a service HEADGATE_KEY."""

import json
import os
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def post(action: str, **fields: Any) -> dict[str, Any]:
    request = urllib.request.Request(
        f"{os.environ['HEADGATE_URL']}/headgate/v1/{action}",
        json.dumps(fields).encode(),
        {"Authorization": f"Bearer {os.environ['HEADGATE_KEY']}"},
    )
    with urllib.request.urlopen(request, timeout=90) as response:
        return dict(json.load(response))


@contextmanager
def acquire(user: str, model: str, input_tokens: int, max_output_tokens: int) -> Iterator[dict[str, Any]]:
    """Waits for the limits, or raises HTTPError. Set "usage" on what it yields; without it the call is free."""
    hold = post("admit", user=user, model=model, input_tokens=input_tokens, max_output_tokens=max_output_tokens)
    try:
        yield hold
    finally:
        post("settle", hold=hold["hold"], usage=hold.get("usage", {"input_tokens": 0, "output_tokens": 0}))
