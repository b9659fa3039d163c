# What is published under stable names. `update` keeps Snakemake from deleting a file before its replacement
# is whole. The rules that take a second or two are local, since that is less than a wait in any queue.


rule figure:
    """One figure, in each format. Its `Drawing` says which of the inputs it uses."""
    input:
        runs=made_by("simulate", each=if_drawn("runs", "its_point"), first_shard=True),
        estimates=made_by(decoding_rule, each=if_drawn("estimates", "methods"), first_shard=True),
        summary=made_by("aggregate", each=if_drawn("summary", "its_experiment")),
        summaries=made_by("aggregate", each=if_drawn("summaries", "side_by_side")),
        facts=made_by("market_facts", each=if_drawn("facts", "its_experiment")),
        prices=made_by("read_prices", each=if_drawn("prices", "its_series")),
        scores=made_by("score_forecasts", each=if_drawn("scores", "its_series")),
        network=made_by("network", each=if_drawn("network", "its_experiment")),
        outdated=outdated("figure"),
    output:
        files=figure_files(),
        archive="{out}work/published/figure/{figure}/all.zip",
    log:
        "{out}work/published/figure/{figure}/all.log",
    wildcard_constraints:
        figure=one_of("all_figures"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.report.jobs:figure"),
        draw=setting(lambda job: Target(job.drawing.draw)),
        name=setting("figure"),
        caption=setting("drawing.caption"),
        settings=setting("drawing.settings"),
        style=setting("study.figures"),
    shell:
        RUN


rule tables:
    """One table, with the rows of all experiments. `TABLES` says which rule makes them."""
    input:
        parts=made_by(table_rule, each=table_parts),
        outdated=outdated("tables"),
    output:
        table=report(
            update("{out}tables/{table}"),
            caption="../report/table.rst",
            category="Tables",
            labels={"name": "{table}"},
        ),
        archive="{out}work/published/tables/{table}/all.zip",
    log:
        "{out}work/published/tables/{table}/all.log",
    wildcard_constraints:
        table=one_of(all_tables),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1000 + sum(one.settings.fits for one in job.scored.values()) / 100),
        runtime=doubling(lambda job: 5 + sum(one.settings.fits for one in job.scored.values()) / 6e4),
    params:
        code=code("marketmood.study.tables:table"),
        name=setting("table"),
        origins=setting(lambda job: [key_columns(one) for one in table_parts(job)]),
    shell:
        RUN


rule report:
    """report.html, with every figure and the main tables."""
    input:
        paper=made_by("paper_numbers", each=lambda job: job if job.from_paper else None),
        summaries=made_by("aggregate", each="scored"),
        figures=made_by("figure", each="all_figures"),
        forecasts=made_by("price_page", each=lambda job: job.series_with("models")),
        regimes=made_by("regimes_page", each=lambda job: job.series_with("regimes")),
        facts=made_by("stylised_facts", each=fact_sources),
        market_facts=made_by("market_facts", each=with_facts),
        networks=made_by("network", each=with_network),
        calibrations=made_by("calibration_summary", each=calibrating),
        model_runs=made_by("model_runs", each=simulating),
        outdated=outdated("report"),
    output:
        page=report(update(f"{STUDY.out}report.html"), caption="../report/html.rst", category="Pages"),
        archive=f"{STUDY.out}work/published/report/all.zip",
    log:
        f"{STUDY.out}work/published/report/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.study.report:report"),
        outline=setting(outline),
    shell:
        RUN


rule record:
    """The record of the run: its config, its software, and a manifest of its files."""
    input:
        report=made_by("report"),
        tables=made_by("tables", each=all_tables),
        runs=made_by("simulate", each=lambda job: [one.points for one in job.simulated.values()]),
        weights=made_by("weights", each="pretrainings"),
        outdated=outdated("record"),
    output:
        files=[
            update(f"{STUDY.out}{name}")
            for name in ("run/config.yaml", "run/provenance.json", "run/manifest.json")
        ],
        archive=f"{STUDY.out}work/published/record/all.zip",
    log:
        f"{STUDY.out}work/published/record/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.study.record:record"),
        config=setting(lambda job: job.study.model_dump(mode="json", exclude={"output"})),
    shell:
        RUN


rule publish:
    """Remove the files of earlier configs. Fail if a method failed on every fit."""
    input:
        record=made_by("record"),
        summaries=made_by("aggregate", each="scored"),
        scores=made_by("score_forecasts", each=lambda job: job.series_with("models")),
        unscored=made_by("simulate", each=unscored_points),
        exports=made_by("export", each=exported_before),
        outdated=outdated("publish"),
    output:
        archive=f"{STUDY.out}work/published/publish/all.zip",
    log:
        f"{STUDY.out}work/published/publish/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.study.record:publish"),
        wanted=setting(lambda job: {name: one.replicates for name, one in job.simulated.items()}),
    shell:
        RUN
