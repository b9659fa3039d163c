# Goykhman and Teimouri, "Machine learning in sentiment reconstruction of the simulated stock market".
# config/README.md explains every key. An omitted key takes the value that it has in hmm_sweep.

seed: 7
shard_size: 50 # replicates per job; it never changes a result
output: results

experiments:
  # Section 2 and figure 1. Each single run is repeated to give its numbers an interval; figures show the first.
  two_groups:
    replicates: 20
    market:
      steps: 10000
      volatility: 0.01
      groups:
        - share: 0.25
          sentiment: {values: [0, 0.693147], at: [0.333333]} # log 2 from T/3: equation (2)
        - share: 0.75
          sentiment: {values: [0, -0.693147], at: [0.75]} # -log 2 from 3T/4: equation (3)
    methods: []

  # Section 3.2 and figure 2
  hmm_single:
    replicates: 20
    sentiment:
      matrix: # equation (10)
        - [0.95, 0.025, 0.025]
        - [0.035, 0.93, 0.035]
        - [0.05, 0.05, 0.9]
    methods: [paper_hmm]

  # Section 3.3, and figures 3 and 4
  hmm_sweep:
    replicates: 100
    market:
      agents: 1000
      steps: 1000
      start_price: 100
      shares: 1000 # per agent
      cash: {mean: 100000, sd: 1000} # per agent
      volatility: {mean: 0.02, sd: 0.005} # spread of limit prices, drawn at each step
      participation: 0.1 # chance that an agent trades in a step
    sentiment:
      levels: [1, 0, -1] # log odds of buying in each state
      stay: [0.95, 0.98] # range of the random matrix's diagonal: equation (9)
    methods:
      - paper_hmm: {bins: 10}
      - switching
      - gaussian_hmm
      - majority
      - oracle

  # Section 4 and figure 5
  rnn_single:
    replicates: 10
    market: {steps: 5000}
    sentiment:
      matrix: # equation (12)
        - [0.9948, 0.0002, 0.005]
        - [0.0016, 0.9962, 0.0022]
        - [0.0044, 0.0025, 0.9931]
    train: 0.9
    methods:
      - paper_rnn: {unroll: 100}

  # Section 4 and figure 6
  rnn_sweep:
    replicates: 100
    market: {steps: 5000}
    sentiment:
      stay: [0.97, 1]
    train: 0.9 # methods are fitted on this share of each run, and tested on the rest
    methods:
      - paper_rnn:
          hidden: 200
          unroll: 50
          learning_rate: 0.1
          bins: 20
          epochs: 10
          accelerator: cpu
      - lstm
      - switching
      - majority
      - oracle
