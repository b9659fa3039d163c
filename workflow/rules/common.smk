# How to read the rules.
#
# - `{out}` is the output folder. `{shard}` is a range of replicates. `{fingerprint}` is a hash of the rule's
#   inputs, params and code, so a path says what is in its file, and nothing is ever stale.
# - `made_by(RULE)` is what that rule makes for the same experiment, method and shard. With `each=`, it is what
#   the rule makes for each of some other parts of the study.
# - `setting(NAME)` is read off the `job`, a `marketmood.study.subject.Subject`.
# - `code(...)` is the function that runs. It is called with the rule's inputs and params, by their names.
# - Published files have no fingerprint in their paths, so `outdated(RULE)` tells Snakemake when to redo them.

from marketmood.calibration import options as calibration
from marketmood.core.targets import Target
from marketmood.regimes.experiment import Experiment
from marketmood.regimes.history import files as history
from marketmood.returns.experiment import PriceExperiment, is_particle_filter
from marketmood.study.calibration_subject import calibrating, simulating
from marketmood.study.outline import outline
from marketmood.study.rules import Rules
from marketmood.study.subject import Subject
from marketmood.study.task import NAME, SHARD, leaves

# There is no `configfile:`, because a user's experiments replace the paper's and must not merge with them.
STUDY = Rules(config, workflow, rules, workflow.source_path("../../envs/marketmood.yaml"))
code, made_by, setting = STUDY.code, STUDY.made_by, STUDY.setting
doubling, one_of, outdated = STUDY.doubling, STUDY.one_of, STUDY.outdated

ENVIRONMENT = "../../envs/marketmood.yaml"
RUN = "{params.code} {output.archive:q} >{log:q} 2>&1"


report: "../report/workflow.rst"


wildcard_constraints:
    out=STUDY.out_constraint,
    experiment=NAME,
    method=NAME,
    series=NAME,
    model=NAME,
    fingerprint=NAME,
    shard=SHARD,


# Simulated markets.


def decoding_rule(job, method):
    return {"hmm": "viterbi", "neural": "rnn_test", "other": "decode"}[method.choice.listing.family]


def simulation_megabytes(job):
    market = job.settings.market
    return 600 + (market.agents + market.steps * (len(market.groups) + len(job.shard))) / 1e4


def method_megabytes(job):
    return 1500 + job.steps * (job.settings.states / 2 + len(job.shard)) / 1000


def method_minutes(job):
    return 5 + len(job.shard) * job.steps * job.settings.states / 6e4


def pretraining_megabytes(job):
    training = job.settings.training
    return 2000 + job.replicates * job.steps / 1e5 + training.batch * training.hidden / 4000


def pretraining_minutes(job):
    training = job.settings.training
    return 10 + training.updates * (training.batch + 4000) * (1 + (training.hidden / 64) ** 2) / 1e7


def unscored_points(job):
    return {name: one.points for name, one in job.simulated.items() if name not in job.scored}


def with_facts(job):
    return job.experiments(Experiment, "stylised_facts")


def cash_per_share(job):
    markets = {name: one.settings.market for name, one in job.from_paper.items()}
    return {name: market.cash.mean / market.shares for name, market in markets.items()}


# Real prices.

FORECAST_FILES = ("forecast.html", "held_out.csv", "buyers.csv")
REGIME_FILES = history.FILES + history.FIT_FILES
SIMULATORS = "@simulators"  # stands where a series' name would, and can be no such name


def series_files(names):
    return [update(f"{{out}}prices/{{experiment}}/{{series}}/{name}") for name in names]


def forecasting_rule(job, model):
    return "particle_filter" if is_particle_filter(model.choice) else "forecast"


def reading_rule(job, series):
    return "read_covariates" if job.settings.regimes.covariates else "read_prices"


def series_megabytes(job):
    return 1200 + job.steps * (2 + len(job.settings.models) / 4) / 1000


def series_minutes(job):
    return 10 + job.steps * (2 + len(job.settings.models) / 4) / 6e4


def with_network(job):
    return job.experiments(PriceExperiment, "network")


def network_if_used(job):
    return job.its_experiment if job.settings.network_keys(job.choice) else None


def fits_herding_process(job):
    return job.settings.stylised_facts.herding is None and "herding" in job.settings.models


def herding_fit_if_used(job):
    return job.models["herding"] if job.series != SIMULATORS and fits_herding_process(job) else None


def fact_sources(job):
    return {
        name: series | {"": Subject(job.study, name, series=SIMULATORS)}
        for name, series in job.series_with("stylised_facts").items()
    }


def facts_minutes(job):
    facts = job.settings.stylised_facts
    return 5 + facts.replicates * facts.market.steps * facts.market.agents / 3e8


# Calibration.


def calibration_files():
    return [
        update(f"{{out}}calibration/{{experiment}}/{{series}}/{{model}}/{name}") for name in calibration.FILES
    ]


def run_minutes(job):
    scenario = job.calibration.scenario
    return job.steps * (scenario.observe.every * (scenario.market.agents + 100) / 1e8 if scenario else 1e-6)


def calibration_minutes(job):
    options = job.calibration.options
    sampling = job.steps * (options.draws or 1000) / 1e5 if job.calibration.uses_likelihood else 0
    return 10 + sampling + 12 * options.checks * run_minutes(job)


def power_minutes(job):
    test = job.settings.sentiment_test
    return 5 + len(job.shard) * len(test.strengths) * job.steps * (test.markets.market.agents + 2000) / 2e8


def if_tested(subjects):
    return lambda job: getattr(job, subjects) if job.settings.sentiment_test else None


# Figures and tables.


def if_drawn(name, subjects):
    return lambda job: getattr(job, subjects) if name in job.drawing.uses else None


def figure_files():
    formats = STUDY.study.figures.formats if STUDY.study else ("png",)
    shown, *others = sorted(formats, key=("png", "svg", "pdf", "eps").index)
    marked = report(
        update(f"{{out}}figures/{{figure}}.{shown}"),
        "../report/figure.rst",
        "Figures",
        labels={"name": "{figure}"},
    )
    return [marked, *(update(f"{{out}}figures/{{figure}}.{kind}") for kind in others)]


def _tables(names, rule, subjects):
    return dict.fromkeys(names.split(), (rule, subjects))


# For each table, the rule that makes its rows, and the parts of the study that have them.
TABLES = {
    **_tables("scores.csv fits.csv transitions.csv differences.csv", "aggregate", lambda job: job.scored),
    **_tables("leaderboard.csv leaderboard.tex", "aggregate", lambda job: job.scored),
    **_tables("matrix_errors.csv reliability.csv", "aggregate", lambda job: job.scored),
    **_tables("paper.csv paper.tex", "paper_numbers", lambda job: [job] if job.from_paper else []),
    **_tables(
        "log_likelihood.csv log_likelihood_seeds.csv forecast_scores.csv forecast_comparisons.csv "
        "forecast_calibration.csv forecast_coverage.csv forecast_directions.csv forecast_fits.csv",
        "score_forecasts",
        lambda job: job.series_with("models"),
    ),
    **_tables(
        "forecast_quantiles.csv forecast_risk.csv forecast_horizons.csv",
        "score_forecasts",
        lambda job: [one for one in leaves(job.series_with("models")) if one.settings.horizons],
    ),
    **_tables("regimes.csv regimes_current.csv", "regimes", lambda job: job.series_with("regimes")),
    **_tables("stylised_facts.csv", None, lambda job: [fact_sources(job), with_facts(job)]),
    **_tables("network.csv network_nodes.csv network_edges.csv", "network", with_network),
    **_tables("calibrations.csv", "calibration_summary", lambda job: calibrating(job, "calibrate")),
    **_tables(
        "sentiment_test.csv sentiment_power.csv",
        "calibration_summary",
        lambda job: calibrating(job, "sentiment_test"),
    ),
}


def table_rule(job, part):
    """Stylised facts come from real series and from simulated experiments, each by a rule of its own."""
    return TABLES[job.table][0] or ("stylised_facts" if part.series else "market_facts")


def table_parts(job):
    return list(leaves(TABLES[job.table][1](job.whole)))


def all_tables(job):
    tables = {name: Subject(job.study, table=name) for name in TABLES}
    return {name: table for name, table in tables.items() if table_parts(table)}


def key_columns(job):
    keys = {"experiment": job.experiment, "series": job.series}
    return {key: name.removeprefix(SIMULATORS) for key, name in keys.items() if name}


def exported_before(job):
    """Tables of runs are made on request, and then kept up to date."""
    return [one for name, one in job.simulated.items() if STUDY.wrote(f"runs/{name}.parquet")]
