usage:
  mandatory-flags:
    desc: Install the marketmood package beside Snakemake first, since the Snakefile imports it.
    flags: --configfile config/config.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
