seed: 7
shard_size: 50
figures:
  width: null
  font: null
  formats: [pdf, png]
  style: null
side_by_side: []
experiments:
  stored:
    market:
      mechanism: auction
      agents: 1000
      steps: 60
      start_price: 100.0
      shares: 1000
      cash: {mean: 100000.0, sd: 1000.0}
      volatility: {mean: 0.02, sd: 0.005}
      participation: 0.1
      groups:
      - {share: 1.0, sentiment: null, volatility: null, participation: null, kind: sentiment,
        attention: 0.5, margin: 0.0, fear: 0.0, memory: 20}
      growth: 0.0
      value: {sd: 0.005, reversion: 0.001}
      tick: null
      lifetime: 2
    sentiment:
      levels: [1.0, 0.0, -1.0]
      strength: 1.0
      shape: 1.0
      stay: [0.95, 0.98]
    observe: {noise: 0.0, every: 1}
    recover: sentiment
    replicates: 1
    methods:
      switching:
        use: switching
        decoding: marginal
        form: sentiment
        signals: []
        levels: auto
        noise: auto
        noise_memory: 300
        covariates: []
        restarts: 16
        iterations: 300
        tolerance: 1.0e-05
        shrinkage: 12.0
    train: null
    grid: {}
    stylised_facts: null
