"""Ansible's failed results, each as one line that says what to do."""

import re
from collections.abc import Mapping
from typing import Any


def explain_failed_survey(failure: Mapping[str, Any]) -> str:
    text = summarise_failure(failure)
    if re.search(r"must have a tty|terminal is required to run sudo", text):
        return (
            f"its sudo runs only on a terminal (requiretty): {text}. "
            "Turn pipelining off for it: set ansible_pipelining: false in the inventory"
        )
    if not failure.get("lost") and re.search(r"sudo|become|privilege", text, re.IGNORECASE):
        return (
            f"the run needs root on it, and becoming root failed: {text}. "
            "Give the sudo password with --ask-become-pass or ansible_become_password"
        )
    return text


def summarise_failure(failure: Mapping[str, Any]) -> str:
    """Return the most useful line of a failed task's result."""
    crash = f"{failure.get('module_stdout') or ''}\n{failure.get('module_stderr') or ''}"
    lines = [line for line in crash.splitlines() if line.strip() and not line.startswith("Shared connection")]
    text = lines[-1] if lines else str(failure.get("msg") or "a task failed")
    return " ".join(text.removeprefix("Task failed: ").split())[:1000]
