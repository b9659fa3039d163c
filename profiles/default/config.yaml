# Snakemake applies this profile to every run, also beside --profile.

# A path's fingerprint already says whether a file is current.
rerun-triggers: mtime

# After a kill, the same command carries on: a file gets its name only once it is whole, and the workflow
# holds its own lock, which ends with the process.
ignore-incomplete: true
nolock: true

# Jobs are alike, so an optimal schedule gains nothing, and weighing all of them costs quadratic time.
scheduler: greedy
scheduler-subsample: 50

show-failed-logs: true
