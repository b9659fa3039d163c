# Experiments on real prices. A series' name reaches only the jobs that present it, so a moved file refits nothing.


rule read_prices:
    """Read one series from a price file, or from the data that ship with arch."""
    output:
        archive="{out}work/{experiment}/{series}/read_prices/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/read_prices/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1000 + job.steps / 3000),
        runtime=doubling(lambda job: 5 + job.steps / 2e6),
    params:
        code=code("marketmood.prices.jobs:read_prices"),
        source=setting(lambda job: job.source.model_copy(update={"name": ""})),
    shell:
        RUN


rule read_covariates:
    """The same with the columns that drive its regimes, which no forecast depends on."""
    output:
        archive="{out}work/{experiment}/{series}/read_covariates/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/read_covariates/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1000 + job.steps / 3000),
        runtime=doubling(lambda job: 5 + job.steps / 2e6),
    params:
        code=code("marketmood.prices.jobs:read_prices"),
        source=setting(lambda job: job.source.model_copy(update={"name": ""})),
        also=setting("settings.regimes.covariates"),
    shell:
        RUN


rule network:
    """Estimate a holder network, which gives the herding models their N and D."""
    output:
        archive="{out}work/{experiment}/network/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/network/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 4000),
        runtime=doubling(
            lambda job: 5 + sum(p.stat().st_size for p in job.settings.network.document_files()) / 1e7
        ),
    params:
        code=code("marketmood.market.holders.jobs:network"),
        holders=setting("settings.network.holders"),
        mentions=setting(lambda job: job.settings.network.counts or job.settings.network.document_files()),
        threshold=setting("settings.network.threshold"),
    shell:
        RUN


rule forecast:
    """Fit one model to one series, and forecast its held-out part and its future."""
    input:
        prices=made_by("read_prices", each="its_series"),
        network=made_by("network", each=network_if_used),
    output:
        archive="{out}work/{experiment}/{series}/{model}/forecast/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/{model}/forecast/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps / 1000),
        runtime=doubling(lambda job: 10 + job.steps / 6e4),
    params:
        code=code("marketmood.returns.jobs:forecast"),
        model=setting("choice"),
        from_network=setting(lambda job: job.settings.network_keys(job.choice)),
        train=setting("settings.train"),
        horizons=setting("settings.horizons"),
        seed=setting("study.seed"),
    shell:
        RUN


rule particle_filter:
    """The same for one of the herding paper's particle filters, with each seed of a shard."""
    input:
        prices=made_by("read_prices", each="its_series"),
        network=made_by("network", each=network_if_used),
    output:
        archive="{out}work/{experiment}/{series}/{model}/particle_filter/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{series}/{model}/particle_filter/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1200 + job.steps * (100 + len(job.shard)) / 1e5),
        runtime=doubling(lambda job: 10 + len(job.shard) * job.steps * job.choice.options.particles / 1e8),
    params:
        code=code("marketmood.returns.jobs:forecast"),
        model=setting("choice"),
        from_network=setting(lambda job: job.settings.network_keys(job.choice)),
        train=setting("settings.train"),
        horizons=setting("settings.horizons"),
        density_steps=setting("settings.density_steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule score_forecasts:
    """Score and compare all models' forecasts of one series."""
    input:
        forecasts=made_by(forecasting_rule, each="models"),
    output:
        archive="{out}work/{experiment}/{series}/score_forecasts/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/score_forecasts/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(series_megabytes),
        runtime=doubling(series_minutes),
    params:
        code=code("marketmood.returns.scoring.jobs:score"),
        models=setting(lambda job: job.settings.model_dump(include={"models"})["models"]),
        compare=setting(lambda job: sorted(set(job.settings.compare or job.settings.models))),
        wanted=setting("replicates"),
    shell:
        RUN


rule price_page:
    """The page of one series' forecasts, and its tables with a row for each step."""
    input:
        prices=made_by("read_prices"),
        scores=made_by("score_forecasts"),
        figures=made_by("figure", each=lambda job: list(job.figures.values())),
        outdated=outdated("price_page"),
    output:
        files=series_files(FORECAST_FILES),
        archive="{out}work/published/price_page/{experiment}/{series}/all.zip",
    log:
        "{out}work/published/price_page/{experiment}/{series}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(series_megabytes),
        runtime=doubling(series_minutes),
    params:
        code=code("marketmood.papers.herding_jobs:forecast_page"),
        title=setting("source.title"),
    shell:
        RUN


rule regimes:
    """Find the regimes of one series, walking forward in time."""
    input:
        prices=made_by(reading_rule, each="itself"),
    output:
        archive="{out}work/{experiment}/{series}/regimes/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/regimes/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(series_megabytes),
        runtime=doubling(series_minutes),
    params:
        code=code("marketmood.regimes.history.jobs:find"),
        options=setting("settings.regimes"),
    shell:
        RUN


rule regimes_page:
    """The files of `marketmood regimes` for one series."""
    input:
        prices=made_by("read_prices"),
        regimes=made_by("regimes"),
        outdated=outdated("regimes_page"),
    output:
        files=series_files(REGIME_FILES),
        archive="{out}work/published/regimes_page/{experiment}/{series}/all.zip",
    log:
        "{out}work/published/regimes_page/{experiment}/{series}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(series_megabytes),
        runtime=doubling(series_minutes),
    params:
        code=code("marketmood.regimes.history.page_job:page"),
        title=setting("source.title"),
    shell:
        RUN


rule stylised_facts:
    """The stylised facts of one series and of the herding process fitted to it, or else of the simulators."""
    input:
        prices=made_by("read_prices", each=lambda job: job.its_series if job.series != SIMULATORS else None),
        fit=made_by("forecast", each=herding_fit_if_used),
    output:
        archive="{out}work/{experiment}/{series}/stylised_facts/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/{series}/stylised_facts/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1500 + job.settings.stylised_facts.market.steps / 2000),
        runtime=doubling(facts_minutes),
    params:
        code=code("marketmood.returns.fact_jobs:stylised_facts"),
        options=setting("settings.stylised_facts"),
        fitted=setting(fits_herding_process),
        seed=setting("study.seed"),
    shell:
        RUN
