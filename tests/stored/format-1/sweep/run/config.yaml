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
      stay: [0.95, 0.98]
    replicates: 2
    methods:
      net: {use: paper_rnn, accelerator: cpu, tolerance: 0.02, hidden: 3, unroll: 50,
        learning_rate: 0.1, bins: 3, epochs: 1, streams: 10, clip: 5.0, weight_scale: 0.01}
      paper_hmm: {use: paper_hmm, starts: 32, screening: 2, iterations: 500, tolerance: 0.001,
        bins: 10}
    train: null
    grid:
      market.agents: [100, 200]
