# Each method is fitted by one rule, and applied and scored by another. The three pairs run the same code. They
# have their own names so that a cluster can give each kind its own resources, such as a GPU for `rnn_train`.


rule baum_welch:
    """Fit a hidden Markov model to the train part of each run."""
    input:
        runs=made_by("simulate", each="its_point"),
    output:
        archive="{out}work/{experiment}/{method}/baum_welch/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/baum_welch/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.jobs:fit"),
        method=setting("choice"),
        name=setting("choice.name"),
        train_steps=setting("settings.train_steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule viterbi:
    """The likeliest states of each run under its hidden Markov model, and their scores."""
    input:
        runs=made_by("simulate", each="its_point"),
        models=made_by("baum_welch"),
    output:
        archive="{out}work/{experiment}/{method}/viterbi/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/viterbi/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.scoring.jobs:decode"),
        method=setting("choice"),
        train_steps=setting("settings.train_steps"),
        steps=setting("settings.observed_steps"),
    shell:
        RUN


rule rnn_train:
    """Train a network on the train part of each run."""
    input:
        runs=made_by("simulate", each="its_point"),
    output:
        archive="{out}work/{experiment}/{method}/rnn_train/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/rnn_train/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.jobs:fit"),
        method=setting("choice"),
        name=setting("choice.name"),
        train_steps=setting("settings.train_steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule rnn_test:
    """The states that its network gives for each run, and their scores."""
    input:
        runs=made_by("simulate", each="its_point"),
        models=made_by("rnn_train"),
    output:
        archive="{out}work/{experiment}/{method}/rnn_test/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/rnn_test/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.scoring.jobs:decode"),
        method=setting("choice"),
        train_steps=setting("settings.train_steps"),
        steps=setting("settings.observed_steps"),
    shell:
        RUN


rule fit:
    """Fit any other method, such as a user's own, to the train part of each run."""
    input:
        runs=made_by("simulate", each="its_point"),
        weights=made_by("pretrain", each="its_pretraining"),
    output:
        archive="{out}work/{experiment}/{method}/fit/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/fit/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.jobs:fit"),
        method=setting("choice"),
        name=setting("choice.name"),
        train_steps=setting("settings.train_steps"),
        seed=setting("study.seed"),
    shell:
        RUN


rule decode:
    """The states that its model gives for each run, and their scores. A user's is checked for look-ahead."""
    input:
        runs=made_by("simulate", each="its_point"),
        models=made_by("fit"),
    output:
        archive="{out}work/{experiment}/{method}/decode/{fingerprint}/{shard}.zip",
    log:
        "{out}work/{experiment}/{method}/decode/{fingerprint}/{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(method_megabytes),
        runtime=doubling(method_minutes),
    params:
        code=code("marketmood.regimes.scoring.jobs:decode"),
        method=setting("choice"),
        users=setting(lambda job: not job.choice.use),
        train_steps=setting("settings.train_steps"),
        steps=setting("settings.observed_steps"),
    shell:
        RUN


rule aggregate:
    """Gather an experiment's scores, and summarise them over replicates."""
    input:
        estimates=made_by(decoding_rule, each=lambda job: [point.methods for point in job.points]),
    output:
        archive="{out}work/{experiment}/aggregate/{fingerprint}/all.zip",
    log:
        "{out}work/{experiment}/aggregate/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 1000 + job.settings.fits * (job.settings.states**2 + 40) / 2000),
        runtime=doubling(lambda job: 5 + job.settings.fits / 5000),
    params:
        code=code("marketmood.regimes.scoring.jobs:aggregate"),
        grid=setting(lambda job: [point.cells for point in job.points]),
        roles=setting(lambda job: {name: one.choice.listing.role for name, one in job.methods.items()}),
        wanted=setting("replicates"),
    shell:
        RUN


rule paper_numbers:
    """Each number that the sentiment paper reports, beside ours."""
    input:
        runs=made_by(
            "simulate", each=lambda job: {name: one.its_point for name, one in job.from_paper.items()}
        ),
        summaries=made_by(
            "aggregate", each=lambda job: {n: one for n, one in job.from_paper.items() if one.methods}
        ),
    output:
        archive="{out}work/paper/paper_numbers/{fingerprint}/all.zip",
    log:
        "{out}work/paper/paper_numbers/{fingerprint}/all.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(lambda job: 2000),
        runtime=doubling(lambda job: 10),
    params:
        code=code("marketmood.papers.jobs:paper_numbers"),
        counts=setting(lambda job: {name: one.replicates for name, one in job.from_paper.items()}),
        cash_per_share=setting(cash_per_share),
    shell:
        RUN
