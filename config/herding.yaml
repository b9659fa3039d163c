# Holloway, "Using Agent Belief to Model Stock Returns", and the exact fit of its model: `marketmood run herding`.
# The paper's 30-minute AAPL series is not public, so this uses the two daily series that ship with arch.
# docs/herding.md gives the results, and docs/price-experiments.md every key.
seed: 7

experiments:
  herding:
    prices: [sp500, nasdaq]
    train: 0.8
    replicates: 20             # seeds for each particle filter
    density_steps: [0, 100]    # the two times of figures 2 to 4
    horizons: []

    models:
      # The paper's three filters, as it reads.
      paper_arch: &filter {particles: 200, walk_variance: 1, resample_below: 0.8}
      paper_arch_sn: &herd {<<: *filter, agents: 40, degree: 7}
      paper_arch_sn_beta: {<<: *herd, beta: 0.5}
      # The same with smaller steps. The transcription of the paper allows either variance.
      slow_arch: {<<: *filter, use: paper_arch, walk_variance: 0.01}
      slow_arch_sn: {<<: *herd, use: paper_arch_sn, walk_variance: 0.01}
      slow_arch_sn_beta: {<<: *herd, use: paper_arch_sn_beta, walk_variance: 0.01}
      # The paper does not say how p and q stay in [0, 1]. Above they are clipped; here the walk is reflected.
      reflected_arch_sn: {<<: *herd, use: paper_arch_sn, constraint: reflect}
      reflected_arch_sn_beta: {<<: *herd, use: paper_arch_sn_beta, constraint: reflect}
      # The model fitted exactly, its extension, and their mixture with a baseline.
      herding: {agents: 40}
      herding_sv: {agents: 40}
      mixture: {agents: 40}
      # The pool that also reads ranges and volume.
      ensemble: {agents: 40}
      # Baselines.
      arch1:
      garch:
      gjr:
      egarch:
      ewma:
      sv:

    # Table 1 has every model. These also get the paired tests, calibration, value at risk and direction.
    compare: [slow_arch_sn, herding, herding_sv, mixture, ensemble, arch1, garch, gjr, egarch, ewma, sv]

    stylised_facts: {replicates: 20, market: {steps: 5000}}

    # Made-up data, only to show the method, so the models keep the paper's N and D.
    network:
      holders: example-network/made-up-holders.csv
      counts: example-network/counts.csv
      threshold: 0.05
      apply: false
