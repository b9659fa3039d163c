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
