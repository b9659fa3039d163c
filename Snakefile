# The same as workflow/Snakefile. From here, Snakemake finds profiles/default from any working folder.
from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/pretrain.smk"
include: "workflow/rules/recover.smk"
include: "workflow/rules/forecast.smk"
include: "workflow/rules/calibrate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.publish.output,
