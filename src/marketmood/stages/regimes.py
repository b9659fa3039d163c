"""Find the regimes of one series."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd

from marketmood.core.archive import Contents
from marketmood.core.errors import InputError
from marketmood.regimes.history.finding import Regimes, find_regimes
from marketmood.regimes.model import Model
from marketmood.stages.job import Job
from marketmood.stages.keyed import keyed


def run(job: Job) -> Contents:
    keys = job.settings["keys"]
    try:
        found = find_regimes(
            job.read("prices", "prices.parquet")["price"], job.settings["form"], job.settings["states"]
        )
    except InputError as error:
        raise InputError(f"the regimes of {keys['series']}: {error}") from None
    contents = found.model.contents("model/")
    for name, value in vars(found).items():
        if name != "model":
            contents[f"found/{name}.{'parquet' if isinstance(value, pd.DataFrame) else 'json'}"] = value
    # As text, since series with dates, with time zones and with steps share these columns.
    current = found.current.astype({found.current.columns[0]: "str", "since": "str"})
    return contents | keyed({"regimes": found.regimes, "regimes_current": current}, keys)


def stored_regimes(archive: Mapping[str, Any]) -> Regimes:
    values = {
        field.name: archive[member]
        for field in fields(Regimes)
        for member in (f"found/{field.name}.parquet", f"found/{field.name}.json")
        if member in archive
    }
    return Regimes(model=Model.from_contents(archive, prefix="model/"), **values)
