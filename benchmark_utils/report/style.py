"""How quantities are written."""

from typing import Any


def write_number(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def write_share(share: float) -> str:
    return f"{write_number(round(100 * share, 1) + 0.0)}%"


def write_cost(value: float, cost: str) -> str:
    if cost == "bits":
        units = [(1e-12, "Tbit"), (1e-9, "Gbit"), (1e-6, "Mbit"), (1e-3, "kbit"), (1, "bit")]
    elif cost == "time":
        units = [(1, "s"), (1e3, "ms"), (1e6, "µs")]
    else:
        return write_number(value)
    factor, unit = next((pair for pair in units if value * pair[0] >= 0.9995), units[-1])
    return f"{write_number(value * factor)} {unit}"


def write_range(low: float, high: float, cost: str) -> str:
    (first, _, unit), second = write_cost(low, cost).partition(" "), write_cost(high, cost)
    return f"{first}–{second}" if second.partition(" ")[2] == unit else f"{first} {unit}–{second}"


def write_level(level: float) -> str:
    digits, _, exponent = f"{level:.2e}".partition("e")
    return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"


def write_value(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def write_settings(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={write_value(value)}" for key, value in settings.items())


def write_list(names: list[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
