def shown(name):
    """A published file, with its caption and place in `snakemake --report`."""
    path = Path(name)
    if path.suffix not in (".png", ".csv", ".html"):
        return wiring.folder / name
    return report(
        str(wiring.folder / name),
        caption="../report/result.rst",
        category={".png": "Figures", ".csv": "Tables", ".html": "Pages"}[path.suffix],
        labels={"name": str(path.with_suffix("")).partition("/")[2] or path.stem},
    )


rule publish:
    input:
        wiring.results,
        wiring.staleness,
    output:
        [shown(name) for name in wiring.published],
        archive=wiring.publication(),
    log:
        wiring.publication("log"),
    localrule: True
    conda:
        str(ENVIRONMENT)
    params:
        **wiring.command,
    shell:
        "{params.python:q} -P {params.launcher:q} {output.archive:q} >{log:q} 2>&1"
