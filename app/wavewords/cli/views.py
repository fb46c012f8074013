"""What of each reply a person is shown."""

from dataclasses import dataclass, field
from typing import Any

Reply = dict[str, Any]


class Share(float):
    """A fraction, which a table shows as a percentage."""


@dataclass
class Table:
    title: str
    rows: list[dict[str, Any]]


@dataclass
class View:
    """CSV holds the first table alone."""

    tables: list[Table]
    lead: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def trained(version: Reply) -> View:
    view = report(version["report"])
    state = "live" if version["live"] else "ready"
    view.lead.insert(0, f"Version {version['version']} of {version['model']} is {state}.")
    view.notes += version["notes"] + [version["promotion"]] * bool(version["promotion"])
    return view


def report(found: Reply) -> View:
    lead, caveat = [], found.get("caveat")
    if found["accuracy"] is not None:
        interval = f" (95% interval {text})" if (text := _interval(found)) else ""
        lead = [
            f"Accuracy {found['accuracy']:.1%}{interval}, balanced {found['balanced_accuracy']:.1%}; always "
            f"naming the commonest class gives {found['baseline']:.1%}.",
            f"Measured on {found['validated']:,} of {found['series']:,} series: {found['validation']}.",
            *filter(None, [caveat]),
        ]
    classes = [
        {
            "label": one["label"],
            "series": one["support"],
            "precision": _share(one["precision"]),
            "recall": _share(one["recall"]),
            "mistaken for": _confusions(found["labels"], row, own),
        }
        for own, (one, row) in enumerate(zip(found["classes"], found["confusion"], strict=True))
    ]
    mistakes = [_pick(one, "origin", "label", "predicted", "confidence") for one in found["mistakes"]]
    tables = [Table("Classes", classes), Table("Most confidently wrong (check these labels)", mistakes)]
    return View(tables, lead, [note for note in found["notes"] if note != caveat])


def results(reply: Reply) -> View:
    rows = []
    notes: dict[str, None] = {}
    for index, result in enumerate(reply["results"]):
        rows.append({"series": index, **dict.fromkeys(("label", "confidence", "novel"))})
        rows[-1] |= _pick(result, "label", "confidence", "novel")
        notes |= dict.fromkeys(result.get("notes", []))
    errors = [result.get("error", {}).get("detail") for result in reply["results"]]
    if any(errors):
        rows = [{**row, "error": error} for row, error in zip(rows, errors, strict=True)]
    return View([Table("", rows)], notes=list(notes)[:10])


def segments(reply: Reply) -> View:
    return _timeline(reply, "segments")


def windows(reply: Reply) -> View:
    return _timeline(reply, "windows")


def models(reply: Reply) -> View:
    fields = (
        "model",
        "version",
        "status",
        "live",
        "method",
        "accuracy",
        "interval",
        "held_out",
        "created_at",
    )
    rows = [
        _pick(version | {"interval": _interval(version), "held_out": _held_out(version)}, *fields)
        for model in reply["models"]
        for version in model["versions"]
    ]
    damaged = [model for model in reply["models"] if model.get("damaged")]
    rows += [dict.fromkeys(fields) | {"model": model["model"], "status": "damaged"} for model in damaged]
    lead = [] if rows else ["No models yet. Train one: wavewords train NAME FILE"]
    return View([Table("", rows)], lead, [model["error"] for model in damaged])


def _timeline(reply: Reply, part: str) -> View:
    fields = ("start", "end", "start_time", "end_time", "label", "confidence", "novel")
    return View([Table("", [_pick(one, *fields) for one in reply[part]])], notes=reply["notes"])


def _interval(found: Reply) -> str | None:
    ends = found.get("accuracy_interval")
    return f"{ends[0]:.1%} to {ends[1]:.1%}" if ends else None


def _held_out(version: Reply) -> str | None:
    found = version.get("held_out")
    return f"{found['count']:,} {found['unit']}" if found and found["count"] else None


def _confusions(labels: list[Any], counts: list[int], own: int) -> str:
    wrong = sorted((k for k, count in enumerate(counts) if count and k != own), key=lambda k: -counts[k])
    return ", ".join(f"{labels[k]} ({counts[k]})" for k in wrong[:4]) + ", ..." * (len(wrong) > 4)


def _pick(found: Reply, *names: str) -> dict[str, Any]:
    shares = ("confidence", "accuracy")
    return {name: _share(found[name]) if name in shares else found[name] for name in names if name in found}


def _share(value: float | None) -> Share | None:
    return None if value is None else Share(value)
