"""This module uses the recorded profiles to explain why a claim of Bos et al. (2021) does not hold here."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from frodolab.paper.table import THEIR_NAMES
from frodolab.results.cells import Place

_JOBS = {
    "generating": "generating A",
    "transposing": "transposing",
    "multiplying": "multiplying",
    "adding": "adding and copying blocks",
}
_LEAST_SHARE = 0.02


def key(place: Place, strategy: str) -> str:
    """Return the key of a strategy's profile in the run's record."""
    return f"{strategy}, {place}"


def causes(failed: pd.DataFrame, record: Mapping[str, Any]) -> Iterator[str]:
    """Yield a sentence on where the time goes, for each pair of strategies and batch size among the failed claims.

    The sentence describes the first claim with that pair and batch size.
    """
    profiles = record.get("profiles", {})
    for claim in failed.drop_duplicates(["strategies", "batch"]).to_dict("records"):
        place = Place(claim["source"], claim["isa"], claim["n"], claim["batch"])
        shares = {name: profiles.get(key(place, name)) for name in dict.fromkeys(claim["strategies"])}
        if shares and all(shares.values()):
            spent = "; ".join(f"{THEIR_NAMES.get(name, name)} spends {_spent(each)}" for name, each in shares.items())
            saving = " A level of Strassen saves 12.5% of the multiplying." * ("strassen" in shares)
            yield f"At n = {place.n} and batch {place.batch} ({place.source}), {spent}.{saving}"


def _spent(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{shares[job]:.0%} {words}" for job, words in _JOBS.items() if shares.get(job, 0) >= _LEAST_SHARE)
