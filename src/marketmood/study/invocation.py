"""How Snakemake was called. It offers workflows no documented way to ask, so every such question is here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from marketmood.core.errors import InputError
from marketmood.study.config import Study
from marketmood.study.loading import parse_study, read_yaml


class Invocation:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.plans: bool = workflow.is_main_process  # and is no cluster job
        self.uses_conda = any(way.name == "CONDA" for way in workflow.deployment_settings.deployment_method)

    @property
    def executes(self) -> bool:
        """Whether jobs will really run. `onstart` would tell, but an imported module's is never called."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def may_remake(self) -> bool:
        """Whether a job can run although its output is up to date."""
        dag = self._workflow.dag_settings
        forced = dag.forceall or dag.forcerun or dag.forcetargets or dag.force_incomplete
        return bool(forced) or any(trigger.name != "MTIME" for trigger in self._workflow.rerun_triggers)

    def start_worker(self) -> None:
        if self._workflow.local_exec and not self.uses_conda:
            from marketmood.study.worker import start_worker

            start_worker(self._workflow.snakemake_tmp_dir)

    def study(self, config: Mapping[str, Any]) -> Study:
        from snakemake.common.configfile import load_configfile

        if self._workflow.modifier.path_modifier.replace_prefix("work") != "work":
            raise InputError("import marketmood without `prefix`, and set the config key `output` instead")
        files = [Path(file) for file in self._workflow.configfiles]
        for file in (file for file in files if file.suffix != ".json"):
            config = _reread(config, load_configfile(file), read_yaml(file))
        return parse_study(config, files[-1].resolve().parent if files else Path.cwd())


def _reread(given: Any, theirs: Any, ours: Any) -> Any:
    """`given` with our reading of a file wherever it holds Snakemake's, which takes `010` for 8."""
    if given == theirs:
        return ours
    if not all(isinstance(one, Mapping) for one in (given, theirs, ours)) or len(theirs) != len(ours):
        return given
    # A workflow that imports this one may pass it one section of its own config.
    for their_part, our_part in zip(theirs.values(), ours.values(), strict=True):
        if given == their_part:
            return our_part
    names = dict(zip(theirs, ours, strict=True))
    return {
        names.get(key, key): _reread(value, theirs[key], ours[names[key]]) if key in theirs else value
        for key, value in given.items()
    }
