# Calibrating models to series, and simulating those models. Here `job` is a `CalibrationSubject`.


rule read_series:
    """Read one series and leave out its data errors. A model that is not of prices gets plain numbers."""
    output:
        archive="{out}work/{experiment}/{series}/read_series/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/read_series/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 100),
        runtime=doubling(lambda job: 5 + job.steps / 2e4),
    params:
        code=code("marketmood.calibration.jobs.reading:read_series"),
        source=setting(lambda job: job.source.model_copy(update={"name": ""})),
        prices=setting("reads_prices"),
    shell:
        RUN


rule training_set:
    """Draw one shard of runs from a model's prior, and keep their summaries."""
    input:
        series=made_by("read_series", each="series_that_set_steps"),
    output:
        archive="{out}work/{experiment}/{model}/training_set/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{model}/training_set/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 100),
        runtime=doubling(lambda job: 10 + len(job.shard) * run_minutes(job)),
    params:
        code=code("marketmood.calibration.jobs.simulations:training_set"),
        model=setting("choice"),
        name=setting("choice.name"),
        parameters=setting("parameters"),
        scenario=setting("calibration.scenario"),
        steps=setting("calibration.options.steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule estimator:
    """Train one estimator of the posterior, which serves all of the experiment's series."""
    input:
        shards=made_by("training_set"),
    output:
        archive="{out}work/{experiment}/{model}/estimator/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{model}/estimator/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1500 + job.replicates / 100),
        runtime=doubling(lambda job: 15 + job.replicates / 5e4),
    params:
        code=code("marketmood.calibration.jobs.training:estimator"),
        model=setting("choice"),
        name=setting("choice.name"),
        parameters=setting("parameters"),
        simulations=setting("replicates"),
        seed=setting("study.seed"),
    shell:
        RUN


rule calibrate:
    """One model's posterior given one series, with its checks and hidden paths."""
    input:
        series=made_by("read_series"),
        estimator=made_by("estimator", each="its_estimator"),
    output:
        archive="{out}work/{experiment}/{series}/{model}/calibrate/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/{model}/calibrate/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 2000 + job.steps / 200),
        runtime=doubling(calibration_minutes),
    params:
        code=code("marketmood.calibration.jobs.posteriors:calibrate"),
        model=setting("choice"),
        name=setting("choice.name"),
        options=setting("calibration.options"),
        seed=setting("study.seed"),
    shell:
        RUN


rule calibration_page:
    """The files of `marketmood calibrate` for one model and series."""
    input:
        posterior=made_by("calibrate"),
        series=made_by("read_series"),
        outdated=outdated("calibration_page"),
    output:
        files=calibration_files(),
        archive="{out}work/published/calibration_page/{experiment}/{series}/{model}/all.zip",
    log:
        "{out}work/published/calibration_page/{experiment}/{series}/{model}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 100),
        runtime=doubling(lambda job: 5 + job.steps / 2e4),
    params:
        code=code("marketmood.calibration.jobs.pages:page"),
        title=setting("source.title"),
        name=setting("model"),
    shell:
        RUN


rule sentiment_test:
    """Score the market with and without a sentiment, and the forecasters beside it, on held-out returns."""
    input:
        series=made_by("read_series"),
    output:
        archive="{out}work/{experiment}/{series}/sentiment_test/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/sentiment_test/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 100),
        runtime=doubling(lambda job: 10 + job.steps / 5e3),
    params:
        code=code("marketmood.calibration.jobs.sentiment:on_series"),
        train=setting("settings.sentiment_test.train"),
        beside=setting("settings.sentiment_test.beside"),
        seed=setting("study.seed"),
    shell:
        RUN


rule sentiment_power:
    """The same test on one shard of simulated markets, at each strength of sentiment."""
    output:
        archive="{out}work/{experiment}/sentiment_power/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/sentiment_power/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 100),
        runtime=doubling(power_minutes),
    params:
        code=code("marketmood.calibration.jobs.sentiment:on_markets"),
        markets=setting("settings.sentiment_test.markets"),
        strengths=setting("settings.sentiment_test.strengths"),
        train=setting("settings.sentiment_test.train"),
        seed=setting("study.seed"),
    shell:
        RUN


rule calibration_summary:
    """An experiment's tables, and its section of the report."""
    input:
        pages=made_by("calibration_page", each="calibrations"),
        tests=made_by("sentiment_test", each=if_tested("each_series")),
        markets=made_by("sentiment_power", each=if_tested("itself")),
    output:
        archive="{out}work/{experiment}/calibration_summary/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/calibration_summary/{fingerprint}/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.calibration.jobs.pages:summary"),
        name=setting("experiment"),
        titles=setting(lambda job: {name: one.title for name, one in job.settings.sources.items()}),
        wanted=setting(lambda job: job.replicates if job.settings.sentiment_test else 0),
    shell:
        RUN


rule simulate_model:
    """One shard of runs of franke_westerhoff, a herding model or a user's own, at given values."""
    output:
        archive="{out}work/{experiment}/simulate_model/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/simulate_model/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1500),
        runtime=doubling(lambda job: 5 + len(job.shard) * job.steps / 1e6),
    params:
        code=code("marketmood.calibration.jobs.model_runs:simulate"),
        model=setting("choice"),
        values=setting("settings.values"),
        steps=setting("steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule model_runs:
    """All of those runs as one table, and their facts."""
    input:
        shards=made_by("simulate_model"),
        outdated=outdated("model_runs"),
    output:
        files=[
            update("{out}simulated/{experiment}/runs.parquet"),
            update("{out}simulated/{experiment}/facts.csv"),
        ],
        archive="{out}work/published/model_runs/{experiment}/all.zip",
    log:
        "{out}work/published/model_runs/{experiment}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1000 + job.replicates * job.steps / 5e3),
        runtime=doubling(lambda job: 5 + job.replicates * job.steps / 1e7),
    params:
        code=code("marketmood.calibration.jobs.model_runs:publish"),
        name=setting("experiment"),
        wanted=setting("replicates"),
    shell:
        RUN
