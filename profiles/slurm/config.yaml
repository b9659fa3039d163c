executor: slurm
jobs: 200

# Every job asks for memory and time scaled to its shard, and each retry asks for twice as much.
retries: 2

# Seconds to wait for a shared file system to show a job's output.
latency-wait: 60

# Most sites need these.
# default-resources:
#   slurm_account: my_project
#   slurm_partition: short
