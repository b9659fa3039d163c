# Every rule at a tiny size: a check that the installation works. The numbers mean nothing.

seed: 7
shard_size: 2

experiments:
  two_groups:
    replicates: 2
    market:
      agents: 200
      steps: 600
      groups:
        - share: 0.25
          sentiment: {values: [0, 0.693147], at: [0.333333]}
        - share: 0.75
          sentiment: {values: [0, -0.693147], at: [0.75]}
    methods: []

  hmm_single:
    replicates: 1
    market: {agents: 200, steps: 200}
    methods: [paper_hmm]

  hmm_sweep:
    replicates: 3
    market: {agents: 200, steps: 200}
    methods: [paper_hmm, switching, gaussian_hmm, majority, oracle]

  rnn_single:
    replicates: 1
    market: {agents: 200, steps: 300}
    methods:
      - paper_rnn: {hidden: 8, epochs: 1}

  rnn_sweep:
    replicates: 2
    market: {agents: 200, steps: 300}
    methods:
      - paper_rnn: {hidden: 8, epochs: 1}
      - lstm: {epochs: 2}

  thin_markets:
    replicates: 2
    market: {steps: 200}
    methods: [switching]
    grid: {market.agents: [100, 200]}
    stylised_facts: sp500

  tiny_network:
    markets: 12
    prior: {market.agents: {uniform: [100, 300]}, market.steps: 100}
    training: {hidden: 4, updates: 3, batch: 400}

  pretrained_networks:
    replicates: 2
    market: {agents: 200, steps: 200}
    methods: [pretrained, {tiny: {use: pretrained, weights: tiny_network}}]

  made_up_prices:
    prices: example-prices.csv
    models: [ewma, {paper_arch_sn: {particles: 20}}]
    replicates: 2
    horizons: []
    regimes: {form: volatility, states: 2, covariates: [Close]}
    stylised_facts: {replicates: 2, market: {agents: 200, steps: 200}}
    network: {holders: example-network/made-up-holders.csv, documents: example-network/documents}

  calibrated:
    prices: example-prices.csv
    calibrate:
      franke_westerhoff: {route: simulation, simulations: 200, checks: 50, draws: 100, fixed: {chi: 1.5, an: 1.79}}
    sentiment_test: {beside: [], markets: {market: {agents: 200, steps: 300}}, strengths: [0], replicates: 2}

  franke_westerhoff:
    simulator: franke_westerhoff
    steps: 200
    replicates: 2
