"""Numbers in files and settings. Hosts read numbers too, so the parsers are theirs."""

from ...module_utils.numbers import find_decimal_mark, is_ambiguous, parse, parse_alone, remove_group_spaces

__all__ = ["NO_VALUE", "find_decimal_mark", "is_ambiguous", "parse", "parse_alone", "remove_group_spaces"]

NO_VALUE = ("", "-", "--", "---", "–", "—", "na", "n/a", "#n/a", "null", "none", "failed", "dnf", "missing", "?")
