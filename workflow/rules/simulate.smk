rule simulate:
    """Simulate one shard of an experiment's markets."""
    output:
        archive="{out}work/{experiment}/simulate/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/simulate/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(simulation_megabytes),
        runtime=doubling(
            lambda job: 2 + len(job.shard) * job.steps * (job.settings.market.agents + 100) / 3e8
        ),
    params:
        code=code("marketmood.market.shards:simulate_shard"),
        scenario=setting("settings.scenario"),
        seed=setting("study.seed"),
    shell:
        RUN


rule export:
    """All runs of an experiment as one table, with the columns of `marketmood export`. Made on request."""
    input:
        runs=made_by("simulate", each="points"),
        outdated=outdated("export"),
    output:
        table=update("{out}runs/{experiment}.parquet"),
        archive="{out}work/published/export/{experiment}/all.zip",
    log:
        "{out}work/published/export/{experiment}/all.log",
    wildcard_constraints:
        experiment=one_of("simulated"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 2000),
        runtime=doubling(lambda job: 5 + len(job.points) * job.replicates * job.steps / 1e8),
    params:
        code=code("marketmood.study.export:export_table"),
        name=setting("experiment"),
        grid=setting(lambda job: [point.cells for point in job.points]),
        wanted=setting("replicates"),
    shell:
        RUN


rule market_facts:
    """The stylised facts of an experiment's markets, beside those of a real series."""
    input:
        runs=made_by("simulate", each="points"),
    output:
        archive="{out}work/{experiment}/market_facts/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/market_facts/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 2000 + job.steps / 5000),
        runtime=doubling(
            lambda job: 5 + len(job.points) * min(job.replicates, 1000) * (job.steps + 1e4) / 5e7
        ),
    params:
        code=code("marketmood.returns.market_facts:market_facts"),
        grid=setting(lambda job: [point.cells for point in job.points]),
        wanted=setting("replicates"),
        real=setting("settings.stylised_facts"),
    shell:
        RUN
