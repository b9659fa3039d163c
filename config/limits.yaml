# Where recovering the sentiment stops being possible. docs/findings.md says what this found.
# Each sweep starts from the sentiment paper's section 3 and varies one or two things.

seed: 7

experiments:
  lifetime: # a state lasts 1 / (1 - stay) steps on average
    replicates: 100
    methods: &methods [switching, gaussian_hmm, oracle, majority]
    grid:
      sentiment.stay: [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995]

  strength: # levels of +strength, 0 and -strength
    replicates: 100
    methods: *methods
    grid:
      sentiment.strength: [0.05, 0.1, 0.2, 0.3, 0.5, 1, 2]

  agents:
    replicates: 100
    methods: *methods
    grid:
      market.agents: [20, 50, 100, 200, 500, 1000, 3000]

  length:
    replicates: 100
    methods: *methods
    grid:
      market.steps: [50, 100, 300, 1000, 3000, 10000]

  strength_and_lifetime:
    replicates: 50
    methods: [switching]
    grid:
      sentiment.stay: [0.5, 0.7, 0.9, 0.95, 0.98, 0.995]
      sentiment.strength: [0.1, 0.2, 0.3, 0.5, 1, 2]

  unroll: &unroll # section 4 says that the RNN does best between 25 and 75
    replicates: 100
    market: {steps: 5000}
    sentiment: {stay: [0.97, 1]}
    train: 0.9
    methods: [paper_rnn, majority]
    grid:
      methods.paper_rnn.unroll: [5, 10, 25, 50, 75, 150, 450]

  unroll_gentle: # the same with a tenth of the paper's learning rate, at which training is stable
    <<: *unroll
    methods: [{paper_rnn: {learning_rate: 0.01}}, majority]
