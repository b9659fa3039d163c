# Training a network for the method `pretrained`. The rule `fit` takes its weights where a method names them.


rule simulate_prior:
    """Draw one shard of markets from the prior, and simulate each."""
    output:
        archive="{out}work/{experiment}/simulate_prior/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/simulate_prior/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1500 + len(job.shard) * job.steps / 5e4),
        runtime=doubling(lambda job: 5 + len(job.shard) * job.settings.mean_agent_steps / 3e8),
    params:
        code=code("marketmood.regimes.neural.pretrained.markets:simulate_markets"),
        prior=setting("settings.prior_text"),
        seed=setting("study.seed"),
    shell:
        RUN


rule pretrain:
    """Train one network on all of the prior's markets."""
    input:
        shards=made_by("simulate_prior"),
    output:
        archive="{out}work/{experiment}/pretrain/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/pretrain/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(pretraining_megabytes),
        runtime=doubling(pretraining_minutes),
    params:
        code=code("marketmood.regimes.neural.pretrained.training:pretrain"),
        options=setting("settings"),
        seed=setting("study.seed"),
    shell:
        RUN


rule weights:
    """The trained weights, as a file that the option `weights` of `pretrained` can name."""
    input:
        trained=made_by("pretrain"),
        outdated=outdated("weights"),
    output:
        file=update("{out}weights/{experiment}.zip"),
        archive="{out}work/published/weights/{experiment}/all.zip",
    log:
        "{out}work/published/weights/{experiment}/all.log",
    wildcard_constraints:
        experiment=one_of("pretrainings"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("marketmood.regimes.neural.pretrained.publishing:publish_weights"),
        name=setting("experiment"),
    shell:
        RUN
