seed: 7
shard_size: 50
experiments:
  stored:
    market:
      agents: 1000
      steps: 60
      start_price: 100.0
      shares: 1000
      cash: {mean: 100000.0, sd: 1000.0}
      volatility: {mean: 0.02, sd: 0.005}
      participation: 0.1
      groups:
      - {share: 1.0, sentiment: null, volatility: null, participation: null}
    sentiment:
      levels: [1.0, 0.0, -1.0]
      strength: 1.0
      stay: [0.8, 0.8]
    replicates: 1
    methods: {}
    train: null
    grid: {}
