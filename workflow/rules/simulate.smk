# Every other rule reuses this one. The output's path says which frozen task a job carries out.
rule simulate:
    input:
        wiring.inputs,
    output:
        archive=wiring.output("simulate"),
    log:
        "{work}/{kind}/{task}/{part}.log",
    conda:
        str(ENVIRONMENT)
    threads: 1
    resources:
        mem_mb=wiring.megabytes,
        runtime=wiring.minutes,
    params:
        **wiring.command,
    shell:
        "{params.python:q} -P {params.launcher:q} {output.archive:q} >{log:q} 2>&1"
